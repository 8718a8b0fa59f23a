//! Test data for the views' native unit tests. It is not compiled into the components.

use crate::Entry;

/// Creates an entry of workstream `main`, dated 2026-03-20. Its 26-character id sorts by
/// `sequence_number`, and is unique in its first 10 characters.
pub fn create_entry(sequence_number: usize, kind: &str, body: &str) -> Entry {
    Entry {
        id: format!("{sequence_number:010}ABCDEFGHJKMNPQRS"),
        kind: kind.to_owned(),
        workstream: "main".to_owned(),
        area: None,
        risk: None,
        ts: "2026-03-20T00:00:00Z".to_owned(),
        time: 1_773_964_800,
        body: body.to_owned(),
        refs: Vec::new(),
        lifecycle: String::new(),
        retired_by: None,
        extra: Vec::new(),
    }
}
