use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;

use crate::note_file::Yaml;

/// An enum whose values are words in files and on the command line, read in any case and spelling.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident, $what:literal { $($(#[$meta:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub enum $name { $($(#[$meta])* #[serde(rename = $word)] $variant),+ }

        impl $name {
            pub const WORDS: &[&str] = &[$($word),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $(if fold(text) == fold($word) { return Ok(Self::$variant); })+
                Err(format!("unknown {} `{text}`; use one of {}", $what, Self::WORDS.join(", ")))
            }
        }
    };
}

/// `Dead End`, `dead_end` and `dead-end` are one word.
pub(crate) fn fold(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

words!(Kind, "kind" {
    #[default] Note = "note",
    Decision = "decision",
    Constraint = "constraint",
    Invariant = "invariant",
    Lesson = "lesson",
    DeadEnd = "dead-end",
    Goal = "goal",
    Summary = "summary",
});

words!(Status, "status" { Pending = "pending", #[default] Active = "active", Archived = "archived", Trashed = "trashed" });

words!(Writer, "writer" { #[default] Person = "person", Agent = "agent", Model = "model" });

words!(
    /// What a proposal would do to the notes it names.
    ProposedChange, "proposal" { #[default] Merge = "merge", Revise = "revise", Retire = "retire" }
);

words!(GuardAction, "guard action" { #[default] Block = "block", Warn = "warn" });

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Note {
    pub id: String,
    pub kind: Kind,
    pub status: Status,
    pub by: Writer,
    /// The person's name, or the agent's.
    pub author: Option<String>,
    pub created: Option<Timestamp>,
    /// When it was last revised, confirmed or approved.
    pub updated: Option<Timestamp>,
    pub topic: Option<String>,
    pub tags: Vec<String>,
    pub anchors: Vec<Anchor>,
    pub guards: Vec<Guard>,
    pub proposal: Option<Proposal>,
    /// The notes that it was merged or drawn from.
    pub sources: Vec<String>,
    /// The older notes that it takes the place of.
    pub supersedes: Vec<String>,
    /// Markdown.
    pub text: String,
}

/// Where a note was put, and what the code was like then. Following the code never changes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Anchor {
    pub at: String,
    pub commit: Option<String>,
    pub fingerprint: Option<String>,
    /// The code had already changed under the note when this baseline was taken.
    pub is_stale: bool,
    /// What other confirmations of a shared note say, as on another branch. Never written to the note's file.
    pub alternatives: Vec<Anchor>,
    /// Keys that this version does not know.
    pub other: Vec<(String, Yaml)>,
}

/// Code that must not be written where the note is anchored.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Guard {
    pub pattern: String,
    /// Otherwise it is in ast-grep's syntax.
    pub is_regex: bool,
    pub action: GuardAction,
    /// Only for files of this language.
    pub language: Option<String>,
    /// Keys that this version does not know.
    #[serde(skip)]
    pub other: Vec<(String, Yaml)>,
}

impl Anchor {
    pub fn at(target: &str) -> Self {
        Self { at: target.to_owned(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Proposal {
    pub action: ProposedChange,
    pub notes: Vec<String>,
    pub rationale: String,
    /// The [`Note::digest`] of each note as the proposal's writer saw it.
    #[serde(skip)]
    pub seen: Vec<String>,
}

impl Note {
    /// Changes when anything that a revision would replace does.
    pub fn digest(&self) -> String {
        let places = self.anchors.iter().map(|anchor| &anchor.at);
        let guards = self.guards.iter().map(|guard| format!("{} {}", guard.action, guard.pattern));
        let parts: Vec<String> =
            [&self.text].into_iter().chain(&self.tags).chain(places).cloned().chain(guards).collect();
        id_from(xxhash_rust::xxh3::xxh3_64(format!("{}\0{}", self.kind, parts.join("\0")).as_bytes()))
    }

    /// The first line, without heading marks.
    pub fn title(&self) -> &str {
        let line = self.text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default().trim();
        let unmarked = line.trim_start_matches('#');
        if unmarked.starts_with(' ') { unmarked.trim() } else { line }
    }
}

/// Eight characters, without the letters that look like digits.
pub fn new_id() -> String {
    id_from(std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::process::id()))
}

pub fn id_from(bits: u64) -> String {
    const ALPHABET: &[u8] = b"0123456789abcdefghjkmnpqrstvwxyz";
    (0..8).map(|index| char::from(ALPHABET[(bits >> (5 * index)) as usize % 32])).collect()
}
