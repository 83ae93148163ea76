//! Where one name stands in a file, and how it is used there.

use super::{Word, last_word, split_mark};
use crate::Source;
use crate::embedded::Embedding;
use crate::lexer::{Class, Layer};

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
        let rules = self.language().ecosystem.rules();
        let (stem, mark) = split_mark(name.as_bytes());
        let counts = |word: &Word| {
            let has_mark = matches!(word.after, [b'?' | b'!', ..]) && !word.after.starts_with(b"!=");
            let is_marked_alike =
                word.after.starts_with(mark) && !(rules.has_marked_names && has_mark && mark.is_empty());
            word.text == stem && is_marked_alike && !word.before.ends_with(b"$") && is_wanted(word)
        };
        let occurrence = |word: Word| {
            let (qualifier, next) = (word.qualifier(), word.after.trim_ascii_start());
            let is_type = word.lead().ends_with(b":") || word.lead().ends_with(b"|");
            let is_assigned =
                next.starts_with(b":=") || matches!(next, [b'=', after, ..] if !b"=>~".contains(after));
            Occurrence {
                line: word.line,
                is_binding: qualifier.is_none()
                    && ((is_assigned && !is_type)
                        || word.after.starts_with(b": ")
                        || (rules.is_binding)(&word)),
                qualifier: qualifier.map(|text| String::from_utf8_lossy(last_word(text)).into_owned()),
                is_call: !mark.is_empty()
                    || (rules.is_bare_call)(&word)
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
