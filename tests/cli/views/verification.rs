//! `render --verify` runs each view in every way that it is used.

use super::install_template;
use crate::components::{ComponentSpec, ImportedFunction};
use crate::support::{TestEnvironment, TextAssertions};

fn create_repo_with_override(builtin_name: &str, template: &str) -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("open-item", "an open item");
    repo.write_config(&format!("[projections]\n{builtin_name} = 'mine'\n"));
    install_template(&repo, "mine", template);
    repo
}

#[test]
fn verify_fails_for_digest_that_fails_only_with_budget() {
    let repo = create_repo_with_override("render", "{% if budget %}{{ missing }}{% endif %}ok");
    assert_eq!(repo.capture_stdout("render"), "ok");
    repo.run_director("render --verify").assert_failure(1, "verify mine: FAILED: with a session's budget");
}

#[test]
fn verify_fails_for_digest_over_remaining_session_budget() {
    let repo = create_repo_with_override("render", "{{ 'x' * 9900 }}");
    let streams = repo.run_director("render --verify").assert_failure(1, "verify session: FAILED");
    streams.stderr.assert_contains("mine.j2").assert_contains("over its budget");
}

#[test]
fn verify_fails_for_empty_digest() {
    let repo = create_repo_with_override("render", "\n");
    repo.run_director("render --verify").assert_failure(1, "the output is empty");
}

#[test]
fn verify_fails_for_brief_or_status_that_fails_only_for_hub() {
    for builtin_name in ["brief", "status"] {
        let repo = create_repo_with_override(builtin_name, "{% if not project %}{{ missing }}{% endif %}ok");
        repo.run_director(builtin_name).assert_failure(1, "mine.j2");
        repo.run_director("render --verify").assert_failure(1, "verify mine: FAILED: for the hub");
    }
}

#[test]
fn verify_fails_for_session_view_that_fails() {
    let repo = create_repo_with_override("session", "{% if budget %}{{ missing }}{% endif %}ok");
    repo.run_director("render --verify").assert_failure(1, "verify mine: FAILED: at session start");
}

#[test]
fn verify_fails_for_replacement_that_is_not_installed() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_config("[projections]\nbrief = 'absent'\n");
    repo.run_director("render --verify").assert_failure(1, "verify absent: FAILED");
}

#[test]
fn verify_accepts_named_view_that_needs_project() {
    let repo = TestEnvironment::with_adopted_repo();
    install_template(&repo, "mine", "{% if not project %}{{ missing }}{% endif %}ok");
    repo.capture_stderr("render --verify").assert_contains("verify mine: ok");
}

#[test]
fn verify_fails_for_output_that_depends_on_hash_key_counter() {
    // Rust's `RandomState` increments such a counter for each hash map.
    let body = "(i32.store8 (i32.const 64) (i32.add (i32.load8_u (i32.const 64)) (i32.const 1)))
                (local.set $length (i32.const 1))";
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("counter.wasm", ComponentSpec { data: "0", ..ComponentSpec::from_body(body) }.build());
    assert_eq!(repo.capture_stdout("view ./counter.wasm"), "1");
    repo.run_director("view ./counter.wasm --verify").assert_failure(1, "hash order");
}

#[test]
fn returned_error_includes_error_output() {
    let import = ImportedFunction {
        interface: "wasi:io/streams@0.2.0",
        name: "write-output-stream",
        component_type: "(param \"stream\" u32) (param \"contents\" (list u8)) (result (result))",
        core_type: "(param i32 i32 i32) (result i32)",
    };
    // Writes the first 6 bytes of the data, and returns the first 3 as an error.
    let body = "(drop (call $imported (i32.const 0) (i32.const 64) (i32.const 6)))
                (i32.store8 (i32.const 0) (i32.const 1))
                (local.set $length (i32.const 3))";
    let spec = ComponentSpec { import: Some(import), data: "detail", body: body.to_owned() };
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("failing.wasm", spec.build());
    repo.run_director("view ./failing.wasm").assert_failure(1, "det. Error output:\n  detail");
}

const JAVASCRIPT_PLUGIN: &str = r#"
function recurse(depth) {
  if (depth === 0) throw new Error("the cause");
  return recurse(depth - 1) + 1;
}
export function render(request) {
  const { mode } = Object.fromEntries(request.options);
  if (mode === "date") return new Date().toISOString();
  if (mode === "random") return String(Math.random());
  if (mode !== "error") return "constant";
  console.error("the log line");
  try {
    return String(recurse(100));
  } catch (error) {
    throw `${error}\n${error.stack}`;
  }
}
"#;

#[test]
#[ignore = "needs jco"]
fn javascript_plugin_exposes_clock_randomness_and_errors() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_director("plugin new mine --lang js").assert_success();
    let plugin = repo.with_directory("mine");
    plugin.write_file("plugin.js", JAVASCRIPT_PLUGIN);
    plugin.with_env("PATH", std::env::var_os("PATH").unwrap()).run_director("plugin build").assert_success();

    assert_eq!(plugin.capture_stdout("view ./mine.wasm --verify"), "constant");
    for mode in ["date", "random"] {
        plugin
            .run_director(&format!("view ./mine.wasm --verify --set mode={mode}"))
            .assert_failure(1, "differs");
    }
    let streams =
        plugin.run_director("view ./mine.wasm --set mode=error").assert_failure(1, "Error: the cause");
    streams.stderr.assert_contains("the log line");
}
