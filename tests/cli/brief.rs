//! `brief`.

use serde_json::json;

use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn brief_recommends_pruning_until_old_items_are_resolved() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("open-item", "recent item");
    repo.capture_stdout("brief").assert_not_contains("needs review");
    for age_days in 15..45 {
        let item_id = create_id_seconds_ago(age_days * SECONDS_PER_DAY);
        repo.append_to_log(format_event_line(&item_id, "open-item", json!({"body": "old item"})));
    }
    repo.capture_stdout("brief").assert_contains("needs review").assert_contains("--older-than 14d");

    let old_item_ids = repo.collect_listed_ids("open-items --all --older-than 14d");
    assert_eq!(old_item_ids.len(), 30);
    repo.run_director(&format!("resolve {} --why stale", old_item_ids.join(" "))).assert_success();
    repo.capture_stdout("brief").assert_contains("recent item").assert_not_contains("needs review");
}
