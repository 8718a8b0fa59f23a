//! `redact --purge`.

use super::{assert_machine_lacks_text, create_machines, read_remote_history, sync_machines};
use crate::support::{TestEnvironment, TextAssertions};

const SECRET: &str = "swordfish";

fn create_machines_with_pushed_secret() -> ([TestEnvironment; 2], String) {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    let event_id = laptop.emit_event("decision", SECRET);
    laptop.emit_event("decision", "before the purge");
    sync_machines(&[&laptop, &desktop]);
    read_remote_history(&laptop).assert_contains(SECRET);
    ([laptop, desktop], event_id)
}

#[test]
fn purge_removes_text_from_history_and_other_machine_does_not_push_it_back() {
    let ([laptop, desktop], event_id) = create_machines_with_pushed_secret();
    desktop.emit_event("decision", "not synced yet");
    laptop.capture_stderr(&format!("redact {event_id} --purge")).assert_contains("rotate");
    read_remote_history(&laptop).assert_not_contains(SECRET);

    sync_machines(&[&desktop, &laptop]);
    read_remote_history(&laptop)
        .assert_not_contains(SECRET)
        .assert_contains("before the purge")
        .assert_contains("not synced yet");
    assert_machine_lacks_text(&laptop, SECRET);
    assert_machine_lacks_text(&desktop, SECRET);
    assert_eq!(laptop.capture_stdout("render"), desktop.capture_stdout("render"));
}

#[test]
fn purge_keeps_push_that_other_machine_makes_during_it() {
    let ([laptop, desktop], event_id) = create_machines_with_pushed_secret();
    desktop.emit_event("decision", "during the purge");
    // Creating the root commit is the last step before the forced push.
    let desktop_sync = format!("HOME='{}' director sync", desktop.home_directory.display());
    let git_wrapper = format!(
        "PATH=${{PATH#*:}}:${{PATH%%:*}}\n\
         case \"$*\" in *hash-object*) {desktop_sync} >/dev/null </dev/null;; esac\n\
         exec git \"$@\""
    );
    laptop.write_script(laptop.get_home_path("bin/git"), &git_wrapper);

    laptop.run_director(&format!("redact {event_id} --purge")).assert_success();
    read_remote_history(&laptop).assert_contains("during the purge").assert_not_contains(SECRET);
    laptop.capture_stdout("render").assert_contains("during the purge");
}

#[test]
fn purge_without_id_removes_old_charter_text() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    laptop.write_file(laptop.get_charter_path(), format!("goal\n{SECRET}\n"));
    sync_machines(&[&laptop, &desktop]);
    laptop.write_file(laptop.get_charter_path(), "goal\n");

    laptop.run_director("redact --purge").assert_success();
    sync_machines(&[&desktop]);
    read_remote_history(&laptop).assert_not_contains(SECRET);
    assert_machine_lacks_text(&laptop, SECRET);
    assert_machine_lacks_text(&desktop, SECRET);
}

#[test]
fn rejected_purge_fails_and_leaves_sync_working() {
    let ([laptop, desktop], event_id) = create_machines_with_pushed_secret();
    laptop.run_git("-C ~/remote.git config receive.denyNonFastForwards true");
    laptop.run_director(&format!("redact {event_id} --purge")).assert_failure(1, "not purged");

    sync_machines(&[&laptop, &desktop]);
    assert_machine_lacks_text(&desktop, SECRET);
}

#[test]
fn purge_without_remote_is_refused_before_any_write() {
    let repo = TestEnvironment::with_adopted_repo();
    let event_id = repo.emit_event("decision", SECRET);
    let log = repo.read_log();
    repo.run_director(&format!("redact {event_id} --purge")).assert_failure(2, "sync init");
    assert_eq!(repo.read_log(), log);
}
