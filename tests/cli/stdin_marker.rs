//! `-` reads standard input or is refused. It is never taken for text.

use crate::support::{TestEnvironment, TextAssertions};

#[test]
fn marker_beside_other_words_is_refused() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Which region?");
    let expected_log = repo.read_log();
    for command_line in [
        "emit --type decision Title -",
        "emit --type decision - Title",
        "emit --type decision - -",
        "emit --type decision ' - '",
        &format!("reply {question_id} Frankfurt -"),
    ] {
        repo.with_stdin("details").run_director(command_line).assert_failure(2, "whole text");
    }
    assert_eq!(repo.read_log(), expected_log);
}

#[test]
fn marker_in_other_argument_is_refused_with_its_name() {
    let repo = TestEnvironment::with_adopted_repo();
    let id = repo.emit_event("open-item", "one");
    let expected_log = repo.read_log();
    for (command_line, argument_name) in [
        ("emit --type note --area - x", "--area"),
        ("emit --type note --to=- x", "--to"),
        ("emit --type handoff --stage -", "--stage"),
        ("emit --type handoff --next - -", "--next"),
        (&format!("resolve {id} --why -"), "--why"),
        (&format!("reopen {id} --why -"), "--why"),
        (&format!("redact {id} --why -"), "--why"),
        (&format!("promote {id} --to -"), "--to"),
        ("search one -", "[WORDS]"),
        ("log --area -", "--area"),
        ("plugin new -", "<NAME>"),
    ] {
        let output = repo.with_stdin("details").run_director(command_line);
        output.assert_failure(2, "cannot be `-`").stderr.assert_contains(argument_name);
    }
    assert_eq!(repo.read_log(), expected_log);
}

#[test]
fn lone_marker_reads_reply_from_stdin() {
    let repo = TestEnvironment::with_adopted_repo();
    let question_id = repo.emit_escalation("Which region?");
    let answer_id =
        repo.with_stdin("Frankfurt").run_director(&format!("reply {question_id} -")).parse_event_id();
    repo.capture_stdout(&format!("show {answer_id}")).assert_contains("\n\nFrankfurt\n");
}

#[test]
fn hyphen_inside_quoted_text_is_stored() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_director("emit --type decision 'cursors - not offsets'").assert_success();
    repo.capture_stdout("render").assert_contains("cursors - not offsets");
}
