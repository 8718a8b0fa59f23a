//! The date of a stored timestamp.

/// Returns the `YYYY-MM-DD` prefix of `timestamp`, if it is a valid calendar date.
pub fn parse_date_prefix(timestamp: &str) -> Option<&str> {
    let date = timestamp.get(..10)?;
    let bytes = date.as_bytes();
    if bytes[4] != b'-' || bytes[7] != b'-' {
        return None;
    }
    let year = parse_digits(&bytes[0..4])?;
    let month = parse_digits(&bytes[5..7])?;
    let day = parse_digits(&bytes[8..10])?;
    if day == 0 || day > get_days_in_month(year, month)? {
        return None;
    }
    Some(date)
}

/// Parses decimal digits. Unlike `str::parse`, it rejects a sign.
fn parse_digits(digits: &[u8]) -> Option<u32> {
    let mut number = 0;
    for &digit in digits {
        number = number * 10 + char::from(digit).to_digit(10)?;
    }
    Some(number)
}

fn get_days_in_month(year: u32, month: u32) -> Option<u32> {
    match month {
        2 if is_leap_year(year) => Some(29),
        2 => Some(28),
        4 | 6 | 9 | 11 => Some(30),
        1..=12 => Some(31),
        _ => None,
    }
}

fn is_leap_year(year: u32) -> bool {
    year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn date_prefix_accepts_valid_dates() {
        assert_eq!(parse_date_prefix("2026-03-20T17:00:00Z"), Some("2026-03-20"));
        for date in ["2026-12-31", "2026-04-30", "2024-02-29", "2000-02-29"] {
            assert_eq!(parse_date_prefix(date), Some(date));
        }
    }

    #[test]
    fn date_prefix_rejects_nonexistent_dates() {
        for date in ["2026-02-29", "1900-02-29", "2026-04-31", "2026-01-00", "2026-00-10", "2026-13-01"] {
            assert_eq!(parse_date_prefix(date), None, "{date}");
        }
    }

    #[test]
    fn date_prefix_rejects_malformed_text() {
        for text in ["", "2026-03-2", "2026/03-20", "2026-03/20", "+026-03-20", "2026-03-2é", "é26-03-20"] {
            assert_eq!(parse_date_prefix(text), None, "{text}");
        }
    }
}
