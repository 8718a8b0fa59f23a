//! What `search` matches, and in which order.

use serde_json::json;

use super::append_events;
use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn query_matches_other_forms_of_a_word() {
    let repo = TestEnvironment::with_adopted_repo();
    let cases = [
        ("Caching is per tenant", "cache"),
        ("The office in Zürich", "ZURICH"),
        ("The cafe menu", "café"),
        ("Call fetchInvoiceTotals first", "invoice"),
        ("Set retry_budget to three", "retryBudget"),
        ("数据库连接池的大小", "连接池"),
        ("分页使用游标", "页"),
        ("데이터베이스를 백업한다", "백업"),
        ("Authentication uses passkeys", "auth"),
        ("Pagination uses cursors", "paginat"),
    ];
    let ids = cases.map(|(body, _)| repo.emit_event("decision", body));
    for ((_, query), id) in cases.into_iter().zip(ids) {
        assert_eq!(repo.collect_listed_ids(&format!("search {query}")), [id], "{query}");
    }
}

#[test]
fn event_with_more_of_the_words_ranks_first() {
    let repo = TestEnvironment::with_adopted_repo();
    let best_id = repo.emit_event("decision", "Cursor pagination for the orders API");
    let partial_id = repo.emit_event("note", "Orders ship daily");
    repo.emit_event("note", "What is the plan for the release");
    let listed_ids = repo.collect_listed_ids("search 'what is the orders pagination strategy?'");
    assert_eq!(listed_ids, [best_id, partial_id]);
}

#[test]
fn short_word_does_not_match_inside_other_words() {
    let repo = TestEnvironment::with_adopted_repo();
    let decision_id = repo.emit_event("decision", "The UI uses templates");
    repo.emit_event("note", "The build required a retry");
    assert_eq!(repo.collect_listed_ids("search ui"), [decision_id]);
}

#[test]
fn live_event_ranks_above_retired_one_that_matches_better() {
    let repo = TestEnvironment::with_adopted_repo();
    let retired_id = repo.emit_event("decision", "Quota: quota per user");
    let live_id = repo.emit_event(&format!("decision --refs {retired_id}"), "One quota for each whole team");
    assert_eq!(repo.collect_listed_ids("search quota"), [live_id, retired_id]);
}

#[test]
fn query_has_no_syntax() {
    let repo = TestEnvironment::with_adopted_repo();
    let note_id = repo.emit_event("note", "quota");
    for query in ["NOT quota", "-quota", "\"quota", "body:quota^2", "(quota AND absent)", "quota*"] {
        assert_eq!(repo.collect_listed_ids(&format!("search -- '{query}'")), [note_id.as_str()], "{query}");
    }
}

#[test]
fn query_of_symbols_matches_nothing_and_names_grep() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("note", "a .* b");
    let streams = repo.run_director("search '.*'").assert_success();
    assert_eq!(streams.stdout, "(none)\n");
    streams.stderr.assert_contains("log --grep");
}

#[test]
fn truncation_is_reported_only_if_more_events_match() {
    let repo = TestEnvironment::with_adopted_repo();
    append_events(&repo, "decision", 3, |index| json!({"body": format!("Cache rule {index}")}));
    repo.emit_event("note", "cache");
    for (limit, is_truncated) in [(2, true), (3, false), (0, false)] {
        let command_line = format!("search cache --type decision --limit {limit}");
        assert_eq!(repo.capture_stderr(&command_line).contains("there is more"), is_truncated, "{limit}");
        let response = repo.run_director(&format!("{command_line} --json")).parse_json();
        assert_eq!(response["truncated"], is_truncated, "{limit}");
        assert_eq!(response["records"].as_array().unwrap().len(), if is_truncated { 2 } else { 3 });
    }
}

#[test]
fn path_selects_events_of_file_its_directories_and_its_contents() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("src/tax/a b.rs", "");
    let directory_id = repo.emit_event("decision --path src/tax", "rounding");
    let file_id = repo.emit_event("decision --path 'src/tax/a b.rs'", "rounding");
    let sibling_id = repo.emit_event("decision --path src/tax/c.rs", "currency");
    repo.emit_event("decision --path src/taxi", "rounding");
    repo.emit_event("decision", "rounding");
    let listed_ids = repo.with_directory("src").collect_listed_ids("search --path 'tax/a b.rs'");
    assert_eq!(listed_ids, [file_id.as_str(), &directory_id]);
    assert_eq!(
        repo.collect_listed_ids("search --path ./src/tax/"),
        [sibling_id.as_str(), &file_id, &directory_id]
    );
    assert_eq!(repo.collect_listed_ids("search currency --path src"), [sibling_id]);
}

#[test]
fn all_projects_share_one_ranking() {
    let api = TestEnvironment::with_adopted_repo();
    let web = api.create_adopted_repo("web");
    let best_id = api.emit_event("note", "webhook signature");
    let second_id = web.emit_event("note", "webhook");
    let third_id = api.emit_event("note", "a note about many things, and one of those is a webhook");
    assert_eq!(
        web.collect_listed_ids("search webhook signature --all-projects"),
        [best_id, second_id, third_id]
    );
}

#[test]
fn duplicate_unterminated_and_pending_lines_are_listed_once() {
    let repo = TestEnvironment::with_adopted_repo();
    let line = format_event_line(&create_id_seconds_ago(9), "note", json!({"body": "quota"}));
    let last_line = format_event_line(&create_id_seconds_ago(5), "note", json!({"body": "quota"}));
    repo.append_to_log([&line, &line, last_line.trim_end()].concat());
    repo.with_read_only_hub(|| {
        repo.emit_event("note", "pending quota");
        assert_eq!(repo.collect_listed_ids("search quota").len(), 3);
    });
}

#[test]
fn line_shows_excerpt_around_inflected_match() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", &format!("{} retries are capped", "filler ".repeat(100)));
    repo.capture_stdout("search retry").assert_contains(" …").assert_contains("retries are capped");
}

#[test]
fn retired_best_match_keeps_its_rank_among_hundreds_of_weaker_matches() {
    let repo = TestEnvironment::with_adopted_repo();
    let retired_id = repo.emit_event("decision", "Keytab keytab");
    repo.emit_event(&format!("decision --refs {retired_id}"), "Use passkeys");
    let weak_id = repo.emit_event("note", &format!("Filler\nkeytab{}", " filler".repeat(100)));
    append_events(&repo, "note", 600, |_| json!({"body": "Keytab rotation"}));
    let listed_ids = repo.collect_listed_ids("search keytab --limit 0");
    assert_eq!(listed_ids[600..], [retired_id, weak_id]);
}
