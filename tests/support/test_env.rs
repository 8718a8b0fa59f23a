//! Runs processes with a cleared environment in a temporary home directory.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{Seek, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::command_output::{CommandOutput, run_to_completion};

pub(crate) const DIRECTOR_BINARY: &str = env!("CARGO_BIN_EXE_director");
pub(crate) const PACKAGE_ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// The key of the repo that `create_repo("api")` creates.
pub(crate) const TEST_PROJECT_KEY: &str = "git.example-acme-api";
pub(crate) const TEST_REMOTE_URL: &str = "https://git.example/acme/api";
pub(crate) const HOOK_NAMES: [&str; 7] =
    ["sessionstart", "userpromptsubmit", "pretooluse", "subagentstart", "posttooluse", "stop", "sessionend"];

const MAX_SESSION_CONTEXT_BYTES: usize = 10_000;
const GIT_CONFIG: &str = "[user]\nname = dev\nemail = dev@git.example\n[init]\ndefaultBranch = main\n";

/// Clones share one home directory, which is deleted with the last of them.
#[derive(Clone, Debug)]
pub(crate) struct TestEnvironment {
    pub(crate) home_directory: PathBuf,
    pub(crate) working_directory: PathBuf,
    env_vars: Vec<(String, OsString)>,
    stdin_bytes: Vec<u8>,
    _temp_directory: Rc<TempDir>,
}

impl TestEnvironment {
    pub(crate) fn new() -> Self {
        Self::with_home_name("home")
    }

    pub(crate) fn with_home_name(home_name: &str) -> Self {
        let temp_directory = tempfile::tempdir().unwrap();
        let home_directory = temp_directory.path().canonicalize().unwrap().join(home_name);
        let home = Self {
            working_directory: home_directory.clone(),
            home_directory,
            env_vars: Vec::new(),
            stdin_bytes: Vec::new(),
            _temp_directory: Rc::new(temp_directory),
        };
        home.write_file(".gitconfig", GIT_CONFIG);
        home.create_symlink(DIRECTOR_BINARY, "bin/director");

        // Compiling the views in every test would dominate the suite's run time.
        let shared_compile_cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
        fs::create_dir_all(&shared_compile_cache).unwrap();
        home.create_symlink(shared_compile_cache, ".cache/director/compiled");
        home
    }

    /// Creates a new home directory with the adopted repo `api` as the working directory.
    pub(crate) fn with_adopted_repo() -> Self {
        Self::new().create_adopted_repo("api")
    }

    #[must_use]
    pub(crate) fn with_directory(&self, directory: impl AsRef<Path>) -> Self {
        Self { working_directory: self.resolve_path(directory), ..self.clone() }
    }

    #[must_use]
    pub(crate) fn with_home_directory(&self) -> Self {
        self.with_directory(&self.home_directory)
    }

    #[must_use]
    pub(crate) fn with_env(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut environment = self.clone();
        environment.env_vars.push((name.to_owned(), value.as_ref().to_owned()));
        environment
    }

    /// Sets the variables that the hooks of `session_id` get from Claude Code's TUI.
    #[must_use]
    pub(crate) fn with_interactive_session(&self, session_id: &str) -> Self {
        self.with_env("CLAUDE_CODE_SESSION_ATTENDED", "1").with_env("CLAUDE_CODE_SESSION_ID", session_id)
    }

    #[must_use]
    pub(crate) fn with_stdin(&self, input: impl AsRef<[u8]>) -> Self {
        Self { stdin_bytes: input.as_ref().to_vec(), ..self.clone() }
    }

    // Repositories

    /// Creates `~/<name>` with one commit. Its project key is `git.example-acme-<name>`.
    pub(crate) fn create_repo(&self, name: &str) -> Self {
        self.create_repo_with_remote(name, &format!("https://git.example/acme/{name}.git"))
    }

    pub(crate) fn create_repo_with_remote(&self, directory: &str, remote_url: &str) -> Self {
        let repo = self.create_repo_without_remote(directory);
        repo.run_git(&format!("remote add origin '{remote_url}'"));
        repo
    }

    pub(crate) fn create_repo_without_remote(&self, directory: &str) -> Self {
        let home = self.with_home_directory();
        home.run_git(&format!("init -q '{directory}'"));
        let repo = home.with_directory(directory);
        repo.run_git("commit -q --allow-empty -m start");
        repo
    }

    pub(crate) fn create_adopted_repo(&self, name: &str) -> Self {
        let repo = self.create_repo(name);
        repo.adopt_repo();
        repo
    }

    /// Adds the worktree `~/<name>` on a new branch of that name.
    pub(crate) fn create_worktree(&self, name: &str) -> Self {
        self.run_git(&format!("worktree add -q \"$HOME/{name}\""));
        self.with_directory(self.get_home_path(name))
    }

    // Processes

    pub(crate) fn build_command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut stdin_file = tempfile::tempfile().unwrap();
        stdin_file.write_all(&self.stdin_bytes).unwrap();
        stdin_file.rewind().unwrap();
        let search_path = format!("{}:/usr/local/bin:/usr/bin:/bin", self.get_home_path("bin").display());

        let mut command = Command::new(program);
        command
            .current_dir(&self.working_directory)
            .stdin(stdin_file)
            .env_clear()
            .env("HOME", &self.home_directory)
            .env("PATH", search_path)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("TZ", "UTC")
            .env("DIRECTOR_TMPDIR", self.get_temp_path())
            .envs(self.env_vars.iter().cloned());
        command
    }

    /// Splits `command_line` into arguments by the shell's quoting rules.
    pub(crate) fn build_director_command(&self, command_line: &str) -> Command {
        let mut command = self.build_command(self.get_home_path("bin/director"));
        command.args(shlex::split(command_line).unwrap());
        command
    }

    pub(crate) fn run_director(&self, command_line: &str) -> CommandOutput {
        run_to_completion(self.build_director_command(command_line))
    }

    /// Runs director, asserts success, and returns stdout.
    #[track_caller]
    pub(crate) fn capture_stdout(&self, command_line: &str) -> String {
        self.run_director(command_line).assert_success().stdout
    }

    /// Runs director, asserts success, and returns stderr.
    #[track_caller]
    pub(crate) fn capture_stderr(&self, command_line: &str) -> String {
        self.run_director(command_line).assert_success().stderr
    }

    pub(crate) fn run_shell(&self, script: &str) -> CommandOutput {
        let mut command = self.build_command("sh");
        command.args(["-c", script]);
        run_to_completion(command)
    }

    /// Runs git, asserts success, and returns stdout.
    #[track_caller]
    pub(crate) fn run_git(&self, command_line: &str) -> String {
        self.run_shell(&format!("git {command_line}")).assert_success().stdout
    }

    // Director commands that many tests need

    #[track_caller]
    pub(crate) fn adopt_repo(&self) {
        self.run_director("adopt").assert_success();
    }

    #[track_caller]
    pub(crate) fn adopt_and_get_workstream_id(&self) -> String {
        let stdout = self.capture_stdout("adopt");
        let first_line = stdout.lines().next().unwrap();
        first_line.strip_prefix("adopted ").unwrap().to_owned()
    }

    /// Returns the new event's id. `type_and_flags` is what follows `--type` on the command line.
    #[track_caller]
    pub(crate) fn emit_event(&self, type_and_flags: &str, body: &str) -> String {
        self.with_stdin(body).run_director(&format!("emit --type {type_and_flags} -")).parse_event_id()
    }

    #[track_caller]
    pub(crate) fn emit_escalation(&self, body: &str) -> String {
        self.emit_event("open-item --risk escalate", body)
    }

    /// Runs a command that lists one event per line, and returns the id at the start of each line.
    #[track_caller]
    pub(crate) fn collect_listed_ids(&self, command_line: &str) -> Vec<String> {
        let stdout = self.capture_stdout(command_line);
        stdout.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
    }

    /// Runs a hook as session `s1`, with `extra_fields` added to the payload. Returns null for no response.
    #[track_caller]
    pub(crate) fn run_hook(&self, hook_name: &str, extra_fields: Value) -> Value {
        let mut payload = json!({"session_id": "s1", "cwd": self.working_directory});
        for (name, value) in extra_fields.as_object().unwrap() {
            payload[name] = value.clone();
        }
        let client = self.with_home_directory().with_stdin(payload.to_string());
        let streams = client.run_director(&format!("_hook {hook_name}")).assert_success();
        if streams.stdout.is_empty() { Value::Null } else { streams.parse_json() }
    }

    /// Runs a hook as `run_hook` does. Returns the text that it adds to the model's context, or an empty string.
    #[track_caller]
    pub(crate) fn get_hook_context(&self, hook_name: &str, extra_fields: Value) -> String {
        let response = self.run_hook(hook_name, extra_fields);
        response["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    /// Starts session `s1` and returns the text that the model receives, after checking its size.
    #[track_caller]
    pub(crate) fn get_session_context(&self) -> String {
        let response = self.run_hook("sessionstart", json!({}));
        let context = response["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
        assert!(context.len() <= MAX_SESSION_CONTEXT_BYTES, "session context has {} bytes", context.len());
        context.to_owned()
    }

    /// Returns a line `<level> <text>` for each finding of `topic`. Other topics may fail.
    #[track_caller]
    pub(crate) fn get_doctor_findings(&self, topic: &str) -> String {
        let output = self.run_director("doctor --json");
        let expected_code = if output.get_exit_code() == 0 { 0 } else { 1 };
        let report = output.assert_exit_code(expected_code).parse_json();
        let mut lines = String::new();
        for finding in report["findings"].as_array().unwrap() {
            if finding["topic"] == topic {
                let level = finding["level"].as_str().unwrap();
                let text = finding["text"].as_str().unwrap();
                lines.push_str(&format!("{level} {text}\n"));
            }
        }
        lines
    }

    // Paths

    pub(crate) fn resolve_path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.working_directory.join(path)
    }

    pub(crate) fn get_home_path(&self, relative_path: impl AsRef<Path>) -> PathBuf {
        self.home_directory.join(relative_path)
    }

    /// Returns the directory that replaces `/tmp` for pending writes.
    pub(crate) fn get_temp_path(&self) -> PathBuf {
        self.get_home_path(".tmp")
    }

    pub(crate) fn get_hub_path(&self, relative_path: &str) -> PathBuf {
        self.get_home_path(".director").join(relative_path)
    }

    pub(crate) fn get_config_path(&self, relative_path: &str) -> PathBuf {
        self.get_home_path(".config/director").join(relative_path)
    }

    pub(crate) fn get_log_path(&self) -> PathBuf {
        self.get_hub_path(&format!("projects/{TEST_PROJECT_KEY}/log.ndjson"))
    }

    pub(crate) fn get_charter_path(&self) -> PathBuf {
        self.get_hub_path(&format!("projects/{TEST_PROJECT_KEY}/CHARTER.md"))
    }

    pub(crate) fn get_index_path(&self) -> PathBuf {
        self.get_hub_path(&format!("cache/{TEST_PROJECT_KEY}.index"))
    }

    pub(crate) fn get_manifest_path(&self) -> PathBuf {
        self.get_hub_path(&format!("health/render-manifest.{TEST_PROJECT_KEY}.json"))
    }

    // Files

    pub(crate) fn write_file(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.resolve_path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn write_config(&self, toml_text: &str) {
        self.write_file(self.get_config_path("config.toml"), toml_text);
    }

    pub(crate) fn write_script(&self, path: impl AsRef<Path>, body: &str) {
        self.write_executable(path, &format!("#!/bin/sh\n{body}\n"));
    }

    pub(crate) fn write_executable(&self, path: impl AsRef<Path>, content: &str) {
        // A child writes the file: if another test forked while this process had it open, running it
        // would fail with ETXTBSY.
        let path = self.resolve_path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        self.with_env("FILE", &path).with_stdin(content).run_shell("cat > \"$FILE\"").assert_success();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub(crate) fn create_symlink(&self, target: impl AsRef<Path>, link_path: impl AsRef<Path>) {
        let link_path = self.resolve_path(link_path);
        fs::create_dir_all(link_path.parent().unwrap()).unwrap();
        symlink(target, link_path).unwrap();
    }

    /// Panics if the file is missing, so that a negative assertion cannot pass on a wrong path.
    #[track_caller]
    pub(crate) fn read_file(&self, path: impl AsRef<Path>) -> String {
        let path = self.resolve_path(path);
        match fs::read(&path) {
            Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            Err(error) => panic!("cannot read {}: {error}", path.display()),
        }
    }

    #[track_caller]
    pub(crate) fn read_json(&self, path: impl AsRef<Path>) -> Value {
        serde_json::from_str(self.read_file(path).trim_start_matches('\u{feff}')).unwrap()
    }

    #[track_caller]
    pub(crate) fn read_log(&self) -> String {
        self.read_file(self.get_log_path())
    }

    pub(crate) fn write_log(&self, content: impl AsRef<[u8]>) {
        self.write_file(self.get_log_path(), content);
    }

    /// Appends as Go Director does: in one write, without the lock.
    pub(crate) fn append_to_log(&self, content: impl AsRef<[u8]>) {
        let log_path = self.get_log_path();
        fs::create_dir_all(log_path.parent().unwrap()).unwrap();
        let mut log = fs::File::options().append(true).create(true).open(log_path).unwrap();
        log.write_all(content.as_ref()).unwrap();
    }

    /// Runs `action` while the hub is read-only, as it is inside an agent's sandbox.
    pub(crate) fn with_read_only_hub<T>(&self, action: impl FnOnce() -> T) -> T {
        self.with_read_only_directory(".director", action)
    }

    /// Runs `action` while `directory`, relative to the home directory, is read-only.
    pub(crate) fn with_read_only_directory<T>(&self, directory: &str, action: impl FnOnce() -> T) -> T {
        let home = self.with_home_directory();
        home.run_shell(&format!("chmod -R a-w '{directory}'")).assert_success();
        let result = action();
        home.run_shell(&format!("chmod -R u+w '{directory}'")).assert_success();
        result
    }
}
