//! A faulty component fails quickly, is named in the error, and affects nothing else.

use crate::components::{ComponentSpec, ImportedFunction, build_empty_component};
use crate::support::{PACKAGE_ROOT, TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

const PLUGIN_PATH: &str = "plugins/faulty.wasm";
/// Wasmtime's name for the trap of the `unreachable` instruction.
const TRAP_KEYWORD: &str = "unreachable";
const LARGE_OUTPUT_BODY: &str = "(drop (memory.grow (i32.const 700)))
                                 (memory.fill (i32.const 64) (i32.const 120) (i32.const 40000000))
                                 (local.set $length (i32.const 40000000))";

/// Creates a repo in which `component` is installed as the plugin `faulty`.
fn install_component(component: Vec<u8>) -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(repo.get_config_path(PLUGIN_PATH), component);
    repo
}

/// Asserts that the view fails with `keyword` and that built-in views still work. Returns stderr.
#[track_caller]
fn assert_view_fails(component: Vec<u8>, keyword: &str) -> String {
    let repo = install_component(component);
    let streams = repo.run_director("view faulty").assert_failure(1, keyword);
    streams.stderr.assert_contains("faulty");
    assert_eq!(streams.stdout, "");
    repo.run_director("render").assert_success();
    streams.stderr
}

fn build_with_import(import: ImportedFunction, body: &str) -> Vec<u8> {
    ComponentSpec { import: Some(import), ..ComponentSpec::from_body(body) }.build()
}

#[test]
fn view_prints_component_output() {
    let repo = install_component(ComponentSpec::from_output("hello").build());
    assert_eq!(repo.capture_stdout("view faulty --verify"), "hello");
}

#[test]
fn view_runs_interface_1_0_component() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_id = repo.emit_event("open-item", "still here");
    assert_eq!(
        repo.capture_stdout(&format!("view '{PACKAGE_ROOT}/tests/fixtures/interface-1.0.wasm' --verify")),
        format!("# Open items in {TEST_PROJECT_KEY}\n- {item_id} still here\n")
    );
}

#[test]
fn view_runs_edited_component_despite_same_size_and_time() {
    let repo = install_component(ComponentSpec::from_output("old").build());
    // The second run uses the cached hash.
    for _ in 0..2 {
        assert_eq!(repo.capture_stdout("view faulty"), "old");
    }
    repo.write_file("new", ComponentSpec::from_output("new").build());
    repo.with_env("PLUGIN", repo.get_config_path(PLUGIN_PATH))
        .run_shell("touch -r \"$PLUGIN\" new && cp -p new \"$PLUGIN\"")
        .assert_success();
    assert_eq!(repo.capture_stdout("view faulty"), "new");
}

#[test]
fn view_runs_out_of_fuel_in_infinite_loop() {
    assert_view_fails(ComponentSpec::from_body("(loop (br 0))").build(), "fuel")
        .assert_contains("[plugins.faulty]");
}

#[test]
fn view_runs_out_of_fuel_in_bulk_memory_loop() {
    let body = "(drop (memory.grow (i32.const 2000)))
                (loop (memory.fill (i32.const 0) (i32.const 1) (i32.const 100000000)) (br 0))";
    assert_view_fails(ComponentSpec::from_body(body).build(), "fuel");
}

#[test]
fn view_runs_out_of_fuel_in_host_call_loop() {
    let mut spec = ComponentSpec::from_charter_call(TEST_PROJECT_KEY);
    spec.body = format!("(loop {} (br 0))", spec.body);
    assert_view_fails(spec.build(), "fuel");
}

#[test]
fn view_fails_at_memory_limit() {
    let body = "(loop (drop (memory.grow (i32.const 100))) (br 0))";
    assert_view_fails(ComponentSpec::from_body(body).build(), "memory_mb").assert_contains("256");
}

#[test]
fn view_fails_at_stack_limit() {
    assert_view_fails(ComponentSpec::from_body("(call $recurse)").build(), "stack");
}

#[test]
fn view_fails_at_output_limit() {
    assert_view_fails(ComponentSpec::from_body(LARGE_OUTPUT_BODY).build(), "output_mb").assert_contains("32");
}

#[test]
fn config_raises_output_limit() {
    let repo = install_component(ComponentSpec::from_body(LARGE_OUTPUT_BODY).build());
    repo.write_config("[plugins.faulty]\noutput_mb = 64\n");
    assert_eq!(repo.capture_stdout("view faulty").len(), 40_000_000);
}

#[test]
fn view_fails_on_trap() {
    assert_view_fails(ComponentSpec::from_body("unreachable").build(), TRAP_KEYWORD);
}

#[test]
fn view_fails_on_control_character_without_printing_it() {
    assert_view_fails(ComponentSpec::from_output("ok\n\x1b[2J").build(), "U+001B")
        .assert_contains("line 2")
        .assert_not_contains("\x1b");
}

#[test]
fn view_reads_other_project_only_with_all_projects() {
    let repo = install_component(ComponentSpec::from_charter_call("git.example-acme-web").build());
    repo.create_adopted_repo("web");
    repo.run_director("view faulty").assert_failure(1, "git.example-acme-web");
    repo.run_director("view faulty --all-projects").assert_success();
}

#[test]
fn verify_fails_when_view_reads_clock_or_random() {
    let print_last_digit = "(i32.store8 (i32.const 64)
                              (i32.add (i32.const 48) (i32.wrap_i64 (i64.rem_u (call $imported) (i64.const 10)))))
                            (local.set $length (i32.const 1))";
    for (interface, name) in
        [("wasi:clocks/monotonic-clock@0.2.0", "now"), ("wasi:random/random@0.2.6", "get-random-u64")]
    {
        let import =
            ImportedFunction { interface, name, component_type: "(result u64)", core_type: "(result i64)" };
        let component = build_with_import(import, print_last_digit);
        let repo = install_component(component.clone());
        // The fake clock and seed are fixed, so only verification can detect the dependency.
        assert_eq!(repo.capture_stdout("view faulty"), repo.capture_stdout("view faulty"));

        repo.run_director("view faulty --verify").assert_failure(1, "line 1");
        let streams = repo.run_director("render --verify").assert_failure(1, "verify faulty: FAILED");
        streams.stderr.assert_contains("verify render: ok");
        repo.write_file("candidate.wasm", component);
        repo.run_director("plugin add candidate.wasm").assert_failure(1, "line 1");
        assert!(!repo.get_config_path("plugins/candidate.wasm").exists());
    }
}

#[test]
fn view_cannot_sleep() {
    let import = ImportedFunction {
        interface: "wasi:clocks/monotonic-clock@0.2.3",
        name: "subscribe-duration",
        component_type: "(param \"when\" u64) (result u32)",
        core_type: "(param i64) (result i32)",
    };
    assert_view_fails(build_with_import(import, "(drop (call $imported (i64.const 600000000000)))"), "sleep");
}

#[test]
fn view_gets_no_directories_or_environment_variables() {
    let trap_if_empty =
        "(call $imported (i32.const 16)) (if (i32.eqz (i32.load (i32.const 20))) (then unreachable))";
    for (interface, name, component_type) in [
        ("wasi:filesystem/preopens@0.2.0", "get-directories", "(result (list (tuple u32 string)))"),
        ("wasi:cli/environment@0.2.3", "get-environment", "(result (list (tuple string string)))"),
    ] {
        let import = ImportedFunction { interface, name, component_type, core_type: "(param i32)" };
        assert_view_fails(build_with_import(import, trap_if_empty), TRAP_KEYWORD);
    }
}

#[test]
fn view_cannot_create_socket() {
    let import = ImportedFunction {
        interface: "wasi:sockets/tcp-create-socket@0.2.0",
        name: "create-tcp-socket",
        component_type: "(result (result))",
        core_type: "(result i32)",
    };
    let trap_on_error = "(if (call $imported) (then unreachable))";
    assert_view_fails(build_with_import(import, trap_on_error), TRAP_KEYWORD);
}

#[test]
fn view_rejects_file_that_is_not_component() {
    assert_view_fails(wat::parse_str("(module)").unwrap(), "wasm-tools component new");
    assert_view_fails(b"#!/bin/sh".to_vec(), "WebAssembly");
}

#[test]
fn view_rejects_unsupported_interface_version() {
    assert_view_fails(build_empty_component("1.7.0"), "1.7.0").to_lowercase().assert_contains("upgrade");
    assert_view_fails(build_empty_component("0.9.0"), "0.9.0").to_lowercase().assert_contains("rebuild");
}

#[test]
fn view_rejects_component_without_render_export() {
    assert_view_fails(build_empty_component("1.0.0"), "projection.wit");
}
