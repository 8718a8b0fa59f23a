//! The field `retires`, and the handoff that takes over another workstream's resume point.

use serde_json::{Value, json};

use crate::support::events::{
    SECONDS_PER_DAY, create_id_at, create_id_seconds_ago, format_event_line, get_unix_seconds,
};
use crate::support::{TestEnvironment, TextAssertions};

fn get_record(repo: &TestEnvironment, id: &str) -> Value {
    repo.run_director(&format!("show --json {id}")).assert_success().parse_json()["record"].take()
}

fn get_lifecycle(repo: &TestEnvironment, id: &str) -> Value {
    get_record(repo, id)["lifecycle"].take()
}

#[test]
fn handoff_takes_over_referenced_resume_point_and_reports_it() {
    let repo = TestEnvironment::with_adopted_repo();
    let main_id = repo.emit_event("handoff", "Export is designed");
    repo.run_git("switch -qc export");
    let streams =
        repo.run_director(&format!("emit --type handoff --refs {main_id} Implemented")).assert_success();
    streams.stderr.assert_contains(&format!("took over {main_id} Export is designed"));

    let feature_id = streams.stdout.trim();
    assert_eq!(get_lifecycle(&repo, &main_id), "superseded");
    assert_eq!(get_record(&repo, &main_id)["retired_by"], feature_id);
    repo.capture_stdout(&format!("show {feature_id}")).assert_contains(&format!("\nretires: {main_id}\n"));
    repo.capture_stdout("render").assert_contains("Implemented").assert_not_contains("Export is designed");
}

#[test]
fn takeover_keeps_older_parallel_resume_point() {
    let repo = TestEnvironment::with_adopted_repo();
    let older_id = repo.with_interactive_session("s1").emit_event("handoff", "Billing");
    let newer_id = repo.with_interactive_session("s2").emit_event("handoff", "Export");
    repo.run_git("switch -qc export");
    repo.emit_event(&format!("handoff --refs {newer_id}"), "Implemented");
    assert_eq!(get_lifecycle(&repo, &newer_id), "superseded");
    assert_eq!(get_lifecycle(&repo, &older_id), "resumable");
}

#[test]
fn takeover_replaces_own_resume_point_as_any_handoff_does() {
    let person = TestEnvironment::with_adopted_repo();
    let agent = TestEnvironment::with_adopted_repo().with_interactive_session("s1");
    for repo in [person, agent] {
        let main_id = repo.emit_event("handoff", "Designed");
        repo.run_git("switch -qc export");
        let own_id = repo.emit_event("handoff", "Started");
        repo.emit_event(&format!("handoff --refs {main_id}"), "Implemented");
        assert_eq!(get_lifecycle(&repo, &main_id), "superseded");
        assert_eq!(get_lifecycle(&repo, &own_id), "superseded");
    }
}

#[test]
fn takeover_keeps_unseen_resume_point_of_own_workstream() {
    let repo = TestEnvironment::with_adopted_repo();
    let main_id = repo.emit_event("handoff", "Designed");
    repo.run_git("switch -qc export");
    let unseen_id = repo.with_interactive_session("s1").emit_event("handoff", "Started");
    repo.with_interactive_session("s2").emit_event(&format!("handoff --refs {main_id}"), "Implemented");
    assert_eq!(get_lifecycle(&repo, &main_id), "superseded");
    assert_eq!(get_lifecycle(&repo, &unseen_id), "resumable");
}

#[test]
fn reference_to_retired_handoff_takes_nothing_over() {
    let repo = TestEnvironment::with_adopted_repo();
    let retired_id = repo.emit_event("handoff", "Planned");
    let main_id = repo.emit_event("handoff", "Designed");
    repo.run_git("switch -qc export");
    repo.capture_stderr(&format!("emit --type handoff --refs {retired_id} Started"))
        .assert_not_contains("took over");
    assert_eq!(get_lifecycle(&repo, &main_id), "resumable");
}

#[test]
fn takeover_id_exceeds_target_id_from_faster_clock() {
    let repo = TestEnvironment::with_adopted_repo();
    let target_id = create_id_at(get_unix_seconds() + 60, 1);
    repo.append_to_log(format_event_line(&target_id, "handoff", json!({"body": "Designed"})));
    assert!(repo.emit_event(&format!("handoff --refs {target_id}"), "Implemented") > target_id);
}

#[test]
fn why_follows_retires_in_both_directions() {
    let repo = TestEnvironment::with_adopted_repo();
    let ids = [30, 20, 10].map(create_id_seconds_ago);
    repo.append_to_log(format_event_line(&ids[0], "decision", json!({"body": "original"})));
    repo.append_to_log(format_event_line(
        &ids[1],
        "decision",
        json!({"body": "second", "retires": [ids[0]]}),
    ));
    repo.append_to_log(format_event_line(&ids[2], "decision", json!({"body": "third", "retires": [ids[1]]})));
    repo.capture_stdout(&format!("why {}", ids[2])).assert_contains("> original").assert_contains("> second");
    repo.capture_stdout(&format!("why {}", ids[0])).assert_contains("> second").assert_contains("> third");
}

#[test]
fn repair_rewrites_future_id_in_retires() {
    let repo = TestEnvironment::with_adopted_repo();
    let future_id = create_id_at(get_unix_seconds() + 1000 * SECONDS_PER_DAY, 1);
    let note_id = create_id_seconds_ago(10);
    repo.append_to_log(format_event_line(&future_id, "decision", json!({"body": "mistake"})));
    repo.append_to_log(format_event_line(&note_id, "note", json!({"body": "wrong", "retires": [future_id]})));
    repo.run_director("repair").assert_success();

    repo.read_log().assert_not_contains(&future_id);
    let note = get_record(&repo, &note_id);
    assert_eq!(get_lifecycle(&repo, note["event"]["retires"][0].as_str().unwrap()), "retracted");
}

#[test]
fn show_prints_current_status_of_open_item() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "Flaky test");
    repo.capture_stdout(&format!("show {item_id}")).assert_contains("open-item [status:open]");
    repo.run_director(&format!("resolve {item_id}")).assert_success();
    repo.capture_stdout(&format!("show {item_id}")).assert_contains("open-item [status:closed]");
}
