//! `plugin new`, `build`, `test`, `add` and `remove`, and the example plugins.

use std::path::Path;

use crate::support::{PACKAGE_ROOT, TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

const TOOLCHAIN_VARIABLE_PREFIXES: [&str; 3] = ["CARGO_HOME", "RUSTUP_", "SSL_"];
const PLUGIN_ERROR_TEXT: &str = "message from the plugin";

/// Adds the toolchains and package settings of the test process to `environment`.
fn add_toolchain_variables(environment: &TestEnvironment) -> TestEnvironment {
    let real_home = std::env::home_dir().unwrap();
    let mut environment = environment
        .with_env("CARGO_HOME", real_home.join(".cargo"))
        .with_env("RUSTUP_HOME", real_home.join(".rustup"))
        .with_env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins"));
    for (name, value) in std::env::vars() {
        if name == "PATH" || TOOLCHAIN_VARIABLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            environment = environment.with_env(&name, value);
        }
    }
    if let Some(rustc) = std::env::var_os("WASM_RUSTC") {
        environment = environment.with_env("RUSTC", rustc);
    }
    environment
}

/// Creates the plugin `mine` in the home directory, and returns its directory.
fn create_plugin(environment: &TestEnvironment, language: &str) -> TestEnvironment {
    let home = environment.with_home_directory();
    home.run_director(&format!("plugin new mine --lang {language}")).assert_success();
    add_toolchain_variables(&home.with_directory("mine"))
}

/// Takes a new plugin from creation to removal, and returns its directory.
fn run_plugin_workflow(language: &str, artifact_name: &str) -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "a real item");
    let plugin = create_plugin(&repo, language);
    plugin.run_director("plugin build").assert_success();
    plugin
        .capture_stdout("plugin test --no-build")
        .assert_contains("deterministic")
        .assert_contains("fuel: ")
        .assert_contains("memory: ");

    plugin.run_director(&format!("plugin add {artifact_name}")).assert_success();
    plugin.run_director(&format!("plugin add {artifact_name}")).assert_failure(2, "--force");
    assert_eq!(
        repo.capture_stdout("view mine"),
        format!("# Open items in {TEST_PROJECT_KEY}\n- {item_id} a real item\n")
    );
    repo.run_director("plugin remove mine").assert_success();
    repo.run_director("view mine").assert_failure(2, "mine");
    plugin
}

/// Inserts `failing_code` before `anchor` in `source_path`, and asserts that its message is reported.
fn assert_plugin_error_reported(
    plugin: &TestEnvironment,
    source_path: &str,
    anchor: &str,
    failing_code: &str,
) {
    let source = plugin.read_file(source_path);
    source.assert_contains(anchor);
    plugin.write_file(source_path, source.replace(anchor, &format!("{failing_code}{anchor}")));
    plugin.run_director("plugin test").assert_failure(1, PLUGIN_ERROR_TEXT);
}

fn assert_examples_pass(example_names: &[&str]) {
    let home = add_toolchain_variables(&TestEnvironment::new());
    for name in example_names {
        home.run_shell(&format!("cp -R '{PACKAGE_ROOT}/plugins-examples/{name}' .")).assert_success();
        let example = home.with_directory(name);
        example.run_director("plugin test").assert_success();
    }
}

#[test]
fn plugin_workflow_succeeds_for_template() {
    run_plugin_workflow("template", "mine.j2");
}

#[test]
fn plugin_test_fails_on_changed_output_until_updated() {
    let plugin = create_plugin(&TestEnvironment::new(), "template");
    plugin.write_file("mine.j2", "EDITED OUTPUT\n");
    plugin.run_director("plugin test").assert_failure(1, "+EDITED OUTPUT");
    plugin.run_director("plugin test --update").assert_success();
    plugin.run_director("plugin test").assert_success();
}

#[test]
fn plugin_new_rejects_path_as_name() {
    TestEnvironment::new().run_director("plugin new ../up").assert_failure(2, "../up");
}

#[test]
fn template_examples_pass_their_tests() {
    assert_examples_pass(&["changelog", "readback", "standup", "team-brief"]);
}

#[test]
fn plugin_new_from_example_passes_its_test() {
    let home = TestEnvironment::new();
    home.run_director("plugin new daily --from standup").assert_success();
    home.read_file("daily/daily.j2").assert_contains("# Stand-up");
    home.with_directory("daily").run_director("plugin test").assert_success();
}

#[test]
fn plugin_new_from_unknown_example_creates_nothing() {
    let home = TestEnvironment::new();
    home.run_director("plugin new daily --from unknown").assert_failure(2, "standup");
    assert!(!home.resolve_path("daily").exists());
}

#[test]
fn rust_scaffold_has_sources_and_dependencies_of_builtin_sdk() {
    let plugin = create_plugin(&TestEnvironment::new(), "rust");
    let builtin_source = plugin.read_file(format!("{PACKAGE_ROOT}/projections/view-support/src/query.rs"));
    assert_eq!(plugin.read_file("sdk/src/query.rs"), builtin_source);
    assert!(!plugin.read_file("sdk/src/lib.rs").contains("../../"));

    let builtin_manifest_path = format!("{PACKAGE_ROOT}/projections/view-support-crate/Cargo.toml");
    let builtin_manifest: toml::Table = plugin.read_file(builtin_manifest_path).parse().unwrap();
    let manifest: toml::Table = plugin.read_file("sdk/Cargo.toml").parse().unwrap();
    assert_eq!(manifest["dependencies"], builtin_manifest["dependencies"]);
}

#[test]
#[ignore = "needs the wasm32-unknown-unknown target"]
fn plugin_workflow_succeeds_with_rust_toolchain() {
    let plugin = run_plugin_workflow("rust", "mine.wasm");
    plugin.capture_stdout("view mine.wasm --help").assert_contains("The open items of each project");

    let source = plugin.read_file("src/lib.rs");
    plugin.write_file("src/lib.rs", source.replace("Ok(out)", "ledger::explain(\"a log line\"); Ok(out)"));
    plugin.run_director("plugin build").assert_success();
    plugin.capture_stderr("view mine.wasm --debug").assert_contains("log: a log line\n");
    assert!(!plugin.capture_stderr("view mine.wasm").contains("a log line"));

    let failing_code = format!("assert!(out.is_empty(), \"{PLUGIN_ERROR_TEXT}\"); ");
    assert_plugin_error_reported(&plugin, "src/lib.rs", "Ok(out)", &failing_code);
}

#[test]
#[ignore = "needs jco"]
fn plugin_workflow_succeeds_with_js_toolchain() {
    let plugin = run_plugin_workflow("js", "mine.wasm");
    let failing_code = format!("throw new Error('{PLUGIN_ERROR_TEXT}'); ");
    assert_plugin_error_reported(&plugin, "plugin.js", "return out;", &failing_code);
}

#[test]
#[ignore = "needs jco and tsc"]
fn plugin_workflow_succeeds_with_ts_toolchain() {
    let plugin = run_plugin_workflow("ts", "mine.wasm");
    plugin.write_file("plugin.ts", plugin.read_file("plugin.ts").replace("item.body", "item.bdoy"));
    plugin.run_director("plugin test").assert_failure(1, "'bdoy' does not exist");
}

#[test]
#[ignore = "needs componentize-py"]
fn plugin_workflow_succeeds_with_python_toolchain() {
    let plugin = run_plugin_workflow("python", "mine.wasm");
    // componentize-py bundles only the modules that are imported at the top level.
    let source = plugin.read_file("plugin.py");
    source.assert_contains("import wit_world\n");
    plugin.write_file("plugin.py", source.replace("import wit_world\n", "import socket, wit_world\n"));

    // The message is raised only if the plugin has no files, no environment and no sockets.
    let failing_code = [
        "import os, socket",
        "assert not os.path.exists('/etc') and not os.environ",
        "try: socket.socket()",
        &format!("except OSError: raise ValueError('{PLUGIN_ERROR_TEXT}')"),
        "",
    ]
    .join("\n        ");
    assert_plugin_error_reported(&plugin, "plugin.py", "lines = []", &failing_code);
}

#[test]
#[ignore = "needs all three toolchains"]
fn compiled_examples_pass_their_tests_with_each_toolchain() {
    assert_examples_pass(&["terse", "adr", "supersession", "ageing"]);
}
