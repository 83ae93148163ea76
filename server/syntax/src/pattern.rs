//! A guard's pattern: ast-grep syntax or a regular expression, which match code and nothing else.

use rustc_hash::FxHashSet;
use std::cell::OnceCell;
use std::ops::Range;

use ast_grep_core::matcher::{MatcherExt, PatternBuilder};
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc};
use ast_grep_core::{AstGrep, Node, PatternError};
use regex::bytes::{Regex, RegexBuilder};

use crate::language::Structure;
use crate::lexer::{Class, Layer};
use crate::{Language, Source};

const MAX_PATTERN_BYTES: usize = 2000;

pub enum Pattern {
    Structural(String),
    Regex(Regex),
}

/// One of our grammars, for ast-grep.
#[derive(Clone)]
struct Grammar {
    inner: tree_sitter::Language,
    /// Stands for `$`, which most languages do not allow in a name.
    expando: char,
}

impl ast_grep_core::Language for Grammar {
    fn expando_char(&self) -> char {
        self.expando
    }

    fn kind_to_id(&self, kind: &str) -> u16 {
        self.inner.id_for_node_kind(kind, true)
    }

    fn field_to_id(&self, field: &str) -> Option<u16> {
        self.inner.field_id_for_name(field).map(Into::into)
    }

    fn build_pattern(&self, builder: &PatternBuilder) -> Result<ast_grep_core::Pattern, PatternError> {
        builder.build(|text| StrDoc::try_new(text, self.clone()))
    }
}

impl LanguageExt for Grammar {
    fn get_ts_language(&self) -> tree_sitter::Language {
        self.inner.clone()
    }
}

impl Grammar {
    fn of(language: &Language) -> Option<Self> {
        let Structure::Grammar(grammar, _) = language.structure else { return None };
        Some(Self { inner: grammar(), expando: language.ecosystem.rules().expando })
    }

    /// The pattern in each way that the same code may be written.
    fn spellings(&self, pattern: &str, language: &Language) -> Vec<ast_grep_core::Pattern> {
        let mut quoted = vec![pattern.to_owned()];
        if language.dialect.quotes_are_style && pattern.contains(['"', '\'']) {
            quoted.extend([pattern.replace('"', "'"), pattern.replace('\'', "\"")]);
        }
        quoted
            .iter()
            .flat_map(|text| with_empty_lists(text))
            .flat_map(|text| self.compile(&text, language))
            .collect()
    }

    /// A fragment is parsed where it could stand: alone, `f(x)` is a declaration in C and a conversion in Go.
    /// One like `verify=False` has a reading as an argument or a field too.
    fn compile(&self, text: &str, language: &Language) -> Vec<ast_grep_core::Pattern> {
        let (open, close) = language.around_statements;
        let is_variable = |rest: &str| {
            rest.trim_start_matches('$').starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
                || rest.starts_with("$$$")
        };
        let spelled = |(at, c): (usize, char)| {
            if c == '$' && (is_variable(&text[at..]) || text[..=at].ends_with("$$")) {
                self.expando
            } else {
                c
            }
        };
        let text: String = text.char_indices().map(spelled).collect();
        let between = |before: &str, after: &str| {
            let tree = AstGrep::try_new(&format!("{before}{text}{after}"), self.clone()).ok()?;
            let is_sound = !tree.root().dfs().any(|node| node.is_error() || node.is_missing());
            let bytes = before.len()..before.len() + text.len();
            let own = tree.root().dfs().filter(|node| node.range() == bytes).last();
            own.filter(|_| is_sound).map(ast_grep_core::Pattern::from)
        };
        let in_statement = |before: &str, after: &str| {
            ["", ";"]
                .iter()
                .find_map(|end| between(&format!("{open}{before}"), &format!("{after}{end}{close}")))
        };
        let alone =
            in_statement("", "").or_else(|| between("", "\n")).or_else(|| between("class C {\n", "\n}"));
        let name_end =
            text.find(|c: char| !(c.is_alphanumeric() || "_$\"' ".contains(c) || c == self.expando));
        let is_named = name_end.is_some_and(|at| text[at..].starts_with(['=', ':']));
        let lists = [("f(", ")"), ("f({", "})"), ("f(T{", "})")].into_iter().filter(|_| is_named);
        alone.into_iter().chain(lists.filter_map(|(before, after)| in_statement(before, after))).collect()
    }
}

/// The pattern, and the same without any `$$$` that may stand for no item of a list, since its comma then goes too.
fn with_empty_lists(pattern: &str) -> Vec<String> {
    const MAX_LISTS: usize = 3;
    let mut spellings = vec![pattern.to_owned()];
    // From the end, so that earlier offsets hold in every spelling.
    for (start, _) in pattern.rmatch_indices("$$$").take(MAX_LISTS) {
        let without = |text: &String| {
            let (before, rest) = (text.get(..start)?, text.get(start..)?.strip_prefix("$$$")?);
            let after = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').trim_start();
            match after.strip_prefix(',') {
                Some(after) => Some(format!("{before}{after}")),
                None => Some(format!("{}{after}", before.trim_end().strip_suffix(',')?)),
            }
        };
        spellings.extend(spellings.iter().filter_map(without).collect::<Vec<_>>());
    }
    spellings
}

/// The names in a pattern that are no variables of it.
fn fixed_words(pattern: &str) -> impl Iterator<Item = &str> {
    pattern
        .split(|c: char| !(c.is_alphanumeric() || "_$".contains(c)))
        .filter(|word| !word.is_empty() && !word.starts_with('$'))
}

impl Pattern {
    /// The error says what is wrong with it in any language.
    pub fn structural(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let is_only_variables = text.split_whitespace().all(|word| {
            word.starts_with('$')
                && word.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || "_$".contains(c))
        });
        match () {
            () if text.len() > MAX_PATTERN_BYTES => {
                Err(format!("it has more than {MAX_PATTERN_BYTES} bytes"))
            }
            () if is_only_variables => Err("it would match any code".into()),
            () => Ok(Self::Structural(text.to_owned())),
        }
    }

    pub fn regex(text: &str) -> Result<Self, String> {
        let regex = RegexBuilder::new(text).multi_line(true).crlf(true).size_limit(1 << 20).build();
        match regex.map_err(|error| {
            error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
        })? {
            regex if regex.is_match(b"") => Err("it would match any code".into()),
            regex => Ok(Self::Regex(regex)),
        }
    }

    /// Whether it is well-formed code in a language.
    pub fn suits(&self, language: &Language) -> bool {
        match self {
            Self::Structural(text) => {
                Grammar::of(language).is_some_and(|grammar| !grammar.compile(text, language).is_empty())
            }
            Self::Regex(_) => true,
        }
    }

    /// False if a structural pattern has a word that the text lacks. Parsing is the cost, and most texts do.
    pub fn may_match(pattern: &str, text: &[u8]) -> bool {
        fixed_words(pattern).all(|word| memchr::memmem::find(text, word.as_bytes()).is_some())
    }

    /// Whether some lines have a structural pattern's words where no parser reads them, as in a template.
    pub fn may_match_unparsed(pattern: &str, source: &Source, lines: &Range<u32>) -> bool {
        let is_in = |own: &Source| Self::may_match(pattern, own.slice(&own.bytes_of(lines)));
        let parsed = source.language().is_code().then(|| source.embedded_code().unwrap_or(source));
        !lines.is_empty() && is_in(source) && !parsed.is_some_and(is_in)
    }

    /// The bytes of each match, in order. A structural pattern is looked for only on `lines`, which must parse alone.
    pub fn matches_on(&self, source: &Source, lines: &Range<u32>) -> Vec<Range<u32>> {
        Self::matches_of_each(&[self], source, lines).remove(0)
    }

    /// As [`Self::matches_on`] for each pattern, with one parse for them all.
    pub fn matches_of_each(patterns: &[&Self], source: &Source, lines: &Range<u32>) -> Vec<Vec<Range<u32>>> {
        let code = source.embedded_code().unwrap_or(source);
        let (bytes, language) = (code.bytes_of(lines), code.language());
        let text = code.slice(&bytes);
        let (tree, nodes) = (OnceCell::new(), OnceCell::new());
        let structural = |pattern: &str| {
            let grammar = Grammar::of(language).filter(|_| Self::may_match(pattern, text))?;
            let tree =
                tree.get_or_init(|| AstGrep::try_new(&as_utf8(text), grammar.clone()).ok()).as_ref()?;
            let nodes = nodes.get_or_init(|| Nodes::of(tree));
            let found = nodes.matching(pattern, &grammar.spellings(pattern, language), text);
            let placed =
                |own: Range<u32>| source.place_of(code, &(own.start + bytes.start..own.end + bytes.start));
            Some(found.into_iter().map(placed).collect())
        };
        let matches = |pattern: &&Self| match pattern {
            Self::Structural(pattern) => structural(pattern).unwrap_or_default(),
            Self::Regex(regex) => regex
                .find_iter(source.bytes())
                .map(|found| found.start() as u32..found.end() as u32)
                .filter(|bytes| source.starts_in_code(bytes))
                .collect(),
        };
        patterns.iter().map(matches).collect()
    }
}

/// One byte for one, so that offsets hold in any encoding.
fn as_utf8(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap_or_else(|_| {
        bytes.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { '_' }).collect()
    })
}

/// A tree's nodes in the order of the text, each with the index of its parent.
struct Nodes<'t>(Vec<(Node<'t, StrDoc<Grammar>>, Option<usize>)>);

impl<'t> Nodes<'t> {
    fn of(tree: &'t AstGrep<StrDoc<Grammar>>) -> Self {
        let (mut nodes, mut open) = (Vec::<(Node<_>, _)>::new(), Vec::<usize>::new());
        for node in tree.root().dfs() {
            while open.last().is_some_and(|&at| nodes[at].0.range().end < node.range().end) {
                open.pop();
            }
            nodes.push((node, open.last().copied()));
            open.push(nodes.len() - 1);
        }
        Self(nodes)
    }

    /// A match has every fixed word of its pattern, so only the nodes around the longest need be tried.
    fn matching(&self, pattern: &str, spellings: &[ast_grep_core::Pattern], text: &[u8]) -> Vec<Range<u32>> {
        let mut tried: FxHashSet<usize> = FxHashSet::default();
        match fixed_words(pattern).filter(|word| word.is_ascii()).max_by_key(|word| word.len()) {
            None => tried.extend(0..self.0.len()),
            Some(word) => {
                for start in memchr::memmem::find_iter(text, word) {
                    let mut at =
                        self.0.partition_point(|(node, _)| node.range().start <= start).checked_sub(1);
                    while let Some(own) = at.filter(|&own| tried.insert(own)) {
                        at = self.0[own].1;
                    }
                }
            }
        }
        let nodes = tried.into_iter().map(|at| &self.0[at].0);
        let matching = nodes
            .filter(|node| spellings.iter().any(|compiled| compiled.match_node((*node).clone()).is_some()));
        let mut found: Vec<_> =
            matching.map(|node| node.range().start as u32..node.range().end as u32).collect();
        found.sort_by_key(|bytes| (bytes.start, bytes.end));
        found.dedup();
        found
    }
}

impl Source {
    /// Whether the text can be cut above a line: it is code in the first column, after a blank line.
    pub fn starts_item(&self, line: u32) -> bool {
        let text = self.line(line);
        let continues = ["else", "elif", "except", "finally", "end", "rescue", "case"]
            .iter()
            .any(|word| text.starts_with(word.as_bytes()));
        self.language().ecosystem.rules().has_separable_items
            && line > 0
            && self.is_blank(line - 1)
            && text.first().is_some_and(u8::is_ascii_alphabetic)
            && !continues
            && text.trim_ascii().contains(&b' ')
            && self.starts_in_code(&self.span(line).bytes)
    }

    /// Whether the first thing in some bytes is neither in a comment nor inside a string.
    fn starts_in_code(&self, bytes: &Range<u32>) -> bool {
        let start = bytes.end - self.slice(bytes).trim_ascii_start().len() as u32;
        let tokens = self.tokens(Layer::Code);
        let before = &tokens[..tokens.partition_point(|token| token.end <= start)];
        // Few strings have so many words, and looking further back for each match would take quadratic time.
        const MAX_STRING_TOKENS: usize = 2000;
        let in_string = before[before.len().saturating_sub(MAX_STRING_TOKENS)..]
            .iter()
            .rfind(|token| matches!(token.class, Class::OpenQuote | Class::CloseQuote))
            .is_some_and(|quote| quote.class == Class::OpenQuote);
        let first = |layer| {
            let tokens = self.tokens(layer);
            tokens
                .get(tokens.partition_point(|token| token.end <= start))
                .map_or(u32::MAX, |token| token.start)
        };
        !in_string && first(Layer::Code) < bytes.end.min(first(Layer::Comment))
    }

    /// The words of the comments on a line.
    pub fn comment_words(&self, line: u32) -> impl Iterator<Item = &[u8]> {
        self.tokens(Layer::Comment)[self.tokens_on(Layer::Comment, &(line..line + 1))]
            .iter()
            .map(|token| self.slice(&(token.start..token.end)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(pattern: &Pattern, name: &str, text: &str) -> Vec<u32> {
        let source = Source::new(name.as_bytes(), text.into());
        pattern
            .matches_on(&source, &(0..source.line_count()))
            .iter()
            .map(|bytes| source.lines_of(bytes).start + 1)
            .collect()
    }

    #[test]
    fn a_call_matches_in_each_language_across_formatting_but_not_in_comments_or_strings() {
        let call = Pattern::structural("risky($A, $$$REST)").unwrap();
        #[rustfmt::skip]
        let cases = [
            ("a.py", "def f():", "#", ""), ("a.rb", "def f", "#", "end"), ("a.ts", "function f() {", "//", "}"), ("a.js", "function f() {", "//", "}"),
            ("a.rs", "fn f() {", "//", "}"), ("a.go", "package p; func f() {", "//", "}"), ("a.c", "void f() {", "//", "}"), ("a.cpp", "void f() {", "//", "}"),
            ("A.java", "class A { void f() {", "//", "}}"), ("a.cs", "class A { void F() {", "//", "}}"), ("a.kt", "fun f() {", "//", "}"),
            ("a.swift", "func f() {", "//", "}"), ("a.php", "<?php function f() {", "//", "}"), ("a.dart", "void f() {", "//", "}"),
            ("a.ex", "def f do", "#", "end"), ("a.lua", "function f()", "--", "end"), ("a.scala", "def f() = {", "//", "}"), ("a.zig", "fn f() void {", "//", "}"),
            ("a.vue", "<script>", "//", "</script>"),
        ];
        for (name, open, comment, close) in cases {
            let text = format!(
                "{open}\n  risky( g(1), {comment} why\n    2, 3);\n  {comment} risky(1, 2)\n  safe(\"risky(1, 2)\");\n{close}\n"
            );
            assert_eq!(lines(&call, name, &text), [2], "{name}");
            assert_eq!(lines(&Pattern::regex(r"risky\(").unwrap(), name, &text), [2], "{name}");
        }
        assert_eq!(
            lines(&Pattern::structural("open($F, 'w')").unwrap(), "a.py", "open(a, \"w\",)\nopen(a, 'r')\n"),
            [1]
        );
        assert_eq!(lines(&Pattern::structural("$A == None").unwrap(), "a.py", "a != None\nb == None\n"), [2]);
    }

    #[test]
    fn a_named_argument_or_field_matches_wherever_it_stands() {
        let found = |pattern, name, text| lines(&Pattern::structural(pattern).unwrap(), name, text);
        let calls = "f(verify=False)\nf(a, verify=False)\nf(verify=False, b=1)\nf(a, verify = False, b=1)\nf(verify=True)\n";
        assert_eq!(found("verify=False", "a.py", calls), [1, 2, 3, 4]);
        assert_eq!(found("$F($$$A, verify=False, $$$B)", "a.py", calls), [1, 2, 3, 4]);
        assert_eq!(found("verify=False", "a.py", "verify = False\n"), [1]);
        assert_eq!(
            found("secure: false", "a.ts", "f({ secure: true })\nconst o = { a, secure: false }\n"),
            [2]
        );
        assert_eq!(found("Skip: true", "a.go", "package p\nvar c = &tls.Config{Skip: true}\n"), [2]);
        assert_eq!(found("skip: true", "a.rs", "fn f() {\n    Config { a: 1, skip: true };\n}\n"), [2]);
        assert_eq!(found("risky($A, $$$REST)", "a.py", "risky()\nrisky(1)\n"), [2]);
    }

    #[test]
    fn what_is_no_code_or_matches_everything_is_told() {
        assert!(
            Language::parsed()
                .all(|language| !Pattern::structural("json.loads($CHUNK").unwrap().suits(language))
        );
        assert!(
            [Pattern::structural("$X"), Pattern::structural(" "), Pattern::regex("a*"), Pattern::regex("(")]
                .iter()
                .all(Result::is_err)
        );
    }
}
