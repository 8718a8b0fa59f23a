use serde_json::json;

use super::{
    WEB_PROJECT_KEY, append_foreign_event, create_two_projects, get_listed_project, get_project_key,
    merge_api_into_web, read_project_log, remove_caches,
};
use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::files::assert_no_file_contains;
use crate::support::{TEST_PROJECT_KEY, TEST_REMOTE_URL, TestEnvironment, TextAssertions};

fn get_record(environment: &TestEnvironment, id: &str) -> serde_json::Value {
    environment.run_director(&format!("show {id} --json")).parse_json()["record"].clone()
}

#[test]
fn merge_keeps_ids_and_lifecycles() {
    let (api, web) = create_two_projects();
    let old_id = api.emit_event("decision", "use mysql");
    let new_id = api.emit_event(&format!("decision --refs {old_id}"), "use sqlite");
    let item_id = api.emit_event("open-item", "add an index");
    let marker_id = api.run_director(&format!("resolve {item_id}")).parse_event_id();
    let ids = [old_id, new_id, item_id, marker_id, web.emit_event("handoff", "styled the header")];
    let expected_records = ids.each_ref().map(|id| get_record(&api, id));

    merge_api_into_web(&api).assert_contains("4 event(s)");
    assert_eq!(ids.each_ref().map(|id| get_record(&web, id)), expected_records);
    assert_eq!(get_listed_project(&api, WEB_PROJECT_KEY)["events"], ids.len() + 1);
}

#[test]
fn checkouts_of_source_read_and_write_target() {
    let (api, web) = create_two_projects();
    web.emit_event("decision", "use htmx");
    api.capture_stdout("project merge api web");
    let new_clone = api.create_repo_with_remote("api-clone", TEST_REMOTE_URL);
    for checkout in [&api, &api.create_worktree("feature"), &new_clone] {
        checkout.get_session_context().assert_contains("use htmx");
        let id = checkout.emit_event("note", "after the merge");
        read_project_log(&web, WEB_PROJECT_KEY).assert_contains(&id);
    }
    assert_eq!(api.read_file(".director/repo-key").trim(), WEB_PROJECT_KEY);
    web.capture_stdout("render --project api").assert_contains("use htmx");
}

#[test]
fn each_checkout_keeps_its_workstream_and_resume_point() {
    let (api, web) = create_two_projects();
    let feature = api.create_worktree("feature");
    let checkouts = [&api, &feature, &web];
    let handoff_ids = checkouts.map(|checkout| checkout.emit_event("handoff", "before the merge"));
    let status = api.capture_stdout("status");
    merge_api_into_web(&api);
    assert_eq!(api.capture_stdout("status --project web"), status);

    for (checkout, handoff_id) in checkouts.iter().zip(&handoff_ids) {
        assert_eq!(get_record(checkout, handoff_id)["lifecycle"], "resumable");
        checkout
            .capture_stderr("emit --type handoff after")
            .assert_contains(&format!("replaced {handoff_id}"));
    }
}

#[test]
fn merge_keeps_both_charters() {
    let (api, web) = create_two_projects();
    api.write_file(api.get_charter_path(), "Goal: invoices\n");
    web.write_file(web.get_hub_path(&format!("projects/{WEB_PROJECT_KEY}/CHARTER.md")), "Goal: pages\n");
    merge_api_into_web(&api);
    assert_eq!(
        api.capture_stdout("charter"),
        "Goal: pages\n\n## Merged from git.example-acme-api\n\nGoal: invoices\n"
    );
}

#[test]
fn dry_run_changes_nothing() {
    let (api, web) = create_two_projects();
    api.emit_event("decision", "use sqlite");
    api.write_file(api.get_charter_path(), "Goal: invoices\n");
    assert_eq!(
        api.capture_stdout("project merge api --into web --dry-run"),
        "would merge api (git.example-acme-api) into web (git.example-acme-web)\n  1 event(s)\n  the charter\n"
    );
    assert_eq!(api.read_log().lines().count(), 1);
    assert_eq!(get_listed_project(&api, WEB_PROJECT_KEY)["events"], 0);
    web.capture_stdout("charter").assert_not_contains("invoices");
}

#[test]
fn repeated_merge_appends_nothing_even_without_caches() {
    let (api, _) = create_two_projects();
    api.emit_event("decision", "use sqlite");
    merge_api_into_web(&api);
    let log = read_project_log(&api, WEB_PROJECT_KEY);
    remove_caches(&api);
    merge_api_into_web(&api).assert_contains("is already merged");
    assert_eq!(read_project_log(&api, WEB_PROJECT_KEY), log);
}

#[test]
fn merge_that_stopped_before_its_receipt_has_no_effect_and_can_be_repeated() {
    let (api, web) = create_two_projects();
    api.emit_event("decision", "use sqlite");
    api.write_file(api.get_charter_path(), "Goal: invoices\n");
    web.write_file(web.get_hub_path(&format!("projects/{WEB_PROJECT_KEY}/CHARTER.md")), "Goal: pages\n");
    merge_api_into_web(&web);
    web.write_file(web.get_hub_path(&format!("projects/{WEB_PROJECT_KEY}/log.ndjson")), "");
    assert_eq!(get_project_key(&api), TEST_PROJECT_KEY);

    merge_api_into_web(&web).assert_contains("1 event(s)");
    web.capture_stdout("render").assert_contains("use sqlite");
    assert_eq!(api.capture_stdout("charter").matches("invoices").count(), 1);
}

#[test]
fn invalid_merges_are_refused() {
    let (api, _) = create_two_projects();
    api.create_adopted_repo("old").capture_stdout("project archive");
    api.run_director("project merge api api").assert_failure(2, "are both");
    api.run_director("project merge api old").assert_failure(2, "is archived");
    merge_api_into_web(&api);
    api.run_director("project merge web api").assert_failure(2, "are both");
    api.run_director("project merge api old").assert_failure(2, "was merged into");
}

#[test]
fn name_and_archiving_of_source_do_not_apply_to_target() {
    let (api, web) = create_two_projects();
    api.capture_stdout("project rename legacy");
    api.capture_stdout("project archive");
    let note_id = api.collect_listed_ids("log --grep legacy").remove(0);
    merge_api_into_web(&api);
    let target = get_listed_project(&api, WEB_PROJECT_KEY);
    assert_eq!((&target["name"], &target["state"]), (&json!("web"), &json!("active")));
    web.capture_stdout(&format!("show {note_id}")).assert_contains("renamed the project");
}

#[test]
fn later_question_in_source_is_shown_once_and_can_be_answered() {
    let (api, _) = create_two_projects();
    merge_api_into_web(&api);
    let fields = json!({"risk": "escalate", "status": "open", "body": "which region?"});
    let question_id = append_foreign_event(&api, "open-item", fields);
    let home = api.with_home_directory();
    home.with_read_only_hub(|| home.capture_stdout("status")).assert_contains("blocked(1): which region?");
    home.run_director(&format!("reply {question_id} eu")).assert_success();
    home.capture_stdout("status").assert_not_contains("blocked");
    read_project_log(&api, WEB_PROJECT_KEY).assert_contains("which region?");
}

#[test]
fn later_event_follows_chain_of_merges() {
    let (api, _) = create_two_projects();
    let app = api.create_adopted_repo("app");
    merge_api_into_web(&api);
    api.capture_stdout("project merge web app");
    append_foreign_event(&api, "decision", json!({"body": "use sqlite"}));
    app.get_session_context().assert_contains("use sqlite");
    read_project_log(&app, "git.example-acme-app").assert_contains("use sqlite");
    assert_eq!(get_project_key(&api), "git.example-acme-app");
}

#[test]
fn redaction_reaches_both_logs() {
    let (api, web) = create_two_projects();
    let id = api.emit_event("decision", "the codename is heron");
    merge_api_into_web(&api);
    web.run_director(&format!("redact {id}")).assert_success();
    assert_no_file_contains(&api.get_hub_path(""), "heron");
}

#[test]
fn equal_workstream_ids_keep_both_resume_points() {
    let (api, web) = create_two_projects();
    api.append_to_log(format_event_line(&create_id_seconds_ago(90), "handoff", json!({"body": "in api"})));
    web.write_file(
        web.get_hub_path(&format!("projects/{WEB_PROJECT_KEY}/log.ndjson")),
        format_event_line(&create_id_seconds_ago(60), "handoff", json!({"body": "in web"})),
    );
    merge_api_into_web(&api).assert_contains("1 resume point(s)");
    web.capture_stdout("render").assert_contains("in api").assert_contains("in web");
}

#[test]
fn merge_keeps_origin_of_each_repo_apart() {
    let (api, _) = create_two_projects();
    merge_api_into_web(&api);
    api.emit_event("note", "after the merge");
    let origin = api.read_json(api.get_hub_path(&format!("projects/{WEB_PROJECT_KEY}/origin.json")));
    assert_eq!(origin["remotes"], json!(["git.example/acme/web"]));
}

#[test]
fn answer_to_question_of_merged_project_is_delivered_once() {
    let (api, web) = create_two_projects();
    let question_id = web.emit_escalation("Which region?");
    api.run_director("project merge web api").assert_success();
    api.run_director(&format!("reply {question_id} Frankfurt")).assert_success();
    web.capture_stdout("inbox").assert_contains("A> Frankfurt").assert_not_contains("The human has answered");
}
