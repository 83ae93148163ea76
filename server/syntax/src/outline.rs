//! The symbols that a file defines. Broken source gives what could be understood.

mod items;
mod macros;

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tree_sitter::{Node, Parser, Point, Tree};

pub use self::items::Items;
use self::macros::items_in_macro;
use crate::definitions::{Definition, Role};
use crate::language::Structure;
use crate::{Source, headings};

/// Nodes around a definition that belong to it: decorators, `export`, `template<>` and the like.
const WRAPPERS: &[&str] = &[
    "const_declaration",
    "decorated_definition",
    "export_statement",
    "lexical_declaration",
    "member_declaration",
    "template_declaration",
    "type_declaration",
    "variable_declaration",
];
const FUNCTION_VALUES: &[&str] = &["arrow_function", "function_expression", "generator_function"];
/// Code in these is local even though they define no symbol.
const CLOSURES: &[&str] =
    &["arrow_function", "function_expression", "func_literal", "lambda_literal", "do_block"];
/// A name holds all those around it, and finding a node's parent starts from the root, so depth would cost its square.
const MAX_SCOPES: usize = 40;
const MAX_DEPTH: usize = 400;
const MINIFIED_LINE_BYTES: usize = 200 << 10;
const NAME_FIELDS: &[&str] = &["name", "declarator", "signature", "left", "key", "property"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum SymbolKind {
    Function,
    Type,
    Module,
    Constant,
    /// A function declared here and defined elsewhere.
    Prototype,
    Heading,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Symbol {
    /// Qualified by what encloses it, with dots in every language: `Parser.feed`.
    pub name: String,
    pub kind: SymbolKind,
    /// The line of its name, from 0.
    pub line: u32,
    /// All of it, decorators and attributes included.
    pub lines: Range<u32>,
    pub bytes: Range<u32>,
}

impl Symbol {
    pub fn is_type(&self) -> bool {
        matches!(self.kind, SymbolKind::Type | SymbolKind::Module)
    }

    /// The whole name of what encloses it.
    pub fn owner(&self) -> Option<&str> {
        self.name.rsplit_once('.').map(|(owner, _)| owner).filter(|_| self.kind != SymbolKind::Heading)
    }

    pub fn short_name(&self) -> &str {
        match self.kind {
            SymbolKind::Heading => &self.name,
            _ => self.name.rsplit('.').next().unwrap_or_default(),
        }
    }
}

/// A file's symbols, in the order they start.
#[derive(Debug, Default)]
pub struct Outline {
    pub symbols: Vec<Symbol>,
}

pub enum Lookup<'a> {
    Found(&'a Symbol),
    Ambiguous(Vec<&'a Symbol>),
    Missing,
}

impl Outline {
    pub(crate) fn of(source: &Source) -> Self {
        if let Some(code) = source.embedded_code() {
            let placed = |own: &Symbol| Symbol { bytes: source.place_of(code, &own.bytes), ..own.clone() };
            return Self { symbols: code.outline().symbols.iter().map(placed).collect() };
        }
        if let Some(symbols) = source.known_items.get().and_then(|known| source.symbols_from(known)) {
            return Self { symbols };
        }
        let symbols = match source.language().structure {
            _ if is_minified(source) => Vec::new(),
            Structure::Grammar(grammar, definitions) => {
                parse(source, &grammar(), definitions).unwrap_or_default()
            }
            Structure::Markdown | Structure::Packed => headings::of_markdown(source),
            Structure::ReStructuredText => headings::of_restructured_text(source),
            Structure::Flat => Vec::new(),
        };
        Self { symbols }
    }

    /// Every definition of a name. Outer qualifiers may be left off, and it may be spelled `A::b`, `A:b` or `b/2`.
    pub fn named(&self, name: &str) -> Vec<&Symbol> {
        let bare = name
            .rsplit_once('/')
            .filter(|(_, arity)| arity.parse::<u8>().is_ok())
            .map_or(name, |(bare, _)| bare);
        let dotted = bare.replace("::", ".").replace(':', ".");
        let ending = format!(".{dotted}");
        let exact: Vec<_> = self.symbols.iter().filter(|s| s.name == name || s.name == dotted).collect();
        if exact.is_empty() {
            self.symbols.iter().filter(|s| s.name.ends_with(&ending)).collect()
        } else {
            exact
        }
    }

    /// Of overloads, which share a name, the longest is taken as the implementation.
    pub fn find(&self, name: &str) -> Lookup<'_> {
        let found = self.named(name);
        match found.iter().max_by_key(|symbol| symbol.bytes.len()) {
            Some(longest) if found.iter().all(|symbol| symbol.name == longest.name) => Lookup::Found(longest),
            Some(_) => Lookup::Ambiguous(found),
            None => Lookup::Missing,
        }
    }

    /// The innermost symbol that holds a line.
    pub fn at_line(&self, line: u32) -> Option<&Symbol> {
        self.symbols.iter().rfind(|symbol| symbol.lines.contains(&line))
    }

    /// The lines, widened to the functions that they start and end in.
    pub fn enclosing_functions(&self, lines: &Range<u32>) -> Range<u32> {
        let function_at = |line: u32| {
            self.symbols
                .iter()
                .rfind(|symbol| symbol.kind == SymbolKind::Function && symbol.lines.contains(&line))
        };
        function_at(lines.start).map_or(lines.start, |symbol| symbol.lines.start)
            ..function_at(lines.end - 1).map_or(lines.end, |symbol| symbol.lines.end)
    }
}

/// Nobody asks about the symbols of a file that is mostly one enormous line, and parsing it takes seconds.
fn is_minified(source: &Source) -> bool {
    let least = MINIFIED_LINE_BYTES.max(source.bytes().len() / 2);
    source.bytes().len() > least && (0..source.line_count()).any(|line| source.line(line).len() > least)
}

struct Scope {
    name: String,
    end: usize,
    is_local: bool,
}

fn parse(
    source: &Source,
    grammar: &tree_sitter::Language,
    definitions: &[Definition],
) -> Option<Vec<Symbol>> {
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    let tree = parser.parse(source.bytes(), None)?;
    let (mut symbols, has_runaway) = collect(source, &tree, definitions, None);
    // One construct that the grammar does not know, or braces split by `#ifdef`, can swallow the rest of a file.
    if has_runaway {
        symbols.clear();
        let ends =
            (0..source.line_count()).filter(|&line| closes_top_level(source, line)).map(|line| line + 1);
        let bounds: Vec<u32> = [0].into_iter().chain(ends).chain([source.line_count()]).collect();
        for lines in bounds.windows(2).map(|pair| pair[0]..pair[1]).filter(|lines| !lines.is_empty()) {
            let (bytes, point) = (source.bytes_of(&lines), |line: u32| Point::new(line as usize, 0));
            let (start_byte, end_byte) = (bytes.start as usize, bytes.end as usize);
            let range = tree_sitter::Range {
                start_byte,
                end_byte,
                start_point: point(lines.start),
                end_point: point(lines.end),
            };
            parser.set_included_ranges(&[range]).ok()?;
            symbols.extend(collect(source, &parser.parse(source.bytes(), None)?, definitions, None).0);
        }
    }
    drop_needless_prototypes(&mut symbols);
    Some(symbols)
}

fn drop_needless_prototypes(symbols: &mut Vec<Symbol>) {
    let defined: FxHashSet<String> =
        symbols.iter().filter(|s| s.kind == SymbolKind::Function).map(|s| s.name.clone()).collect();
    symbols.retain(|symbol| symbol.kind != SymbolKind::Prototype || !defined.contains(&symbol.name));
}

fn closes_top_level(source: &Source, line: u32) -> bool {
    matches!(source.line(line).trim_ascii_end(), b"}" | b"};")
        && !source.language().dialect.indentation_matters()
}

/// The symbols, and whether a parse error ran on past the end of a top-level block.
/// `around` is the scope of the macro call that the tree is the inside of.
fn collect(
    source: &Source,
    tree: &Tree,
    definitions: &[Definition],
    around: Option<Scope>,
) -> (Vec<Symbol>, bool) {
    let (mut has_runaway, is_in_macro) = (false, around.is_some());
    let (mut symbols, mut scopes) = (Vec::new(), Vec::from_iter(around));
    let (mut cursor, mut depth) = (tree.walk(), 0);
    'walk: loop {
        let node = cursor.node();
        if node.is_named() && node.child_count() > 0 {
            while scopes.pop_if(|scope| scope.end <= node.start_byte()).is_some() {}
            let (scope, symbol) = visit(source, node, definitions, scopes.last());
            if node.is_error() || (symbol.is_some() && node.has_error()) {
                let inner_lines = node.start_position().row as u32..node.end_position().row as u32;
                has_runaway =
                    has_runaway || inner_lines.into_iter().any(|line| closes_top_level(source, line));
            }
            if node.kind() == "macro_invocation" && !is_in_macro {
                symbols.extend(items_in_macro(source, node, definitions, scopes.last()).unwrap_or_default());
            }
            scopes.extend(scope);
            symbols.extend(symbol);
        }
        let has_room =
            scopes.len() < MAX_SCOPES || scopes.last().is_some_and(|own| own.end <= node.start_byte());
        if has_room && depth < MAX_DEPTH && cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                break 'walk;
            }
            depth -= 1;
        }
    }
    (symbols, has_runaway)
}

fn visit(
    source: &Source,
    node: Node,
    definitions: &[Definition],
    outer: Option<&Scope>,
) -> (Option<Scope>, Option<Symbol>) {
    let (outer_name, is_local) = outer.map_or(("", false), |scope| (scope.name.as_str(), scope.is_local));
    let node_kind = node.kind();
    if CLOSURES.contains(&node_kind) {
        return (Some(Scope { name: outer_name.to_owned(), end: node.end_byte(), is_local: true }), None);
    }
    let defined = || {
        let &(_, role) = definitions.iter().find(|(kind, _)| *kind == node_kind)?;
        let named = |name: Node| (text(source, name), name.start_position().row);
        let (kind, (own_name, line)) = match role {
            Role::Scope => (None, named(type_name(node.child_by_field_name("type")?)?)),
            Role::Custom(read) => {
                let (kind, name) =
                    read(node, source).filter(|&(kind, _)| kind != SymbolKind::Constant || !is_local)?;
                (Some(kind), (name, node.start_position().row))
            }
            _ => (Some(symbol_kind(node, role, is_local)?), named(name_of(node)?)),
        };
        let receiver =
            node.child_by_field_name("receiver").and_then(type_name).map(|node| text(source, node));
        let parts = [outer_name, &receiver.unwrap_or_default(), &own_name].map(str::to_owned);
        let name = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".");
        Some((kind, name, line as u32))
    };
    let Some((kind, name, line)) = defined() else { return (None, None) };
    // `typedef struct a {...} a;` defines one symbol, not `a.a`.
    let scope = (node_kind != "type_definition").then(|| Scope {
        name: name.clone(),
        end: node.end_byte(),
        is_local: matches!(kind, Some(SymbolKind::Function | SymbolKind::Prototype)),
    });
    let symbol = kind.map(|kind| {
        let bytes = extent(source, node);
        Symbol { name, kind, line, lines: source.lines_of(&bytes), bytes }
    });
    (scope, symbol)
}

fn symbol_kind(node: Node, role: Role, is_local: bool) -> Option<SymbolKind> {
    let value = || node.child_by_field_name("value").or_else(|| node.child_by_field_name("right"));
    let holds_function = || value().is_some_and(|value| FUNCTION_VALUES.contains(&value.kind()));
    let kind = match role {
        Role::Defines(kind) => kind,
        Role::DefinesWithBody(kind) => node.child_by_field_name("body").map(|_| kind)?,
        Role::Binds | Role::BindsFunction if holds_function() => SymbolKind::Function,
        Role::Declares if is_prototype(node) && !is_local => SymbolKind::Prototype,
        Role::Declares if node.kind() == "declaration" => SymbolKind::Constant,
        Role::Binds => SymbolKind::Constant,
        Role::BindsFunction | Role::Declares | Role::Scope | Role::Custom(_) => return None,
    };
    (kind != SymbolKind::Constant || !is_local).then_some(kind)
}

fn is_prototype(node: Node) -> bool {
    std::iter::successors(Some(node), |node| node.child_by_field_name("declarator"))
        .any(|node| node.kind() == "function_declarator")
}

fn is_name(node: Node) -> bool {
    let kind = node.kind();
    node.child_count() == 0
        || kind.ends_with("identifier")
        || matches!(
            kind,
            "destructor_name"
                | "member_expression"
                | "operator"
                | "operator_name"
                | "scope_resolution"
                | "setter"
        )
}

/// Grammars nest the name under different fields and wrappers; this follows whichever is there.
fn name_of(definition: Node) -> Option<Node> {
    let leads_to_name = |node: &Node| {
        let kind = node.kind();
        ["identifier", "_declarator", "_signature"].iter().any(|ending| kind.ends_with(ending))
            || matches!(kind, "name" | "object_reference" | "variable_declaration")
    };
    let mut node = definition;
    loop {
        let field = NAME_FIELDS.iter().find_map(|field| node.child_by_field_name(field));
        let declared_type = node.child_by_field_name("type");
        node = field.or_else(|| {
            node.named_children(&mut node.walk())
                .find(|child| Some(*child) != declared_type && leads_to_name(child))
        })?;
        if is_name(node) {
            return Some(node);
        }
        // Destructuring and attribute assignment name nothing of their own.
        if node.kind().ends_with("_pattern")
            || matches!(node.kind(), "attribute" | "call" | "pattern_list" | "subscript")
        {
            return None;
        }
    }
}

/// The bare name in a type such as `&mut Vec<T>` or a receiver such as `(s *Server)`.
fn type_name(node: Node) -> Option<Node> {
    if matches!(node.kind(), "type_identifier" | "primitive_type") {
        return Some(node);
    }
    node.named_children(&mut node.walk()).find_map(type_name)
}

/// A name as written, without template arguments or spaces and with dots between its parts.
fn text(source: &Source, node: Node) -> String {
    let written = String::from_utf8_lossy(&source.bytes()[node.byte_range()]);
    let has_arguments = !written.contains("operator") && written.starts_with(char::is_alphabetic);
    let mut depth = 0;
    let is_kept = |c: &char| {
        let was_outside = depth == 0;
        depth += i32::from(has_arguments && *c == '<') - i32::from(has_arguments && *c == '>');
        was_outside && depth == 0 && !c.is_whitespace()
    };
    let name: String = written.chars().filter(is_kept).collect();
    let name = name.replace("::", ".").replace(".prototype.", ".");
    let prefixes = ["this.", "module.exports.", "exports."];
    prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(&name).to_owned()
}

fn extent<'t>(source: &Source, definition: Node<'t>) -> Range<u32> {
    let holds_only = |parent: &Node, node: Node| {
        parent.named_children(&mut parent.walk()).filter(|child| child.kind_id() == node.kind_id()).count()
            == 1
    };
    let mut node = definition;
    while let Some(parent) =
        node.parent().filter(|parent| WRAPPERS.contains(&parent.kind()) && holds_only(parent, node))
    {
        node = parent;
    }
    let is_attribute = |node: &Node| matches!(node.kind(), "attribute_item" | "decorator");
    let above = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let first = above.take_while(|node| is_attribute(node) || node.is_extra()).filter(is_attribute).last();
    let start = first.unwrap_or(node).start_byte();
    // A Python block takes in the comments after its last statement.
    let last_code =
        |node: &Node<'t>| node.children(&mut node.walk()).filter(|child| !child.is_extra()).last();
    let last = source
        .language()
        .dialect
        .indentation_matters()
        .then(|| std::iter::successors(Some(node), last_code).last());
    let end = last.flatten().unwrap_or(node).end_byte();
    let length = source.bytes()[start..end].trim_ascii_end().len();
    start as u32..(start + length) as u32
}

#[cfg(test)]
mod tests;
