//! `open-items --risk` and `--all-projects`.

use serde_json::json;

use crate::support::events::{SECONDS_PER_DAY, create_id_seconds_ago, format_event_line};
use crate::support::{TestEnvironment, TextAssertions};

const LIST_QUESTIONS: &str = "open-items --risk escalate --all-projects";

#[test]
fn question_is_listed_in_full_with_project_and_age() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = create_id_seconds_ago(3 * SECONDS_PER_DAY);
    let long_line = "x".repeat(2000);
    let body = format!("Which region?\n\n## options\n  - \u{1b}[31m{long_line}");
    repo.append_to_log(format_event_line(
        &question_id,
        "open-item",
        json!({"risk": "escalate", "body": body}),
    ));
    repo.emit_event("open-item", "add an index");

    let expected = format!(
        "{question_id} [risk:escalate] 3d ago · git.example-acme-api · other\n  > Which region?\n  >\n  \
         > ## options\n  >   -  [31m{long_line}\n"
    );
    assert_eq!(repo.capture_stdout(LIST_QUESTIONS), expected);
}

#[test]
fn listed_ids_of_every_project_can_be_answered_outside_repo() {
    let api = TestEnvironment::with_adopted_repo();
    let expected_ids =
        [api.emit_escalation("which region?"), api.create_adopted_repo("web").emit_escalation("which font?")];
    let home = api.with_home_directory();
    let mut listed_ids = home.collect_listed_ids(LIST_QUESTIONS);
    listed_ids.retain(|id| !id.is_empty());
    assert_eq!(listed_ids, expected_ids);

    for id in listed_ids {
        home.run_director(&format!("reply {id} the first")).assert_success();
    }
    assert_eq!(home.capture_stdout(LIST_QUESTIONS), "(none)\n");
}

#[test]
fn risk_selects_same_items_in_text_and_json() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("which region?");
    let item_id = repo.emit_event("open-item", "add an index");
    for (risk, expected_id, other_id) in
        [("escalate", &question_id, &item_id), ("low", &item_id, &question_id)]
    {
        for flags in ["", "--json", "--all-projects --json"] {
            repo.capture_stdout(&format!("open-items --risk {risk} {flags}"))
                .assert_contains(expected_id)
                .assert_not_contains(other_id);
        }
    }
}
