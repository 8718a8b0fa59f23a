//! Parses the field `ts`.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// Returns `None` unless `text` is an RFC 3339 time.
pub(super) fn parse_timestamp(text: &str) -> Option<Timestamp> {
    if let Some(timestamp) = parse_canonical_timestamp(text) {
        return Some(timestamp);
    }
    text.parse().ok()
}

/// Accepts only the form that director writes, which a fold parses for every event.
fn parse_canonical_timestamp(text: &str) -> Option<Timestamp> {
    let bytes: &[u8; 20] = text.as_bytes().try_into().ok()?;
    if [4, 7, 10, 13, 16, 19].map(|index| bytes[index]) != *b"--T::Z" {
        return None;
    }
    let year = 100 * i16::from(parse_digit_pair(&bytes[0..])?) + i16::from(parse_digit_pair(&bytes[2..])?);
    let month = parse_digit_pair(&bytes[5..])?;
    let day = parse_digit_pair(&bytes[8..])?;
    let hour = parse_digit_pair(&bytes[11..])?;
    let minute = parse_digit_pair(&bytes[14..])?;
    let second = parse_digit_pair(&bytes[17..])?;
    Offset::UTC.to_timestamp(DateTime::new(year, month, day, hour, minute, second, 0).ok()?).ok()
}

fn parse_digit_pair(bytes: &[u8]) -> Option<i8> {
    match bytes {
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9', ..] => {
            Some((10 * (tens - b'0') + (ones - b'0')).cast_signed())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parse_timestamp_equals_library_parser_after_any_single_replacement() {
        for valid_text in ["2028-02-29T23:59:50Z", "0000-01-01T00:00:00Z", "9999-12-30T22:00:00Z"] {
            assert!(parse_canonical_timestamp(valid_text).is_some());
            for index in 0..valid_text.len() {
                for character in ' '..='z' {
                    let mut text = valid_text.to_owned();
                    text.replace_range(index..=index, &character.to_string());
                    assert_eq!(parse_timestamp(&text), text.parse().ok(), "{text}");
                }
            }
        }
    }
}
