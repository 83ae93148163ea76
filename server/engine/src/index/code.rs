//! Reads the code index. A feature that needs it says so by taking a [`CodeIndex`].

use std::cell::OnceCell;
use std::collections::BTreeMap;

use postil_git::{Oid, RepoPath};
use postil_syntax::{Facts, Language, Packages, Source};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::edits::{Edits, last_edits, sync_edits};
use super::exclusions::{Exclusions, Verdict, admits};
use super::path_at;
use super::repo::{Coverage, Repo};
use super::search::FileText;
use super::sync::{Progress, SyncMode};
use super::write_code::{facts_of, has_current_code, max_bytes, sync_code, unpacked};
use crate::base::paths::Traits;
use crate::base::{Error, Result, text};
use crate::worktree::{Version, once};

/// With more, an answer does not wait for git: see [`CodeIndex::with_edits`].
const MANY_FILES: usize = if cfg!(test) { 3 } else { 2000 };

/// A searchable file of this worktree.
#[derive(Clone)]
pub(crate) struct Document {
    pub id: u32,
    pub path_id: u32,
    pub path: RepoPath,
    /// `None` for one that is not committed.
    pub blob: Option<Oid>,
    words: [u32; 3],
    pub traits: Traits,
}

impl Document {
    pub(crate) fn words_in(&self, text: FileText) -> u32 {
        self.words[text as usize]
    }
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
}

impl<'a> CodeIndex<'a> {
    /// Brings it up to date first, as far as `mode` allows.
    pub(crate) fn synced(repo: &'a Repo, mode: SyncMode, progress: Progress) -> Result<Self> {
        sync_code(repo, mode, progress)?;
        Ok(Self::as_it_stands(repo))
    }

    /// For a caller that cannot wait. [`Self::coverage`] says whether it is behind.
    pub(crate) fn as_it_stands(repo: &'a Repo) -> Self {
        Self { repo, has_edits: false, documents: OnceCell::new() }
    }

    /// Answers from the work tree's files in place of HEAD's. If the index takes no writes, HEAD's must do.
    ///
    /// In a large project, git takes about as long to find the edits as the answer does. So that goes ahead with the
    /// edits of the last search, and is worked out again if they have changed.
    pub(crate) fn with_edits<T>(repo: &'a Repo, answer: impl Fn(&Self) -> Result<T>) -> Result<T> {
        repo.start_status();
        let read = || Self::as_it_stands(repo).read_documents();
        let (mut committed, last) = (Some(read()?), last_edits(repo)?);
        let with = |mut documents: Vec<Document>, edits: Option<&Edits>| {
            if let Some(Edits { paths, documents: own }) = edits {
                documents.retain(|document| paths.binary_search(&document.path).is_err());
                for &id in own {
                    documents.extend(documents_where(repo, "id = ?", id)?);
                }
            }
            answer(&Self { repo, has_edits: edits.is_some(), documents: documents.into() })
        };
        let guess =
            committed.take_if(|all| all.len() > MANY_FILES).map(|all| with(all, Some(&last))).transpose()?;
        let edits = match sync_edits(repo, &last) {
            Err(error @ Error::Cancelled) => return Err(error),
            edits => edits.unwrap_or_else(|error| {
                repo.warn(format!("uncommitted changes were not searched: {error}"));
                None
            }),
        };
        let anew = || with(committed.map_or_else(read, Ok)?, edits.as_ref());
        guess.filter(|_| edits.as_ref() == Some(&last)).map_or_else(anew, Ok)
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
        let mut documents = documents_where(self.repo, "id > ?", 0)?;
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
        "SELECT id, path_id, path, blob, path_words, symbol_words, words, traits FROM documents WHERE words > 0 AND {condition}"
    );
    repo.index()?.rows(&sql, [id], |row| {
        Ok(Document {
            id: row.get(0)?,
            path_id: row.get(1)?,
            path: path_at(row, 2)?,
            blob: Oid::from_bytes(row.get_ref(3)?.as_blob()?),
            words: [row.get(4)?, row.get(5)?, row.get(6)?],
            traits: Traits(row.get(7)?),
        })
    })
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::fixture::Fixture;

    #[test]
    fn an_answer_that_went_ahead_stands_only_while_the_edits_do() {
        let mut fixture = Fixture::new();
        fixture.commit(
            "Add",
            &[("a.py", "A = 1\n"), ("b.py", "B = 1\n"), ("c.py", "C = 1\n"), ("d.py", "D = 1\n")],
        );
        let ask = || {
            let (repo, rounds) = (fixture.repo(), Cell::new(0));
            sync_code(&repo, SyncMode::Full, &|_, _, _| {}).unwrap();
            let names = CodeIndex::with_edits(&repo, |code| {
                rounds.set(rounds.get() + 1);
                let symbols =
                    code.documents()?.iter().flat_map(|own| repo.index().unwrap().symbols(own.id).unwrap());
                Ok(symbols.map(|(name, ..)| name).collect::<std::collections::BTreeSet<_>>())
            });
            format!("{} in {}", String::from_iter(names.unwrap()), rounds.get())
        };
        let root = fixture.repo().root().to_owned();
        assert_eq!(ask(), "ABCD in 1");
        std::fs::write(root.join("a.py"), "E = 1\n").unwrap();
        assert_eq!([ask(), ask()], ["BCDE in 2", "BCDE in 1"]);
        std::fs::remove_file(root.join("b.py")).unwrap();
        assert_eq!([ask(), ask()], ["CDE in 2", "CDE in 1"]);
    }
}
