//! A minimal MCP client for `director mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::TestEnvironment;

#[derive(Debug)]
pub(crate) struct McpClient {
    server: Child,
    stdout: BufReader<ChildStdout>,
    last_request_id: u64,
    /// The answer to `roots/list`.
    pub(crate) root_uris: Vec<String>,
}

impl McpClient {
    pub(crate) fn connect(environment: &TestEnvironment) -> Self {
        let mut command = environment.build_director_command("mcp");
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, stdout, last_request_id: 0, root_uris: Vec::new() };
        let parameters = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"roots": {}},
            "clientInfo": {"name": "test", "version": "1"},
        });
        assert_eq!(client.send_request("initialize", parameters)["result"]["serverInfo"]["name"], "director");
        client.write_line(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        client
    }

    pub(crate) fn write_line(&mut self, line: &str) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Returns the response. Panics if the server writes a line that is not JSON.
    pub(crate) fn send_request(&mut self, method: &str, parameters: Value) -> Value {
        self.last_request_id += 1;
        let id = self.last_request_id;
        self.write_line(
            &json!({"jsonrpc": "2.0", "id": id, "method": method, "params": parameters}).to_string(),
        );
        loop {
            let mut line = String::new();
            self.stdout.read_line(&mut line).unwrap();
            let message: Value = serde_json::from_str(&line).unwrap();
            if message["method"] == "roots/list" {
                let roots: Vec<Value> = self.root_uris.iter().map(|uri| json!({"uri": uri})).collect();
                let response = json!({"jsonrpc": "2.0", "id": message["id"], "result": {"roots": roots}});
                self.write_line(&response.to_string());
            } else if message["id"] == id {
                return message;
            }
        }
    }

    /// Returns the text of a call that must succeed.
    #[track_caller]
    pub(crate) fn call_tool(&mut self, name: &str, arguments: Value) -> String {
        let response = self.send_request("tools/call", json!({"name": name, "arguments": arguments}));
        assert_eq!(response["result"]["isError"], false, "{response}");
        response["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// Returns the text of a call that must result in a tool error.
    #[track_caller]
    pub(crate) fn call_failing_tool(&mut self, name: &str, arguments: Value) -> String {
        let response = self.send_request("tools/call", json!({"name": name, "arguments": arguments}));
        assert_eq!(response["result"]["isError"], true, "{response}");
        response["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// Returns the new event's id.
    #[track_caller]
    pub(crate) fn emit_event(&mut self, arguments: Value) -> String {
        self.call_tool("emit", arguments).lines().next().unwrap().to_owned()
    }

    pub(crate) fn get_server_process_id(&self) -> u32 {
        self.server.id()
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        // Closes the server's standard input, which ends it.
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "the server ended with {status}");
    }
}

/// Lists the child processes of `parent_id`, including zombies.
pub(crate) fn list_child_process_ids(parent_id: u32) -> Vec<u32> {
    let output = std::process::Command::new("pgrep").args(["-P", &parent_id.to_string()]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}
