//! Reads the code index. A feature that needs it says so by taking a [`CodeIndex`].

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Facts, Language, Packages, Source};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::edits::sync_edits;
use super::exclusions::{Exclusions, Verdict, admits};
use super::path_at;
use super::repo::{Coverage, Repo};
use super::search::{TermHolders, Terms};
use super::sync::{Progress, SyncMode};
use super::write_code::{facts_of, has_current_code, max_bytes, sync_code, unpacked};
use crate::base::paths::Traits;
use crate::base::{Error, Result, text};
use crate::worktree::{Version, once};

/// A searchable file of this worktree.
#[derive(Clone)]
pub(crate) struct Document {
    pub id: u32,
    pub path_id: u32,
    pub path: RepoPath,
    /// `None` for one that is not committed.
    pub blob: Option<Oid>,
    pub words: u32,
    pub traits: Traits,
}

/// The programming languages that much of a project is in, and that Postil does not parse. Each has its number of files.
#[derive(Debug, Default, Serialize)]
pub struct Unparsed(BTreeMap<&'static str, usize>);

impl Unparsed {
    pub fn notice(&self) -> Option<String> {
        let mut counts: Vec<_> = self.0.iter().collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let names: Vec<String> =
            counts.iter().map(|(name, count)| format!("{name} ({})", text::count(**count, "file"))).collect();
        (!names.is_empty()).then(|| {
            format!(
                "Postil does not parse {}. Search and line history work there; symbols and imports do not.",
                text::some(&names, 3)
            )
        })
    }
}

/// The indexed files of one worktree's HEAD.
pub struct CodeIndex<'a> {
    pub(crate) repo: &'a Repo,
    /// Whether the documents are the work tree's files.
    has_edits: bool,
    documents: OnceCell<Vec<Document>>,
    /// What [`Self::holders_of`] gives for the terms that were looked up ahead.
    holders: FxHashMap<String, TermHolders>,
}

impl<'a> CodeIndex<'a> {
    /// Brings it up to date first, as far as `mode` allows.
    pub(crate) fn synced(repo: &'a Repo, mode: SyncMode, progress: Progress) -> Result<Self> {
        sync_code(repo, mode, progress)?;
        Ok(Self::as_it_stands(repo))
    }

    /// For a caller that cannot wait. [`Self::coverage`] says whether it is behind.
    pub(crate) fn as_it_stands(repo: &'a Repo) -> Self {
        Self { repo, has_edits: false, documents: OnceCell::new(), holders: FxHashMap::default() }
    }

    /// With the work tree's files in place of HEAD's. If the index takes no writes, HEAD's must do.
    /// The `terms` are those that will be asked for.
    pub(crate) fn with_edits(repo: &'a Repo, terms: &Terms) -> Result<Self> {
        // These are read first, while git may still be looking for changes.
        let (index, mut holders) = (repo.index()?, FxHashMap::default());
        let mut documents = index.at_once(|| {
            index.renames()?;
            for &term in terms {
                holders.insert(term.to_owned(), index.scored_documents(term)?);
            }
            Self::as_it_stands(repo).read_documents()
        })?;
        let mut has_edits = false;
        match sync_edits(repo) {
            Ok(None) => {}
            Ok(Some(edits)) => {
                if edits.are_news {
                    holders.clear();
                }
                documents.retain(|document| edits.paths.binary_search(&document.path).is_err());
                for id in edits.documents {
                    documents.extend(documents_where(repo, "d.id = ?", id)?);
                }
                has_edits = true;
            }
            Err(error @ Error::Cancelled) => return Err(error),
            Err(error) => repo.warn(format!("uncommitted changes were not searched: {error}")),
        }
        Ok(Self { repo, has_edits, documents: documents.into(), holders })
    }

    pub(crate) fn holders_of(&self, term: &str) -> Result<Cow<'_, TermHolders>> {
        let known = self.holders.get(term).map(Cow::Borrowed);
        known.map_or_else(|| self.repo.index()?.scored_documents(term).map(Cow::Owned), Ok)
    }

    /// Empty unless they make up a fifth of the project's source files.
    pub(crate) fn unparsed(&self) -> Result<Unparsed> {
        let (mut counts, mut programs) = (BTreeMap::new(), 0);
        for document in self.documents()?.iter().filter(|document| document.traits.has(Traits::PROGRAM)) {
            programs += 1;
            if let Some(name) = Language::unparsed_name(document.path.file_name()) {
                *counts.entry(name).or_default() += 1;
            }
        }
        Ok(if counts.values().sum::<usize>() * 5 >= programs {
            Unparsed(counts)
        } else {
            Unparsed::default()
        })
    }

    pub(crate) fn text_of(&self, document: &Document) -> Source {
        let on_disk = || self.repo.read_bytes(Version::Working, &document.path).ok().flatten();
        let committed = || self.repo.reader.blob(document.blob?).ok();
        // The disk is quicker to read than git's packs.
        let bytes = self.has_edits.then(on_disk).flatten().or_else(committed);
        self.repo.engine.readable(&document.path, bytes.unwrap_or_default())
    }

    pub(crate) fn coverage(&self) -> Result<Coverage> {
        if has_current_code(self.repo)? {
            self.repo.coverage()
        } else {
            Ok(Coverage::lacking("code is still being indexed"))
        }
    }

    pub(crate) fn documents(&self) -> Result<&Vec<Document>> {
        once(&self.documents, || self.read_documents())
    }

    fn read_documents(&self) -> Result<Vec<Document>> {
        let index = self.repo.index()?;
        let members = index.row(
            "SELECT documents FROM checkouts WHERE worktree = ?",
            [self.repo.worktree_key()],
            |row| row.get::<_, Vec<u8>>(0),
        )?;
        let members: FxHashSet<u32> = unpacked(&members.unwrap_or_default()).collect();
        let mut documents = documents_where(self.repo, "d.id > ?", 0)?;
        documents.retain(|document| members.contains(&document.id));
        Ok(documents)
    }

    pub(crate) fn packages(&self) -> Result<Packages> {
        let stored = self.repo.index()?.row(
            "SELECT packages FROM checkouts WHERE worktree = ?",
            [self.repo.worktree_key()],
            |row| row.get::<_, String>(0),
        )?;
        Ok(stored.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    /// The facts of a file as it stands in the work tree. `None` if it is gone, or of a kind that is not indexed.
    pub(crate) fn working_facts(&self, path: &RepoPath) -> Result<Option<Facts>> {
        let settings = &self.repo.settings.code;
        let verdict = Exclusions::of(&self.repo.reader, &[], settings).judge(path);
        let source = self
            .repo
            .read(Version::Working, path)?
            .filter(|source| verdict != Verdict::Out && source.bytes().len() <= max_bytes(path, settings));
        let source = source.map(|source| self.repo.engine.readable(path, source.bytes().to_vec()));
        Ok(source
            .filter(|source| admits(path, source, verdict, settings))
            .and_then(|source| facts_of(&source)))
    }
}

fn documents_where(repo: &Repo, condition: &str, id: u32) -> Result<Vec<Document>> {
    let sql = format!(
        "SELECT d.id, d.path_id, p.path, d.blob, d.words, d.traits FROM documents d JOIN paths p ON p.id = d.path_id
         WHERE d.words > 0 AND {condition}"
    );
    repo.index()?.rows(&sql, [id], |row| {
        Ok(Document {
            id: row.get(0)?,
            path_id: row.get(1)?,
            path: path_at(row, 2)?,
            blob: Oid::from_bytes(row.get_ref(3)?.as_blob()?),
            words: row.get(4)?,
            traits: Traits(row.get(5)?),
        })
    })
}
