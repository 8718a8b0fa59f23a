//! Template plugins.

use super::install_template;
use crate::support::log_generator::LogSpec;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

const TEMPLATE: &str = "{{ project }} {{ charter }}\n\
                        {{ history | list | length }} {{ (recent | first).body }}\n\
                        {{ fleet | length }} {{ options.a }} {{ options.b }}\n";
const CONFIG: &str = "[plugins.all.options]\na = 1\nb = \"config\"\n";

/// Asserts that `template`, a form of `TEMPLATE`, reads each part of its context.
fn assert_template_reads_context(template: &str, config: &str) {
    let repo = TestEnvironment::with_adopted_repo();
    LogSpec::new(700, 1).write_log(&repo.get_log_path());
    repo.write_file(repo.get_charter_path(), "Goal: ship");
    repo.emit_event("note", "the latest");
    install_template(&repo, "all", template);
    repo.write_config(config);
    assert_eq!(
        repo.capture_stdout("view all --set b=x=y --verify"),
        format!("{TEST_PROJECT_KEY} Goal: ship\n701 the latest\n5 1 x=y\n")
    );
}

fn add_bom_and_crlf(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

#[test]
fn template_reads_history_charter_fleet_and_options() {
    assert_template_reads_context(TEMPLATE, CONFIG);
}

#[test]
fn template_and_config_may_have_bom_and_crlf() {
    assert_template_reads_context(&add_bom_and_crlf(TEMPLATE), &add_bom_and_crlf(CONFIG));
}

#[test]
fn render_verify_includes_installed_template() {
    let repo = TestEnvironment::with_adopted_repo();
    LogSpec::new(700, 1).write_log(&repo.get_log_path());
    install_template(&repo, "all", TEMPLATE);
    repo.write_config(CONFIG);
    repo.capture_stderr("render --verify").assert_contains("verify all: ok");
}

#[test]
fn template_error_names_file_line_and_cause() {
    let repo = TestEnvironment::with_adopted_repo();
    for (template, line, cause) in [
        ("ok\n{% for %}", "line 2", "syntax error"),
        ("\n\n{{ open_itmes }}", "line 3", "`open_itmes` is undefined"),
    ] {
        install_template(&repo, "bad", template);
        let streams = repo.run_director("view bad").assert_failure(1, "bad.j2");
        streams.stderr.assert_contains(line).assert_contains(cause);
    }
}

fn render_template(repo: &TestEnvironment, template: &str) -> String {
    install_template(repo, "case", template);
    repo.capture_stdout("view case --verify")
}

#[test]
fn entries_are_truthy_comparable_and_serializable() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "first");
    repo.emit_event("decision", "second");
    for condition in [
        "decisions | last",
        "projects | first",
        "decisions[0] == history[0] and decisions[0] != decisions[1]",
        "decisions | unique | length == 2",
        "(recent | sort | first).body == 'first'",
        "'second' in (decisions | tojson)",
    ] {
        assert_eq!(render_template(&repo, &format!("{{{{ 'yes' if {condition} }}}}")), "yes", "{condition}");
    }
}

#[test]
fn history_has_length_slices_and_last_item() {
    let repo = TestEnvironment::with_adopted_repo();
    LogSpec::new(700, 1).write_log(&repo.get_log_path());
    repo.emit_event("note", "a");
    repo.emit_event("note", "b");
    let template = "{{ history | length }} {{ history[-1].body }} \
        {% for entry in history[-2:] %}{{ entry.body }}{{ ',' if not loop.last }}{% endfor %} \
        {{ 'same' if history | reverse | list == recent | list }}";
    assert_eq!(render_template(&repo, template), "702 b a,b same");
}

#[test]
fn extra_fields_are_decoded() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff --stage 'the \"beta\"'", "paused");
    assert_eq!(render_template(&repo, "{{ handoffs[0].extra.stage }}"), "the \"beta\"");
}

#[test]
fn answer_has_its_question() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_escalation("drop the table?");
    repo.run_director(&format!("reply {id} yes")).assert_success();
    let template = "{{ decisions[0].question.body }} {{ decisions[0].body }}";
    assert_eq!(render_template(&repo, template), "drop the table? yes");
}

#[test]
fn truncation_counts_bytes_and_leaves_room_for_other_output() {
    let repo = TestEnvironment::with_adopted_repo();
    install_template(&repo, "cut", "# {{ ('東' * 100) | truncate_bytes(budget) }}\n");
    assert_eq!(repo.capture_stdout("view cut --budget 150"), format!("# {}…\n", "東".repeat(48)));
    assert_eq!(repo.capture_stdout("view cut"), format!("# {}\n", "東".repeat(100)));
}

#[test]
fn date_filter_uses_local_time() {
    let repo = TestEnvironment::with_adopted_repo().with_env("TZ", "JST-9");
    let template = "{{ 0 | date('%d %H:%M') }} {{ '2026-03-20T17:00:00Z' | date }} {{ utc_offset }}";
    assert_eq!(render_template(&repo, template), "01 09:00 2026-03-21 32400");
}

#[test]
fn csv_filter_quotes_fields_and_disables_formulas() {
    let repo = TestEnvironment::with_adopted_repo();
    assert_eq!(
        render_template(&repo, r#"{{ ['a,"b"', '=1+1', -2, none] | csv }}"#),
        r#""a,""b""",'=1+1,-2,"#
    );
}

#[test]
fn template_includes_file_below_its_directory() {
    let repo = TestEnvironment::with_adopted_repo();
    install_template(&repo, "parts/macros", "{% macro shout(text) %}{{ text | upper }}{% endmacro %}");
    install_template(&repo, "parts/line", "{% from 'parts/macros.j2' import shout %}{{ shout(word) }}\n");
    assert_eq!(render_template(&repo, "{% set word = 'hi' %}{% include 'parts/line.j2' %}"), "HI\n");
}

#[test]
fn template_cannot_include_file_outside_its_directory() {
    let repo = TestEnvironment::with_adopted_repo();
    // The files are valid templates, so an include that worked would succeed.
    let outside_path = repo.get_config_path("private.j2");
    repo.write_file(&outside_path, "PRIVATE TEXT");
    repo.write_file(repo.get_config_path("plugins/private.txt"), "PRIVATE TEXT");
    repo.create_symlink(&outside_path, repo.get_config_path("plugins/link.j2"));
    for included_path in [outside_path.to_str().unwrap(), "../private.j2", "link.j2", "private.txt"] {
        install_template(&repo, "reader", &format!("{{% include '{included_path}' %}}"));
        let streams = repo.run_director("view reader").assert_failure(1, "template not found");
        assert_eq!(streams.stdout, "");
        streams.stderr.assert_not_contains("PRIVATE TEXT");
    }
}

#[test]
fn trust_lapses_when_included_file_changes() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(".director.toml", "[projections]\nbrief = './tools/brief.j2'\n");
    repo.write_file("tools/brief.j2", "{% include 'part.j2' %}");
    repo.write_file("tools/part.j2", "TRUSTED");
    repo.run_director("plugin trust").assert_success();
    repo.capture_stdout("brief").assert_contains("TRUSTED");
    repo.write_file("tools/part.j2", "CHANGED");
    repo.capture_stdout("brief").assert_not_contains("CHANGED");
}

#[test]
fn unknown_view_error_suggests_nearest_name() {
    let repo = TestEnvironment::with_adopted_repo();
    install_template(&repo, "standup", "x");
    repo.run_director("view standpu").assert_failure(2, "standup");
}
