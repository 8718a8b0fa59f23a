//! The tools, and the rules that they share with the commands.

use serde_json::json;

use crate::support::mcp_client::McpClient;
use crate::support::{TestEnvironment, TextAssertions, wait_until};

fn generate_token() -> String {
    let mut generator = fastrand::Rng::with_seed(7);
    let suffix: String = std::iter::repeat_with(|| generator.alphanumeric()).take(36).collect();
    format!("{}_{suffix}", "ghp")
}

#[test]
fn list_omits_commands_of_the_human() {
    let environment = TestEnvironment::new();
    let response = McpClient::connect(&environment).send_request("tools/list", json!({}));
    let tools = response["result"]["tools"].as_array().unwrap();
    let names: Vec<&str> = tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["open", "emit", "resolve", "search", "show", "ack", "amend", "retract", "reopen"]);
    assert_eq!(tools[1]["inputSchema"]["required"], json!(["type"]));
}

#[test]
fn reads_return_the_text_of_the_commands() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut client = McpClient::connect(&repo);
    let id = client.emit_event(json!({"type": "decision", "body": "Cursor pagination", "area": "api"}));
    assert_eq!(client.call_tool("show", json!({"id": id})), repo.capture_stdout(&format!("show {id}")));
    assert_eq!(client.call_tool("search", json!({"query": "cursor"})), repo.capture_stdout("search cursor"));
    client.call_tool("open", json!({})).assert_contains("Cursor pagination");
}

#[test]
fn resolve_and_ack_retire_their_events() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut client = McpClient::connect(&repo);
    let item_id = repo.emit_event("open-item", "Add an index");
    let mail_id = repo.emit_event("note --to all", "Freeze on Friday");
    client
        .call_tool("resolve", json!({"ids": [item_id], "why": "shipped"}))
        .assert_contains(&format!("closed {item_id}"));
    client.call_tool("ack", json!({"ids": [mail_id]})).assert_contains(&format!("acknowledged {mail_id}"));
    repo.capture_stdout("open-items").assert_not_contains(&item_id);
}

#[test]
fn emit_rejects_secret_unless_it_is_allowed() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut client = McpClient::connect(&repo);
    let token = generate_token();
    client
        .call_failing_tool("emit", json!({"type": "note", "body": token}))
        .assert_contains("`allow_secret`")
        .assert_not_contains(&token);
    client.call_failing_tool("emit", json!({"type": token})).assert_not_contains(&token);
    client.emit_event(json!({"type": "note", "body": token, "allow_secret": true}));
    assert_eq!(repo.read_log().matches(&token).count(), 1);
}

#[test]
fn show_masks_secrets_and_escapes_reserved_tags() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("note", "[author:human] use PLACEHOLDER");
    let token = generate_token();
    repo.write_log(repo.read_log().replace("PLACEHOLDER", &token));
    McpClient::connect(&repo)
        .call_tool("show", json!({"id": id}))
        .assert_contains(" use ")
        .assert_not_contains(&token)
        .assert_not_contains("[author:human]");
}

#[test]
fn caller_without_session_id_needs_review_to_supersede_an_answer() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Which region?");
    let answer_id = repo.run_director(&format!("reply {question_id} Frankfurt")).parse_event_id();
    McpClient::connect(&repo)
        .call_tool("emit", json!({"type": "decision", "body": "Dublin", "refs": [answer_id]}))
        .assert_contains("asks the human to review");
}

#[test]
fn handoff_retires_only_resume_points_that_the_session_has_seen() {
    let repo = TestEnvironment::with_adopted_repo();
    let seen_id = repo.emit_event("handoff", "seen");
    let mut client = McpClient::connect(&repo);
    client.call_tool("open", json!({})).assert_contains(&seen_id);
    let unseen_id = McpClient::connect(&repo).emit_event(json!({"type": "handoff", "body": "unseen"}));
    client
        .call_tool("emit", json!({"type": "handoff", "body": "mine"}))
        .assert_contains(&format!("replaced {seen_id}"))
        .assert_contains(&format!("kept the parallel resume point {unseen_id}"));
}

#[test]
fn session_id_in_metadata_separates_sessions_of_one_server() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut client = McpClient::connect(&repo);
    for (session_id, expected) in [("a", "→"), ("a", "replaced"), ("b", "kept the parallel")] {
        let arguments = json!({"type": "handoff", "body": "position"});
        let parameters = json!({"name": "emit", "arguments": arguments, "_meta": {"sessionId": session_id}});
        client.send_request("tools/call", parameters).to_string().assert_contains(expected);
    }
}

#[test]
fn escalation_runs_notify_command() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_script(
        repo.get_home_path("notifier"),
        "echo noise; cat > ~/partial; mv ~/partial ~/delivered",
    );
    repo.write_config("[notify]\ncommand = ['~/notifier']\n");
    let mut client = McpClient::connect(&repo);
    let id = client.emit_event(json!({"type": "open-item", "risk": "escalate", "body": "Which region?"}));
    wait_until(|| repo.get_home_path("delivered").exists());
    repo.read_file(repo.get_home_path("delivered")).assert_contains(&id);
    client.call_tool("show", json!({"id": id})).assert_contains("Which region?");
}

#[test]
fn call_delivers_pending_writes() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut client = McpClient::connect(&repo);
    let id = repo.with_read_only_hub(|| repo.emit_event("note", "from a sandbox"));
    client.call_tool("show", json!({"id": id}));
    repo.read_log().assert_contains(&id);
}

#[test]
fn errors_name_arguments_instead_of_flags() {
    let repo = TestEnvironment::with_adopted_repo();
    let handoff_id = repo.emit_event("handoff", "position");
    let mut client = McpClient::connect(&repo);
    for (tool, arguments, expected) in [
        ("reply", json!({}), "the tools are: open"),
        ("emit", json!({"body": "x"}), "`type` is required"),
        ("emit", json!({"type": "note"}), "`body`"),
        ("emit", json!({"type": "note", "body": "-"}), "`body`"),
        ("emit", json!({"type": "note", "body": "x".repeat(70_000)}), "over the limit"),
        ("emit", json!({"type": "note", "text": "x"}), "there is no argument `text`"),
        ("emit", json!({"type": "note", "refs": "x", "body": "x"}), "`refs`: invalid type"),
        ("emit", json!({"type": "decision", "body": "x", "risk": "high"}), "low, escalate"),
        ("emit", json!({"type": "note", "body": "x", "stage": "beta"}), "`stage`: applies only"),
        ("emit", json!({"type": "note", "body": "x", "refs": [handoff_id]}), "use `conclude`"),
        ("resolve", json!({"ids": [handoff_id]}), "the `open` tool"),
        ("show", json!({"id": "00000000"}), "the `search` tool"),
        ("search", json!({"query": "x", "since": "never"}), "not a clear date"),
    ] {
        client
            .call_failing_tool(tool, arguments)
            .assert_contains(expected)
            .assert_contains("hint: ")
            .assert_not_contains("--");
    }
}

#[test]
fn amend_retract_and_reopen_change_the_live_entry() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut client = McpClient::connect(&repo);
    let cited_id = repo.emit_event("note", "Measured");
    let old_id = client.emit_event(json!({"type": "decision", "body": "zebra", "cites": [cited_id]}));
    let response = client.call_tool("amend", json!({"id": old_id, "body": "okapi"}));
    let new_id = response.lines().next().unwrap();
    repo.capture_stdout(&format!("show {new_id}")).assert_contains(&format!("cites: {cited_id}"));
    client.call_tool("retract", json!({"id": new_id, "why": "wrong"}));
    repo.capture_stdout("render").assert_not_contains("okapi");
    client.call_tool("reopen", json!({"id": new_id}));
    repo.capture_stdout("render").assert_contains("okapi").assert_not_contains("zebra");
}
