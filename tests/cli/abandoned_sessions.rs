//! The records of sessions that never reported their end.

use jiff::Timestamp;
use serde_json::json;

use crate::support::events::{SECONDS_PER_DAY, get_unix_seconds};
use crate::support::files::list_files;
use crate::support::{TestEnvironment, TextAssertions, wait_until};

fn write_session_row(repo: &TestEnvironment, name: &str, age_seconds: i64) {
    let heartbeat = Timestamp::from_second(get_unix_seconds() - age_seconds).unwrap();
    let row = json!({"workstream": name, "uuid": name, "heartbeat": heartbeat});
    repo.write_file(repo.get_hub_path(&format!("fleet/{name}--s-0.json")), row.to_string());
}

#[test]
fn session_start_archives_oldest_idle_rows_and_keeps_their_workstreams() {
    let repo = TestEnvironment::with_adopted_repo();
    for index in 0..60 {
        write_session_row(&repo, &format!("live{index}"), 0);
        write_session_row(&repo, &format!("idle{index}"), (index + 3) * SECONDS_PER_DAY);
    }
    repo.get_session_context();
    wait_until(|| repo.get_hub_path("cache/last-archiving.json").exists());

    assert_eq!(list_files(&repo.get_hub_path("fleet/archive")).len(), 10);
    assert!(repo.get_hub_path("fleet/idle49--s-0.json").exists());
    assert!(!repo.get_hub_path("fleet/idle50--s-0.json").exists());
    repo.capture_stdout("status").assert_contains("idle50 · dormant · 53d ago · ok");
}

#[test]
fn session_start_archives_all_idle_rows_of_deleted_worktrees() {
    let repo = TestEnvironment::with_adopted_repo();
    for index in 0..110 {
        let name = format!("task{index}");
        let directory = repo.resolve_path(&name);
        let row =
            json!({"workstream": name, "uuid": name, "dir": directory, "heartbeat": "2020-01-01T00:00:00Z"});
        repo.write_file(repo.get_hub_path(&format!("fleet/{name}--s-0.json")), row.to_string());
    }
    repo.get_session_context();
    wait_until(|| repo.get_hub_path("cache/last-archiving.json").exists());

    assert_eq!(list_files(&repo.get_hub_path("fleet/archive")).len(), 110);
}
