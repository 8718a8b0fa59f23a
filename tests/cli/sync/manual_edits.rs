//! Lines that the user edits or deletes after they were synced.

use super::{assert_machine_lacks_text, create_machines, read_remote_history, sync_machines};
use crate::support::TextAssertions;

#[test]
fn edited_line_is_neither_restored_nor_sent_and_warns_until_redacted() {
    // One replacement sorts before the original, and one after it.
    for replacement in ["*********", "xxxxxxxxx"] {
        let [laptop, desktop] = create_machines(["laptop", "desktop"]);
        let event_id = laptop.emit_event("decision", "swordfish");
        sync_machines(&[&laptop, &desktop]);
        laptop.write_log(laptop.read_log().replace("swordfish", replacement));

        let hint = format!("director redact {event_id}");
        laptop.capture_stderr("sync").assert_contains(&hint);
        desktop.run_director("redact --purge").assert_success();
        laptop.capture_stderr("sync").assert_contains(&hint);
        laptop.read_log().assert_not_contains("swordfish");
        read_remote_history(&laptop).assert_not_contains(replacement);

        laptop.run_director(&format!("redact {event_id}")).assert_success();
        assert_eq!(laptop.capture_stderr("sync"), "");
        sync_machines(&[&desktop]);
        assert_machine_lacks_text(&desktop, "swordfish");
    }
}

#[test]
fn deleted_line_is_restored_with_warning() {
    let [laptop] = create_machines(["laptop"]);
    let event_id = laptop.emit_event("decision", "use cursors");
    sync_machines(&[&laptop]);
    laptop.write_log("");

    laptop.capture_stderr("sync").assert_contains(&event_id).assert_contains("director redact");
    laptop.read_log().assert_contains("use cursors");
    assert_eq!(laptop.capture_stderr("sync"), "");
}

#[test]
fn reformatted_line_is_not_reported_as_edited() {
    let [laptop] = create_machines(["laptop"]);
    laptop.emit_event("decision", "use cursors");
    sync_machines(&[&laptop]);
    laptop.write_log(laptop.read_log().replace("\":", "\": "));
    assert_eq!(laptop.capture_stderr("sync"), "");
}
