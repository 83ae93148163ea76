//! Which commits are wanted: by `--author`, by date and by `--path`.

use postil_git::RepoPath;

use super::candidates::Wanted;
use crate::base::{Error, Result, words};
use crate::index::{CommitFilter, Repo};

/// Whose work is wanted: folded names and addresses, any of which will do.
#[derive(Clone)]
pub(crate) enum Person {
    /// Part of a name or an address.
    Like(String),
    Exactly(Vec<String>),
}

fn plain(text: &str) -> String {
    words::folded(text.trim()).to_lowercase()
}

impl Person {
    pub(crate) fn is(&self, name_or_address: &str) -> bool {
        match self {
            Self::Like(part) => plain(name_or_address).contains(part),
            Self::Exactly(known) => known.contains(&plain(name_or_address)),
        }
    }
}

/// `me` is git's name and address here, what the mailmap makes of them, and the user's `identity.emails`.
pub(super) fn person_named(repo: &Repo, typed: &str) -> Result<Person> {
    if !typed.eq_ignore_ascii_case("me") {
        let address = typed.split_once('<').map(|(_, rest)| rest.trim_end().trim_end_matches('>'));
        return Ok(Person::Like(plain(address.unwrap_or(typed))));
    }
    let [name, email] = ["user.name", "user.email"].map(|key| repo.git.config(key).unwrap_or_default());
    let mut known = vec![name.clone()];
    for address in repo.settings.identity.emails.iter().chain([&email]) {
        let (mapped_name, mapped) = repo.mailmap().resolve(&name, address);
        known.extend([address.clone(), mapped_name, mapped]);
    }
    known.retain(|text| !text.is_empty());
    if known.is_empty() {
        return Err(Error::with_hint(
            "git does not know who `me` is",
            "set `git config user.email`, or `identity.emails` in Postil's settings",
        ));
    }
    Ok(Person::Exactly(known.iter().map(|text| plain(text)).collect()))
}

pub(super) fn commit_filter(repo: &Repo, wanted: &Wanted) -> Result<CommitFilter> {
    let ids_of = |person: &Person| {
        let matching = repo.index()?.authors()?.into_iter().filter(|(_, name, email)| {
            let (mapped_name, mapped) = repo.mailmap().resolve(name, email);
            [name, email, &mapped_name, &mapped].iter().any(|text| person.is(text))
        });
        Result::Ok(matching.map(|(id, ..)| id).collect())
    };
    let changing = |path: &RepoPath| {
        let touches = [repo.index()?.file_history(path)?, repo.index()?.folder_history(path)?];
        Result::Ok(touches.iter().flatten().map(|touch| touch.commit_id).collect())
    };
    Ok(CommitFilter {
        commits: wanted.path.as_ref().map(changing).transpose()?,
        times: wanted.period.map(|period| period.since..=period.until),
        authors: wanted.person.as_ref().map(ids_of).transpose()?,
    })
}
