//! Parses the dates and durations that users type, in their own time zone.

use std::ops::RangeInclusive;

use jiff::civil::{Date, DateTime, Weekday};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::clock::{Clock, SECONDS_PER_DAY, SECONDS_PER_HOUR};
use super::error::{Error, Result};
use super::text::format_headline;
use super::time_zone::get_local_time_zone;

const MIN_WEEKDAY_PREFIX_LENGTH: usize = 3;
const WEEKDAYS: [(&str, Weekday); 7] = [
    ("monday", Weekday::Monday),
    ("tuesday", Weekday::Tuesday),
    ("wednesday", Weekday::Wednesday),
    ("thursday", Weekday::Thursday),
    ("friday", Weekday::Friday),
    ("saturday", Weekday::Saturday),
    ("sunday", Weekday::Sunday),
];

/// Returns the Unix seconds that `text` covers: a whole day, or one instant.
pub(crate) fn parse_time_range(text: &str, clock: Clock) -> Result<RangeInclusive<i64>> {
    parse_time_range_from(text, &clock.get_time().to_zoned_datetime(get_local_time_zone()))
}

pub(crate) fn parse_time_range_from(text: &str, now: &ZonedDateTime) -> Result<RangeInclusive<i64>> {
    match parse_time_range_at(text.trim(), now) {
        Some(range) => Ok(range),
        None => Err(Error::new_usage(format!("\"{}\" is not a clear date", format_headline(text, 60)))
            .with_hint("use 3d, 12h, 2w, today, yesterday, a weekday, 2026-03-01 or 2026-03-01T09:30")),
    }
}

fn parse_time_range_at(text: &str, now: &ZonedDateTime) -> Option<RangeInclusive<i64>> {
    let lowercase_text = text.to_lowercase();
    if let Some(date) = parse_date(&lowercase_text, now.date()) {
        let start = to_unix_seconds(date.into(), now.time_zone())?;
        let next_start = to_unix_seconds(date.tomorrow().ok()?.into(), now.time_zone())?;
        return Some(start..=next_start - 1);
    }
    let instant = if let Ok(time) = text.parse::<Timestamp>() {
        time.as_second()
    } else if text.contains(':') {
        to_unix_seconds(text.parse().ok()?, now.time_zone())?
    } else {
        now.timestamp().as_second() - parse_duration_seconds(&lowercase_text)?
    };
    Some(instant..=instant)
}

fn to_unix_seconds(local_time: DateTime, time_zone: &TimeZone) -> Option<i64> {
    let zoned_time = local_time.to_zoned_datetime(time_zone.clone()).ok()?;
    Some(zoned_time.timestamp().as_second())
}

/// A weekday means its last occurrence before `today`.
fn parse_date(text: &str, today: Date) -> Option<Date> {
    if text == "today" {
        return Some(today);
    }
    if text == "yesterday" {
        return today.yesterday().ok();
    }
    if let Some(weekday) = parse_weekday(text) {
        return today.nth_weekday(-1, weekday).ok();
    }
    if text.len() != "YYYY-MM-DD".len() {
        return None;
    }
    text.parse().ok()
}

fn parse_weekday(text: &str) -> Option<Weekday> {
    let prefix = text.strip_prefix("last ").unwrap_or(text);
    if prefix.len() < MIN_WEEKDAY_PREFIX_LENGTH {
        return None;
    }
    let (_, weekday) = WEEKDAYS.into_iter().find(|(name, _)| name.starts_with(prefix))?;
    Some(weekday)
}

/// Rejects the unit `m`, which could mean minutes or months.
fn parse_duration_seconds(text: &str) -> Option<i64> {
    let digit_count = text.find(|character: char| !character.is_ascii_digit())?;
    let (digits, unit) = text.split_at(digit_count);
    let unit_seconds = match unit.trim_end_matches(" ago").trim() {
        "min" | "minute" | "minutes" => 60,
        "h" | "hour" | "hours" => SECONDS_PER_HOUR,
        "d" | "day" | "days" => SECONDS_PER_DAY,
        "w" | "week" | "weeks" => 7 * SECONDS_PER_DAY,
        _ => return None,
    };
    let count: u32 = digits.parse().ok()?;
    Some(i64::from(count) * unit_seconds)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::clock::format_timestamp;

    /// Parses `text` on a Monday at 01:00 in UTC+9, and returns the first and last second in UTC.
    fn parse_on_monday(text: &str) -> Option<[String; 2]> {
        let now: ZonedDateTime = "2027-01-04T01:00:00+09:00[+09:00]".parse().unwrap();
        let range = parse_time_range_at(text, &now)?;
        Some([format_timestamp(*range.start()), format_timestamp(*range.end())])
    }

    #[test]
    fn day_covers_whole_local_day() {
        let cases = [
            ("today", "2027-01-03T15:00:00Z", "2027-01-04T14:59:59Z"),
            ("yesterday", "2027-01-02T15:00:00Z", "2027-01-03T14:59:59Z"),
            ("sun", "2027-01-02T15:00:00Z", "2027-01-03T14:59:59Z"),
            ("Tuesday", "2026-12-28T15:00:00Z", "2026-12-29T14:59:59Z"),
            ("last monday", "2026-12-27T15:00:00Z", "2026-12-28T14:59:59Z"),
            ("2026-12-28", "2026-12-27T15:00:00Z", "2026-12-28T14:59:59Z"),
        ];
        for (text, start, end) in cases {
            assert_eq!(parse_on_monday(text).unwrap(), [start, end], "{text}");
        }
    }

    #[test]
    fn duration_or_time_covers_one_instant() {
        let cases = [
            ("3d", "2026-12-31T16:00:00Z"),
            ("90 min", "2027-01-03T14:30:00Z"),
            ("2 weeks ago", "2026-12-20T16:00:00Z"),
            ("2027-01-01T01:00", "2026-12-31T16:00:00Z"),
            ("2026-12-20T16:00:00Z", "2026-12-20T16:00:00Z"),
        ];
        for (text, instant) in cases {
            assert_eq!(parse_on_monday(text).unwrap(), [instant, instant], "{text}");
        }
    }

    #[test]
    fn ambiguous_or_invalid_text_is_rejected() {
        for text in
            ["03/04/2026", "3m", "3", "", "mo", "2026-02-30", "20260301", "soon", "99999999999999d", "-3d"]
        {
            assert_eq!(parse_on_monday(text), None, "{text}");
        }
    }

    #[test]
    fn duration_is_relative_to_injected_clock() {
        let clock = Clock::Fixed(Timestamp::from_second(1_000_000).unwrap());
        assert_eq!(parse_time_range("2h", clock).unwrap(), 992_800..=992_800);
    }
}
