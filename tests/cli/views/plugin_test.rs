//! `plugin test`: cases, isolation and diffs.

use crate::support::{TestEnvironment, TextAssertions};

const PARAMETER_TEMPLATE: &str = "{{ options.title | default('untitled') }} {{ budget }} {{ now }}\n";
/// One hour after the last event of the sample log.
const SAMPLE_TIME: &str = "1774029600";

fn create_template_plugin(template: &str, expected_output: &str) -> TestEnvironment {
    let home = TestEnvironment::new();
    home.run_director("plugin new mine").assert_success();
    let plugin = home.with_directory("mine");
    plugin.write_file("mine.j2", template);
    plugin.write_file("test/expected.txt", expected_output);
    plugin
}

fn create_parameter_plugin() -> TestEnvironment {
    create_template_plugin(PARAMETER_TEMPLATE, &format!("untitled 0 {SAMPLE_TIME}\n"))
}

#[test]
fn mismatch_prints_every_changed_line_as_diff() {
    let plugin = create_template_plugin("new 1\nsame\nnew 3\n", "old 1\nsame\nold 3\n");
    let streams = plugin.run_director("plugin test").assert_failure(1, "--update");
    streams.stderr.assert_contains("-old 1\n+new 1\n same\n-old 3\n+new 3\n");
}

#[test]
fn options_in_user_config_are_ignored() {
    let plugin = create_parameter_plugin();
    plugin.write_config("[plugins.mine]\noptions = { title = 'configured' }\n");
    plugin.capture_stdout("view mine.j2").assert_contains("configured");
    plugin.run_director("plugin test").assert_success();
}

#[test]
fn invalid_user_config_is_ignored() {
    let plugin = create_parameter_plugin();
    plugin.write_config("not TOML");
    plugin.run_director("plugin test").assert_success();
}

#[test]
fn user_time_zone_is_ignored() {
    let plugin = create_template_plugin("{{ now | date('%H:%M') }}\n", "18:00\n");
    plugin.with_env("TZ", "JST-9").run_director("plugin test").assert_success();
}

#[test]
fn config_in_test_directory_sets_limits() {
    let plugin = create_parameter_plugin();
    plugin.write_file("test/config.toml", "[plugins.mine]\nfuel = 10\n");
    plugin.run_director("plugin test").assert_failure(1, "test/config.toml");
}

#[test]
fn case_file_sets_budget_time_and_options() {
    let plugin = create_parameter_plugin();
    plugin.write_file(
        "test/small/case.toml",
        "budget = 99\nnow = 1970-01-01T01:00:00Z\noptions.title = 'Week'",
    );
    plugin.run_director("plugin test --update").assert_success();
    assert_eq!(plugin.read_file("test/small/expected.txt"), "Week 99 3600\n");
    assert_eq!(plugin.read_file("test/expected.txt"), format!("untitled 0 {SAMPLE_TIME}\n"));
}

#[test]
fn flags_take_precedence_over_case_file() {
    let plugin = create_parameter_plugin();
    plugin.write_file("test/case.toml", "budget = 99\nnow = '1970-01-01T01:00:00Z'\noptions.title = 'Week'");
    plugin.run_director("plugin test --update --budget 50 --now 1970-01-02 --set title=Day").assert_success();
    assert_eq!(plugin.read_file("test/expected.txt"), "Day 50 86400\n");
}

#[test]
fn unknown_key_in_case_file_is_rejected() {
    let plugin = create_parameter_plugin();
    plugin.write_file("test/case.toml", "budgte = 99");
    plugin.run_director("plugin test").assert_failure(1, "budgte");
}

#[test]
fn case_has_own_log_and_shared_charter() {
    let plugin = create_template_plugin("{{ charter }} {{ open_items | length }}\n", "shared 2\n");
    plugin.write_file("test/CHARTER.md", "shared");
    plugin.write_file("test/empty/log.ndjson", "");
    plugin.write_file("test/empty/expected.txt", "shared 0\n");
    plugin.write_file("test/notes/README.md", "not a case");
    plugin.capture_stdout("plugin test").assert_contains("test/expected.txt").assert_contains("test/empty/");
}

#[test]
fn failed_case_does_not_stop_later_cases() {
    let plugin = create_template_plugin("text\n", "other\n");
    plugin.write_file("test/second/expected.txt", "text\n");
    let streams =
        plugin.run_director("plugin test").assert_failure(1, "1 of 2 cases failed: test/expected.txt");
    streams.stdout.assert_contains("matches test/second/expected.txt");
}

#[test]
fn case_name_selects_one_case() {
    let plugin = create_template_plugin("text\n", "other\n");
    plugin.write_file("test/second/expected.txt", "text\n");
    plugin.run_director("plugin test second").assert_success();
    plugin.run_director("plugin test secnod").assert_failure(2, "did you mean second?");
}

#[test]
fn component_is_rebuilt_unless_no_build_is_passed() {
    let plugin = TestEnvironment::new().with_directory("mine");
    plugin.write_file("plugin.js", "");
    plugin.write_script("node_modules/.bin/jco", "echo compile error >&2; exit 1");
    let component_path = format!("{}/projections/built/render.wasm", crate::support::PACKAGE_ROOT);
    std::fs::copy(component_path, plugin.resolve_path("mine.wasm")).unwrap();
    plugin.run_director("plugin test --no-build --update").assert_success();
    plugin.run_director("plugin test").assert_failure(1, "compile error");
}
