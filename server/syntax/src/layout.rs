//! Drops the tokens that formatters add and remove: separators, needless parentheses, string seams.

use crate::dialect::{Dialect, Family};
use crate::lexer::{Class, Token};

/// Words after which Python takes a whole expression or a bare tuple.
const PYTHON_LEADS: &[&[u8]] =
    &[b"assert", b"del", b"elif", b"for", b"if", b"import", b"in", b"return", b"while", b"with", b"yield"];

struct Group {
    open: usize,
    commas: u32,
    /// Where its current statement starts.
    statement: usize,
    has_statements: bool,
}

struct Stream<'a> {
    tokens: &'a [Token],
    text: &'a [u8],
    family: Family,
}

pub(crate) fn strip(tokens: &mut Vec<Token>, text: &[u8], dialect: &Dialect) {
    match dialect.family {
        Family::Prose => return,
        Family::Shell => mark_joins(tokens),
        _ => {}
    }
    let stream = Stream { tokens, text, family: dialect.family };
    let mut is_layout = vec![false; tokens.len()];
    let mut groups: Vec<Group> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token.class {
            Class::Mark(b'(' | b'[' | b'{') => {
                groups.push(Group { open: index, commas: 0, statement: index + 1, has_statements: false })
            }
            // All commas go, since one at the end of a line comes and goes with the item after it.
            Class::Mark(b',') if !matches!(dialect.family, Family::Shell) => {
                is_layout[index] = true;
                if let Some(group) = groups.last_mut() {
                    group.commas += 1;
                }
            }
            Class::Mark(b';') => {
                is_layout[index] = dialect.semicolons_are_style;
                if let Some(group) = groups.last_mut() {
                    is_layout[index] |= stream.ends_closing_jump(group.statement, index);
                    (group.statement, group.has_statements) =
                        (index + 1, group.has_statements || !is_layout[index]);
                }
            }
            // The bar that opens a wrapped union type.
            Class::Mark(b'|') if dialect.family == Family::JavaScript => {
                is_layout[index] = matches!(stream.mark_before(index), b'=' | b':' | b'<');
            }
            Class::Mark(b')' | b']' | b'}') => {
                let Some(group) = groups.pop() else { continue };
                if let Some(outer) = groups
                    .last_mut()
                    .filter(|outer| token.class == Class::Mark(b'}') && !stream.is_jump(outer.statement))
                {
                    outer.statement = index + 1;
                }
                if stream.is_one_tuple(&group, index) {
                    is_layout[index - 1] = false;
                } else if stream.is_needless(&group, index, groups.is_empty())
                    || stream.is_bare_block(&group, index)
                {
                    (is_layout[group.open], is_layout[index]) = (true, true);
                }
            }
            Class::OpenQuote | Class::CloseQuote if dialect.family == Family::Yaml => is_layout[index] = true,
            Class::OpenQuote if dialect.joins_strings && index > 0 => {
                let continues = dialect.family != Family::Python || !token.opens_statement;
                if continues && tokens[index - 1].class == Class::CloseQuote {
                    (is_layout[index - 1], is_layout[index]) = (true, true);
                }
            }
            _ => {}
        }
    }
    let (mut is_layout, mut is_after_comma) = (is_layout.into_iter(), false);
    tokens.retain_mut(|token| {
        let is_kept = is_layout.next() == Some(false);
        token.follows_comma = is_after_comma && is_parted_by_comma(token, text, dialect.family);
        is_after_comma = !is_kept && (is_after_comma || token.class == Class::Mark(b','));
        is_kept
    });
}

/// Whether the comma before a token means something.
fn is_parted_by_comma(token: &Token, text: &[u8], family: Family) -> bool {
    // The comma after a match's arm comes and goes with the arm's braces.
    let ends_arm = family == Family::Rust && {
        let rest = &text[token.start as usize..text.len().min(token.start as usize + 200)];
        memchr::memmem::find(rest, b"=>")
            .is_some_and(|arrow| !rest[..arrow].contains(&b';') && !rest[..arrow].contains(&b'\n'))
    };
    !ends_arm
        && match token.class {
            Class::Mark(mark) => !b")]}>;|".contains(&mark),
            // The members of a type may be parted by commas, semicolons or nothing.
            _ => family != Family::JavaScript,
        }
}

impl Stream<'_> {
    /// Zero where there is no punctuation.
    fn mark(&self, index: usize) -> u8 {
        match self.tokens.get(index).map(|token| token.class) {
            Some(Class::Mark(mark)) => mark,
            _ => 0,
        }
    }

    fn mark_before(&self, index: usize) -> u8 {
        self.mark(index.wrapping_sub(1))
    }

    fn word_before(&self, index: usize) -> &[u8] {
        let token = self.tokens.get(index.wrapping_sub(1)).filter(|token| token.class == Class::Word);
        token.map_or(&[], |token| &self.text[token.start as usize..token.end as usize])
    }

    fn is_jump(&self, index: usize) -> bool {
        matches!(self.word_before(index + 1), b"return" | b"break" | b"continue")
    }

    /// The semicolon that rustfmt puts after a `return`, `break` or `continue` at the end of a block.
    fn ends_closing_jump(&self, statement: usize, semicolon: usize) -> bool {
        self.family == Family::Rust && self.mark(semicolon + 1) == b'}' && self.is_jump(statement)
    }

    /// The braces that rustfmt puts around, or takes from, the one expression of a match arm or a closure.
    fn is_bare_block(&self, group: &Group, close: usize) -> bool {
        let before = (self.mark_before(group.open.wrapping_sub(1)), self.mark_before(group.open));
        self.family == Family::Rust
            && self.mark(group.open) == b'{'
            && close > group.open + 1
            && !group.has_statements
            && matches!(before, (b'=', b'>') | (_, b'|'))
    }

    /// The comma of `(a,)` makes the tuple.
    fn is_one_tuple(&self, group: &Group, close: usize) -> bool {
        let word = self.word_before(group.open);
        let is_call = matches!(self.mark_before(group.open), b')' | b']' | b'>' | b'!')
            || word == b"import"
            || !(word.is_empty() || PYTHON_LEADS.contains(&word));
        let makes_tuple = match self.mark(group.open) {
            b'(' => matches!(self.family, Family::Python | Family::Rust) && !is_call,
            b'[' => {
                self.family == Family::Python
                    && is_call
                    && self.tokens[close].line == self.tokens[group.open].line
            }
            _ => false,
        };
        makes_tuple && (group.commas, self.mark_before(close)) == (1, b',')
    }

    /// Parentheses around a whole expression, which cannot change how it binds.
    fn is_needless(&self, group: &Group, close: usize, is_outermost: bool) -> bool {
        let open = group.open;
        if self.mark(open) != b'(' || close == open + 1 || self.family == Family::Shell {
            return false;
        }
        if self.family == Family::JavaScript && (self.mark(close + 1), self.mark(close + 2)) == (b'=', b'>') {
            return close == open + 2;
        }
        if (self.mark_before(open), self.mark(close + 1), group.commas) == (b'?', b':', 0) {
            return true;
        }
        let is_python = self.family == Family::Python;
        if (group.commas > 0 && !(is_python && is_outermost))
            || (is_python && self.tokens[open].opens_statement)
        {
            return false;
        }
        let word = self.word_before(open);
        let starts_expression = match self.mark_before(open) {
            b'=' => !b"=!<>".contains(&self.mark_before(open - 1)),
            b'>' => self.mark_before(open - 1) == b'=',
            b'(' | b'[' | b',' | b':' => true,
            _ => word == b"return" || (is_python && is_outermost && PYTHON_LEADS.contains(&word)),
        };
        let ends_expression = self.tokens.get(close + 1).is_none_or(|next| match next.class {
            Class::Mark(b')' | b']' | b'}' | b',' | b';') => true,
            _ if is_python => {
                next.opens_statement
                    || next.class == Class::Mark(b':')
                    || self.word_before(close + 2) == b"in"
            }
            Class::Word => next.line > self.tokens[close].line,
            _ => false,
        });
        starts_expression && ends_expression
    }
}

/// In a shell, a space splits words, so a token that touches the one before it is another token.
fn mark_joins(tokens: &mut [Token]) {
    let is_operator = |token: &Token| matches!(token.class, Class::Mark(mark) if b";|&<>()".contains(&mark));
    for index in 1..tokens.len() {
        let (before, token) = (tokens[index - 1], &mut tokens[index]);
        if before.end == token.start && !is_operator(&before) && !is_operator(token) {
            token.hash = !token.hash;
        }
    }
}
