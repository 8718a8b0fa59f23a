//! Decodes an entry's extra fields. No host calls.

use serde_json::Value;
use view_support::Entry;
use view_support::text::is_unsafe_character;

/// The extra fields whose values are the ids of the events that an entry acts on or refers to.
pub(crate) const REFERENCE_FIELDS: [&str; 12] = [
    "retires",
    "answers",
    "cites",
    "amends",
    "restores",
    "retracts",
    "accompanies",
    "acks",
    "acks_notice",
    "pins",
    "unpins",
    "redacts",
];

const BOOKKEEPING_FIELDS: [&str; 7] =
    ["retracts", "accompanies", "acks", "acks_notice", "pins", "unpins", "redacts"];

/// Returns whether `entry` only acts on another event or on the project, and has no content of its own.
pub(crate) fn is_bookkeeping(entry: &Entry) -> bool {
    entry
        .extra
        .iter()
        .any(|(name, _)| BOOKKEEPING_FIELDS.contains(&name.as_str()) || name.starts_with("project_"))
}

/// Returns the elements of an array, or else the one value. A string has no quotes.
pub(crate) fn decode_values(json: &str) -> Vec<String> {
    match serde_json::from_str(json) {
        Ok(Value::Array(elements)) => elements.iter().map(to_plain_text).collect(),
        Ok(value) => vec![to_plain_text(&value)],
        Err(_) => vec![json.to_owned()],
    }
}

fn to_plain_text(value: &Value) -> String {
    let text = match value {
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    };
    // A JSON escape can decode to a character that the host rejects in a view's output.
    text.replace(|character| character != '\n' && is_unsafe_character(character), " ")
}

/// Returns the values of the field `name`, or none if `entry` does not have it.
pub(crate) fn list_field_values(entry: &Entry, name: &str) -> Vec<String> {
    let Some((_, json)) = entry.extra.iter().find(|(key, _)| key == name) else {
        return Vec::new();
    };
    decode_values(json)
}

pub(crate) fn find_field_text(entry: &Entry, name: &str) -> Option<String> {
    list_field_values(entry, name).pop()
}

/// Returns the distinct ids in `refs` and in the reference fields, in upper case.
pub(crate) fn list_referenced_ids(entry: &Entry) -> Vec<String> {
    let mut ids = entry.refs.clone();
    for name in REFERENCE_FIELDS {
        for id in list_field_values(entry, name) {
            ids.push(id.to_ascii_uppercase());
        }
    }
    ids.sort();
    ids.dedup();
    ids
}

#[cfg(test)]
mod tests {
    use view_support::testing::create_entry;

    use super::*;

    fn create_entry_with_field(name: &str, json: &str) -> Entry {
        Entry { extra: vec![(name.to_owned(), json.to_owned())], ..create_entry(1, "note", "") }
    }

    #[test]
    fn field_values_are_decoded() {
        let entry = create_entry_with_field("paths", r#"["a \"b\"", 7]"#);
        assert_eq!(list_field_values(&entry, "paths"), ["a \"b\"", "7"]);
        assert_eq!(find_field_text(&entry, "next"), None);
    }

    #[test]
    fn escaped_control_character_becomes_space() {
        let entry = create_entry_with_field("next", r#""a\u001bb\nc""#);
        assert_eq!(find_field_text(&entry, "next").unwrap(), "a b\nc");
    }
}
