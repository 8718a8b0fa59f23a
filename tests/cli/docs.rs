//! The documentation matches the binary.

use std::fs;
use std::path::Path;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::events::{create_id_at, format_event_line};
use crate::support::files::list_files_with_extension;
use crate::support::{DIRECTOR_BINARY, PACKAGE_ROOT, TestEnvironment, TextAssertions};

const NON_COMMAND_HEADINGS: [&str; 4] = ["Options", "Arguments", "Examples", "Usage"];
const ROOT_PAGES: [&str; 3] = ["README.md", "ARCHITECTURE.md", "CHANGELOG.md"];
const EXAMPLE_LOG: &str = include_str!("../fixtures/sample-logs/shop.ndjson");
const EXAMPLE_LOG_PATH: &str = "projects/git.example-acme-shop/log.ndjson";

/// Returns the first word of each indented line under the headings that list commands.
fn parse_subcommands(help: &str) -> Vec<&str> {
    let mut subcommands = Vec::new();
    for section in help.split("\n\n") {
        if NON_COMMAND_HEADINGS.iter().any(|heading| section.starts_with(heading)) {
            continue;
        }
        for line in section.lines() {
            let Some(entry) = line.strip_prefix("  ") else { continue };
            let name = entry.split(' ').next().unwrap();
            if !name.is_empty() && name != "help" {
                subcommands.push(name);
            }
        }
    }
    subcommands
}

/// Renders the help of `command_path`, which is empty or starts with a space, and of its subcommands.
fn render_help_sections(home: &TestEnvironment, command_path: &str) -> String {
    let help = home.capture_stdout(&format!("{command_path} -h"));
    let mut markdown = format!("\n## director{command_path}\n\n```text\n");
    for line in help.lines() {
        markdown.push_str(line.trim_end());
        markdown.push('\n');
    }
    markdown.push_str("```\n");
    for subcommand in parse_subcommands(&help) {
        markdown.push_str(&render_help_sections(home, &format!("{command_path} {subcommand}")));
    }
    markdown
}

#[test]
fn command_reference_matches_help() {
    let reference_path = Path::new(PACKAGE_ROOT).join("docs/commands.md");
    let expected_reference = format!(
        "# Commands\n\nGenerated from the help by `UPDATE_DOCS=1 cargo test docs`.\n{}",
        render_help_sections(&TestEnvironment::new(), "")
    );
    expected_reference.assert_contains("## director plugin trust");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&reference_path, &expected_reference).unwrap();
    }
    let reference = fs::read_to_string(reference_path).unwrap();
    assert!(
        reference == expected_reference,
        "docs/commands.md is stale; run `UPDATE_DOCS=1 cargo test docs`"
    );
}

#[test]
fn demo_prints_digest_brief_and_status() {
    let script = format!("sh '{PACKAGE_ROOT}/demo.sh' '{DIRECTOR_BINARY}'");
    let streams = TestEnvironment::new().run_shell(&script).assert_success();
    streams
        .stdout
        .assert_contains("# director render")
        .assert_contains("# director brief")
        .assert_contains("blocked(1)");
}

#[test]
fn first_example_of_plugin_guide_runs() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_escalation("which region?");
    let first_code_block = include_str!("../../docs/plugins.md").split("```").nth(1).unwrap();
    let script = first_code_block.strip_prefix("sh\n").unwrap();
    repo.run_shell(&format!("set -e\n{script}")).assert_success().stdout.assert_contains("which region?");
}

fn create_example_project() -> TestEnvironment {
    let repo = TestEnvironment::new().create_adopted_repo("shop");
    let charter =
        "Goal: take orders online by spring.\nRisk line: anything that changes what a customer is charged.\n";
    repo.with_stdin(charter).run_director("charter --set").assert_success();
    repo.write_file(repo.get_hub_path(EXAMPLE_LOG_PATH), EXAMPLE_LOG);
    repo
}

#[track_caller]
fn assert_page_shows_response(page: &str, response: &Value) {
    let text = response["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    // The example has fixed dates, so its age depends on the day of the run.
    let age_pattern = Regex::new(r"written [0-9]+d ago(; HEAD has gained [^.]*since)?").unwrap();
    page.assert_contains(&age_pattern.replace(text, "written 3d ago"));
}

#[test]
fn session_page_matches_hook_responses() {
    let repo = create_example_project();
    let page = include_str!("../../docs/session.md");
    assert_page_shows_response(page, &repo.run_hook("sessionstart", json!({})));
    let payload = json!({"prompt": "Why does the tax sandbox reject this order?"});
    assert_page_shows_response(page, &repo.run_hook("userpromptsubmit", payload));
}

#[test]
fn readme_example_matches_hook_response() {
    const LATER_UNIX_SECONDS: i64 = 1_776_000_000;

    let repo = create_example_project();
    let mut log_text = EXAMPLE_LOG.to_owned();
    for index in 0..200 {
        let fields = json!({"body": format!("Use layout {index} for the product catalog's landing page")});
        log_text.push_str(&format_event_line(&create_id_at(LATER_UNIX_SECONDS, index), "decision", fields));
    }
    repo.write_file(repo.get_hub_path(EXAMPLE_LOG_PATH), log_text);
    repo.get_session_context().assert_not_contains("idempotency");

    repo.write_file("src/payments/charge.rs", "");
    let tool_input = json!({"file_path": repo.resolve_path("src/payments/charge.rs")});
    let response = repo.run_hook("posttooluse", json!({"tool_name": "Read", "tool_input": tool_input}));
    assert_page_shows_response(include_str!("../../README.md"), &response);
}

#[test]
fn links_between_pages_have_targets() {
    let link_pattern = Regex::new(r"\]\(([^):#]*)#?([a-z0-9-]*)\)").unwrap();
    let mut page_paths = list_files_with_extension(&Path::new(PACKAGE_ROOT).join("docs"), "md");
    page_paths.extend(ROOT_PAGES.map(|name| Path::new(PACKAGE_ROOT).join(name)));
    for page_path in page_paths {
        for captures in link_pattern.captures_iter(&fs::read_to_string(&page_path).unwrap()) {
            let (link, [relative_path, anchor]) = captures.extract();
            let target_path = if relative_path.is_empty() {
                page_path.clone()
            } else {
                page_path.with_file_name(relative_path)
            };
            assert!(target_path.exists(), "{page_path:?} has the broken link {link}");
            assert!(
                anchor.is_empty() || has_anchor(&target_path, anchor),
                "{page_path:?} has the broken link {link}"
            );
        }
    }
}

fn has_anchor(page_path: &Path, anchor: &str) -> bool {
    let page = fs::read_to_string(page_path).unwrap();
    let mut headings = page.lines().filter(|line| line.starts_with('#'));
    headings.any(|line| line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-") == anchor)
}
