//! The actions of the forms, and their undo.

use serde_json::Value;

use crate::support::http_client::HttpResponse;
use crate::support::ui_server::UiServer;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions, wait_until};

type FormFields<'a> = &'a [(&'a str, &'a str)];

#[track_caller]
fn undo_action(server: &UiServer, result: &Value) {
    let mut fields = Vec::new();
    for (name, value) in result["undo"]["form"].as_object().unwrap() {
        fields.push((name.as_str(), value.as_str().unwrap()));
    }
    server.run_action(result["undo"]["name"].as_str().unwrap(), &fields);
}

fn read_digest(repo: &TestEnvironment) -> Value {
    repo.run_director("render --json").parse_json()
}

#[test]
fn reply_is_humans_answer_with_normalized_line_breaks() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_escalation("Frankfurt or Dublin?");
    let server = UiServer::start(&repo.create_adopted_repo("web"));
    server.run_action("reply", &[("id", &id), ("body", "Frankfurt,\r\nfor Zoë & co")]);

    let digest = read_digest(&repo);
    let answer = &digest["decisions"][0]["event"];
    assert_eq!(answer["body"], "Frankfurt,\nfor Zoë & co");
    assert_eq!(answer["workstream"], "house");
    assert_eq!(digest["open_items"], serde_json::json!([]));
    repo.get_session_context().assert_contains("A> Frankfurt");
}

#[test]
fn undo_of_reply_withdraws_answer() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_escalation("Frankfurt or Dublin?");
    let server = UiServer::start(&repo);
    undo_action(&server, &server.run_action("reply", &[("id", &id), ("body", "Paris")]));
    repo.capture_stdout("open-items").assert_contains("[risk:escalate] Frankfurt or Dublin?");
    assert_eq!(repo.capture_stdout("inbox"), "(none)\n");
    repo.get_session_context().assert_not_contains("Paris");
}

#[test]
fn server_in_agent_session_acts_as_that_agent() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Frankfurt or Dublin?");
    let item_id = repo.emit_event("open-item", "rotate the key");
    let server = UiServer::start(&repo.with_interactive_session("s1"));
    let response = server.build_action("reply", &[("id", &question_id), ("body", "Paris")]).send_request();
    response.assert_status(422).body.assert_contains("an agent's session cannot reply");
    repo.read_log().assert_not_contains("Paris").assert_not_contains("\"session\"");

    server.run_action("resolve", &[("id", &item_id)]);
    repo.read_log().assert_contains("\"session\"");
    server.stop_and_read_stderr().assert_contains("cannot answer questions");
}

#[test]
fn resolve_and_reopen_undo_each_other() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("open-item", "rotate the key");
    let server = UiServer::start(&repo);
    let result = server.run_action("resolve", &[("id", &id), ("body", "done on Monday")]);
    repo.read_log().assert_contains("done on Monday");
    assert_eq!(repo.capture_stdout("open-items"), "(none)\n");
    undo_action(&server, &result);

    let copy_id = repo.collect_listed_ids("open-items").remove(0);
    server.run_action("resolve", &[("id", &copy_id), ("body", "")]);
    let result = server.run_action("reopen", &[("id", &copy_id)]);
    repo.capture_stdout("open-items").assert_contains("rotate the key");
    undo_action(&server, &result);
    assert_eq!(repo.capture_stdout("open-items"), "(none)\n");
}

#[test]
fn pin_and_unpin_undo_each_other() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("decision", "use UTC");
    let server = UiServer::start(&repo);
    undo_action(&server, &server.run_action("pin", &[("id", &id)]));
    repo.run_director(&format!("unpin {id}")).assert_failure(2, "is not pinned");

    server.run_action("pin", &[("id", &id)]);
    undo_action(&server, &server.run_action("unpin", &[("id", &id)]));
    repo.run_director(&format!("pin {id}")).assert_failure(2, "is already pinned");
}

#[test]
fn ack_empties_inbox() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Frankfurt or Dublin?");
    let answer_id = repo.run_director(&format!("reply {question_id} Frankfurt")).parse_event_id();
    let result = UiServer::start(&repo).run_action("ack", &[("id", &answer_id)]);
    assert_eq!(result["undo"], Value::Null);
    assert_eq!(repo.capture_stdout("inbox"), "(none)\n");
}

#[test]
fn complete_concludes_workstream() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = repo.create_worktree("spike");
    let workstream_id = worktree.adopt_and_get_workstream_id();
    worktree.emit_event("handoff", "half done");
    worktree.emit_event("open-item", "rotate the key");
    let result = UiServer::start(&repo).run_action("complete", &[("workstream", &workstream_id)]);
    result["message"].as_str().unwrap().assert_contains("1 item(s) open");
    assert_eq!(read_digest(&repo)["resume_handoffs"], serde_json::json!([]));
}

#[test]
fn double_submit_records_once() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_escalation("Frankfurt or Dublin?");
    let server = UiServer::start(&repo);
    let request =
        server.build_action("reply", &[("id", &id), ("body", "Why not Paris?"), ("keep_open", "on")]);
    for mut connection in [request.open_connection(), request.open_connection()] {
        HttpResponse::read_from(&mut connection).assert_status(200);
    }
    request.send_request().assert_status(200);
    assert_eq!(repo.read_log().matches("Why not Paris?").count(), 1);
}

#[test]
fn refused_action_says_why_and_writes_nothing() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_escalation("Frankfurt or Dublin?");
    let server = UiServer::start(&repo);
    let log = repo.read_log();
    let long_body = "x".repeat(70_000);
    let cases: [(&str, FormFields, &str); 6] = [
        ("reply", &[("id", &id), ("body", " \r\n")], "empty"),
        ("reply", &[("id", &id), ("body", &long_body)], "limit"),
        ("reply", &[("id", &id[..10]), ("body", "yes")], "full event id"),
        ("reply", &[("project", "missing"), ("id", &id), ("body", "yes")], "no project missing"),
        ("pin", &[("id", &id)], "hint: only a decision"),
        ("delete", &[("id", &id)], "no such action"),
    ];
    for (name, fields, expected_text) in cases {
        server
            .build_action(name, fields)
            .send_request()
            .assert_status(422)
            .body
            .assert_contains(expected_text);
    }
    assert_eq!(repo.read_log(), log);
}

#[test]
fn form_without_script_redirects_or_returns_text() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_escalation("Frankfurt or Dublin?");
    let server = UiServer::start(&repo);
    let request =
        server.build_action("reply", &[("id", &id), ("body", "Frankfurt")]).without_header("accept");
    let response = request.send_request().assert_status(303);
    assert_eq!(response.headers["location"], format!("/projects/{TEST_PROJECT_KEY}/events/{id}"));

    let request = server.build_action("reply", &[("id", &id), ("body", "<b>Paris")]).without_header("accept");
    let response = request.send_request().assert_status(422);
    response.headers["content-type"].assert_contains("text/plain");
    response.body.assert_contains("already closed").assert_contains("<b>Paris");
}

#[test]
fn action_starts_sync() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_escalation("Frankfurt or Dublin?");
    let home = repo.with_home_directory();
    home.run_git("init -q --bare remote.git");
    home.run_director("sync init remote.git").assert_success();
    UiServer::start(&repo).run_action("reply", &[("id", &id), ("body", "Paris")]);
    wait_until(|| home.run_git("-C remote.git log --all --patch").contains("Paris"));
}

#[test]
fn reply_can_keep_question_open() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_escalation("Frankfurt or Dublin?");
    let server = UiServer::start(&repo);
    let fields = [("id", id.as_str()), ("body", "Why not Paris?"), ("keep_open", "true")];
    let result = server.run_action("reply", &fields);
    assert_eq!(repo.collect_listed_ids("open-items"), [id.as_str()]);
    repo.capture_stdout("inbox").assert_contains("Why not Paris?");

    undo_action(&server, &result);
    assert_eq!(repo.capture_stdout("inbox"), "(none)\n");
    server.run_action("reply", &fields);
    repo.capture_stdout("inbox").assert_contains("Why not Paris?");
}

#[test]
fn retract_and_reopen_undo_each_other() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("decision", "use UTC");
    let server = UiServer::start(&repo);
    let result = server.run_action("retract", &[("id", &id), ("why", "wrong project")]);
    repo.capture_stdout("render").assert_not_contains("use UTC");
    undo_action(&server, &result);
    repo.capture_stdout("render").assert_contains("use UTC");

    let old_id = repo.emit_event("decision", "use tabs");
    repo.emit_event(&format!("decision --refs {old_id}"), "use spaces");
    let result = server.run_action("reopen", &[("id", &old_id)]);
    repo.capture_stdout("render").assert_contains("use tabs");
    undo_action(&server, &result);
    repo.capture_stdout("render").assert_not_contains("use tabs").assert_contains("use spaces");
}

#[test]
fn amend_applies_only_edited_fields() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("decision --area api --risk low", "first line\nsecond line");
    let fields = [
        ("id", id.as_str()),
        ("body", "masked\r\ntext"),
        ("original_body", "masked\ntext"),
        ("area", ""),
        ("original_area", "api"),
        ("paths", "src/a.rs\r\n\r\ndocs\r\n"),
        ("original_paths", ""),
    ];
    UiServer::start(&repo).run_action("amend", &fields);
    let decision = &read_digest(&repo)["decisions"][0]["event"];
    assert_eq!(decision["body"], "first line\nsecond line");
    assert_eq!(decision["area"], Value::Null);
    assert_eq!(decision["risk"], "low");
    assert_eq!(decision["paths"], serde_json::json!(["src/a.rs", "docs"]));
}

#[test]
fn undo_of_amend_restores_every_field() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("open-item --area api --path src/a.rs", "rotate the key");
    let original = read_digest(&repo)["open_items"][0]["event"].take();
    let server = UiServer::start(&repo);
    let fields = [("id", id.as_str()), ("body", "new"), ("area", "web"), ("risk", "low"), ("paths", "")];
    let result = server.run_action("amend", &fields);
    assert_eq!(read_digest(&repo)["open_items"][0]["event"]["body"], "new");

    undo_action(&server, &result);
    let items = read_digest(&repo)["open_items"].take();
    assert_eq!(items.as_array().unwrap().len(), 1);
    for name in ["body", "area", "risk", "paths", "workstream"] {
        assert_eq!(items[0]["event"][name], original[name], "{name}");
    }
}
