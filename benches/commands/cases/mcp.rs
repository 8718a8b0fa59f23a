//! MCP calls beside the same commands, and the server's memory over many calls.

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::measurement::measure_fixtures;
use crate::support::log_generator::LogSpec;
use crate::support::mcp_client::{McpClient, list_child_process_ids};
use crate::table::{print_header, print_row};

const EVENT_COUNT: usize = 10_000;
const TIMED_CALL_COUNT: usize = 61;
const MEMORY_CALL_COUNTS: [usize; 4] = [100, 1_000, 5_000, 10_000];

struct ToolCase {
    tool_name: &'static str,
    arguments: Value,
    command_line: String,
}

pub(super) fn bench_mcp(options: &Options) {
    let fixtures = [BenchmarkFixture::for_director(&LogSpec::new(EVENT_COUNT, options.seed))];
    let cases = list_cases(&fixtures[0].emit_event("note"));
    let mut client = McpClient::connect(&fixtures[0].repo);

    print_header(&["10,000 events", "Call, ms", "Command, ms"]);
    for case in &cases {
        let command = measure_fixtures(&fixtures, |fixture| fixture.prepare_command(&case.command_line))[0];
        let call_milliseconds = measure_call(&mut client, case);
        print_row(&[
            format!("`{}`", case.tool_name),
            format!("{call_milliseconds:.1}"),
            format!("{:.1}", command.milliseconds),
        ]);
    }

    let mut client = McpClient::connect(&fixtures[0].repo);
    let mut call_count = 0;
    for target_count in MEMORY_CALL_COUNTS {
        while call_count < target_count {
            let case = &cases[call_count % cases.len()];
            client.call_tool(case.tool_name, case.arguments.clone());
            call_count += 1;
        }
        let megabytes = measure_resident_megabytes(&client);
        print_row(&[
            format!("Resident after {call_count} calls"),
            format!("{megabytes:.1} MB"),
            String::new(),
        ]);
    }
}

fn list_cases(event_id: &str) -> Vec<ToolCase> {
    let mut cases = Vec::new();
    for (tool_name, arguments, command_line) in [
        ("open", json!({}), "open"),
        ("show", json!({"id": event_id}), &format!("show {event_id}")),
        ("search", json!({"query": "quota", "limit": 20}), "search quota --limit 20"),
        ("emit", json!({"type": "note", "body": "text"}), "emit --type note text"),
    ] {
        cases.push(ToolCase { tool_name, arguments, command_line: command_line.to_owned() });
    }
    cases
}

/// Returns the median time of a call, in milliseconds.
fn measure_call(client: &mut McpClient, case: &ToolCase) -> f64 {
    let mut durations = Vec::new();
    for _ in 0..TIMED_CALL_COUNT {
        let start_time = Instant::now();
        client.call_tool(case.tool_name, case.arguments.clone());
        durations.push(start_time.elapsed());
    }
    durations.sort();
    durations[TIMED_CALL_COUNT / 2].as_secs_f64() * 1e3
}

/// Returns the sum for the server and its worker.
fn measure_resident_megabytes(client: &McpClient) -> f64 {
    let server_id = client.get_server_process_id();
    let process_ids = format!("{server_id},{}", list_child_process_ids(server_id)[0]);
    let output = Command::new("ps").args(["-o", "rss=", "-p", &process_ids]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    text.split_whitespace().map(|kilobytes| kilobytes.parse::<f64>().unwrap() / 1e3).sum()
}
