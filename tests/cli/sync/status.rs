//! What `status` reports in a synced hub.

use jiff::Timestamp;
use serde_json::json;

use super::{create_machines, sync_machines};
use crate::merged::{create_finished_branch, get_state};
use crate::support::events::{SECONDS_PER_HOUR, get_unix_seconds};
use crate::support::files::list_files;
use crate::support::{TestEnvironment, TextAssertions};

fn set_last_sync_age(machine: &TestEnvironment, age_seconds: i64) {
    let paths = list_files(&machine.get_home_path(".local/share/director/sync"));
    let path = paths.iter().find(|path| path.ends_with("succeeded.json")).unwrap();
    let time = Timestamp::from_second(get_unix_seconds() - age_seconds).unwrap();
    machine.write_file(path, json!({"at": time}).to_string());
}

#[test]
fn status_warns_while_last_sync_is_over_an_hour_old() {
    let [laptop] = create_machines(["laptop"]);
    set_last_sync_age(&laptop, SECONDS_PER_HOUR / 2);
    assert_eq!(laptop.capture_stderr("status"), "");
    set_last_sync_age(&laptop, 2 * SECONDS_PER_HOUR);
    laptop
        .capture_stderr("status")
        .assert_contains("the last sync was 2h ago")
        .assert_contains("director sync");
    sync_machines(&[&laptop]);
    assert_eq!(laptop.capture_stderr("status"), "");
}

#[test]
fn status_shows_merge_that_another_machine_detected() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    create_finished_branch(&laptop, "topic");
    sync_machines(&[&laptop, &desktop]);
    assert_eq!(get_state(&desktop, "topic"), "active");
    laptop.run_git("merge -q topic");
    sync_machines(&[&laptop, &desktop]);
    assert_eq!(get_state(&desktop, "topic"), "merged");
}
