//! Whose commits are wanted: `--author`.

use super::period::Period;
use crate::{Error, Repo, Result, words};

/// Whose work is wanted: folded names and addresses, any of which will do.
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

impl Repo {
    /// `me` is git's name and address here, what the mailmap makes of them, and the user's `identity.emails`.
    pub(crate) fn person(&self, typed: &str) -> Result<Person> {
        if !typed.eq_ignore_ascii_case("me") {
            let address = typed.split_once('<').map(|(_, rest)| rest.trim_end().trim_end_matches('>'));
            return Ok(Person::Like(plain(address.unwrap_or(typed))));
        }
        let [name, email] = ["user.name", "user.email"].map(|key| self.git.config(key).unwrap_or_default());
        let mut known = vec![name.clone()];
        for address in self.settings.identity.emails.iter().chain([&email]) {
            let (mapped_name, mapped) = self.mailmap().resolve(&name, address);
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

    /// An SQL condition on `messages m`.
    pub(crate) fn commit_condition(&self, person: Option<&Person>, period: Period) -> Result<String> {
        let mut condition =
            format!("m.author_time BETWEEN {} AND {}", period.since.max(-i64::MAX), period.until);
        if let Some(person) = person {
            let authors = self.index()?.rows("SELECT id, name, email FROM authors", [], |row| {
                Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?, row.get::<_, String>(2)?))
            })?;
            let matching = authors.into_iter().filter(|(_, name, email)| {
                let (mapped_name, mapped) = self.mailmap().resolve(name, email);
                [name, email, &mapped_name, &mapped].iter().any(|text| person.is(text))
            });
            condition += &format!(
                " AND m.author_id IN ({})",
                matching.map(|(id, ..)| id.to_string()).collect::<Vec<_>>().join(",")
            );
        }
        Ok(condition)
    }
}
