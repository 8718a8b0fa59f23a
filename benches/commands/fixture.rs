//! One tool, installed in a temporary home directory with a repo and a generated log.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::Options;
use crate::support::log_generator::LogSpec;
use crate::support::{DIRECTOR_BINARY, TestEnvironment};

/// The session transcript that hook payloads name, relative to the home directory.
pub(crate) const TRANSCRIPT_PATH: &str = "transcript";

#[derive(Debug)]
pub(crate) struct BenchmarkFixture {
    pub(crate) repo: TestEnvironment,
    claude_settings: Value,
}

impl BenchmarkFixture {
    fn new(binary_path: &Path, log_spec: &LogSpec) -> Self {
        let repo = TestEnvironment::new().create_repo("api");
        // An install makes a copy too, and the linker's own output file is a tenth slower to map.
        let installed_path = repo.get_home_path("bin/director");
        fs::remove_file(&installed_path).unwrap();
        fs::copy(binary_path, &installed_path).unwrap();

        let mut log_spec = log_spec.clone();
        log_spec.workstreams[0] = repo.adopt_and_get_workstream_id();
        log_spec.write_log(&repo.get_log_path());
        repo.run_director("install").assert_success();

        // Otherwise the fsync of the first timed `emit` would include flushing these files.
        for path in [repo.get_log_path(), installed_path] {
            File::open(path).unwrap().sync_all().unwrap();
        }
        let claude_settings = repo.read_json(repo.get_home_path(".claude/settings.json"));
        Self { repo, claude_settings }
    }

    pub(crate) fn for_director(log_spec: &LogSpec) -> Self {
        Self::new(Path::new(DIRECTOR_BINARY), log_spec)
    }

    /// Returns director's fixture and, if `--go` is set, Go Director's with the same log.
    pub(crate) fn for_both_tools(options: &Options, log_spec: &LogSpec) -> Vec<Self> {
        let mut fixtures = vec![Self::for_director(log_spec)];
        if let Some(go_binary) = &options.go_binary {
            fixtures.push(Self::new(go_binary, log_spec));
        }
        fixtures
    }

    /// Returns the new event's id. The body is an argument, which both tools accept.
    pub(crate) fn emit_event(&self, type_and_flags: &str) -> String {
        let command_line = format!("emit --type {type_and_flags} 'the write before the read'");
        self.repo.run_director(&command_line).parse_event_id()
    }

    pub(crate) fn prepare_command(&self, command_line: &str) -> Command {
        self.repo.build_director_command(command_line)
    }

    /// Appends an event first, since in real use a read follows a write.
    pub(crate) fn prepare_after_write(&self, command_line: &str) -> Command {
        self.emit_event("note");
        self.prepare_command(command_line)
    }

    /// Returns the hook as a client runs it: the command that `install` wrote, through `sh -c`.
    pub(crate) fn prepare_hook(&self, event_name: &str) -> Command {
        self.prepare_hook_with_fields(event_name, json!({}))
    }

    /// As `prepare_hook`. Each of `fields` is added to the payload, or replaces its field.
    pub(crate) fn prepare_hook_with_fields(&self, event_name: &str, fields: Value) -> Command {
        let hook_entry = &self.claude_settings["hooks"][event_name][0]["hooks"][0];
        self.prepare_hook_command(
            hook_entry["command"].as_str().unwrap(),
            &self.create_hook_payload(event_name, fields),
        )
    }

    pub(crate) fn create_hook_payload(&self, event_name: &str, fields: Value) -> Value {
        let mut payload = json!({
            "session_id": "bench",
            "cwd": self.repo.working_directory,
            "hook_event_name": event_name,
            "source": "startup",
            "prompt": "Why is the quota checked before the budget?",
            "transcript_path": self.repo.get_home_path(TRANSCRIPT_PATH),
            "tool_name": "Bash",
            "tool_response": {"stdout": "x".repeat(2000)},
            "stop_hook_active": false,
            "last_assistant_message": "The tests pass.",
        });
        for (name, value) in fields.as_object().unwrap() {
            payload[name] = value.clone();
        }
        payload
    }

    /// Appends an event first, as `prepare_after_write` does.
    pub(crate) fn prepare_hook_command(&self, command_line: &str, payload: &Value) -> Command {
        self.emit_event("note");
        let mut command = self.repo.with_stdin(payload.to_string()).build_command("/bin/sh");
        command.args(["-c", command_line]);
        command
    }

    /// Otherwise a hook would build the index in the background, during the measurements.
    pub(crate) fn build_search_index(&self) {
        self.repo.run_director("search quota").assert_success();
    }

    /// Removes each of `relative_paths` that exists in the home directory.
    pub(crate) fn remove_directories(&self, relative_paths: &[&str]) {
        for relative_path in relative_paths {
            let path = self.repo.get_home_path(relative_path);
            if path.exists() {
                fs::remove_dir_all(path).unwrap();
            }
        }
    }
}
