//! The report's timeline, and its dates.

use std::fs;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{JUNE_FIRST, create_repo_with_large_state};
use crate::support::events::{SECONDS_PER_DAY, create_id_at, create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

fn extract_timeline(page: &str) -> &str {
    &page[page.find("<figure").unwrap()..page.find("</figure>").unwrap()]
}

fn format_date_days_ago(day_count: i64) -> String {
    let time = Timestamp::now() - SignedDuration::from_secs(day_count * SECONDS_PER_DAY);
    TimeZone::UTC.to_datetime(time).date().to_string()
}

#[test]
fn timeline_ends_today() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_log(format_event_line(&create_id_at(JUNE_FIRST, 1), "note", json!({"body": "old"})));
    let start_date = format_date_days_ago(0);
    let page = repo.capture_stdout("report");
    // The command can run across midnight.
    let dates = [start_date, format_date_days_ago(0)];
    assert!(dates.iter().any(|date| page.contains(&format!("<span>{date} (UTC)</span>"))));
}

#[test]
fn peak_includes_items_that_open_and_close_on_one_day() {
    let repo = TestEnvironment::with_adopted_repo();
    let item_ids = ["a", "b", "c"].map(|body| repo.emit_event("open-item", body));
    for item_id in item_ids {
        repo.run_director(&format!("resolve {item_id}")).assert_success();
    }
    repo.emit_event("open-item", "d");
    repo.capture_stdout("report").assert_contains("open items, peak 3<");
}

#[test]
fn amendment_counts_once_and_retraction_closes_item() {
    let time = Timestamp::now().as_second() - SECONDS_PER_DAY;
    let ids = [1, 2, 3, 4, 5].map(|serial_number| create_id_at(time, serial_number));
    let lines = [
        format_event_line(&ids[0], "open-item", json!({"body": "typo"})),
        format_event_line(&ids[1], "open-item", json!({"body": "amended", "retires": [ids[0]]})),
        format_event_line(&ids[2], "note", json!({"body": "retracted", "retires": [ids[1]]})),
        format_event_line(&ids[3], "decision", json!({"body": "typo"})),
        format_event_line(&ids[4], "decision", json!({"body": "amended", "retires": [ids[3]]})),
    ];
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_log(lines.concat());
    repo.capture_stdout("report")
        .assert_contains("5 events, 1 decision; open items: 1 opened, 1 closed, peak 1<");
}

#[test]
fn imported_item_counts_on_day_of_its_timestamp() {
    let date = format_date_days_ago(10);
    let item_id = create_id_seconds_ago(60);
    let item_fields = json!({"body": "imported", "ts": format!("{date}T12:00:00Z")});
    let marker_fields = json!({"status": "closed", "refs": [item_id], "ts": format!("{date}T11:00:00Z")});
    let repo = TestEnvironment::with_adopted_repo();
    repo.append_to_log(format_event_line(&item_id, "open-item", item_fields));
    repo.append_to_log(format_event_line(&create_id_seconds_ago(30), "open-item", marker_fields));
    repo.capture_stdout("report")
        .assert_contains(&format!("{date}: 2 events, 0 decisions; open items: 1 opened, 1 closed, peak 1<"));
}

#[test]
fn dates_are_local_and_labeled_across_offset_change() {
    let repo = TestEnvironment::with_adopted_repo().with_env("TZ", "CET-1CEST,M3.5.0,M10.5.0/3");
    // The offset changes between these two, and the second is after local midnight.
    for (index, timestamp) in ["2024-03-31T00:30:00Z", "2024-03-31T22:30:00Z"].into_iter().enumerate() {
        let id = create_id_at(JUNE_FIRST, index as u128);
        repo.append_to_log(format_event_line(&id, "note", json!({"body": "a", "ts": timestamp})));
    }
    repo.capture_stdout("report --until 2024-03-31")
        .assert_contains("<time datetime=\"2024-03-31T00:30:00Z\">2024-03-31 01:30 CET</time>")
        .assert_contains("Not on this page: 1 entry, dated 2024-04-01.");
}

#[test]
fn corrupt_index_block_does_not_change_timeline() {
    let repo = create_repo_with_large_state();
    let expected_page = repo.capture_stdout("report");
    let mut index_bytes = fs::read(repo.get_index_path()).unwrap();
    let offset = index_bytes.len() * 2 / 3;
    index_bytes[offset..offset + 200].fill(0xff);
    repo.write_file(repo.get_index_path(), index_bytes);
    assert_eq!(extract_timeline(&repo.capture_stdout("report")), extract_timeline(&expected_page));
}
