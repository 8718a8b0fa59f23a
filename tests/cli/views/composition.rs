//! Views that render other views.

use super::install_template;
use crate::support::log_generator::LogSpec;
use crate::support::{TestEnvironment, TextAssertions};

const RENAMING_TEMPLATE: &str =
    "{{ view('render') | replace('## decisions', '## the rules of this team') }}\n";

#[test]
fn replacement_of_render_wraps_builtin() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "use cursors");
    let expected = repo.capture_stdout("render").replace("## decisions", "## the rules of this team") + "\n";
    install_template(&repo, "rules", RENAMING_TEMPLATE);
    repo.write_config("[projections]\nrender = 'rules'\n");
    assert_eq!(repo.capture_stdout("render"), expected);
}

#[test]
fn replacement_of_render_fits_session_budget() {
    let repo = TestEnvironment::with_adopted_repo();
    LogSpec::new(700, 1).write_log(&repo.get_log_path());
    install_template(&repo, "rules", RENAMING_TEMPLATE);
    let output = repo.capture_stdout("view rules --budget 3000 --verify");
    assert!((2500..=3000).contains(&output.len()), "{}", output.len());
    output.assert_contains("## the rules of this team").assert_contains(" more: `director search WORDS`)");
}

#[test]
fn session_receives_composed_digest() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "use cursors");
    install_template(&repo, "rules", RENAMING_TEMPLATE);
    repo.write_config("[projections]\nrender = 'rules'\n");
    // A hook does not compile the template engine, so a command has to do that first.
    repo.run_director("render").assert_success();
    repo.get_session_context().assert_contains("## the rules of this team").assert_contains("use cursors");
}

#[test]
fn nested_view_receives_typed_options() {
    let repo = TestEnvironment::with_adopted_repo();
    let manifest = "{# manifest\n[options]\ncount.default = 1\nloud.default = false\n#}";
    install_template(
        &repo,
        "inner",
        &format!("{manifest}{{{{ options.count + 1 }}}}{{{{ '!' if options.loud }}}}"),
    );
    install_template(&repo, "outer", "{{ view('inner') }} {{ view('inner', count=4, loud=true) }}");
    assert_eq!(repo.capture_stdout("view outer"), "2 5!");
}

#[test]
fn nested_view_has_scope_of_caller() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_adopted_repo("other");
    install_template(&repo, "inner", "{{ projects | length }}");
    install_template(
        &repo,
        "outer",
        "{{ view('inner') }}{% for project in projects %} {{ project.view('inner') }}{% endfor %}",
    );
    assert_eq!(repo.capture_stdout("view outer"), "1 1");
    assert_eq!(repo.capture_stdout("view outer --all-projects"), "2 1 1");
}

#[test]
fn nested_view_consumes_fuel_of_caller() {
    let repo = TestEnvironment::with_adopted_repo();
    install_template(&repo, "inner", "{% for index in range(10000) %}{% endfor %}done");
    install_template(&repo, "once", "{{ view('inner') }}");
    install_template(&repo, "often", "{% for index in range(20) %}{{ view('inner') }}{% endfor %}");
    repo.write_config("[plugins.once]\nfuel = 60_000_000\n[plugins.often]\nfuel = 60_000_000\n");
    assert_eq!(repo.capture_stdout("view once"), "done");
    repo.run_director("view often").assert_failure(1, "fuel limit");
}

#[test]
fn recursion_is_refused() {
    let repo = TestEnvironment::with_adopted_repo();
    install_template(&repo, "ping", "{{ view('pong') }}");
    install_template(&repo, "pong", "{{ view('ping') }}");
    repo.run_director("view ping").assert_failure(1, "recursion is not allowed: ping -> pong -> ping");
}
