//! What ties a file to others: what it imports, defines, names and does.

mod effects;
pub(crate) mod imports;
mod occurrences;
mod prose;
mod state;
pub(crate) mod supertypes;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

pub use self::effects::SideEffect;
pub use self::occurrences::Occurrence;
use crate::ecosystems::Rules;
use crate::embedded::Embedding;
use crate::lexer::{Class, Layer};
use crate::{Source, Symbol, SymbolKind};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Paths as written, or module names with dots between their parts. For a document, the paths that it names.
    pub imports: Vec<String>,
    /// What other files can refer to.
    pub definitions: Vec<Definition>,
    /// Sorted by name.
    pub mentions: Vec<Mention>,
    pub supertypes: Vec<String>,
    pub effects: Vec<SideEffect>,
    /// Variables that outlive a call, and that its functions change.
    pub state: Vec<String>,
    pub lines: u32,
    pub bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// Without qualifiers.
    pub name: String,
    pub is_type: bool,
    pub is_member: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention {
    /// By [`name_hash`].
    pub name: u32,
    pub count: u8,
    /// At least once outside a string.
    pub in_code: bool,
    /// At least once with nothing that qualifies it, and not as a key.
    pub is_bare: bool,
}

pub fn name_hash(name: &[u8]) -> u32 {
    xxh3_64(split_mark(name).0) as u32
}

/// In Ruby and Elixir a name may end in `?` or `!`, which is no part of a word.
fn split_mark(name: &[u8]) -> (&[u8], &[u8]) {
    name.split_at(name.len() - usize::from(matches!(name, [.., b'?' | b'!'])))
}

/// A name of several words, which two files are unlikely to have by chance.
pub fn is_distinctive(name: &str) -> bool {
    let has_shape = |shape: &[fn(&u8) -> bool]| {
        name.as_bytes().windows(shape.len()).any(|part| part.iter().zip(shape).all(|(byte, fits)| fits(byte)))
    };
    let (small, capital) = (u8::is_ascii_lowercase, u8::is_ascii_uppercase);
    // As in `httpError`, or in `HTTPError`.
    let has_hump = has_shape(&[small, capital]) || has_shape(&[capital, capital, capital, small, small]);
    name.len() >= 7 && (has_hump || name.trim_matches('_').contains('_'))
}

/// An identifier or keyword, with the text on either side of it.
pub(crate) struct Word<'a> {
    text: &'a [u8],
    pub before: &'a [u8],
    pub after: &'a [u8],
    pub line: u32,
    pub start: u32,
    in_code: bool,
}

impl Word<'_> {
    pub(crate) fn is(&self, words: &[&str]) -> bool {
        words.iter().any(|word| word.as_bytes() == self.text)
    }

    /// One of the words, with nothing before it on its line.
    pub(crate) fn opens_line(&self, words: &[&str]) -> bool {
        self.is(words) && self.lead().is_empty()
    }

    /// One of the words, and no member of anything.
    pub(crate) fn is_bare(&self, words: &[&str]) -> bool {
        self.is(words) && self.qualifier().is_none()
    }

    pub(crate) fn name(&self) -> String {
        String::from_utf8_lossy(self.text).into_owned()
    }

    /// The text before the `.`, `::` or `->` that it follows.
    fn qualifier(&self) -> Option<&[u8]> {
        [&b"."[..], b"::", b"->"]
            .iter()
            .find_map(|mark| self.before.strip_suffix(*mark))
            .filter(|rest| !rest.ends_with(b"."))
    }

    /// What precedes it on its line.
    pub(crate) fn lead(&self) -> &[u8] {
        let near = &self.before[self.before.len().saturating_sub(200)..];
        near.rsplit(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii()
    }
}

fn last_word(text: &[u8]) -> &[u8] {
    text.rsplit(|byte| !(byte.is_ascii_alphanumeric() || *byte == b'_')).next().unwrap_or_default()
}

fn tally<'a>(words: impl Iterator<Item = (&'a [u8], bool, bool)>) -> Vec<Mention> {
    let mut found: FxHashMap<u32, Mention> = FxHashMap::default();
    for (text, in_code, is_bare) in words.filter(|(text, ..)| text.len() >= 3 && !text[0].is_ascii_digit()) {
        let name = name_hash(text);
        let mention = found.entry(name).or_insert(Mention { name, count: 0, in_code: false, is_bare: false });
        mention.count = mention.count.saturating_add(1);
        mention.in_code |= in_code;
        mention.is_bare |= in_code && is_bare;
    }
    let mut mentions: Vec<Mention> = found.into_values().collect();
    mentions.sort_unstable_by_key(|mention| mention.name);
    mentions
}

impl Source {
    pub fn facts(&self) -> Facts {
        let sized = Facts { lines: self.line_count(), bytes: self.bytes().len() as u32, ..Facts::default() };
        if self.language().is_document() {
            let (imports, mentions) = prose::names(self);
            return Facts { imports, mentions, ..sized };
        }
        if let Some(code) = self.embedded_code() {
            let facts = code.facts();
            // A template uses names too, but a notebook's outputs do not.
            return match self.language().embedding {
                Some(Embedding::Scripts) => {
                    Facts { mentions: mentions_of(&self.words(&self.whole())), ..facts }
                }
                _ => facts,
            };
        }
        let mut words = self.words(&self.whole());
        let mentions = mentions_of(&words);
        words.retain(|word| word.in_code);
        let imports = imports::of(self, &words);
        Facts {
            definitions: self.definitions(),
            supertypes: supertypes::of(self, &words),
            effects: effects::of(&words, &imports),
            state: state::of(self, &words),
            imports,
            mentions,
            ..sized
        }
    }

    /// The names on some lines.
    pub fn mentions(&self, lines: &[Range<u32>]) -> Vec<Mention> {
        mentions_of(&lines.iter().flat_map(|lines| self.words(&self.bytes_of(lines))).collect::<Vec<_>>())
    }

    fn words(&self, bytes: &Range<u32>) -> Vec<Word<'_>> {
        let mut in_code = true;
        let mut words = Vec::new();
        for token in &self.tokens(Layer::Code)[self.tokens_in(Layer::Code, bytes)] {
            match token.class {
                Class::OpenQuote | Class::CloseQuote => in_code = token.class == Class::CloseQuote,
                Class::Word => {
                    let (before, rest) = self.bytes().split_at(token.start as usize);
                    let (text, after) = rest.split_at((token.end - token.start) as usize);
                    words.push(Word { text, before, after, line: token.line, start: token.start, in_code });
                }
                Class::Mark(_) | Class::Quoted => {}
            }
        }
        words
    }

    /// Those that are not local to a function.
    pub(crate) fn outer_symbols(&self) -> impl Iterator<Item = &Symbol> {
        let mut function_end = 0;
        self.outline().symbols.iter().filter(move |symbol| {
            let is_local = symbol.bytes.start < function_end;
            if symbol.kind == SymbolKind::Function {
                function_end = function_end.max(symbol.bytes.end);
            }
            !is_local && !(self.rules().is_stray)(self, symbol)
        })
    }

    fn definitions(&self) -> Vec<Definition> {
        let definition = |symbol: &Symbol| Definition {
            name: symbol.short_name().to_owned(),
            is_type: symbol.is_type(),
            is_member: symbol.name.contains('.'),
        };
        let mut found: Vec<_> =
            self.outer_symbols().filter(|own| !self.is_private(own)).map(definition).collect();
        // A constructor has the name of its type, and gives way to it.
        found.sort_by(|a, b| (&a.name, !a.is_type, a.is_member).cmp(&(&b.name, !b.is_type, b.is_member)));
        found.dedup_by(|a, b| a.name == b.name);
        found
    }

    /// Whether other files cannot refer to a symbol.
    pub fn is_private(&self, symbol: &Symbol) -> bool {
        self.line(symbol.line).trim_ascii_start().starts_with(b"private ")
            || (self.rules().is_private)(self, symbol)
    }

    fn rules(&self) -> &'static Rules {
        self.language().ecosystem.rules()
    }
}

fn mentions_of(words: &[Word]) -> Vec<Mention> {
    tally(words.iter().map(|word| {
        (
            word.text,
            word.in_code,
            !word.before.ends_with(b".") && !word.before.ends_with(b"->") && !word.after.starts_with(b": "),
        )
    }))
}
