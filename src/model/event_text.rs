//! Finds the text of an event. Scanning and redaction share this, so whatever one flags, the other removes.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use super::event::REDACTED_PLACEHOLDER;
use super::event_id::EventId;
use super::field::STRUCTURAL_FIELDS;
use crate::util::secrets::detect_secret_in_text;

/// A string in a raw line, at any depth.
struct RawString<'a> {
    /// The top-level field that contains the string. `None` for the name of such a field.
    field_name: Option<Cow<'a, str>>,
    /// Excludes the quotes.
    range: Range<usize>,
    value: Cow<'a, str>,
}

/// Which text of a line to redact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RedactionScope {
    AllText,
    /// An answer repeats the area of its question.
    AreaOnly,
}

fn is_text(field_name: &str, value: &str) -> bool {
    !STRUCTURAL_FIELDS.contains(&field_name) && EventId::parse(value).is_none()
}

/// Appends the texts in `value`, which belongs to the field `field_name`, to `texts`.
pub(super) fn collect_text_values<'a>(field_name: &str, value: &'a Value, texts: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if is_text(field_name, text) => texts.push(text),
        Value::Array(elements) => {
            for element in elements {
                collect_text_values(field_name, element, texts);
            }
        }
        Value::Object(members) => {
            for member in members.values() {
                collect_text_values(field_name, member, texts);
            }
        }
        _ => {}
    }
}

/// Scans every string of `line`, including those that parsing would drop, such as a repeated field.
pub(crate) fn detect_secret_in_line(line: &[u8]) -> Option<&'static str> {
    list_raw_strings(line).iter().find_map(|string| detect_secret_in_text(&string.value))
}

/// Returns `line`, a JSON object, with its text overwritten at equal length.
///
/// Only bytes between quotes change, so that the line stays well-formed if an overwrite is interrupted.
pub(crate) fn redact_line(line: &[u8], scope: RedactionScope) -> Vec<u8> {
    let mut redacted_line = line.to_vec();
    for string in list_raw_strings(line) {
        let field_name = string.field_name.as_deref();
        let is_redacted = match scope {
            RedactionScope::AreaOnly => field_name == Some("area"),
            RedactionScope::AllText => {
                field_name.is_some_and(|name| is_text(name, &string.value))
                    || detect_secret_in_text(&string.value).is_some()
            }
        };
        if !is_redacted {
            continue;
        }
        let bytes = &mut redacted_line[string.range];
        bytes.fill(b' ');
        if field_name == Some("body") && bytes.len() >= REDACTED_PLACEHOLDER.len() {
            bytes[..REDACTED_PLACEHOLDER.len()].copy_from_slice(REDACTED_PLACEHOLDER.as_bytes());
        }
    }
    redacted_line
}

/// A parser does not report the positions of strings, and keeps only one of two fields with the same name.
fn list_raw_strings(line: &[u8]) -> Vec<RawString<'_>> {
    let mut strings = Vec::new();
    let mut field_name = None;
    let mut depth = 0;
    let mut offset = 0;
    while offset < line.len() {
        match line[offset] {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b',' if depth == 1 => field_name = None,
            b'"' => {
                let range = offset + 1..find_closing_quote(line, offset + 1);
                let value = decode_string(line, range.clone());
                offset = range.end;
                strings.push(RawString { field_name: field_name.clone(), range, value: value.clone() });
                field_name.get_or_insert(value);
            }
            _ => {}
        }
        offset += 1;
    }
    strings
}

/// Returns the length of `line` if the string is truncated.
fn find_closing_quote(line: &[u8], mut offset: usize) -> usize {
    while let Some(distance) = line.get(offset..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        offset += distance;
        if line[offset] == b'"' {
            return offset;
        }
        offset += 2;
    }
    line.len()
}

/// Returns a string with an invalid escape undecoded.
fn decode_string(line: &[u8], range: Range<usize>) -> Cow<'_, str> {
    let raw_bytes = &line[range.clone()];
    if raw_bytes.contains(&b'\\')
        && let Some(json) = line.get(range.start - 1..=range.end)
        && let Ok(text) = serde_json::from_slice(json)
    {
        return Cow::Owned(text);
    }
    String::from_utf8_lossy(raw_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::event_parser::parse_event;

    const ID: &str = "01KE3V8Q2M7Z4T9XW5BCDEFGHJ";
    const SECRET: &str = "postgres://app:q7Rk2LmZ9xTb4WcY@db/main";

    fn format_line(fields: &str) -> String {
        format!(r#"{{"id":"{ID}","type":"note",{}}}"#, fields.replace("SECRET", SECRET))
    }

    #[test]
    fn redaction_removes_every_secret_that_scanning_finds() {
        let cases = [
            r#""body":"a \"quoted\" SECRET""#,
            r#""area":"SECRET""#,
            r#""addressed_to":"SECRET""#,
            r#""promoted_to":"SECRET""#,
            r#""workstream":"SECRET""#,
            r#""refs":["SECRET"]"#,
            r#""body":"SECRET","body":"repeated""#,
            r#""unknown":{"list":[1,"SECRET"]}"#,
            r#""SECRET":1"#,
            r#""body":"postgres:\/\/app:q7Rk2LmZ9xTb4WcY\u0040db""#,
        ];
        for fields in cases {
            let line = format_line(fields);
            assert!(detect_secret_in_line(line.as_bytes()).is_some(), "{line}");
            let redacted_line = redact_line(line.as_bytes(), RedactionScope::AllText);
            assert_eq!(redacted_line.len(), line.len());
            assert!(!String::from_utf8_lossy(&redacted_line).contains("q7Rk"), "{line}");
            assert!(parse_event(&redacted_line).is_ok(), "{line}");
        }
    }

    #[test]
    fn redaction_keeps_structural_fields_and_ids() {
        let line = format_line(&format!(
            r#""workstream":"w","risk":"low","refs":["{ID}"],"author":"human","later":["{ID}"],"next":"abc""#
        ));
        let redacted_line = redact_line(line.as_bytes(), RedactionScope::AllText);
        assert_eq!(String::from_utf8(redacted_line).unwrap(), line.replace("abc", "   "));
    }

    #[test]
    fn redacted_event_has_no_text_but_placeholders() {
        let line =
            format_line(r#""body":"a","area":"b","addressed_to":"c","promoted_to":"d","unknown":["e"]"#);
        let mut event = parse_event(line.as_bytes()).unwrap();
        assert_eq!(event.iter_text_fields().collect::<String>(), "abcde");
        event.redact_text();
        assert!(event.iter_text_fields().all(|text| text == REDACTED_PLACEHOLDER));
    }
}
