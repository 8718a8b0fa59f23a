//! Failures that the server outlives.

use std::fs::{self, File};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::mcp_client::{McpClient, list_child_process_ids};
use crate::support::{TestEnvironment, TextAssertions, wait_until};

fn get_worker_process_id(client: &McpClient) -> u32 {
    let process_ids = list_child_process_ids(client.get_server_process_id());
    assert_eq!(process_ids.len(), 1);
    process_ids[0]
}

#[test]
fn malformed_and_oversized_lines_do_not_end_server() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut client = McpClient::connect(&repo);
    for line in ["{not json", "[1]", r#"{"a":1}"#, &"x".repeat(5 << 20)] {
        client.write_line(line);
    }
    let arguments = json!({"type": "note", "body": "x".repeat(5 << 20)});
    let response = client.send_request("tools/call", json!({"name": "emit", "arguments": arguments}));
    assert_eq!(response["error"]["code"], -32600);
    client.emit_event(json!({"type": "note", "body": "still running"}));
}

#[test]
fn worker_crash_during_call_does_not_end_server() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut client = McpClient::connect(&repo);
    let id = client.emit_event(json!({"type": "note", "body": "before"}));
    let worker_id = Pid::from_raw(get_worker_process_id(&client).cast_signed()).unwrap();
    // A stopped worker cannot finish the next call.
    kill_process(worker_id, Signal::STOP).unwrap();
    let call = json!({"name": "show", "arguments": {"id": id}});
    client.write_line(
        &json!({"jsonrpc": "2.0", "id": "lost", "method": "tools/call", "params": call}).to_string(),
    );
    for _ in 0..2 {
        client.send_request("ping", json!({}));
    }
    kill_process(worker_id, Signal::KILL).unwrap();
    wait_until(|| {
        let response = client.send_request("tools/call", call.clone());
        response["result"]["isError"] == false
    });
    client.call_tool("show", json!({"id": id})).assert_contains("before");
}

#[test]
fn background_jobs_leave_no_zombies() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_config("[notify]\ncommand = ['touch', 'delivered']\n");
    let mut client = McpClient::connect(&repo);
    client.emit_event(json!({"type": "open-item", "risk": "escalate", "body": "Which region?"}));
    wait_until(|| repo.get_home_path("delivered").exists());
    wait_until(|| list_child_process_ids(get_worker_process_id(&client)).is_empty());
}

#[test]
fn replaced_binary_restarts_worker() {
    let repo = TestEnvironment::with_adopted_repo();
    let binary_path = repo.get_home_path("bin/director");
    let copy_path = repo.get_home_path("bin/copy");
    // A child process makes the copy, since a descriptor that is open for writing prevents execution.
    repo.run_shell("cp -L ~/bin/director ~/bin/copy").assert_success();
    let mut client = McpClient::connect(&repo);
    client.emit_event(json!({"type": "note", "body": "before"}));
    let old_worker_id = get_worker_process_id(&client);
    File::open(&copy_path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    fs::rename(copy_path, binary_path).unwrap();
    client.emit_event(json!({"type": "note", "body": "after"}));
    assert_ne!(get_worker_process_id(&client), old_worker_id);
}
