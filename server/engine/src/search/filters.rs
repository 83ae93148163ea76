//! Who and when: `--author`, `--since` and `--until`.

use jiff::{SignedDuration, Timestamp};
use postil_memory::parse_date;

use crate::{Error, Repo, Result, words};

const DAY: i64 = 86_400;

/// Bounds on the author's time, in seconds, both included.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Period {
    pub since: i64,
    pub until: i64,
}

impl Period {
    pub(crate) const ALWAYS: Self = Self { since: i64::MIN, until: i64::MAX };

    pub(crate) fn parse(since: Option<&str>, until: Option<&str>) -> Result<Self> {
        let now = Timestamp::now();
        let period = Self {
            since: since.map_or(Ok(i64::MIN), |text| moment(text, now).map(|(start, _)| start))?,
            until: until.map_or(Ok(i64::MAX), |text| moment(text, now).map(|(_, end)| end))?,
        };
        if period.since > period.until {
            Err(Error::request("`since` is later than `until`"))
        } else {
            Ok(period)
        }
    }

    pub(crate) fn holds(&self, time: i64) -> bool {
        (self.since..=self.until).contains(&time)
    }
}

/// The first and last second of what a person typed: `2024` is a year, and `2 weeks ago` an instant.
fn moment(text: &str, now: Timestamp) -> Result<(i64, i64)> {
    let lower = text.trim().to_lowercase().replace(['.', '_'], " ");
    let midnight = now.as_second() - now.as_second().rem_euclid(DAY);
    match lower.as_str() {
        "now" => return Ok((now.as_second(), now.as_second())),
        "today" => return Ok((midnight, midnight + DAY - 1)),
        "yesterday" => return Ok((midnight - DAY, midnight - 1)),
        _ => {}
    }
    if let Some(time) = ago(&lower).map(|seconds| now.as_second().saturating_sub(seconds)) {
        return Ok((time, time));
    }
    let start = parse_date(text)
        .map_err(|cause| Error::with_hint(cause, "`2 weeks ago` and `yesterday` work too"))?;
    let date = jiff::tz::Offset::UTC.to_datetime(start).date();
    let days = match text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).count() {
        _ if text.contains(':') => return Ok((start.as_second(), start.as_second())),
        1 if text.trim().len() == 4 => date.days_in_year().into(),
        2 => date.days_in_month().into(),
        _ => 1,
    };
    Ok((start.as_second(), start.as_second() + SignedDuration::from_hours(24 * days).as_secs() - 1))
}

/// `2 weeks ago`, `a month ago`, `last year` or `3d`, in seconds.
fn ago(text: &str) -> Option<i64> {
    const UNITS: [(&str, i64); 8] = [
        ("days", DAY),
        ("weeks", 7 * DAY),
        ("months", 2_629_800),
        ("years", 31_557_600),
        ("hours", 3600),
        ("minutes", 60),
        ("mins", 60),
        ("seconds", 1),
    ];
    const NUMBERS: [&str; 12] =
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
    let text = text.trim_end_matches("ago").trim_start_matches("last ").trim();
    let (number, unit) = text.split_once(' ').unwrap_or_else(|| {
        text.split_at(text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len())
    });
    let count = match number {
        "" | "a" | "an" => 1,
        _ => number
            .parse()
            .ok()
            .or_else(|| NUMBERS.iter().position(|word| *word == number).map(|at| at as i64 + 1))?,
    };
    UNITS
        .iter()
        .find(|(name, _)| !unit.is_empty() && name.starts_with(unit.trim()))
        .map(|(_, seconds)| seconds.saturating_mul(count))
}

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
            return Ok(Person::Like(plain(typed)));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_taken_as_people_type_them() {
        let now: Timestamp = "2024-03-15T12:00:00Z".parse().unwrap();
        let read = |text| {
            moment(text, now).map(|(start, end)| {
                [start, end]
                    .map(|time| Timestamp::from_second(time).unwrap().to_string()[..13].to_owned())
                    .join(" ")
            })
        };
        for (text, expected) in [
            ("2024-01-01", "2024-01-01T00 2024-01-01T23"),
            ("Feb 2024", "2024-02-01T00 2024-02-29T23"),
            ("2023", "2023-01-01T00 2023-12-31T23"),
            ("yesterday", "2024-03-14T00 2024-03-14T23"),
            ("2 weeks ago", "2024-03-01T12 2024-03-01T12"),
            ("two.weeks.ago", "2024-03-01T12 2024-03-01T12"),
            ("last week", "2024-03-08T12 2024-03-08T12"),
            ("3d", "2024-03-12T12 2024-03-12T12"),
        ] {
            assert_eq!(read(text).unwrap(), expected, "{text}");
        }
        assert!(read("whenever").is_err());
    }
}
