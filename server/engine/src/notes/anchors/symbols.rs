//! Follows a symbol through history, from the commit that took it away to where that commit put it.

use std::sync::Arc;

use postil_git::{CommitHeader, Oid, RepoPath};
use postil_syntax::{Source, Symbol};

use super::baseline::Baseline;
use super::successor::Transition;
use super::{Code, STRANGER, successor};
use crate::base::Result;
use crate::index::{Followed, Repo};
use crate::worktree::Version;

const MAX_HOPS: usize = 30;
/// A branch that moved the symbol may be older than the note and merged after it, but not by more than this.
const MAX_BRANCH_AGE: i64 = 365 * 86_400;

#[derive(Clone)]
pub(super) struct LocatedSymbol {
    pub path: RepoPath,
    pub source: Arc<Source>,
    pub symbol: Symbol,
}

impl LocatedSymbol {
    pub(super) fn code(&self) -> Code {
        Code { path: self.path.clone(), source: Arc::clone(&self.source), bytes: self.symbol.bytes.clone() }
    }
}

struct Follower<'a> {
    repo: &'a Repo,
    baseline: &'a Baseline,
}

pub(super) fn follow(
    repo: &Repo,
    baseline: &Baseline,
    name: &str,
    key: i64,
    to_save: &mut Vec<(i64, Followed)>,
) -> Result<Option<LocatedSymbol>> {
    let follower = Follower { repo, baseline };
    if let Some(found) = follower.find(Version::Working, &baseline.target.path, name)? {
        return follower.unless_namesake(found, name);
    }
    let Some(head) = repo.indexed_head()? else { return Ok(None) };
    let earlier = repo.index()?.followed(key)?;
    let followed = follower.to_head(&head, name, earlier.clone())?;
    if earlier.as_ref() != Some(&followed) && !repo.is_out_of_time() {
        to_save.push((key, followed.clone()));
    }
    if let Some(found) = follower.find(Version::Working, &followed.path, &followed.name)? {
        return Ok(Some(found));
    }
    let last_seen = match followed.is_lost {
        false => follower.find(Version::Tree(head.tree), &followed.path, &followed.name)?,
        true => follower.uncommitted_baseline(name)?,
    };
    let change = Transition { repo, before: head.tree, after: Version::Working };
    Ok(last_seen.map(|symbol| successor::find(&change, &symbol)).transpose()?.flatten())
}

impl Follower<'_> {
    /// Of overloads, the one most like the baseline.
    fn find(&self, version: Version, path: &RepoPath, name: &str) -> Result<Option<LocatedSymbol>> {
        let last_word = name.rsplit(['.', ':']).next().unwrap_or(name).trim_start_matches("operator");
        let source = self
            .repo
            .read(version, path)?
            .filter(|source| memchr::memmem::find(source.bytes(), last_word.as_bytes()).is_some());
        let Some(source) = source else { return Ok(None) };
        let mut named = source.outline().named(name);
        // A name typed without its class may be completed, but `parse` does not become a stranger's `Json.parse`.
        if named.first().is_some_and(|symbol| symbol.name != name.replace("::", "."))
            && !self.was_shorthand(name)?
        {
            return Ok(None);
        }
        let unchanged = named.iter().position(|symbol| {
            named.len() > 1 && Some(source.fingerprint(&symbol.bytes)) == self.baseline.fingerprint
        });
        if let Some(at) = unchanged {
            named = vec![named[at]];
        } else if named.len() > 1
            && let Some(then) = self.as_it_was(name)?
        {
            let shape = then.source.shape(&then.symbol);
            named.sort_by(|a, b| {
                shape.similarity(&source.shape(a)).total_cmp(&shape.similarity(&source.shape(b)))
            });
            // An overload that was there all along, unchanged, is not ours.
            let others: Vec<_> = then
                .source
                .outline()
                .named(name)
                .into_iter()
                .map(|other| then.source.fingerprint(&other.bytes))
                .collect();
            named.retain(|symbol| !others.contains(&source.fingerprint(&symbol.bytes)));
        }
        let symbol = named.last().map(|&symbol| symbol.clone());
        Ok(symbol.map(|symbol| LocatedSymbol { path: path.clone(), source, symbol }))
    }

    /// A symbol that was rewritten is still itself. One that was removed, and whose name a stranger took later, is not.
    fn unless_namesake(&self, found: LocatedSymbol, name: &str) -> Result<Option<LocatedSymbol>> {
        let Some(commit) = self
            .baseline
            .commit
            .as_ref()
            .filter(|_| self.baseline.fingerprint != Some(found.code().fingerprint()))
        else {
            return Ok(Some(found));
        };
        let is_unlike = self.as_it_was(name)?.is_some_and(|then| {
            then.source.shape(&then.symbol).similarity(&found.source.shape(&found.symbol)) < STRANGER
        });
        let at =
            Followed { head: commit.id, path: found.path.clone(), name: name.to_owned(), is_lost: false };
        let departure = if is_unlike { self.departure(&at, commit.time + 1)? } else { None };
        let Some((symbol, change)) = departure else { return Ok(Some(found)) };
        let next = successor::find(&change, &symbol)?;
        Ok(next.map(|next| self.find(Version::Working, &next.path, &next.symbol.name)).transpose()?.flatten())
    }

    fn was_shorthand(&self, name: &str) -> Result<bool> {
        Ok(self.as_it_was(name)?.map_or(self.baseline.fingerprint.is_none(), |then| {
            then.symbol.name != name && then.symbol.name.ends_with(name)
        }))
    }

    fn as_it_was(&self, name: &str) -> Result<Option<LocatedSymbol>> {
        let Some(Code { path, source, bytes }) = self.baseline.code(self.repo)? else { return Ok(None) };
        let at_bytes = || source.outline().symbols.iter().filter(|symbol| symbol.bytes == bytes);
        let symbol = at_bytes().find(|symbol| symbol.name.ends_with(name)).or(at_bytes().next()).cloned();
        Ok(symbol.map(|symbol| LocatedSymbol { path, source, symbol }))
    }

    /// The noted code, if its commit does not have it: it may have been renamed before it was ever committed.
    fn uncommitted_baseline(&self, name: &str) -> Result<Option<LocatedSymbol>> {
        let committed = self
            .baseline
            .tree()
            .map(|tree| self.find(Version::Tree(tree), &self.baseline.target.path, name))
            .transpose()?;
        if committed.flatten().is_some() { Ok(None) } else { self.as_it_was(name) }
    }

    fn to_head(&self, head: &CommitHeader, name: &str, earlier: Option<Followed>) -> Result<Followed> {
        let repo = self.repo;
        let mut at = Followed {
            head: head.id,
            path: self.baseline.target.path.clone(),
            name: name.to_owned(),
            is_lost: false,
        };
        let mut searched_up_to = None;
        match earlier {
            Some(earlier) if earlier.head == head.id => return Ok(earlier),
            Some(earlier) if repo.index()?.descends_from(earlier.head)? => {
                searched_up_to = earlier
                    .is_lost
                    .then(|| repo.reader.header(earlier.head))
                    .transpose()?
                    .map(|header| header.tree);
                (at.path, at.name) = (earlier.path, earlier.name);
            }
            _ => {}
        }
        // The commit that removed it with no successor, and the symbol as it was just before.
        let mut last_seen = None;
        let oldest = self.baseline.commit.as_ref().map_or(i64::MIN, |commit| commit.time - MAX_BRANCH_AGE);
        for _ in 0..MAX_HOPS {
            if self.find(Version::Tree(head.tree), &at.path, &at.name)?.is_some() {
                return Ok(at);
            }
            let Some((symbol, change)) = self.departure(&at, oldest)? else { break };
            let Some(next) = successor::find(&change, &symbol)? else {
                last_seen = Some((symbol, change.before));
                break;
            };
            (at.path, at.name) = (next.path, next.symbol.name);
        }
        let found = match self.in_renamed_file(head, &at)? {
            None => self.in_one_step(head, name, last_seen, searched_up_to)?,
            found => found,
        };
        Ok(match found {
            Some(found) => Followed { path: found.path, name: found.symbol.name, ..at },
            None => Followed { is_lost: true, ..at },
        })
    }

    /// The latest commit that had the symbol before it and not after.
    fn departure(&self, at: &Followed, oldest: i64) -> Result<Option<(LocatedSymbol, Transition<'_>)>> {
        let repo = self.repo;
        let Some(id) = repo.index()?.path_id(&at.path)? else { return Ok(None) };

        for touch in repo.index()?.touches_of_name(id)? {
            if touch.rank < oldest || repo.is_out_of_time() {
                break;
            }
            let commit = repo.reader.header(touch.oid)?;
            let Some(before) = repo.reader.parent_tree(&commit)? else { continue };
            if let Some(symbol) = self.find(Version::Tree(before), &at.path, &at.name)?
                && self.find(Version::Tree(commit.tree), &at.path, &at.name)?.is_none()
            {
                return Ok(Some((symbol, Transition { repo, before, after: Version::Tree(commit.tree) })));
            }
        }
        Ok(None)
    }

    /// A merge carries a symbol from one branch into a file that another renamed, with no commit of its own.
    fn in_renamed_file(&self, head: &CommitHeader, at: &Followed) -> Result<Option<LocatedSymbol>> {
        let Some(path) = self.repo.index()?.renamed_to(&at.path)? else { return Ok(None) };
        self.find(Version::Tree(head.tree), &path, &at.name)
    }

    /// Compares the baseline with HEAD directly, for what no single commit shows.
    fn in_one_step(
        &self,
        head: &CommitHeader,
        name: &str,
        last_seen: Option<(LocatedSymbol, Oid)>,
        searched_up_to: Option<Oid>,
    ) -> Result<Option<LocatedSymbol>> {
        let repo = self.repo;
        let change = |before| Transition { repo, before, after: Version::Tree(head.tree) };
        match (last_seen, self.baseline.tree()) {
            // Copied in one commit and deleted in another.
            (Some((symbol, before)), tree) => {
                successor::find_namesake(&change(searched_up_to.or(tree).unwrap_or(before)), &symbol)
            }
            // Noted on another branch, or before it was committed.
            (None, Some(tree)) => Ok(self
                .as_it_was(name)?
                .map(|symbol| successor::find(&change(tree), &symbol))
                .transpose()?
                .flatten()),
            (None, None) => Ok(None),
        }
    }
}
