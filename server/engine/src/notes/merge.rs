//! Making one note of several, without losing a fact.

use super::secrets::redact_note;
use postil_memory::{self as memory, Kind, Place, ProposedChange, Status, Stored};
use postil_syntax::markdown::{self, LineKind};

use super::add::{blank_note, checked_text};
use super::change::{Revision, propose, save_note};
use super::note::Note;
use super::{Notes, fading};
use crate::base::{Error, Result, words};
use crate::worktree::Caller;

/// A person's merge takes effect at once, archiving its sources. An agent's is a proposal.
pub(crate) fn merge_notes(notes: &Notes, ids: &[String], revision: &Revision) -> Result<Note> {
    let lock = notes.engine.data().lock()?;
    let mut sources: Vec<Stored> = Vec::new();
    for id in ids {
        let stored = notes.live(id)?;
        if sources.iter().all(|known| known.note.id != stored.note.id) {
            sources.push(stored);
        }
    }
    if sources.len() < 2 {
        return Err(Error::request("a merge takes at least two different notes"));
    }
    if notes.caller != Caller::Person && revision.rationale.trim().is_empty() {
        return Err(Error::request("a merge needs a rationale, for the person who reviews it"));
    }
    let text = revision.text.as_deref().map(checked_text).transpose()?.unwrap_or_default();
    let mut content = combined(
        memory::Note { kind: revision.kind.unwrap_or_default(), ..blank_note(notes, text, None) },
        &sources,
    );
    // What a source holds has been let stand before, and a merge shares nothing that was private.
    let accepted: String = sources.iter().map(|source| source.note.text.as_str()).collect();
    let redaction = redact_note(&mut content, &accepted);
    let merged = match notes.caller {
        Caller::Person => commit_merge(notes, content, sources)?,
        Caller::Agent | Caller::Hook => propose(notes, ProposedChange::Merge, &sources, content, revision)?,
    };
    redaction.map(|redaction| redaction.keep_original(notes, &merged)).transpose()?;
    drop(lock);
    notes.view(merged)
}

/// The merged note is on disk before any source changes.
pub(super) fn commit_merge(notes: &Notes, content: memory::Note, sources: Vec<Stored>) -> Result<Stored> {
    let note = memory::Note {
        status: Status::Active,
        proposal: None,
        sources: sources.iter().map(|source| source.note.id.clone()).collect(),
        ..combined(content, &sources)
    };
    // A private fact must not become shared by way of a merge.
    let place = if sources.iter().all(|source| source.place == sources[0].place) {
        sources[0].place
    } else {
        Place::Private
    };
    let merged = notes.dir(place)?.add(note)?;
    // A note that the team relies on stays until its replacement is shared too.
    let must_stay = |source: &Stored| {
        source.place == Place::Shared && place != Place::Shared && source.note.status == Status::Active
    };
    for mut source in sources.into_iter().filter(|source| !must_stay(source)) {
        source.note.status = Status::Archived;
        save_note(notes, &source)?;
    }
    Ok(merged)
}

/// `merged` with every anchor, tag and fact of the sources that it lacks.
pub(super) fn combined(mut merged: memory::Note, sources: &[Stored]) -> memory::Note {
    for source in sources.iter().map(|stored| &stored.note) {
        if merged.kind == Kind::Note || (fading::has_floor(source.kind) && !fading::has_floor(merged.kind)) {
            merged.kind = source.kind;
        }
        merged.topic = merged.topic.or(source.topic.clone());
        let anchors: Vec<_> = source
            .anchors
            .iter()
            .filter(|new| merged.anchors.iter().all(|old| old.at != new.at))
            .cloned()
            .collect();
        merged.anchors.extend(anchors);
        let tags: Vec<_> = source.tags.iter().filter(|tag| !merged.tags.contains(tag)).cloned().collect();
        merged.tags.extend(tags);
        let guards: Vec<_> =
            source.guards.iter().filter(|guard| !merged.guards.contains(guard)).cloned().collect();
        merged.guards.extend(guards);
        merged.text = with_facts(&merged.text, &source.text);
    }
    merged
}

/// A run of text under one `##` heading, or under none.
struct Section {
    heading: String,
    blocks: Vec<String>,
}

/// Paragraphs and fenced code, each kept whole.
fn sections(text: &str) -> Vec<Section> {
    let mut sections = vec![Section { heading: String::new(), blocks: Vec::new() }];
    let mut is_open = false;
    for line in markdown::lines(text) {
        if matches!(line.kind, LineKind::Heading(2..)) && line.text.starts_with('#') {
            sections.push(Section { heading: line.text.to_owned(), blocks: Vec::new() });
            is_open = false;
        } else if line.kind != LineKind::Code && line.words.is_empty() {
            is_open = false;
        } else if let Some(Section { blocks, .. }) = sections.last_mut() {
            match blocks.last_mut().filter(|_| is_open) {
                Some(block) => *block = format!("{block}\n{}", line.text),
                None => blocks.push(line.text.to_owned()),
            }
            is_open = line.kind != LineKind::Heading(1) || !line.text.starts_with('#');
        }
    }
    sections
}

/// Sentences and list items. Code is one fact.
fn facts(block: &str) -> Vec<&str> {
    if markdown::lines(block).iter().any(|line| line.kind == LineKind::Fence) {
        return vec![block];
    }
    let is_break = |at: &usize| {
        let (before, after) = block.split_at(*at);
        (before.ends_with('\n') && after.starts_with(['-', '*']))
            || (before.trim_end().ends_with(['.', '!', '?'])
                && before.ends_with([' ', '\n'])
                && after.starts_with(char::is_uppercase))
    };
    let starts: Vec<usize> = [0]
        .into_iter()
        .chain(block.char_indices().map(|(at, _)| at).filter(is_break))
        .chain([block.len()])
        .collect();
    starts.windows(2).map(|pair| &block[pair[0]..pair[1]]).collect()
}

/// A fact's stems, and its signs: `==` and `!=` are what tells some facts apart.
fn terms(fact: &str) -> Vec<String> {
    let of_word = |word: &str| {
        let word = word.trim_matches(['.', ',', ';', ':', '`', '"', '\'', '(', ')']);
        let signs: String = word.chars().filter(|c| !c.is_alphanumeric()).collect();
        words::every_stem(word).into_iter().chain((!signs.is_empty()).then_some(signs))
    };
    let unmarked =
        ["# ", "- ", "* "].iter().fold(fact.trim_start(), |text, mark| text.trim_start_matches(mark));
    unmarked.split_whitespace().flat_map(of_word).collect()
}

/// Adds what `source` says and `text` does not, each under its own heading.
///
/// A fact is dropped only if one sentence of `text` has all of its words in order, and as many negations and signs.
fn with_facts(text: &str, source: &str) -> String {
    if text.is_empty() {
        return source.to_owned();
    }
    let mut merged = sections(text);
    let known: Vec<Vec<String>> =
        merged.iter().flat_map(|section| &section.blocks).flat_map(|block| facts(block)).map(terms).collect();
    let negations = |stems: &[String]| {
        stems.iter().filter(|stem| words::is_negation(stem) || !stem.contains(char::is_alphanumeric)).count()
    };
    let is_new = |fact: &&str| {
        let wanted = terms(fact);
        !known.iter().any(|known| {
            let mut rest = known.iter();
            negations(known) == negations(&wanted)
                && wanted.iter().all(|stem| rest.any(|other| other == stem))
        })
    };
    for section in sections(source) {
        let kept =
            section.blocks.iter().map(|block| facts(block).into_iter().filter(is_new).collect::<String>());
        let blocks: Vec<String> = kept
            .map(|block| block.trim_start_matches("# ").trim_end().to_owned())
            .filter(|block| !block.is_empty())
            .collect();
        match merged.iter_mut().find(|own| own.heading.eq_ignore_ascii_case(&section.heading)) {
            Some(own) => own.blocks.extend(blocks),
            None if words::every_stem(&section.heading).len() <= 2 && blocks.is_empty() => {}
            None => merged.push(Section { blocks, ..section }),
        }
    }
    let parts = merged.into_iter().flat_map(|section| [section.heading].into_iter().chain(section.blocks));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_already_said_is_dropped() {
        let merged = with_facts(
            "Retry on a lock. Wait 5 seconds.",
            "Retry on locks. Wait 10 seconds. Never retry on a lock.",
        );
        assert_eq!(merged, "Retry on a lock. Wait 5 seconds.\n\nWait 10 seconds. Never retry on a lock.");
        assert_eq!(
            with_facts("Do not cache tokens.", "Cache tokens."),
            "Do not cache tokens.\n\nCache tokens."
        );
        for (first, second) in
            [("Retry if x == 0.", "Retry if x != 0."), ("Return -1.", "Return 1."), ("Use C++.", "Use C.")]
        {
            assert_eq!(with_facts(first, second), format!("{first}\n\n{second}"));
        }
        assert_eq!(
            with_facts("Read before write.", "Write before read."),
            "Read before write.\n\nWrite before read."
        );
    }

    #[test]
    fn facts_stay_under_their_headings() {
        let first = "# Buffer it\n\n## Symptoms\n\n- cut JSON\n\n## Resolution\n\nJoin chunks.";
        let second = "# Buffer it\n## Symptoms\n- cut JSON\n- hangs\n## Wrong fixes\n```\na\n\n## b\n```";
        let expected = "# Buffer it\n\n## Symptoms\n\n- cut JSON\n\n- hangs\n\n## Resolution\n\nJoin chunks.\n\n## Wrong fixes\n\n```\na\n\n## b\n```";
        assert_eq!(with_facts(first, second), expected);
    }
}
