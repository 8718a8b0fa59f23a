//! The issues of beads.

use super::*;

#[test]
fn open_issue_is_visible_in_every_workstream() {
    let repo = TestEnvironment::with_adopted_repo();
    let comments = json!([{"author": "kim", "text": "Seen twice."}]);
    write_issue(&repo, json!({"status": "blocked", "description": "It loops.", "comments": comments}));
    repo.capture_stdout(IMPORT_BEADS);
    let item = get_only_live_event(&repo, "open_items");
    let expected_body =
        "Fix login (bd-1)\n\nIt loops.\n\nComment by kim:\nSeen twice.\n\nSource: beads bug; status: blocked";
    assert_eq!(item["body"], expected_body);
    assert_eq!(item["ts"], "2021-05-07T01:30:00Z");
    let worktree = repo.create_worktree("topic");
    worktree.capture_stdout("open-items").assert_contains("Fix login");
    worktree.get_session_context().assert_contains("Fix login");
}

#[test]
fn closed_issue_has_marker_with_reason_and_date() {
    let repo = TestEnvironment::with_adopted_repo();
    write_issue(
        &repo,
        json!({"status": "closed", "close_reason": "Fixed.", "closed_at": "2021-05-20T00:00:00Z"}),
    );
    repo.capture_stdout(IMPORT_BEADS).assert_contains("imported 1: 1 closed item(s)");
    let [item, marker] = &read_log_events(&repo)[..] else { panic!("{}", repo.read_log()) };
    assert_eq!(marker["refs"], json!([item["id"]]));
    assert_eq!(
        [&marker["status"], &marker["body"], &marker["ts"]],
        ["closed", "Fixed.", "2021-05-20T00:00:00Z"]
    );
}

#[test]
fn summary_counts_each_kind_of_row() {
    let repo = TestEnvironment::with_adopted_repo();
    let rows = [
        create_issue("bd-1", json!({"title": "Newer", "updated_at": "2022-01-01T00:00:00Z"})),
        create_issue("bd-1", json!({"title": "Older"})),
        create_issue("bd-2", json!({"status": "tombstone"})),
        create_issue("bd-3", json!({"deleted_at": "2022-01-01T00:00:00Z"})),
        create_issue("bd-4", json!({"ephemeral": true})),
        create_issue("bd-5", json!({"issue_type": "convoy"})),
        create_issue("bd-6", json!({"issue_type": "decision", "status": "closed"})),
        json!({"_type": "memory", "key": "ports", "value": "Use 8080."}),
        create_issue("bd-7", json!({"title": null})),
    ];
    write_json_lines(&repo, "issues.jsonl", &rows);
    let streams = repo.run_director(IMPORT_BEADS).assert_success();
    let expected = "imported 3: 1 active decision(s), 1 note(s), 1 open item(s)\nupdated 0\n\
                    skipped 6: 2 deleted, 1 ephemeral, 1 of an orchestration type, 1 repeated, 1 malformed\n";
    assert_eq!(streams.stdout, expected);
    streams.stderr.assert_contains("issues.jsonl:9: malformed: `title` is missing");
    assert_eq!(list_live_titles(&repo, "open_items"), ["Newer (bd-1)"]);
}

#[test]
fn placeholder_creation_time_is_replaced_by_update_time() {
    let repo = TestEnvironment::with_adopted_repo();
    write_issue(&repo, json!({"created_at": "0001-01-01T00:00:00Z", "deleted_at": "0001-01-01T00:00:00Z"}));
    repo.capture_stdout(IMPORT_BEADS);
    assert_eq!(get_only_live_event(&repo, "open_items")["ts"], "2021-06-01T00:00:00Z");
}

#[test]
fn later_decision_supersedes_earlier_one() {
    let repo = TestEnvironment::with_adopted_repo();
    let dependencies = json!([{"depends_on_id": "bd-2", "type": "supersedes"}]);
    let rows = [
        create_issue("bd-1", json!({"issue_type": "decision", "dependencies": dependencies})),
        create_issue("bd-2", json!({"issue_type": "decision", "created_at": "2022-01-01T00:00:00Z"})),
    ];
    write_json_lines(&repo, "issues.jsonl", &rows);
    repo.capture_stdout(IMPORT_BEADS);
    assert_eq!(list_live_titles(&repo, "decisions"), ["Fix login (bd-2)"]);
}

#[test]
fn item_follows_each_change_of_its_issue() {
    let repo = TestEnvironment::with_adopted_repo();
    let cases = [
        (json!({}), Some("Fix login (bd-1)")),
        (json!({"title": "Fix logout"}), Some("Fix logout (bd-1)")),
        (json!({}), Some("Fix login (bd-1)")),
        (json!({"status": "closed"}), None),
        (json!({}), Some("Fix login (bd-1)")),
        (json!({"status": "closed", "title": "Done"}), None),
        (json!({}), Some("Fix login (bd-1)")),
        (json!({"status": "tombstone"}), None),
    ];
    for (fields, expected_title) in cases {
        write_issue(&repo, fields.clone());
        repo.capture_stdout(IMPORT_BEADS).assert_contains("skipped 0");
        assert_eq!(list_live_titles(&repo, "open_items"), expected_title.as_slice(), "{fields}");
        assert_import_adds_nothing(&repo, IMPORT_BEADS);
    }
}

#[test]
fn issue_is_identified_by_id_and_creation_time_in_any_file() {
    let repo = TestEnvironment::with_adopted_repo();
    write_issue(&repo, json!({}));
    repo.capture_stdout(IMPORT_BEADS);
    write_json_lines(&repo, "../export.jsonl", &[create_issue("bd-1", json!({"_type": "issue"}))]);
    assert_import_adds_nothing(&repo, "import beads ../export.jsonl");
    write_issue(&repo.with_directory("web"), json!({"created_at": "2020-01-01T00:00:00Z"}));
    repo.capture_stdout("import beads web/issues.jsonl");
    assert_eq!(list_live_events(&repo, "open_items").len(), 2);
}
