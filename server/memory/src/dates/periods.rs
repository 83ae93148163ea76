//! Dates that stand for a stretch of time, or that count back from now.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};

use super::{names_month, parse_date};

const DAY: i64 = 86_400;
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// The first and last second of what a person typed: `2024` is a year, and `2 weeks ago` an instant.
pub fn parse_period(text: &str, now: Timestamp, zone: &TimeZone) -> Result<(i64, i64), String> {
    let lower = text.trim().to_lowercase().replace(['.', '_'], " ");
    if let Some(time) = ago(&lower).map(|seconds| now.as_second().saturating_sub(seconds)) {
        return Ok((time, time));
    }
    if let Ok(time) = text.trim().parse::<Timestamp>() {
        return Ok((time.as_second(), time.as_second()));
    }
    let today = zone.to_offset(now).to_datetime(now).date();
    let (start, seconds) = match named_days(&lower, today) {
        Some((back, days)) => (midnight(today) - back * DAY, days * DAY),
        None => calendar(text, today)?,
    };
    let in_zone = |local: i64| {
        local - Timestamp::from_second(local).map_or(0, |time| zone.to_offset(time).seconds().into())
    };
    Ok((in_zone(start), in_zone(start + seconds) - 1))
}

/// As if the zone were UTC.
fn midnight(date: Date) -> i64 {
    Offset::UTC.to_timestamp(date.into()).map_or(0, |time| time.as_second())
}

/// How many days back it starts, and how many it lasts.
fn named_days(text: &str, today: Date) -> Option<(i64, i64)> {
    let weekday = i64::from(today.weekday().to_monday_zero_offset());
    let so_far = |back: i64| Some((back, back + 1));
    match text {
        "today" => so_far(0),
        "yesterday" => Some((1, 1)),
        "this week" => so_far(weekday),
        "this month" => so_far(i64::from(today.day()) - 1),
        "this year" => so_far(i64::from(today.day_of_year()) - 1),
        _ => {
            let name = text.trim_start_matches("last ");
            let named = WEEKDAYS.iter().position(|day| name.len() >= 3 && day.starts_with(name))?;
            let back = (weekday - named as i64).rem_euclid(7);
            Some((if back == 0 && name != text { 7 } else { back }, 1))
        }
    }
}

/// A date's start as if the zone were UTC, and its length. One without a year is the latest that has begun.
fn calendar(text: &str, today: Date) -> Result<(i64, i64), String> {
    let lacks_year = parse_date(text).is_err() && names_month(text);
    let with_year = |year: i16| {
        Some(format!("{text} {year}")).filter(|dated| {
            lacks_year && parse_date(dated).is_ok_and(|time| time.as_second() <= midnight(today))
        })
    };
    let text = with_year(today.year())
        .or_else(|| with_year(today.year() - 1))
        .unwrap_or_else(|| text.trim().to_owned());
    let start = parse_date(&text)?;
    let date = Offset::UTC.to_datetime(start).date();
    let seconds = match text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).count() {
        _ if text.contains(':') => 1,
        1 if text.len() == 4 => DAY * i64::from(date.days_in_year()),
        2 => DAY * i64::from(date.days_in_month()),
        _ => DAY,
    };
    Ok((start.as_second(), seconds))
}

/// `now`, `2 weeks ago`, `1 week 2 days ago`, `last year` or `3d`, in seconds. A lone `m` could be two units.
fn ago(text: &str) -> Option<i64> {
    const UNITS: [(&[&str], i64); 7] = [
        (&["y", "yr", "year"], 31_557_600),
        (&["mo", "month"], 2_629_800),
        (&["w", "wk", "week"], 7 * DAY),
        (&["d", "day"], DAY),
        (&["h", "hr", "hour"], 3600),
        (&["min", "minute"], 60),
        (&["", "sec", "second"], 1),
    ];
    const NUMBERS: [&str; 12] =
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
    let (mut total, mut count) = ((text == "now").then_some(0_i64), None);
    for word in text.split([' ', ',']).filter(|word| !["", "ago", "and", "now"].contains(word)) {
        let unit = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let named = NUMBERS
            .iter()
            .position(|number| *number == word)
            .or(["a", "an", "last"].contains(&word).then_some(0));
        count = named.map(|at| at as i64 + 1).or(word[..word.len() - unit.len()].parse().ok()).or(count);
        if named.is_none() && !unit.is_empty() {
            let (_, seconds) = UNITS.iter().find(|(names, _)| names.contains(&unit.trim_end_matches('s')))?;
            total = Some(total.unwrap_or(0).saturating_add(seconds.saturating_mul(count.take()?)));
        }
    }
    total.filter(|_| count.is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_taken_as_people_type_them() {
        let friday: Timestamp = "2024-03-15T12:00:00Z".parse().unwrap();
        let read = |text, zone: &TimeZone| {
            parse_period(text, friday, zone).map(|(start, end)| {
                [start, end]
                    .map(|time| Timestamp::from_second(time).unwrap().to_string()[..13].to_owned())
                    .join(" ")
            })
        };
        for (text, expected) in [
            ("2024-01-01", "2024-01-01T00 2024-01-01T23"),
            ("Feb 2024", "2024-02-01T00 2024-02-29T23"),
            ("2023", "2023-01-01T00 2023-12-31T23"),
            ("June", "2023-06-01T00 2023-06-30T23"),
            ("Jan 5", "2024-01-05T00 2024-01-05T23"),
            ("yesterday", "2024-03-14T00 2024-03-14T23"),
            ("this week", "2024-03-11T00 2024-03-15T23"),
            ("last friday", "2024-03-08T00 2024-03-08T23"),
            ("two.weeks.ago", "2024-03-01T12 2024-03-01T12"),
            ("1 week 2 days ago", "2024-03-06T12 2024-03-06T12"),
            ("last week", "2024-03-08T12 2024-03-08T12"),
            ("3 hrs ago", "2024-03-15T09 2024-03-15T09"),
            ("3d", "2024-03-12T12 2024-03-12T12"),
        ] {
            assert_eq!(read(text, &TimeZone::UTC).unwrap(), expected, "{text}");
        }
        assert_eq!(
            read("2024-01-02", &TimeZone::fixed(jiff::tz::offset(9))).unwrap(),
            "2024-01-01T15 2024-01-02T14"
        );
        assert!(["whenever", "5m"].iter().all(|text| read(text, &TimeZone::UTC).is_err()));
    }
}
