//! Queries by time, area, workstream, path, text and reference.

use serde_json::json;

use super::install_template;
use crate::support::TestEnvironment;

const START_TIME: u64 = 1_700_000_000;
const WEEK_QUERY: &str = "query(since=1700360000, until=1700964799)";

fn render_template(repo: &TestEnvironment, template: &str) -> String {
    install_template(repo, "case", template);
    repo.capture_stdout("view case --verify")
}

/// Writes one note for each hour, in an id order that is unrelated to their times.
fn create_repo_with_shuffled_notes(note_count: u64) -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    let mut hours: Vec<u64> = (0..note_count).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut hours);
    let mut log = String::new();
    for (index, hour) in hours.into_iter().enumerate() {
        let event = json!({
            "id": ulid::Ulid::from_parts(START_TIME * 1000 + index as u64, 0).to_string(),
            "schema_version": 1,
            "type": "note",
            "workstream": "main",
            "ts": jiff::Timestamp::from_second((START_TIME + hour * 3600) as i64).unwrap(),
            "body": hour.to_string(),
        });
        log.push_str(&format!("{event}\n"));
    }
    repo.write_log(log);
    repo
}

fn measure_week_fuel(note_count: u64) -> u64 {
    let repo = create_repo_with_shuffled_notes(note_count);
    install_template(
        &repo,
        "week",
        &format!("{{% for entry in {WEEK_QUERY} %}}{{{{ entry.body }}}}{{% endfor %}}"),
    );
    let stderr = repo.capture_stderr("view week --debug");
    let (_, text) = stderr.split_once("fuel: ").unwrap();
    text.split(',').next().unwrap().parse().unwrap()
}

#[test]
fn time_query_selects_by_timestamp_and_not_by_id() {
    let repo = create_repo_with_shuffled_notes(3000);
    let template = "{% for entry in query(since=1701800000, until=1701962000) | sort(attribute='time') %}{{ entry.body }},{% endfor %}";
    let expected: String = (500..=545).map(|hour| format!("{hour},")).collect();
    // The first run builds the index, and the second reads it.
    assert_eq!(render_template(&repo, template), expected);
    assert!(repo.get_index_path().exists());
    assert_eq!(render_template(&repo, template), expected);
}

#[test]
fn time_query_includes_events_after_index() {
    let repo = create_repo_with_shuffled_notes(3000);
    repo.run_director("render").assert_success();
    repo.emit_event("note", "today");
    assert_eq!(render_template(&repo, "{{ query(since='1d') | map(attribute='body') | join }}"), "today");
}

#[test]
fn fuel_of_time_query_does_not_grow_with_history() {
    let small_log_fuel = measure_week_fuel(500);
    let large_log_fuel = measure_week_fuel(10_000);
    assert!(large_log_fuel < small_log_fuel * 11 / 10, "{large_log_fuel} against {small_log_fuel}");
}

#[test]
fn query_selects_by_area_text_path_and_workstream() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision --area API --path src/api/list.rs", "paginate");
    repo.emit_event("note --area db", "Vacuum nightly");
    for (arguments, expected) in [
        ("area='api'", "decision"),
        ("text='vacuum'", "note"),
        ("path='src/api'", "decision"),
        ("workstream=workstream, newest_first=true", "note,decision"),
        ("workstream='unknown'", ""),
        ("area='db', kind='decision'", ""),
    ] {
        let template = format!("{{{{ query({arguments}) | map(attribute='kind') | join(',') }}}}");
        assert_eq!(render_template(&repo, &template), expected, "{arguments}");
    }
}

#[test]
fn entry_lists_events_that_reference_it() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("decision", "offsets");
    repo.emit_event("note", "unrelated");
    repo.emit_event(&format!("decision --refs {id}"), "cursors");
    let template = format!("{{{{ find('{id}').referenced_by | map(attribute='body') | join }}}}");
    assert_eq!(render_template(&repo, &template), "cursors");
}

#[test]
fn search_and_area_counts_are_available() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision --area api", "paginate with cursors");
    repo.emit_event("decision --area db", "vacuum nightly");
    repo.emit_event("decision --area db", "index the orders");
    let template = "{{ search('cursor')[0].area }}{% for area, count in count_by_area() %} {{ area }}={{ count }}{% endfor %}";
    assert_eq!(render_template(&repo, template), "api db=2 api=1");
}
