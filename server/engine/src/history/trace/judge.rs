//! Tells a decision from upkeep. The change to the line comes first; the commit's words and breadth settle doubts.

use postil_git::Oid;
use postil_syntax::{Descent, LineFate, Origin, Reading, Shift, Source, Span};

use super::parent::Parent;
use crate::base::{ChangeKind, LineChange, Result, message, text};
use crate::index::Repo;

const MAX_LINE_CHARS: usize = 300;
/// A commit with more files, or more changed lines in this one, is seldom about any one line.
const BROAD_FILES: usize = 8;
const BROAD_LINES: usize = 40;
/// Code that takes the place of more lines than this may be those lines in other words.
const REWRITTEN_LINES: usize = 10;

/// What the commit says and shows of its aim.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    is_upkeep: bool,
    is_layout: bool,
    is_fix: bool,
    is_broad: bool,
    /// The file came with the bulk of the project.
    is_import: bool,
}

/// Whether a commit brought in very many files, and more than the project had in its tree `before`.
pub(super) fn is_import(repo: &Repo, added: usize, before: Option<Oid>) -> Result<bool> {
    Ok(added > repo.settings.history.bulk_commit_files as usize
        && added > repo.reader.diff(None, before)?.len())
}

fn aim_of(parent: &mut Parent) -> Result<Aim> {
    if let Some(aim) = parent.old.aim {
        return Ok(aim);
    }
    let subject = parent.repo.reader.commit(parent.child.id)?.message.subject;
    let is_broad = parent.comparison()?.size() > BROAD_LINES || parent.changes()?.len() > BROAD_FILES;
    let is_import = parent.file(None).is_none() && parent.is_import()?;
    Ok(*parent.old.aim.insert(Aim {
        is_upkeep: message::is_upkeep(&subject),
        is_layout: message::speaks_of_layout(&subject),
        is_fix: message::is_fix(&subject),
        is_broad,
        is_import,
    }))
}

/// What the commit did to a span, if more than to reformat or move it. A better `origin` may be found on the way.
/// `shed` has the terms that later upkeep took off the line, and gains those that this commit did.
pub(super) fn kind_of(
    parent: &mut Parent,
    span: &Span,
    origin: &mut Origin,
    shed: &mut Vec<u64>,
) -> Result<Option<ChangeKind>> {
    if origin.fate < LineFate::Edited {
        return Ok(parent.comparison()?.shift(span, origin).map(|shift| {
            if shift == Shift::ToOtherFunction { ChangeKind::Moved } else { ChangeKind::Conditioned }
        }));
    }
    // The tokens are the same, so it is the block that changed.
    if parent.comparison()?.kept(span).is_some() {
        return Ok(Some(ChangeKind::Changed));
    }
    let edit_from = |parent: &mut Parent, origin: &Origin| {
        parent.with_donors(|comparison, donors| comparison.edit(span, origin, donors))
    };
    let mut edit = (origin.fate == LineFate::Edited).then(|| edit_from(parent, origin)).transpose()?;
    if edit.is_some()
        && let Some(part) = parent.comparison()?.narrowed(span, origin)
    {
        *origin = part;
        let is_retyped = edit.is_some_and(|edit| edit.reading == Reading::Retyped);
        return Ok(Some(if is_retyped { ChangeKind::Retyped } else { ChangeKind::Refactored }));
    }
    if edit.as_ref().is_none_or(|edit| edit.reading > Reading::Reworked)
        && let Some((descent, earlier)) =
            parent.with_donors(|own, donors| own.forebear(span, origin, donors))?
    {
        *origin = earlier;
        match descent {
            Descent::Resembles => edit = Some(edit_from(parent, origin)?),
            Descent::Extracted => return Ok(Some(ChangeKind::Extracted)),
            Descent::Copied => return Ok(Some(ChangeKind::Copied)),
        }
    }
    let is_rewritten = parent.comparison()?.lines_replaced_at(span.line) > REWRITTEN_LINES;
    let language = |source: &Source| source.language().name;
    let is_ported =
        parent.file(origin.donor).is_some_and(|old| language(&old.source) != language(&parent.new.source));
    let is_of_other_part = edit
        .as_ref()
        .is_some_and(|edit| !edit.came.is_empty() && edit.came.iter().all(|key| shed.contains(key)));
    if let Some(edit) = &edit {
        shed.extend(edit.gone.iter().filter(|_| is_of_other_part || edit.reading != Reading::OtherValue));
    }
    let kind = match edit.map(|edit| edit.reading) {
        Some(reading) if is_of_other_part && reading > Reading::Reworked => ChangeKind::Refactored,
        None => {
            let (aim, is_new_file) = (aim_of(parent)?, parent.file(None).is_none());
            let is_unknown = is_ported
                || aim.is_import
                || (aim.is_upkeep && aim.is_broad && (is_rewritten || is_new_file));
            return Ok(Some(if is_unknown { ChangeKind::Appeared } else { ChangeKind::Introduced }));
        }
        Some(Reading::OtherValue) => return Ok(Some(ChangeKind::Changed)),
        Some(_) if is_ported => ChangeKind::Ported,
        Some(Reading::Respelled) if is_verbatim(parent, span, origin) => ChangeKind::Refactored,
        Some(Reading::Respelled) => ChangeKind::Respelled,
        Some(Reading::Retyped) => ChangeKind::Retyped,
        Some(Reading::Renamed) => ChangeKind::Renamed,
        Some(Reading::Extracted) => ChangeKind::Extracted,
        Some(Reading::Inlined) => ChangeKind::Inlined,
        Some(Reading::Reworked) => ChangeKind::Refactored,
        Some(doubtful) => {
            let aim = aim_of(parent)?;
            let is_decision = match doubtful {
                Reading::OtherLogic => !aim.is_upkeep,
                Reading::Respaced => !(aim.is_upkeep || aim.is_layout),
                _ => !aim.is_upkeep && (aim.is_fix || !aim.is_broad),
            };
            match doubtful {
                _ if is_decision => ChangeKind::Changed,
                Reading::Wrapped => ChangeKind::Wrapped,
                Reading::Respaced => ChangeKind::Respelled,
                _ => ChangeKind::Refactored,
            }
        }
    };
    Ok(Some(kind))
}

/// Whether the line came through a rewrite of the code around it as it was.
fn is_verbatim(parent: &Parent, span: &Span, origin: &Origin) -> bool {
    let (Some(old), [only]) = (parent.file(origin.donor), &origin.spans[..]) else { return false };
    old.source.line(only.line).trim_ascii() == parent.new.source.line(span.line).trim_ascii()
}

/// Some lines on one line.
pub(super) fn shown(source: &Source, lines: impl Iterator<Item = u32>) -> Option<String> {
    let lines: Vec<_> = lines.map(|line| String::from_utf8_lossy(source.line(line).trim_ascii())).collect();
    let joined = lines.join(" ");
    // These end up in agents' prompts and in logs, long after the secret has left the code.
    let joined =
        if postil_memory::credential_in(&joined).is_some() { postil_memory::redact(&joined) } else { joined };
    Some(text::clip(&joined, MAX_LINE_CHARS).into_owned()).filter(|text| !text.is_empty())
}

pub(super) fn line_change(kind: ChangeKind, parent: &Parent, span: &Span, origin: &Origin) -> LineChange {
    let old = parent.file(origin.donor);
    LineChange {
        kind,
        path: parent.new.path.clone(),
        line: span.line + 1,
        before: old.and_then(|old| shown(&old.source, origin.spans.iter().map(|span| span.line))),
        after: shown(&parent.new.source, span.line..span.line + 1),
    }
}
