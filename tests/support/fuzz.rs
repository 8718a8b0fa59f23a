//! Seeded random input for property tests.

use std::ops::Range;

use fastrand::Rng;
use serde_json::json;

use super::events::{create_id_at, format_event_line};

const MUTATION_FRAGMENTS: [&[u8]; 14] = [
    b"\"",
    b"\\",
    b"\n",
    b"\0",
    b"\xff",
    b"{",
    b"}",
    b"[]",
    b",",
    b"null",
    b"1e999",
    b"\\ud800",
    b"\xef\xbb\xbf",
    b"\\u001b",
];
const MAX_COPIED_BYTES: usize = 30;

/// `DIRECTOR_TEST_EFFORT` multiplies `default_count`, for a long fuzzing run.
pub(crate) fn get_seed_range(default_count: u64) -> Range<u64> {
    let effort: u64 = match std::env::var("DIRECTOR_TEST_EFFORT") {
        Ok(effort) => effort.parse().expect("DIRECTOR_TEST_EFFORT must be an integer"),
        Err(_) => 1,
    };
    0..default_count * effort
}

/// Generates log lines with random references: to later events, to other kinds, and to missing ids.
pub(crate) fn generate_random_reference_graph(rng: &mut Rng, event_count: usize) -> Vec<String> {
    (0..event_count).map(|index| generate_graph_event(rng, index, event_count)).collect()
}

fn generate_graph_event(rng: &mut Rng, index: usize, event_count: usize) -> String {
    let event_type = rng.choice(["decision", "open-item", "handoff", "handoff", "note"]).unwrap();
    let recent_indexes = index.saturating_sub(8)..index + 1;
    let all_indexes = 0..event_count + 5;
    let target_indexes = rng.choice([recent_indexes.clone(), recent_indexes, all_indexes]).unwrap();
    let mut refs = Vec::new();
    for _ in 0..rng.usize(..3) {
        refs.push(create_graph_id(rng.usize(target_indexes.clone())));
    }

    let workstream = format!("w{}", rng.u8(..3));
    let mut fields = json!({"workstream": workstream, "body": format!("event {index}"), "refs": refs});
    match (event_type, rng.u8(..4)) {
        ("open-item", 0 | 1) => fields["status"] = json!("closed"),
        ("open-item", 2) => fields["risk"] = json!("escalate"),
        ("decision", 0) => {
            fields["status"] = json!("promoted");
            fields["promoted_to"] = json!("docs/a.md");
        }
        _ => {}
    }
    if rng.u8(..6) == 0 {
        fields["retires"] = json!([create_graph_id(rng.usize(target_indexes))]);
    }
    format_event_line(&create_graph_id(index), event_type, fields)
}

fn create_graph_id(index: usize) -> String {
    create_id_at(1_750_000_000 + index as i64, index as u128)
}

/// Applies one to three random insertions or replacements to `original`.
pub(crate) fn mutate_bytes(rng: &mut Rng, original: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let replaced_length = rng.choice([0, 0, 1, 4, 40]).unwrap();
        let end = bytes.len().min(start + replaced_length);
        let copy_start = rng.usize(..=start);
        let copy_end = start.min(copy_start + MAX_COPIED_BYTES);
        let replacement = if rng.u8(..4) == 0 {
            bytes[copy_start..copy_end].to_vec()
        } else {
            rng.choice(MUTATION_FRAGMENTS).unwrap().to_vec()
        };
        bytes.splice(start..end, replacement);
    }
    bytes
}
