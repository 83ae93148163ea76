//! What a query says besides its words: stack frames, paths, modules, names from code and quoted messages.

use std::collections::{BTreeMap, BTreeSet};

use postil_syntax::Language;

use crate::base::words;

const MAX_MESSAGES: usize = 12;

#[derive(Debug, Default)]
pub(super) struct Clues {
    pub is_report: bool,
    /// Each term of a report, with how often it comes in all, and how often in sentences.
    pub counts: BTreeMap<String, (u32, u32)>,
    /// The paths of stack frames, the innermost first.
    pub frames: Vec<String>,
    pub paths: BTreeSet<String>,
    /// Such as `django.db.models.Q`, with slashes for its dots.
    pub modules: BTreeSet<String>,
    /// Each two parts of a dotted name, such as `Cart.total`.
    pub members: BTreeSet<String>,
    /// Words that are written as code is, and whether the title has each.
    pub names: BTreeMap<String, bool>,
    /// The part that a subject such as `fix(router): …` or `router: …` says it is about.
    pub scope: Vec<String>,
    /// Texts that a file may hold word for word.
    pub messages: Vec<String>,
    /// See [`Shingles`].
    pub shingles: BTreeSet<u64>,
}

impl Clues {
    pub(super) fn of(title: &str, text: &str, is_report: bool) -> Self {
        let mut clues =
            Self { is_report, scope: scope_of(title), messages: vec![title.to_owned()], ..Self::default() };
        clues.read_line(title);
        clues.names.values_mut().for_each(|in_title| *in_title = true);
        let mut shingles = Shingles::default();
        clues.shingles = identifiers(text.as_bytes()).filter_map(|word| shingles.push(word)).collect();
        let mut in_fence = false;
        for line in text.lines().filter(|_| is_report) {
            in_fence ^= line.trim_start().starts_with("```");
            let in_sentence = !in_fence && is_sentence(line);
            for term in words::indexed(line, false).split_whitespace() {
                let (all, in_sentences) = clues.counts.entry(term.to_owned()).or_default();
                (*all, *in_sentences) = (*all + 1, *in_sentences + u32::from(in_sentence));
            }
            clues.read_line(line);
            let message = message_in(line).filter(|new| !clues.messages.iter().any(|known| known == new));
            if clues.messages.len() < MAX_MESSAGES {
                clues.messages.extend(message.map(str::to_owned));
            }
        }
        clues
    }

    fn read_line(&mut self, line: &str) {
        let is_in_chunk = |c: char| c.is_alphanumeric() || "_./\\:-".contains(c);
        let (mut at, is_code) = (0, !is_sentence(line) && self.is_report);
        for chunk in line.split(|c| !is_in_chunk(c)) {
            let start = at + line[at..].find(chunk).unwrap_or(0);
            at = start + chunk.len();
            let (before, after) = (&line[..start], &line[at..]);
            let chunk = chunk.trim_end_matches(['.', ':', '-']).replace('\\', "/").replace("::", ".");
            match file_in(&chunk) {
                // Python, and the tools around it, print the innermost frame last.
                Some((path, rest))
                    if after.starts_with("\", line")
                        || after.starts_with(" in ") && is_code
                        || after.starts_with(": in ")
                        || rest.is_empty() && after.starts_with(", line") =>
                {
                    self.frames.insert(0, path.to_owned());
                }
                Some((path, rest)) if !rest.is_empty() && is_code => self.frames.push(path.to_owned()),
                Some((path, _)) => drop(self.paths.insert(path.to_owned())),
                None if chunk.contains('/') => {}
                None => {
                    self.read_name(&chunk, before.ends_with('`') || after.starts_with(['(', '=']), before)
                }
            }
        }
    }

    fn read_name(&mut self, chunk: &str, is_marked: bool, before: &str) {
        let parts: Vec<&str> = chunk
            .split(['.', ':', '-'])
            .filter(|part| part.starts_with(|c: char| c.is_alphabetic() || c == '_'))
            .collect();
        let is_dotted = chunk.contains('.') && parts.iter().any(|part| part.len() > 2);
        if is_dotted && parts.len() > 1 {
            // An example's imports say what it uses, not what is broken.
            if !before.trim_start().trim_start_matches(">>> ").starts_with("from ")
                && !before.contains("import ")
            {
                self.modules.insert(parts.join("/"));
            }
            self.members.extend(parts.windows(2).map(|pair| pair.join(".")));
        }
        let follows_word = before.trim_end().ends_with(|c: char| c.is_alphanumeric() || c == ',');
        for part in parts.into_iter().filter(|part| part.len() > 2) {
            let has_capital = part.chars().skip(usize::from(!follows_word)).any(char::is_uppercase);
            if is_marked || is_dotted || has_capital || part.contains('_') {
                self.names.entry(part.to_owned()).or_default();
            }
        }
    }
}

/// A path, and the line number after it.
fn file_in(chunk: &str) -> Option<(&str, &str)> {
    let name_start = chunk.rfind('/').map_or(0, |at| at + 1);
    let (path, rest) =
        chunk.split_at(chunk[name_start..].find(':').map_or(chunk.len(), |at| name_start + at));
    let name = &path.as_bytes()[name_start..];
    let language = Language::of(name);
    let is_known = language.is_code()
        || language.is_data()
        || language.is_document()
        || Language::unparsed_name(name).is_some();
    (name.contains(&b'.') && (is_known || name_start > 0)).then_some((path, rest))
}

/// Code, output and tables have more marks than this.
fn is_sentence(line: &str) -> bool {
    let is_plain =
        |word: &&str| word.trim_matches(|c: char| ",.:;!?\"'".contains(c)).chars().all(char::is_alphabetic);
    let (all, plain) = (line.split_whitespace().count(), line.split_whitespace().filter(is_plain).count());
    plain >= 3 && plain * 5 >= all * 3 && !line.starts_with("    ") && !line.starts_with(['\t', '>'])
}

/// What follows the name of an error, or else the longest quotation.
fn message_in(line: &str) -> Option<&str> {
    let after_error = ["rror: ", "xception: ", "arning: ", "ERROR: ", "WARNING: ", "panic: ", "fatal: "]
        .iter()
        .find_map(|mark| Some(line.split_once(mark)?.1));
    let quoted = || line.split('"').skip(1).step_by(2).max_by_key(|text| text.len());
    after_error.or_else(quoted).filter(|text| text.split_whitespace().count() >= 3)
}

fn scope_of(title: &str) -> Vec<String> {
    let head =
        title.split_once(": ").map(|(head, _)| head).filter(|head| head.split_whitespace().count() <= 2);
    let head =
        head.or_else(|| Some(title.trim_start().strip_prefix('[')?.split_once(']')?.0)).unwrap_or_default();
    words::stems(head.split_once('(').map_or(head, |(_, inner)| inner))
}

/// Splits at all that cannot be part of a name. [`words::indexed`] takes each apart.
pub(super) fn identifiers(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | 0x80..);
    text.split(move |byte| !is_in_name(byte)).filter(|word| word.iter().any(|&byte| byte != b'-'))
}

/// Hashes of three words in a row, by which a sentence is known however it was wrapped, quoted or commented.
#[derive(Default)]
pub(super) struct Shingles([u64; 2]);

impl Shingles {
    pub(super) fn push(&mut self, word: &[u8]) -> Option<u64> {
        let hash = word.iter().fold(1, |hash: u64, byte| {
            (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3)
        });
        let [first, second] = self.0;
        self.0 = [second, hash];
        (first != 0).then_some(first.rotate_left(42) ^ second.rotate_left(21) ^ hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str) -> Clues {
        Clues::of(text.lines().next().unwrap(), text, true)
    }

    #[test]
    fn the_innermost_frame_comes_first_in_every_style() {
        for trace in [
            "  File \"/x/app/outer.py\", line 1, in a\n  File \"C:\\x\\app\\inner.py\", line 2, in b",
            "~/app/outer.py in a(x)\n~/app/inner.py in b(y)",
            "app/outer.py:1: in a\napp/inner.py:2: in b",
            "    at b (/app/inner.js:2:7)\n    at a (/app/outer.js:1:3)",
            "\tat com.x.Inner.b(inner.java:2)\n\tat com.x.Outer.a(outer.java:1)",
            "main.b()\n\t/app/inner.go:2 +0x1d\nmain.a()\n\t/app/outer.go:1 +0x2",
        ] {
            let frames = of(&format!("It crashes\n{trace}")).frames;
            let stems: Vec<_> = frames.iter().map(|path| path.rsplit(['/', '.']).nth(1).unwrap()).collect();
            assert_eq!(stems, ["inner", "outer"], "{trace}");
        }
    }

    #[test]
    fn names_modules_paths_and_messages_are_told_from_words() {
        let clues = of(
            "The Cart forgets `total`\nI think that shop.cart.add_item is wrong, as is lib/tax.rb here.\nKeyError: no such item here",
        );
        assert_eq!(
            clues.names.iter().filter(|(_, in_title)| **in_title).map(|(name, _)| name).collect::<Vec<_>>(),
            ["Cart", "total"]
        );
        assert!(clues.names.contains_key("add_item") && !clues.names.contains_key("wrong"));
        assert_eq!(Vec::from_iter(&clues.modules), ["shop/cart/add_item"]);
        assert_eq!(Vec::from_iter(&clues.paths), ["lib/tax.rb"]);
        assert_eq!(clues.messages[1..], ["no such item here"]);
    }
}
