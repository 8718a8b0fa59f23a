//! `report`.

mod file;
mod timeline;

use serde_json::json;

use crate::support::events::{SECONDS_PER_DAY, create_id_at, format_event_line};
use crate::support::log_generator::LogSpec;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

/// 2024-06-01T00:00:00Z
const JUNE_FIRST: i64 = 1_717_200_000;

fn create_repo_with_large_state() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    LogSpec { is_pruned: false, ..LogSpec::new(3000, 1) }.write_log(&repo.get_log_path());
    repo
}

/// Writes 1,200 decisions, 100 a day from `JUNE_FIRST`. Each supersedes the one before.
fn create_repo_with_long_history() -> TestEnvironment {
    let mut log = String::new();
    let mut refs = Vec::new();
    for index in 0..1200 {
        let id = create_id_at(JUNE_FIRST + index / 100 * SECONDS_PER_DAY, index as u128);
        log.push_str(&format_event_line(
            &id,
            "decision",
            json!({"body": format!("rule {index}."), "refs": refs}),
        ));
        refs = vec![id];
    }
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_log(log);
    repo
}

/// Returns the command in `page` that starts with `director <subcommand> `, without `director`.
fn find_command<'a>(page: &'a str, subcommand: &str) -> &'a str {
    let prefix = "<code class=command>director ";
    let offset = page.find(&format!("{prefix}{subcommand} ")).unwrap() + prefix.len();
    page[offset..].split('<').next().unwrap()
}

#[test]
fn report_escapes_markup_in_event_text() {
    let repo = TestEnvironment::with_adopted_repo();
    let markup = "</p><img src=x onerror=alert(1)><script>alert(2)</script>";
    repo.emit_event(&format!("handoff --stage '{markup}' --area '{markup}'"), markup);
    let decision_id = repo.emit_event("decision", markup);
    repo.emit_event(&format!("decision --refs {decision_id}"), markup);
    repo.emit_escalation(markup);
    repo.capture_stdout("report")
        .assert_contains("&lt;img")
        .assert_not_contains("<img")
        .assert_not_contains("<script>alert");
}

#[test]
fn report_is_self_contained_and_bounded_for_large_state() {
    let page = create_repo_with_large_state().capture_stdout("report");
    page.assert_contains("<svg").assert_contains("Not on this page").assert_not_contains("://");
    assert!(page.len() < 1_200_000, "the page has {} bytes", page.len());
}

#[test]
fn report_lists_escalations_before_projects() {
    let page = create_repo_with_large_state().capture_stdout("report");
    assert!(page.find("Needs you").unwrap() < page.find("<h2>Projects").unwrap());
}

#[test]
fn report_passes_verification() {
    let repo = create_repo_with_large_state();
    repo.emit_escalation("Is this event after the indexed ones?");
    repo.run_director("view report --verify").assert_success();
}

#[test]
fn small_project_has_whole_text_of_every_entry() {
    let repo = TestEnvironment::with_adopted_repo();
    let padding = "word ".repeat(2000);
    let decision_id = repo.emit_event("decision", &format!("{padding}old decision"));
    repo.emit_event(&format!("decision --refs {decision_id}"), "new decision");
    repo.emit_event("handoff", &format!("{padding}old handoff"));
    repo.emit_event("handoff", &format!("{padding}new handoff"));
    repo.emit_event("note", &format!("{padding}note"));
    repo.emit_escalation(&format!("{padding}question"));

    let page = repo.capture_stdout("report");
    for ending in ["old decision", "old handoff", "new handoff", "note", "question"] {
        assert!(page.contains(&format!("{padding}{ending}</p>")), "{ending}");
    }
    page.assert_contains("data-omitted-count=\"0\"").assert_not_contains("class=omitted");
}

#[test]
fn superseded_answer_is_shown_with_its_question() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Ship on Friday?");
    let answer_id = repo.run_director(&format!("reply {question_id} yes")).parse_event_id();
    repo.emit_event(&format!("decision --refs {answer_id}"), "Ship on Monday");

    let page = repo.capture_stdout("report");
    let (_, row) = page.split_once(&format!("<li class=row id={answer_id}>")).unwrap();
    let (row, _) = row.split_once("</small>").unwrap();
    row.assert_contains("Ship on Friday?").assert_contains(">yes<").assert_contains("superseded");
}

#[test]
fn notice_counts_omitted_entries_and_its_command_lists_them() {
    let repo = create_repo_with_long_history();
    let page = repo.capture_stdout("report");
    page.assert_contains("Earlier decisions <b>299 of 1,199</b>")
        .assert_contains("<p class=omitted>Not on this page: 900 entries, dated 2024-06-01 to 2024-06-09.")
        .assert_contains("rule 900.")
        .assert_not_contains("rule 899.");
    assert_eq!(repo.collect_listed_ids(find_command(&page, "log")).len(), 900);
}

#[test]
fn old_active_decision_is_shown_with_its_predecessor() {
    let repo = create_repo_with_long_history();
    let old_id = create_id_at(JUNE_FIRST - 2, 1);
    repo.append_to_log(format_event_line(&old_id, "decision", json!({"body": "Use offsets"})));
    let fields = json!({"body": "Use cursors", "refs": [old_id]});
    repo.append_to_log(format_event_line(&create_id_at(JUNE_FIRST - 1, 1), "decision", fields));
    repo.capture_stdout("report").assert_contains("Use cursors</p>").assert_contains("Use offsets</p>");
}

#[test]
fn all_flag_omits_nothing() {
    let page = create_repo_with_long_history().capture_stdout("report --all");
    assert_eq!(page.matches("<li class=row").count(), 1200);
    page.assert_contains("data-omitted-count=\"0\"");
}

#[test]
fn time_range_selects_entries_and_keeps_escalations() {
    let repo = create_repo_with_long_history();
    repo.emit_escalation("Which region?");
    let page = repo.capture_stdout("report --since 2024-06-02 --until 2024-06-03");
    assert_eq!(page.matches("<li class=row").count(), 201);
    page.assert_contains("rule 100.").assert_contains("rule 299.").assert_contains("Which region?");
    page.assert_contains("data-omitted-count=\"1000\"");
}

#[test]
fn reversed_time_range_is_rejected() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_director("report --since 2024-06-02 --until 2024-06-01").assert_failure(2, "--until");
}

#[test]
fn damaged_line_adds_warning() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_escalation("Which region?");
    repo.capture_stdout("report").assert_not_contains("class=warning");

    repo.append_to_log("{\"id\": \"01J\n");
    repo.capture_stdout(&format!("report --project {TEST_PROJECT_KEY}"))
        .assert_contains("<p class=warning role=note><strong>1 line in the log of api cannot be read.");
}

#[test]
fn unedited_reply_command_records_nothing() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_escalation("Which region?");
    let log = repo.read_log();
    let page = repo.capture_stdout("report");
    let command = find_command(&page, "reply");
    repo.run_director(command).assert_exit_code(2);
    for placeholder in ["…", "...", "'\"…\"'", "“…”", "TEXT", "<TEXT>", "<TEXT>..."] {
        repo.run_director(&format!("{command} {placeholder}")).assert_failure(2, "placeholder");
    }
    assert_eq!(repo.read_log(), log);
    repo.run_director(&format!("{command} text")).assert_success();
}
