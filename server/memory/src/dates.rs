//! Calendar dates as people type them.

mod periods;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

pub use self::periods::parse_period;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

fn names_month(text: &str) -> bool {
    text.to_ascii_lowercase()
        .split_whitespace()
        .any(|word| MONTHS.iter().any(|month| word.starts_with(month)))
}

/// A date or time without a zone is taken as UTC. The error says what to write instead.
pub(crate) fn parse_date(text: &str) -> Result<Timestamp, String> {
    let text = text.trim();
    let in_utc = |time: DateTime| Offset::UTC.to_timestamp(time).ok();
    let standard = (text.parse::<Timestamp>().ok())
        .or_else(|| Timestamp::strptime("%Y-%m-%d %H:%M:%S %z", text).ok())
        .or_else(|| text.parse::<DateTime>().ok().and_then(in_utc))
        .or_else(|| jiff::fmt::rfc2822::parse(text).ok().map(|zoned| zoned.timestamp()));
    if let Some(time) = standard {
        return Ok(time);
    }
    let unreadable = || format!("cannot read the date `{text}`; write it like 2026-01-31");
    let words: Vec<&str> =
        text.split(|c: char| !(c.is_ascii_alphanumeric() || c == ':')).filter(|w| !w.contains(':')).collect();
    let named = |word: &&str| MONTHS.iter().position(|month| word.to_ascii_lowercase().starts_with(month));
    let month = words.iter().find_map(named).map(|index| index as i16 + 1);
    let numbers: Vec<i16> =
        words.iter().filter_map(|word| word.trim_end_matches(char::is_alphabetic).parse().ok()).collect();
    let (year, month, day) = match (month, numbers.as_slice()) {
        (Some(month), &[year @ 1000..=9999, day] | &[day, year @ 1000..=9999])
        | (None, &[year @ 1000..=9999, month, day]) => (year, month, day),
        (Some(month), &[year @ 1000..=9999]) | (None, &[year @ 1000..=9999, month]) => (year, month, 1),
        (None, &[year @ 1000..=9999]) => (year, 1, 1),
        (None, &[month, day @ 13..=31, year @ 1000..=9999]) => (year, month, day),
        // Dots are used only where the day comes first.
        (None, &[day, month, year @ 1000..=9999]) if day > 12 || day == month || text.contains('.') => {
            (year, month, day)
        }
        (None, &[first, second, year @ 1000..=9999]) => {
            return Err(format!(
                "the date `{text}` may be {year}-{first:02}-{second:02} or {year}-{second:02}-{first:02}; write one of those"
            ));
        }
        _ => return Err(unreadable()),
    };
    let date = || Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok();
    date().and_then(|date| in_utc(date.into())).ok_or_else(unreadable)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_spellings_give_the_same_day() {
        for text in [
            "2024-03-15",
            "2024-3-15",
            "2024/03/15",
            "2024-03-15 10:30",
            "2024-03-15T10:30:00+02:00",
            "20240315",
            "2024-03-15 10:30:00 +0200",
            "15.03.2024",
            "15/03/2024",
            "3/15/2024 10:30 AM",
            "15 Mar 2024",
            "15-Mar-2024",
            "March 15th, 2024",
            "Fri, 15 Mar 2024 10:30:00 +0000",
            "2024년 3월 15일",
        ] {
            assert_eq!(
                parse_date(text).map(|time| time.to_string()[..10].to_owned()),
                Ok("2024-03-15".into()),
                "{text}"
            );
        }
    }

    #[test]
    fn an_ambiguous_or_impossible_date_is_not_guessed() {
        assert!(parse_date("01/02/2024").unwrap_err().contains("2024-01-02 or 2024-02-01"));
        assert!(parse_date("2024-02-31").is_err());
        assert!(parse_date("soon").is_err());
    }
}
