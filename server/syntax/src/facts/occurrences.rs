//! Where one name stands in a file, and how it is used there.

use super::{Word, last_word, split_mark};
use crate::embedded::Embedding;
use crate::lexer::{Class, Layer};
use crate::{Ecosystem, Source};

/// Each makes a method of a symbol.
const RUBY_DECLARATIONS: &[&[u8]] = &[b"attr_", b"let(", b"let!(", b"subject("];

pub struct Occurrence {
    pub line: u32,
    /// The word before its `.`, `::` or `->`. Empty if an expression stands there.
    pub qualifier: Option<String>,
    pub is_call: bool,
    /// It names a variable, a parameter or a key here.
    pub is_binding: bool,
}

impl Source {
    /// Outside comments and strings. In a document, anywhere.
    pub fn occurrences(&self, name: &str) -> Vec<Occurrence> {
        let is_interpolated = |word: &Word| word.after.starts_with(b"(") && word.lead().contains(&b'{');
        self.occurrences_where(name, |word| word.in_code || is_interpolated(word))
    }

    pub fn occurrences_in_strings(&self, name: &str) -> Vec<Occurrence> {
        self.occurrences_where(name, |word| !word.in_code)
    }

    fn occurrences_where(&self, name: &str, is_wanted: impl Fn(&Word) -> bool) -> Vec<Occurrence> {
        let is_notebook = self.language().embedding == Some(Embedding::Cells);
        let code = self.embedded_code().filter(|_| is_notebook).unwrap_or(self);
        let has_marks = matches!(self.language().ecosystem, Ecosystem::Ruby | Ecosystem::Elixir);
        let (stem, mark) = split_mark(name.as_bytes());
        let counts = |word: &Word| {
            let has_mark = matches!(word.after, [b'?' | b'!', ..]) && !word.after.starts_with(b"!=");
            let is_marked_alike = word.after.starts_with(mark) && !(has_marks && has_mark && mark.is_empty());
            word.text == stem && is_marked_alike && !word.before.ends_with(b"$") && is_wanted(word)
        };
        let occurrence = |word: Word| {
            let (qualifier, next) = (word.qualifier(), word.after.trim_ascii_start());
            let is_type = word.lead().ends_with(b":") || word.lead().ends_with(b"|");
            let is_assigned =
                next.starts_with(b":=") || matches!(next, [b'=', after, ..] if !b"=>~".contains(after));
            let is_ruby = self.language().ecosystem == Ecosystem::Ruby;
            let is_declared = is_ruby && RUBY_DECLARATIONS.iter().any(|start| word.lead().starts_with(start));
            // Ruby needs no brackets for a call.
            let is_bare_call = is_ruby && (word.before.ends_with(b".") || word.after.starts_with(b" do"));
            let is_go_parameter = self.language().ecosystem == Ecosystem::Go
                && matches!(word.lead(), [.., b'(' | b','])
                && matches!(word.after, [b' ', first, second, ..] if first.is_ascii_alphabetic() || (b"*[".contains(first) && *second != b' '));
            Occurrence {
                line: word.line,
                is_binding: qualifier.is_none()
                    && ((is_assigned && !is_type)
                        || is_go_parameter
                        || word.after.starts_with(b": ")
                        || (is_declared && word.before.ends_with(b":"))),
                qualifier: qualifier.map(|text| String::from_utf8_lossy(last_word(text)).into_owned()),
                is_call: !mark.is_empty()
                    || is_bare_call
                    || word.after.starts_with(b"(")
                    || word.after.starts_with(b"!("),
            }
        };
        code.words(&code.whole()).into_iter().filter(counts).map(occurrence).collect()
    }

    /// Whether a line starts inside a string, as in a docstring.
    pub fn starts_in_string(&self, line: u32) -> bool {
        let before = &self.tokens(Layer::Code)[..self.tokens_on(Layer::Code, &(line..line)).start];
        let last = before.iter().rfind(|token| token.class != Class::Word);
        last.is_some_and(|token| matches!(token.class, Class::OpenQuote | Class::Quoted))
    }

    /// The identifiers, numbers and words of strings on a line, without its comment.
    pub fn words_on(&self, line: u32) -> impl Iterator<Item = String> {
        self.words(&self.bytes_of(&(line..line + 1))).into_iter().map(|word| word.name())
    }
}
