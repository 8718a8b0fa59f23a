//! Times and dates in the user's time zone. A time is in Unix seconds; a day counts local days since 1970-01-01.

use jiff::Timestamp;
use jiff::tz::Offset;
use view_support::time::{format_time, utc_offset};

use crate::html::escape_html;

const SECONDS_PER_DAY: i64 = 86_400;

/// Formats `time` as `2026-03-20 17:05 CET`.
pub fn format_local_time(time: u32) -> String {
    format_time(time, "%Y-%m-%d %H:%M %Z").expect("the format is valid")
}

/// Returns the abbreviation of the time zone at `time`.
pub fn format_time_zone(time: u32) -> String {
    format_time(time, "%Z").expect("the format is valid")
}

/// Renders `time` as a local date and time.
pub fn render_time(time: u32) -> String {
    format!("<time datetime=\"{}\">{}</time>", to_timestamp(time), escape_html(&format_local_time(time)))
}

/// As [`render_time`], but the page's script replaces the text by an age, and keeps that current.
pub fn render_relative_time(time: u32) -> String {
    let text_html = escape_html(&format_local_time(time));
    format!(
        "<time datetime=\"{}\" title=\"{text_html}\" data-relative>{text_html}</time>",
        to_timestamp(time)
    )
}

pub fn get_local_day(time: u32) -> u32 {
    let local_seconds = i64::from(time) + i64::from(utc_offset(time));
    (local_seconds.max(0) / SECONDS_PER_DAY) as u32
}

/// Formats `day` as `YYYY-MM-DD`.
pub fn format_day(day: u32) -> String {
    let timestamp = Timestamp::constant(i64::from(day) * SECONDS_PER_DAY, 0);
    Offset::UTC.to_datetime(timestamp).date().to_string()
}

/// Formats the inclusive range of days, or its only day.
pub fn format_day_range(first_day: u32, last_day: u32) -> String {
    if first_day == last_day {
        return format_day(first_day);
    }
    format!("{} to {}", format_day(first_day), format_day(last_day))
}

fn to_timestamp(time: u32) -> Timestamp {
    Timestamp::constant(time.into(), 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn range_of_one_day_is_one_date() {
        assert_eq!(format_day_range(19_782, 19_782), "2024-02-29");
        assert_eq!(format_day_range(0, 19_782), "1970-01-01 to 2024-02-29");
    }
}
