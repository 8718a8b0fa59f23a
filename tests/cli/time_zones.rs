//! The dates that `log`, `search` and `why` print.

use serde_json::json;

use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn printed_date_is_local_and_selects_event_in_filter() {
    let repo = TestEnvironment::with_adopted_repo();
    let decision_id = create_id_seconds_ago(99);
    let fields = json!({"ts": "2026-03-20T11:00:00Z", "body": "pagination"});
    repo.append_to_log(format_event_line(&decision_id, "decision", fields));
    let note_id = repo.emit_event(&format!("note --refs {decision_id}"), "context");
    let cases = [
        ("UTC", "2026-03-20"),
        ("<-12>12", "2026-03-19"),
        ("Pacific/Kiritimati", "2026-03-21"),
        (":Pacific/Kiritimati", "2026-03-21"),
        ("No/Such_Zone", "2026-03-20"),
    ];
    for (time_zone, date) in cases {
        let repo = repo.with_env("TZ", time_zone);
        let filter = format!("--since {date} --until {date}");
        for command_line in
            [format!("log {filter}"), format!("search pagination {filter}"), format!("why {note_id}")]
        {
            repo.capture_stdout(&command_line).assert_contains(&format!("{decision_id} ({date})"));
        }
    }
}
