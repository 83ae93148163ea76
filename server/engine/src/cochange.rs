//! The files that usually change with a file.

use postil_git::{EntryKind, RepoPath};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::index::Touch;
use crate::versions::Version;
use crate::{Repo, Result, paths};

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

impl Repo {
    pub(crate) fn is_bulk(&self, touch: &Touch) -> bool {
        touch.files > self.settings.history.bulk_commit_files
    }

    pub fn co_changes(&self, path: &RepoPath) -> Result<CoChanges> {
        let lists = self.memo(&format!("partners {path}"), || {
            let found = self.index()?.at_once(|| self.partners(path, &self.file_history(path)?, false))?;
            let plain = |partner: Partner| (partner.path.as_bytes().to_vec(), partner.together, partner.of);
            Ok([found.changes_with, found.tests].map(|list| list.into_iter().map(plain).collect::<Vec<_>>()))
        })?;
        let partner =
            |(path, together, of)| Partner { path: RepoPath::from_bytes(path), symbol: None, together, of };
        let [changes_with, tests] = lists.map(|list| list.into_iter().map(partner).collect());
        Ok(CoChanges { changes_with, tests })
    }

    fn partner_symbol(&self, path: u32, commits: &[&Touch]) -> Result<Option<String>> {
        let mut counts: std::collections::BTreeMap<String, u32> = Default::default();
        for touch in commits {
            let sql = "SELECT path_id, name FROM symbol_changes WHERE commit_id = ? AND change != 'removed'";
            for (then, name) in
                self.index()?.rows(sql, [touch.commit_id], |row| Ok((row.get(0)?, row.get(1)?)))?
            {
                *counts.entry(name).or_default() +=
                    u32::from(self.renames()?.follow(then, touch.rank) == path);
            }
        }
        Ok(counts
            .into_iter()
            .filter(|&(_, count)| count >= 2)
            .max_by_key(|&(_, count)| count)
            .map(|(name, _)| name))
    }

    /// Files outside `subject`, by their present names.
    pub(crate) fn partners(
        &self,
        subject: &RepoPath,
        history: &[Touch],
        with_symbols: bool,
    ) -> Result<CoChanges> {
        let index = self.index()?;
        let counted: Vec<&Touch> = history.iter().filter(|touch| !self.is_bulk(touch)).take(WINDOW).collect();
        let mut counts: FxHashMap<u32, u32> = FxHashMap::default();
        for touch in &counted {
            for path in self.present_paths(touch.commit_id, touch.rank)? {
                *counts.entry(path).or_default() += 1;
            }
        }
        let of = counted.len() as u32;
        let mut partners = Vec::new();
        for (id, together) in
            counts.into_iter().filter(|&(_, together)| Partner::is_usual(together, of, true))
        {
            let symbol = if with_symbols { self.partner_symbol(id, &counted)? } else { None };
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
                && self
                    .kind_in(Version::Tree(self.head()?.tree), &partner.path)?
                    .is_some_and(|kind| kind != EntryKind::Folder)
            {
                list.push(partner);
            }
        }
        Ok(found)
    }
}
