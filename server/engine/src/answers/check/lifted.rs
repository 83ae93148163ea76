//! Finds the guards that a change deletes or weakens, by comparing the shared notes before and after it.

use std::path::Path;

use postil_git::RepoPath;
use postil_memory::{Guard, GuardAction, Note, NoteDir, Place, Status, Stored};
use postil_syntax::Source;

use super::changes::{Change, FileChange};
use super::{Finding, FindingKind};
use crate::base::{Result, text};
use crate::index::Repo;
use crate::notes::{Notes, successors};
use crate::worktree::{Part, Target, Version};

const FOLDER: &str = ".postil/notes/";

#[derive(Default)]
pub(super) struct Lifted {
    pub findings: Vec<Finding>,
    /// The notes that the change deleted, retired or weakened, as they were before it.
    pub former_notes: Vec<Stored>,
}

pub(super) fn lifted_guards(repo: &Repo, change: &Change) -> Result<Lifted> {
    let is_note =
        |path: &RepoPath| path.as_bytes().starts_with(FOLDER.as_bytes()) && path.as_bytes().ends_with(b".md");
    let files: Vec<&FileChange> =
        change.files.iter().filter(|file| is_note(&file.path) || is_note(&file.old_path)).collect();
    let mut lifted = Lifted::default();
    if files.is_empty() {
        return Ok(lifted);
    }
    let is_changed = |stored: &Stored| {
        files.iter().any(|file| {
            [&file.path, &file.old_path].iter().any(|path| path.on_disk(repo.root()) == stored.file)
        })
    };
    let mut untouched = Notes::of(repo).all();
    untouched.retain(|stored| stored.place == Place::Shared && !is_changed(stored));
    let in_force = |side: fn(&FileChange) -> (&RepoPath, &Source)| {
        let changed = files.iter().map(|file| side(file)).filter(|(path, _)| is_note(path));
        let mut all: Vec<Stored> = changed
            .filter_map(|(path, source)| parsed(repo, path, source))
            .chain(untouched.clone())
            .collect();
        let successors = successors(all.iter());
        all.retain(|stored| {
            stored.note.status == Status::Active && !successors.contains_key(&stored.note.id)
        });
        all
    };
    let (before, after) =
        (in_force(|file| (&file.old_path, &file.before)), in_force(|file| (&file.path, &file.after)));
    for stored in before {
        let (old, mut loss) = (&stored.note, None);
        let heir = after.iter().find(|own| own.note.id == old.id);
        for guard in &old.guards {
            // Another note may have taken it over, as in a merge.
            let holders =
                after.iter().flat_map(|own| own.note.guards.iter().map(move |kept| (&own.note, kept)));
            let mut losses = Vec::new();
            for (new, kept) in
                holders.filter(|(_, kept)| (&kept.pattern, kept.is_regex) == (&guard.pattern, guard.is_regex))
            {
                losses.push(weakening(repo, (old, guard), (new, kept))?.map(str::to_owned));
            }
            let replacement =
                heir.and_then(|own| own.note.guards.first()).map(|new| text::quoted_code(&new.pattern, 80));
            let without_holder =
                replacement.map_or("removes".into(), |new| format!("puts {new} in place of"));
            loss = loss.or(losses.into_iter().min().unwrap_or(Some(without_holder)).map(|how| (how, guard)));
        }
        if let Some((how, guard)) = &loss {
            let is_own = |file: &&&FileChange| file.old_path.on_disk(repo.root()) == stored.file;
            let file = files.iter().find(is_own).unwrap_or(&files[0]);
            let line = file.hunks.first().map_or(0, |(went, _)| file.line_after(went.start));
            let message = format!(
                "This {how} the guard {} of {} {}: {}",
                text::quoted_code(&guard.pattern, 80),
                old.kind,
                text::line(&old.id, 40),
                text::quoted(old.title(), 150)
            );
            let finding = Finding::new(FindingKind::GuardRemoved, &file.path, line..line + 1, message);
            lifted.findings.push(Finding { note: Some(old.id.clone()), ..finding });
        }
        if loss.is_some() || heir.is_none() {
            lifted.former_notes.push(stored);
        }
    }
    Ok(lifted)
}

fn parsed(repo: &Repo, path: &RepoPath, source: &Source) -> Option<Stored> {
    let (file, name) =
        (path.on_disk(repo.root()), Path::new(path.to_string().strip_prefix(FOLDER)?).to_owned());
    let mut note = NoteDir::parse(&file, &String::from_utf8_lossy(source.bytes()))
        .ok()
        .filter(|note| !note.text.is_empty())?;
    if note.id.is_empty() {
        note.id = NoteDir::id_of(&name);
    }
    Some(Stored { note, place: Place::Shared, file, name, modified: None, is_copy: false })
}

/// How a guard with the same pattern holds less than it did.
fn weakening(
    repo: &Repo,
    (old, guard): (&Note, &Guard),
    (new, kept): (&Note, &Guard),
) -> Result<Option<&'static str>> {
    if (guard.action, kept.action) == (GuardAction::Block, GuardAction::Warn) {
        return Ok(Some("makes a mere warning of"));
    }
    let targets = |note: &Note| {
        let all = note.anchors.iter().filter_map(|anchor| repo.stored_target(&anchor.at).transpose());
        let whole = Target { path: RepoPath::default(), part: Part::Folder };
        all.chain(note.anchors.is_empty().then_some(Ok(whole))).collect::<Result<Vec<Target>>>()
    };
    let (places, mut is_narrower) =
        (targets(new)?, kept.language.is_some() && kept.language != guard.language);
    for place in targets(old)? {
        let covers = |own: &Target| {
            place.path.is_within(&own.path)
                && (!matches!(own.part, Part::Symbol(_)) || own.part == place.part)
        };
        // An anchor that follows code which has moved gives up nothing.
        let is_still_there = match &place.part {
            Part::Symbol(name) => repo
                .read(Version::Working, &place.path)?
                .is_some_and(|own| !own.outline().named(name).is_empty()),
            _ => repo.kind_in(Version::Working, &place.path)?.is_some(),
        };
        is_narrower |= is_still_there && !places.iter().any(covers);
    }
    Ok(is_narrower.then_some("narrows"))
}
