//! Records commands with their output, and compares the result with a snapshot.

use serde_json::{Value, json};

use crate::support::{CommandOutput, TestEnvironment};

/// Patterns for values that differ between runs, with their placeholders. The sample hub's ids and
/// dates are from January 2024, and stay visible.
const FILTERS: [(&str, &str); 9] = [
    (r"\b0(1[J-Z]|[2-7][0-9A-Z])[0-9A-Z]{23}\b", "[ID]"),
    (r"\b20(2[5-9]|[3-9]\d)-\d\d-\d\d(T[\d:.]+Z| \d\d:\d\d)?", "[NOW]"),
    (r"\b\d+d ago\b", "[DAYS AGO]"),
    (r"just now|\b\d+m ago\b", "[RECENTLY]"),
    (r"\b[0-9a-f]{64}\b", "[SHA256]"),
    (r"\bfuel: \d+", "fuel: [NUMBER]"),
    (r"\bmemory: \d+", "memory: [NUMBER]"),
    (r"injected \d+ bytes", "injected [NUMBER] bytes"),
    (concat!("director ", env!("CARGO_PKG_VERSION")), "director [VERSION]"),
];

#[derive(Debug)]
pub(super) struct Transcript {
    /// Where the next command runs.
    pub(super) environment: TestEnvironment,
    text: String,
    filters: Vec<(&'static str, &'static str)>,
}

impl Transcript {
    pub(super) fn new(environment: &TestEnvironment) -> Self {
        Self { environment: environment.clone(), text: String::new(), filters: FILTERS.to_vec() }
    }

    pub(super) fn add_filter(&mut self, pattern: &'static str, placeholder: &'static str) {
        self.filters.push((pattern, placeholder));
    }

    pub(super) fn record(&mut self, command_line: &str) {
        let output = self.environment.run_director(command_line);
        self.append_output(&format!("director {command_line}"), output);
    }

    pub(super) fn record_all(&mut self, command_lines: &[&str]) {
        for command_line in command_lines {
            self.record(command_line);
        }
    }

    pub(super) fn record_shell(&mut self, script: &str) {
        let output = self.environment.run_shell(script);
        self.append_output(script, output);
    }

    /// Records a hook of session `s1`, with `extra_fields` added to the payload.
    pub(super) fn record_hook(&mut self, hook_name: &str, extra_fields: Value) {
        let mut payload = json!({"session_id": "s1"});
        for (name, value) in extra_fields.as_object().unwrap() {
            payload[name] = value.clone();
        }
        self.record_shell(&format!("echo '{payload}' | director _hook {hook_name}"));
    }

    fn append_output(&mut self, command_line: &str, output: CommandOutput) {
        let exit_code = output.get_exit_code();
        let streams = output.assert_exit_code(exit_code);
        self.text.push_str(&format!("$ {command_line}\n"));
        self.append_stream(&streams.stdout);
        if !streams.stderr.is_empty() {
            self.text.push_str("[stderr]\n");
            self.append_stream(&streams.stderr);
        }
        self.text.push_str(&format!("[exit status: {exit_code}]\n\n"));
    }

    fn append_stream(&mut self, stream_text: &str) {
        self.text.push_str(stream_text);
        if !stream_text.is_empty() && !stream_text.ends_with('\n') {
            self.text.push_str("[no final newline]\n");
        }
    }

    /// Compares with `expected_output/<name>.snap`.
    pub(super) fn assert_output_snapshot(self, name: &str) {
        self.assert_snapshot("expected_output", name);
    }

    /// Compares with `expected_errors/<name>.snap`.
    pub(super) fn assert_error_snapshot(self, name: &str) {
        self.assert_snapshot("expected_errors", name);
    }

    fn assert_snapshot(self, directory: &str, name: &str) {
        let text = self.text.replace(self.environment.home_directory.to_str().unwrap(), "$HOME");
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(directory);
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.set_filters(self.filters);
        settings.bind(|| insta::assert_snapshot!(name, text));
    }
}
