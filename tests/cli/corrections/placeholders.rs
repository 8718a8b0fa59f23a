//! A printed command that is pasted unedited records nothing.

use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn every_text_parameter_rejects_bare_placeholder() {
    let repo = TestEnvironment::with_adopted_repo();
    let handoff_id = repo.emit_event("handoff", "half done");
    let item_id = repo.emit_event("open-item", "rotate the key");
    let log = repo.read_log();
    for command_line in [
        format!("emit --type note --conclude {handoff_id} TEXT"),
        "emit --type handoff --next TEXT half done".to_owned(),
        "emit --type decision …".to_owned(),
        format!("amend {item_id} TEXT"),
        format!("resolve {item_id} --why TEXT"),
        format!("retract {item_id} --why '<TEXT>'"),
        format!("redact {item_id} --why ..."),
    ] {
        repo.run_director(&command_line).assert_failure(2, "only the placeholder");
    }
    assert_eq!(repo.read_log(), log);
}

#[test]
fn text_that_contains_placeholder_is_recorded() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "Store ids as TEXT...");
    repo.capture_stdout("render").assert_contains("Store ids as TEXT...");
}
