//! Credentials that sync withholds, and their release.

use serde_json::{Value, json};

use super::{assert_machine_lacks_text, create_machines, read_remote_history, sync_machines};
use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

fn generate_token(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let random_text: String = (0..36).map(|_| rng.alphanumeric()).collect();
    format!("ghp_{random_text}")
}

/// Writes as Go Director does, which has no filter.
fn append_unfiltered_decision(machine: &TestEnvironment, age_seconds: i64, fields: Value) -> String {
    let event_id = create_id_seconds_ago(age_seconds);
    machine.append_to_log(format_event_line(&event_id, "decision", fields));
    event_id
}

#[test]
fn credential_in_any_field_is_withheld_and_never_sent_after_redaction() {
    let token = generate_token(1);
    for field_name in ["body", "area", "addressed_to", "promoted_to", "unknown"] {
        let [laptop, desktop] = create_machines(["laptop", "desktop"]);
        let event_id = append_unfiltered_decision(&laptop, 100, json!({field_name: token}));
        laptop.emit_event("decision", "harmless");
        laptop.capture_stderr("sync").assert_contains(&event_id).assert_not_contains(&token);
        read_remote_history(&laptop).assert_contains("harmless").assert_not_contains(&event_id);

        laptop.capture_stderr(&format!("redact {event_id}")).assert_not_contains("pushed");
        sync_machines(&[&laptop, &desktop]);
        read_remote_history(&laptop).assert_not_contains(&token);
        assert_machine_lacks_text(&laptop, &token);
        desktop.capture_stdout("render").assert_contains(&format!("{event_id} [redacted]"));
        assert_eq!(laptop.capture_stderr("status"), "");
    }
}

#[test]
fn event_written_with_allow_secret_is_sent_without_releasing_others() {
    let [laptop] = create_machines(["laptop"]);
    append_unfiltered_decision(&laptop, 100, json!({"body": generate_token(1)}));
    laptop.emit_event("decision --allow-secret", &generate_token(2));
    sync_machines(&[&laptop]);
    read_remote_history(&laptop).assert_contains(&generate_token(2)).assert_not_contains(&generate_token(1));
}

#[test]
fn allow_secret_releases_only_named_event() {
    let [laptop] = create_machines(["laptop"]);
    let released_id = append_unfiltered_decision(&laptop, 100, json!({"body": generate_token(1)}));
    let withheld_id = append_unfiltered_decision(&laptop, 50, json!({"body": generate_token(2)}));
    sync_machines(&[&laptop]);
    laptop.run_director("sync --allow-secret").assert_failure(2, &withheld_id);

    laptop
        .capture_stderr(&format!("sync --allow-secret {released_id}"))
        .assert_contains(&withheld_id)
        .assert_not_contains(&released_id);
    read_remote_history(&laptop).assert_contains(&generate_token(1)).assert_not_contains(&generate_token(2));
}

#[test]
fn allow_secret_without_id_releases_only_event_that_was_reported() {
    let [laptop] = create_machines(["laptop"]);
    append_unfiltered_decision(&laptop, 100, json!({"body": generate_token(1)}));
    sync_machines(&[&laptop]);
    append_unfiltered_decision(&laptop, 50, json!({"body": generate_token(2)}));

    laptop.run_director("sync --allow-secret").assert_success();
    read_remote_history(&laptop).assert_contains(&generate_token(1)).assert_not_contains(&generate_token(2));
}

#[test]
fn allow_secret_releases_only_current_text_of_charter() {
    let [laptop] = create_machines(["laptop"]);
    laptop.write_file(laptop.get_charter_path(), generate_token(1));
    laptop.capture_stderr("sync").assert_contains("CHARTER.md");
    laptop.run_director(&format!("sync --allow-secret {TEST_PROJECT_KEY}")).assert_success();

    laptop.write_file(laptop.get_charter_path(), generate_token(2));
    laptop.capture_stderr("sync").assert_contains("CHARTER.md");
    read_remote_history(&laptop).assert_contains(&generate_token(1)).assert_not_contains(&generate_token(2));
}

#[test]
fn credential_in_branch_or_machine_name_is_masked() {
    let [laptop] = create_machines(["laptop"]);
    let token = generate_token(1);
    laptop.run_git(&format!("switch -q -c {token}"));
    laptop.adopt_repo();
    laptop.with_env("DIRECTOR_MACHINE", &token).capture_stdout("sync").assert_contains("activity");
    read_remote_history(&laptop).assert_not_contains(&token);
}
