//! `register`, `heartbeat` and `done`: how sessions and workstreams enter and leave `status`.

use serde_json::json;

use crate::support::files::find_files_containing;
use crate::support::{TestEnvironment, TextAssertions};

const EMPTY_STATUS: &str = "(no live workstreams)\n";

fn register_two_sessions(repo: &TestEnvironment) {
    for session_id in ["one", "two"] {
        assert_eq!(repo.with_env("CLAUDE_CODE_SESSION_ID", session_id).capture_stdout("register"), "");
    }
}

#[test]
fn adopt_lists_workstream_without_session() {
    let repo = TestEnvironment::new().create_repo("api");
    assert_eq!(repo.capture_stdout("status"), EMPTY_STATUS);
    repo.adopt_repo();
    assert_eq!(repo.run_director("status --json").parse_json()["workstreams"][0]["sessions"], 0);
}

#[test]
fn register_counts_each_session() {
    let repo = TestEnvironment::new().create_repo("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    register_two_sessions(&repo);
    assert_eq!(repo.capture_stdout("status"), format!("{workstream_id} · active ×2 · just now · ok\n"));
}

#[test]
fn ending_sessions_archives_rows_and_keeps_workstream() {
    let repo = TestEnvironment::new().create_repo("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    register_two_sessions(&repo);
    repo.with_env("CODEX_SESSION_ID", "one").run_director("done").assert_success();
    repo.run_hook("sessionend", json!({"session_id": "two"}));

    assert_eq!(repo.capture_stdout("status"), format!("{workstream_id} · active · just now · ok\n"));
    assert_eq!(find_files_containing(&repo.get_hub_path("fleet/archive"), r#""status":"done""#).len(), 2);
}

#[test]
fn done_workstream_removes_workstream_from_any_directory() {
    let repo = TestEnvironment::new().create_repo("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.run_director("heartbeat").assert_success();
    assert_eq!(
        repo.with_home_directory().capture_stdout(&format!("done --workstream {workstream_id}")),
        format!("archived 1 row(s) for {workstream_id}\n")
    );
    assert_eq!(repo.capture_stdout("status"), EMPTY_STATUS);
}

#[test]
fn emit_reactivates_completed_workstream() {
    let repo = TestEnvironment::new().create_repo("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.run_director(&format!("done --workstream {workstream_id}")).assert_success();
    repo.emit_event("note", "back at it");
    repo.capture_stdout("status").assert_contains(&workstream_id);
}

#[test]
fn hooks_of_completing_session_do_not_reactivate_workstream() {
    let repo = TestEnvironment::new().create_repo("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.get_session_context();
    repo.run_director(&format!("done --workstream {workstream_id}")).assert_success();
    for hook_name in ["posttooluse", "stop", "sessionend"] {
        repo.run_hook(hook_name, json!({}));
    }
    assert_eq!(repo.capture_stdout("status"), EMPTY_STATUS);
}
