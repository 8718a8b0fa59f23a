//! The queue of undelivered notifications.

use std::fs::File;
use std::path::PathBuf;

use super::fixture::{assert_equal_except, find_event_id, restore_directory, restore_hub};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions, wait_until};

const QUESTION: &str = "Who approves the budget?";

fn restore_queue(notify_script: &str) -> TestEnvironment {
    let repo = restore_hub();
    restore_directory(&repo, "notify", &repo.get_hub_path("notify"));
    repo.write_config(&format!("[notify]\ncommand = ['sh', '-c', '{notify_script}']\n"));
    repo
}

fn get_notification_path(repo: &TestEnvironment) -> PathBuf {
    repo.get_hub_path(&format!("notify/{}.json", find_event_id(repo, QUESTION)))
}

#[test]
fn worker_delivers_stored_notification() {
    let repo = restore_queue("cat > delivered");
    let notification_path = get_notification_path(&repo);
    repo.run_director("status").assert_success();
    wait_until(|| !notification_path.exists());

    let question_id = find_event_id(&repo, QUESTION);
    let message = repo.read_file(repo.get_home_path("delivered"));
    assert_eq!(message, format!("{TEST_PROJECT_KEY}\n{question_id}\n{QUESTION}\n"));
}

#[test]
fn failed_delivery_updates_stored_notification() {
    let repo = restore_queue("echo still offline >&2; exit 3");
    let notification_path = get_notification_path(&repo);
    let stored_notification = repo.read_json(&notification_path);
    repo.run_director("status").assert_success();
    wait_until(|| repo.read_file(&notification_path).contains("still offline"));

    let notification = repo.read_json(&notification_path);
    assert_equal_except(&notification, &stored_notification, &["/since", "/failures", "/last_error"]);
    assert_eq!(notification["failures"], stored_notification["failures"].as_u64().unwrap() + 1);
}

#[test]
fn doctor_reads_stored_notification_error() {
    let repo = restore_queue("true");
    // Holding the queue's lock keeps a worker from delivering the notification first.
    let lock_file = File::create(repo.get_hub_path("notify/.lock")).unwrap();
    lock_file.lock().unwrap();
    repo.get_doctor_findings("notify")
        .assert_contains(&find_event_id(&repo, QUESTION))
        .assert_contains("no signal");
}
