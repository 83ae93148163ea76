//! The files that usually change with a file.

use postil_git::{EntryKind, RepoPath};
use serde::Serialize;

use super::commit_files::changed_along;
use crate::base::{Result, paths};
use crate::index::{Repo, SymbolEdit, Touch, memo};
use crate::worktree::Version;

/// Habits change, so only a file's latest commits count.
const WINDOW: usize = 100;
const MAX_PARTNERS: usize = 5;

#[derive(Clone, Debug, Serialize)]
pub struct Partner {
    pub path: RepoPath,
    /// Beside a symbol: the one in this file that changed with it most, once `sync --deep` has read that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// It changed in this many of the commits looked at.
    pub together: u32,
    pub of: u32,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct CoChanges {
    pub changes_with: Vec<Partner>,
    pub tests: Vec<Partner>,
}

impl Partner {
    /// As a target.
    pub fn name(&self) -> String {
        self.symbol.iter().fold(self.path.to_string(), |path, symbol| format!("{path}#{symbol}"))
    }

    /// Tests are spread over many files, and worth knowing of at a lower share.
    pub(crate) fn is_usual(together: u32, of: u32, is_test: bool) -> bool {
        let percent = together * 100 / of;
        (together >= 2 && percent >= 50) || (together >= 3 && percent >= if is_test { 10 } else { 20 })
    }
}

#[tracing::instrument(level = "debug", skip_all)]
pub(crate) fn co_changes(repo: &Repo, path: &RepoPath) -> Result<CoChanges> {
    let lists = memo(repo, &format!("partners {path}"), || {
        let found =
            repo.index()?.at_once(|| partners_of(repo, path, &repo.index()?.file_history(path)?, false))?;
        let plain = |partner: Partner| (partner.path.as_bytes().to_vec(), partner.together, partner.of);
        Ok([found.changes_with, found.tests].map(|list| list.into_iter().map(plain).collect::<Vec<_>>()))
    })?;
    let partner =
        |(path, together, of)| Partner { path: RepoPath::from_bytes(path), symbol: None, together, of };
    let [changes_with, tests] = lists.map(|list| list.into_iter().map(partner).collect());
    Ok(CoChanges { changes_with, tests })
}

/// Below this, [`likely_partners`] leaves a file out.
pub(crate) const LEAST_CHANCE: f32 = 0.2;

/// The files that the next commit to a file is likeliest to change too, each with its chance, best first.
pub(crate) fn likely_partners(repo: &Repo, path: &RepoPath) -> Result<Vec<(RepoPath, f32)>> {
    const HALF_LIFE_COMMITS: f32 = 10.0;
    /// A wider commit counts for less.
    const USUAL_FILES: f32 = 5.0;
    /// As if this many more commits had changed the file alone, for the doubt that a short history leaves.
    const DOUBT: f32 = 1.5;
    let work_out = || {
        let history = repo.index()?.file_history(path)?;
        let counted: Vec<&Touch> =
            history.iter().filter(|touch| !repo.is_bulk(touch)).take(WINDOW / 2).collect();
        let weight = |at: usize| {
            0.5_f32.powf(at as f32 / HALF_LIFE_COMMITS) * (USUAL_FILES / counted[at].files as f32).min(1.0)
        };
        let (total, mut found) = (DOUBT + (0..counted.len()).map(weight).sum::<f32>(), Vec::new());
        for (id, places) in changed_along(repo, &counted)? {
            let chance = places.iter().copied().map(weight).sum::<f32>() / total;
            let Some(other) =
                (chance >= LEAST_CHANCE && places.len() >= 2).then(|| repo.index()?.path(id)).transpose()?
            else {
                continue;
            };
            let is_file = repo.kind_in(Version::Tree(repo.head()?.tree), &other)? == Some(EntryKind::File);
            if is_file && other != *path && !paths::is_own(&other) {
                found.push((other.as_bytes().to_vec(), chance));
            }
        }
        found.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        Ok(found)
    };
    let found = memo(repo, &format!("likely {path}"), || repo.index()?.at_once(work_out))?;
    Ok(found.into_iter().map(|(other, chance)| (RepoPath::from_bytes(other), chance)).collect())
}

fn partner_symbol(repo: &Repo, path: u32, commits: &[&Touch]) -> Result<Option<String>> {
    let mut counts: std::collections::BTreeMap<String, u32> = Default::default();
    for touch in commits {
        for (then, name, edit) in repo.index()?.symbol_edits(touch.commit_id)? {
            if edit != SymbolEdit::Removed && repo.index()?.renames()?.follow(then, touch.rank) == path {
                *counts.entry(name).or_default() += 1;
            }
        }
    }
    Ok(counts
        .into_iter()
        .filter(|&(_, count)| count >= 2)
        .max_by_key(|&(_, count)| count)
        .map(|(name, _)| name))
}

/// Files outside `subject`, by their present names.
pub(crate) fn partners_of(
    repo: &Repo,
    subject: &RepoPath,
    history: &[Touch],
    with_symbols: bool,
) -> Result<CoChanges> {
    let index = repo.index()?;
    let counted: Vec<&Touch> = history.iter().filter(|touch| !repo.is_bulk(touch)).take(WINDOW).collect();
    let counts = changed_along(repo, &counted)?.into_iter().map(|(id, places)| (id, places.len() as u32));
    let of = counted.len() as u32;
    let mut partners = Vec::new();
    for (id, together) in counts.filter(|&(_, together)| Partner::is_usual(together, of, true)) {
        let symbol = if with_symbols { partner_symbol(repo, id, &counted)? } else { None };
        partners.push(Partner { path: index.path(id)?, symbol, together, of });
    }
    partners.sort_by(|a, b| b.together.cmp(&a.together).then_with(|| a.path.cmp(&b.path)));

    let (mut found, notes) = (CoChanges::default(), RepoPath::from_bytes(".postil"));
    for partner in partners
        .into_iter()
        .filter(|partner| !partner.path.is_within(subject) && !partner.path.is_within(&notes))
    {
        let is_test = paths::is_test(&partner.path);
        let list = if is_test { &mut found.tests } else { &mut found.changes_with };
        if list.len() < MAX_PARTNERS
            && Partner::is_usual(partner.together, of, is_test)
            && repo
                .kind_in(Version::Tree(repo.head()?.tree), &partner.path)?
                .is_some_and(|kind| kind != EntryKind::Folder)
        {
            list.push(partner);
        }
    }
    Ok(found)
}
