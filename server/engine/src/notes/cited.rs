//! Notes that a model drew from a source. Each waits for a person, and ends with the passage that it rests on.

use postil_memory::{self as memory, Kind, Place, Proposal, ProposedChange, Status, Stored, Writer};

use super::add::blank_note;
use super::anchors::anchor_at;
use super::merge::combined;
use super::note::Note;
use super::similarity::{are_duplicates, words_of};
use super::{Notes, Shelf, notes_near};
use crate::base::{Result, text};
use crate::worktree::Target;

/// A note with one of these tags, and [`LINK`], is an edge from its first anchor to its others.
pub(crate) const RELATIONS: &[&str] = &["specifies", "implements", "drives", "documents"];
const LINK: &str = "link";
const SOURCE_HEADING: &str = "\n\n## Source\n";

#[derive(Default)]
pub(crate) struct Cited<'a> {
    pub kind: Kind,
    pub text: String,
    pub quote: String,
    pub source: &'a str,
    pub author: &'a str,
    pub targets: Vec<Target>,
    /// The relation, and whether the document is the first target.
    pub link: Option<(&'static str, bool)>,
    /// The ids of the notes that it would replace.
    pub merges: Vec<String>,
    pub draws_on: Vec<String>,
}

/// A note's text without its citation.
pub(crate) fn claim_of(text: &str) -> &str {
    text.split(SOURCE_HEADING).next().unwrap_or(text)
}

pub(crate) fn relation_of(tags: &[String]) -> Option<&'static str> {
    let has = |wanted: &str| tags.iter().any(|tag| tag == wanted);
    RELATIONS.iter().copied().find(|relation| has(LINK) && has(relation))
}

/// `None` if a note says the same, even one that was rejected.
pub(crate) fn add_cited(notes: &Notes, cited: Cited) -> Result<Option<Note>> {
    let (repo, lock) = (notes.repo()?, notes.engine.data().lock()?);
    let text =
        format!("{}{SOURCE_HEADING}\n> {}\n\n{}", cited.text, cited.quote, text::line(cited.source, 200));
    let mut note = memory::Note {
        kind: cited.kind,
        status: Status::Pending,
        by: Writer::Model,
        author: Some(text::line(cited.author, 60)),
        tags: cited
            .link
            .iter()
            .flat_map(|(relation, is_edge)| [*relation].into_iter().chain(is_edge.then_some(LINK)))
            .map(str::to_owned)
            .collect(),
        ..blank_note(notes, text, None)
    };
    for target in &cited.targets {
        let anchor = anchor_at(repo, target, None)?;
        if note.anchors.iter().all(|known| known.at != anchor.at) {
            note.anchors.push(anchor);
        }
    }
    let live = |ids: &[String]| ids.iter().map(|id| notes.live(id)).collect::<Result<Vec<Stored>>>();
    for anchor in live(&cited.draws_on)?.into_iter().flat_map(|lesson| lesson.note.anchors) {
        if note.anchors.iter().all(|known| known.at != anchor.at) {
            note.anchors.push(anchor);
        }
    }
    note.sources = cited.draws_on;
    if !cited.merges.is_empty() {
        let rationale = "They say nearly the same.".to_owned();
        // What the draft leaves out is put back, above the citation.
        let claim = memory::Note { text: cited.text.clone(), ..note.clone() };
        let (citation, whole) =
            (note.text[cited.text.len()..].to_owned(), combined(claim, &live(&cited.merges)?));
        note = memory::Note {
            text: whole.text.clone() + &citation,
            proposal: Some(Proposal {
                action: ProposedChange::Merge,
                notes: cited.merges,
                rationale,
                seen: Vec::new(),
            }),
            ..whole
        };
    }
    if notes.load(&notes.dirs(), true).iter().any(|other| repeats(&note, &other.note)) {
        return Ok(None);
    }
    notes.journal.record_agent_text(&note)?;
    let stored = notes.dir(Place::Private)?.add(note)?;
    drop(lock);
    notes.view(stored).map(Some)
}

/// The notes that are edges of the graph. A person also sees those that wait for review.
pub(crate) fn link_notes(notes: &Notes) -> Result<Vec<Note>> {
    let (mut found, _) = notes_near(notes.repo()?, &[], &[Shelf::Links])?;
    found.retain(|stored| notes.may_see(stored));
    notes.views(&found, false)
}

fn repeats(new: &memory::Note, old: &memory::Note) -> bool {
    let is_anchored_there =
        || new.anchors.iter().all(|own| old.anchors.iter().any(|other| other.at == own.at));
    match (&new.proposal, &old.proposal, relation_of(&new.tags)) {
        (Some(new), Some(old), _) => new.notes.iter().all(|id| old.notes.contains(id)),
        (None, None, Some(relation)) => relation_of(&old.tags) == Some(relation) && is_anchored_there(),
        (None, None, None) => are_duplicates(&words_of(&new.text), &words_of(&old.text)),
        _ => false,
    }
}
