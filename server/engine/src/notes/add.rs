//! Writing a new note.

use super::secrets::redact_note;
use std::ffi::OsString;

use jiff::Timestamp;
use postil_git::RepoPath;
use postil_memory::{self as memory, Guard, Kind, Place, Status, Stored, Writer, new_id, redact};
use postil_syntax::Language;
use serde::Serialize;

use super::anchors::anchor_at;
use super::change::{Revision, is_protected, propose, sign_note};
use super::guards::{GuardMatch, try_guard};
use super::note::Note;
use super::notebook::refresh_map;
use super::similarity::similar_to;
use super::{Notes, notebook};
use crate::base::{Error, Result, Reviewed, text};
use crate::index::Repo;
use crate::worktree::{Caller, Part, Target, Version};

const MAX_TEXT_BYTES: usize = 100_000;
const MAX_CHANGED_FILES: usize = 5;
const MAX_NAMED_PATHS: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub text: String,
    pub kind: Kind,
    pub at: Vec<OsString>,
    /// With no `at`, bind to nothing instead of guessing.
    pub unanchored: bool,
    pub tags: Vec<String>,
    pub topic: Option<String>,
    pub shared: bool,
    pub guard: Option<Guard>,
    pub supersedes: Vec<String>,
    /// The notes that it draws on, as an invariant does on lessons.
    pub sources: Vec<String>,
    /// The agent's name. A person's comes from git.
    pub agent: Option<String>,
}

/// Where a new note's anchors came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Binding {
    Given,
    NamedPaths,
    ChangedFiles,
    Nothing,
}

#[derive(Debug, Serialize)]
pub struct Added {
    #[serde(flatten)]
    pub note: Note,
    pub bound_by: Binding,
    pub redacted: bool,
    /// Ids of notes that say nearly the same.
    pub similar: Vec<String>,
    /// The note is active without its guard, which waits for review under this id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guard_proposal: Option<String>,
    /// Where its guard matches now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matches: Option<Vec<GuardMatch>>,
}

/// Within bounds, and with plain line ends.
pub(super) fn checked_text(text: &str) -> Result<String> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Error::with_hint(
            format!("the note has {} bytes, and {MAX_TEXT_BYTES} is the most", text.len()),
            "split it into several",
        ));
    }
    let text = memory::files::decode(text.as_bytes()).trim().to_owned();
    if text.is_empty() { Err(Error::request("the note has no text")) } else { Ok(text) }
}

pub(super) fn now() -> Option<Timestamp> {
    Timestamp::from_second(Timestamp::now().as_second()).ok()
}

pub(crate) fn add_note(notes: &Notes, draft: &Draft) -> Result<Added> {
    let text = checked_text(&draft.text)?;
    let topic = draft.topic.as_deref().map(|topic| notebook::topic_name(&redact(topic))).transpose()?;
    let place = match () {
        () if draft.shared => Place::Shared,
        () if topic.is_some() && draft.at.is_empty() && draft.guard.is_none() => Place::Notebook,
        () => Place::Private,
    };
    if place != Place::Shared {
        notes.engine.check_writable()?;
    }
    if let (Err(cause), None) = (notes.repo, &topic) {
        return Err(Error::with_hint(
            cause.to_string(),
            "give the note a topic to keep it in the notebook instead",
        ));
    }
    let (targets, bound_by) = if place == Place::Notebook {
        (Vec::new(), Binding::Nothing)
    } else {
        bind(notes.repo()?, draft, &text)?
    };
    let matches = draft.guard.as_ref().map(|guard| try_guard(notes.repo()?, guard, &targets)).transpose()?;
    let named = |ids: &[String]| ids.iter().map(|id| notes.visible(id)).collect::<Result<Vec<Stored>>>();
    let (superseded, sources) = (named(&draft.supersedes)?, named(&draft.sources)?);
    let ids = |found: &[Stored]| found.iter().map(|stored| stored.note.id.clone()).collect();
    let changes_protected_note = superseded.iter().any(|stored| is_protected(notes, stored));
    let mut note = memory::Note {
        kind: draft.kind,
        topic,
        tags: draft
            .tags
            .iter()
            .flat_map(|tags| tags.split(','))
            .map(|tag| tag.trim().to_owned())
            .filter(|tag| !tag.is_empty())
            .collect(),
        anchors: targets
            .iter()
            .map(|target| anchor_at(notes.repo()?, target, None))
            .collect::<Result<_>>()?,
        guards: draft.guard.iter().cloned().collect(),
        supersedes: ids(&superseded),
        sources: ids(&sources),
        ..blank_note(notes, text, draft.agent.as_deref())
    };
    let is_hidden = notes.caller != Caller::Person && changes_protected_note;
    let guard_needs_review = needs_review(notes, &note);
    let mut waiting_guards = std::mem::take(&mut note.guards);
    if is_hidden || needs_review(notes, &note) {
        note.status = Status::Pending;
    }
    if note.status == Status::Pending || !guard_needs_review {
        note.guards.append(&mut waiting_guards);
    }
    let redaction = redact_note(&mut note, "");
    let similar = similar_to(notes, &note);
    sign_note(notes, &note)?;
    let stored = notes.dir(place)?.add(note)?;
    refresh_map(notes, &stored);
    warn_if_personal(notes, &stored);
    let redacted = redaction.map(|redaction| redaction.keep_original(notes, &stored)).transpose()?.is_some();
    let guard_proposal = (!waiting_guards.is_empty())
        .then(|| propose_guards(notes, &stored, waiting_guards, draft))
        .transpose()?;
    Ok(Added { note: notes.view(stored)?, bound_by, redacted, similar, guard_proposal, matches })
}

fn propose_guards(notes: &Notes, stored: &Stored, guards: Vec<Guard>, draft: &Draft) -> Result<String> {
    let mut content = memory::Note { guards, ..stored.note.clone() };
    redact_note(&mut content, "");
    let rationale = "The note is active already. Only its guard waits.".to_owned();
    let revision = Revision { rationale, agent: draft.agent.clone(), ..Revision::default() };
    Ok(propose(notes, memory::ProposedChange::Revise, std::slice::from_ref(stored), content, &revision)?
        .note
        .id)
}

/// A new note in the caller's name.
pub(super) fn blank_note(notes: &Notes, text: String, agent: Option<&str>) -> memory::Note {
    let (by, author) = match notes.caller {
        Caller::Person => (Writer::Person, notes.repo.ok().and_then(|repo| repo.git.config("user.name"))),
        Caller::Agent | Caller::Hook => (Writer::Agent, agent.map(|name| text::line(name, 40))),
    };
    memory::Note { id: new_id(), by, author, created: now(), text, ..memory::Note::default() }
}

pub(super) fn warn_if_personal(notes: &Notes, stored: &Stored) {
    if stored.place == Place::Shared && stored.note.text.lines().any(|line| notes.engine.has_home_path(line))
    {
        notes.warnings.add(format!(
            "note {} holds the path of your home folder; edit it before you commit it",
            stored.note.id
        ));
    }
}

pub(super) fn needs_review(notes: &Notes, note: &memory::Note) -> bool {
    notes.caller != Caller::Person
        && match notes.settings.review.agent_notes {
            Reviewed::All => true,
            Reviewed::Rules => matches!(note.kind, Kind::Lesson | Kind::Invariant) || !note.guards.is_empty(),
            Reviewed::None => false,
        }
}

fn bind(repo: &Repo, draft: &Draft, text: &str) -> Result<(Vec<Target>, Binding)> {
    let (mut targets, binding) = if !draft.at.is_empty() {
        (draft.at.iter().map(|typed| repo.target(typed)).collect::<Result<_>>()?, Binding::Given)
    } else if draft.unanchored {
        (Vec::new(), Binding::Nothing)
    } else {
        match named_paths(repo, text)? {
            // A guard is for code that is yet to be written, anywhere.
            named if named.is_empty() && draft.guard.is_none() => {
                (changed_files(repo)?, Binding::ChangedFiles)
            }
            named => (named, Binding::NamedPaths),
        }
    };
    let mut seen = rustc_hash::FxHashSet::default();
    targets.retain(|target| seen.insert(target.clone()));
    for target in &targets {
        if let Part::Lines(lines) = &target.part {
            let source = repo.current_text(&target.path)?;
            if !lines.clone().any(|line| source.has_tokens(line)) {
                return Err(Error::request(format!(
                    "there is no code at {} for a note to follow",
                    target.stored()
                )));
            }
        }
    }
    let binding = if targets.is_empty() { Binding::Nothing } else { binding };
    Ok((targets, binding))
}

/// Words that look like paths and exist. A bare file name counts if only one file has it.
pub(crate) fn named_paths(repo: &Repo, text: &str) -> Result<Vec<Target>> {
    let words = text
        .split(|c: char| c.is_whitespace() || "`\"'()<>,;*“”".contains(c))
        .map(|word| word.trim_end_matches(['.', ':', '!', '?']));
    let mut found = Vec::new();
    for word in words.filter(|word| {
        word.contains(['/', '.']) && word.contains(char::is_alphanumeric) && !word.contains("://")
    }) {
        let path_only = word.split([':', '#']).next().unwrap_or(word);
        let mut target =
            repo.path_target(word.as_ref()).or_else(|_| repo.path_target(path_only.as_ref())).ok();
        if target.is_none() {
            let ending = format!("/{path_only}");
            let named: Vec<&RepoPath> = repo
                .head_paths()?
                .iter()
                .filter(|path| path.as_bytes().ends_with(ending.as_bytes()))
                .collect();
            if let [only] = named[..] {
                target = repo.path_target(format!("{only}{}", &word[path_only.len()..]).as_ref()).ok();
            }
        }
        found.extend(target.filter(|target| !target.path.is_root()));
        if found.len() == MAX_NAMED_PATHS {
            break;
        }
    }
    Ok(found)
}

/// The source files edited most lately.
fn changed_files(repo: &Repo) -> Result<Vec<Target>> {
    let mut files = Vec::new();
    for path in repo.uncommitted_paths()? {
        if Language::of(path.file_name()).is_code() && repo.kind_in(Version::Working, path)?.is_some() {
            files.push(Target { path: path.clone(), part: Part::File });
        }
    }
    files.sort_by_cached_key(|file| {
        std::cmp::Reverse(file.path.on_disk(repo.root()).metadata().and_then(|meta| meta.modified()).ok())
    });
    files.truncate(MAX_CHANGED_FILES);
    Ok(files)
}
