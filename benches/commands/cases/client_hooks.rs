//! The hook commands that `install` writes for each client. OpenCode's plugin runs the same binary without a shell.

use std::process::Command;

use serde_json::{Value, json};

use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::support::log_generator::LogSpec;
use crate::table::create_size_table;

/// Each hook's label, and its index among the hooks of its event.
const HOOKS: [(&str, usize); 5] =
    [("session start", 0), ("second session start", 1), ("prompt", 0), ("tool", 0), ("stop", 0)];

struct Client {
    name: &'static str,
    settings_path: &'static str,
    /// In the order of `HOOKS`.
    event_names: [&'static str; 5],
    shell_tool_name: &'static str,
}

const CLIENTS: [Client; 4] = [
    Client {
        name: "Claude Code",
        settings_path: ".claude/settings.json",
        event_names: ["SessionStart", "SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"],
        shell_tool_name: "Bash",
    },
    Client {
        name: "Codex",
        settings_path: ".codex/hooks.json",
        event_names: ["SessionStart", "SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"],
        shell_tool_name: "Bash",
    },
    Client {
        name: "Gemini CLI",
        settings_path: ".gemini/settings.json",
        event_names: ["SessionStart", "SessionStart", "BeforeAgent", "AfterTool", "AfterAgent"],
        shell_tool_name: "run_shell_command",
    },
    Client {
        name: "Copilot CLI",
        settings_path: ".copilot/hooks/director.json",
        event_names: ["sessionStart", "sessionStart", "userPromptSubmitted", "postToolUse", "agentStop"],
        shell_tool_name: "bash",
    },
];

pub(super) fn bench_client_hooks(options: &Options) {
    let table = create_size_table(|event_count| {
        let fixture = BenchmarkFixture::for_director(&LogSpec::new(event_count, options.seed));
        fixture.repo.run_director("install --all").assert_success();
        fixture.build_search_index();
        vec![fixture]
    });
    for client in &CLIENTS {
        for ((label, hook_index), event_name) in HOOKS.into_iter().zip(client.event_names) {
            table.measure_row(&format!("{}: {label}", client.name), |fixture| {
                prepare_hook(fixture, client, event_name, hook_index)
            });
        }
    }
}

fn prepare_hook(fixture: &BenchmarkFixture, client: &Client, event_name: &str, hook_index: usize) -> Command {
    let settings = fixture.repo.read_json(fixture.repo.get_home_path(client.settings_path));
    let mut hook: &Value = &settings["hooks"][event_name][hook_index];
    if let Some(grouped_hooks) = hook.get("hooks") {
        hook = &grouped_hooks[0];
    }
    let payload = fixture.create_hook_payload(
        event_name,
        json!({"session_id": client.name, "tool_name": client.shell_tool_name, "tool_input": {"command": "ls"}}),
    );
    fixture.prepare_hook_command(hook["command"].as_str().unwrap(), &payload)
}
