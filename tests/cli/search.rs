//! `search`, its index, and the ranking of pushed events.

mod grep;
mod index;
mod plugin;
mod ranking;
mod relevance;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::TestEnvironment;
use crate::support::events::{create_id_at, format_event_line, get_unix_seconds};

fn get_search_directory(repo: &TestEnvironment) -> PathBuf {
    repo.get_index_path().with_extension("search")
}

/// Appends `count` events, a minute apart and ending now. `build_fields` receives the index of each.
fn append_events(
    repo: &TestEnvironment,
    event_type: &str,
    count: usize,
    build_fields: impl Fn(usize) -> Value,
) {
    let start_time = get_unix_seconds() - 60 * count as i64;
    let mut lines = String::new();
    for index in 0..count {
        let id = create_id_at(start_time + 60 * index as i64, u128::from(fastrand::u64(..)));
        lines.push_str(&format_event_line(&id, event_type, build_fields(index)));
    }
    repo.append_to_log(lines);
}
