//! `amend`.

use serde_json::json;

use super::{create_answered_question, list_live_ids, read_live_views, read_record, write_event};
use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn amend_leaves_one_live_entry_of_each_kind() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut new_ids = Vec::new();
    for type_and_flags in ["decision", "open-item --risk escalate", "note --to all", "handoff"] {
        let old_id = repo.emit_event(type_and_flags, "zebra");
        let new_id = write_event(&repo, &format!("amend {old_id} okapi"));
        let record = read_record(&repo, &old_id);
        assert_eq!((&record["lifecycle"], &record["retired_by"]), (&json!("superseded"), &json!(new_id)));
        new_ids.push(new_id);
    }
    let views = read_live_views(&repo);
    views.assert_not_contains("zebra");
    for id in &new_ids {
        views.assert_contains(id);
    }
    repo.run_director("render --verify").assert_success();
}

#[test]
fn amend_keeps_other_fields_and_date() {
    let repo = TestEnvironment::with_adopted_repo();
    let old_id = create_id_seconds_ago(30 * SECONDS_PER_DAY);
    let fields = json!({"body": "old", "area": "api", "risk": "low", "paths": ["a.rs"], "addressed_to": "ops", "custom": 7});
    repo.append_to_log(format_event_line(&old_id, "decision", fields));
    write_event(&repo, &format!("pin {old_id}"));
    let new_id = write_event(&repo.with_home_directory(), &format!("amend {old_id} new --why typo"));
    let old_record = read_record(&repo, &old_id);
    let new_record = read_record(&repo, &new_id);
    for name in ["workstream", "ts", "area", "risk", "paths", "addressed_to", "custom"] {
        assert_eq!(new_record["event"][name], old_record["event"][name], "{name}");
    }
    assert_eq!(new_record["pinned"], true);
    assert_eq!(new_record["event"]["refs"], json!([old_id]));
    repo.capture_stdout("log --since 1d").assert_contains(&format!("amended {old_id} as {new_id}: typo"));
}

#[test]
fn amend_does_not_restore_removed_pin() {
    let repo = TestEnvironment::with_adopted_repo();
    let first_id = repo.emit_event("decision --pin", "first");
    let second_id = repo.emit_event(&format!("decision --pin --refs {first_id}"), "second");
    write_event(&repo, &format!("unpin {second_id}"));
    let third_id = write_event(&repo, &format!("amend {second_id} third"));
    repo.capture_stdout(&format!("show {third_id}")).assert_not_contains("pinned");
}

#[test]
fn empty_value_clears_field() {
    let repo = TestEnvironment::with_adopted_repo();
    let old_id = repo.emit_event("open-item --area api --risk escalate --path a.rs", "one");
    let new_id = write_event(&repo, &format!("amend {old_id} --area '' --risk '' --path ''"));
    let event = read_record(&repo, &new_id)["event"].take();
    assert_eq!(event["body"], "one");
    for name in ["area", "risk", "paths"] {
        assert_eq!(event.get(name), None, "{name}");
    }
}

#[test]
fn paths_start_at_repo_root_outside_checkout() {
    let repo = TestEnvironment::with_adopted_repo();
    let home = repo.with_home_directory();
    let old_id = repo.emit_event("decision", "one");
    home.run_director(&format!("amend {old_id} --path ../a.rs")).assert_failure(2, "not a path in the repo");
    let new_id = write_event(&home, &format!("amend {old_id} --path ./src/a.rs"));
    assert_eq!(read_record(&repo, &new_id)["event"]["paths"], json!(["src/a.rs"]));
}

#[test]
fn amend_moves_item_and_handoff_to_other_workstream() {
    let repo = TestEnvironment::with_adopted_repo();
    let feature = repo.create_worktree("feature");
    let own_handoff_id = feature.emit_event("handoff", "feature work");
    let item_id = repo.emit_event("open-item", "one");
    let handoff_id = repo.emit_event("handoff", "main work");
    repo.run_director(&format!("amend {item_id} --workstream nowhere")).assert_failure(2, "no workstream");
    let new_item_id = write_event(&repo, &format!("amend {item_id} --workstream feature"));
    let new_handoff_id = write_event(&repo, &format!("amend {handoff_id} --workstream feature"));
    assert_eq!(repo.capture_stdout("open-items"), "(none)\n");
    assert_eq!(feature.collect_listed_ids("open-items"), [new_item_id]);
    repo.capture_stdout("render")
        .assert_contains(&own_handoff_id)
        .assert_contains(&new_handoff_id)
        .assert_not_contains(&handoff_id);
}

#[test]
fn clearing_stage_updates_board_and_default_body() {
    let repo = TestEnvironment::with_adopted_repo();
    let old_id = write_event(&repo, "emit --type handoff --stage zebra --next deploy");
    let new_id = write_event(&repo, &format!("amend {old_id} --stage ''"));
    assert_eq!(read_record(&repo, &new_id)["event"]["body"], "next: deploy");
    repo.capture_stdout("board").assert_contains("deploy").assert_not_contains("zebra");
}

#[test]
fn amend_rejects_no_change_and_inapplicable_field() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("note --area api", "one");
    for arguments in ["", "one --area api", "--why typo"] {
        repo.run_director(&format!("amend {id} {arguments}")).assert_failure(2, "would not change");
    }
    repo.run_director(&format!("amend {id} --risk low")).assert_failure(2, "applies only");
}

#[test]
fn write_to_old_version_names_current_one() {
    let repo = TestEnvironment::with_adopted_repo();
    let first_id = repo.emit_event("open-item", "first");
    let second_id = write_event(&repo, &format!("amend {first_id} second"));
    let third_id = write_event(&repo, &format!("amend {second_id} third"));
    for arguments in ["amend ID fourth", "retract ID --why wrong", "resolve ID", "reopen ID"] {
        repo.run_director(&arguments.replace("ID", &first_id)).assert_failure(2, &third_id);
    }
}

#[test]
fn reply_to_old_version_closes_current_one_and_quotes_old_text() {
    let repo = TestEnvironment::with_adopted_repo();
    let old_id = repo.emit_escalation("Delete staging?");
    write_event(&repo, &format!("amend {old_id} 'Delete production?'"));
    write_event(&repo, &format!("reply {old_id} Yes"));
    assert!(list_live_ids(&repo, "open_items").is_empty());
    repo.capture_stdout("inbox").assert_contains("Q> Delete staging?\n  A> Yes");
}

#[test]
fn acknowledged_answer_is_delivered_again_only_with_new_body() {
    let repo = TestEnvironment::with_adopted_repo();
    let (_, answer_id) = create_answered_question(&repo);
    write_event(&repo, &format!("ack {answer_id}"));
    let second_id = write_event(&repo, &format!("amend {answer_id} --area hosting"));
    assert_eq!(repo.capture_stdout("inbox"), "(none)\n");
    write_event(&repo, &format!("amend {second_id} Dublin"));
    repo.capture_stdout("inbox").assert_contains("[author:human] answer").assert_contains("A> Dublin");
}

#[test]
fn redacting_old_version_reaches_amendment() {
    let repo = TestEnvironment::with_adopted_repo();
    let old_id = repo.emit_event("decision", "zebra");
    write_event(&repo, &format!("amend {old_id} --area api"));
    write_event(&repo, &format!("redact {old_id}"));
    repo.read_log().assert_not_contains("zebra");
}

#[test]
fn allowed_secret_does_not_cover_new_text() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut generator = fastrand::Rng::with_seed(7);
    let suffix: String = std::iter::repeat_with(|| generator.alphanumeric()).take(36).collect();
    let token = format!("{}_{suffix}", "ghp");
    let old_id = repo.emit_event("decision --allow-secret", &token);
    repo.run_director(&format!("amend {old_id} new {token}")).assert_failure(2, "--allow-secret");
    write_event(&repo, &format!("amend {old_id} --area api"));
}

#[test]
fn amending_decision_does_not_revive_completed_workstream() {
    let repo = TestEnvironment::with_adopted_repo();
    let decision_id = repo.create_worktree("feature").emit_event("decision", "one");
    repo.capture_stdout("status").assert_contains("feature");
    repo.run_director("complete feature").assert_success();
    write_event(&repo, &format!("amend {decision_id} two"));
    repo.capture_stdout("status").assert_not_contains("feature");
}
