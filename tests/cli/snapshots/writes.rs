//! Output of the commands that change the hub.

use super::sample_hub::{
    ACTIVE_DECISION, ANSWER, CLOSED_ITEM, ESCALATION, MAIL, MAIN_WORKSTREAM_ID, NOTE, OPEN_ITEM,
    RESUME_POINT, check_output, create_sample_transcript,
};

#[test]
fn emit_output_matches_snapshot() {
    check_output(
        "emit",
        &[
            "emit --type open-item --risk escalate 'Which tax provider?'",
            &format!("emit --type decision --area api --refs {ACTIVE_DECISION} 'Signed cursors'"),
            "emit --type handoff --stage rollout --next 'watch the logs'",
            "emit --type note --project git.example-acme-web --to all 'The API is ready'",
        ],
    );
}

#[test]
fn emit_conclude_output_matches_snapshot() {
    check_output(
        "emit_conclude",
        &[&format!("emit --type note --conclude {RESUME_POINT} Shipped"), "log --limit 1"],
    );
}

#[test]
fn resolve_output_matches_snapshot() {
    check_output("resolve", &[&format!("resolve {OPEN_ITEM} {ESCALATION} --why obsolete"), "log --limit 1"]);
}

#[test]
fn reopen_output_matches_snapshot() {
    check_output("reopen", &[&format!("reopen {CLOSED_ITEM} --why 'failed again'"), "log --limit 1"]);
}

#[test]
fn reply_output_matches_snapshot() {
    check_output("reply", &[&format!("reply {ESCALATION} 'The CFO'"), "log --limit 2"]);
}

#[test]
fn ack_output_matches_snapshot() {
    check_output("ack", &[&format!("ack {MAIL} {ANSWER}"), "inbox"]);
}

#[test]
fn promote_output_matches_snapshot() {
    check_output("promote", &[&format!("promote {ACTIVE_DECISION} --to docs/paging.md"), "log --limit 1"]);
}

#[test]
fn redact_output_matches_snapshot() {
    check_output(
        "redact",
        &[&format!("redact {NOTE} --why leaked"), &format!("show {NOTE}"), "log --limit 1"],
    );
}

#[test]
fn charter_set_output_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.record_shell("echo 'Goal: ship' | director charter --set");
    transcript.record("charter");
    transcript.assert_output_snapshot("charter_set");
}

#[test]
fn pending_write_output_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    let repo = transcript.environment.clone();
    repo.with_read_only_hub(|| transcript.record_all(&["emit --type note 'From a sandbox'", "heartbeat"]));
    transcript.assert_output_snapshot("pending_write");
}

#[test]
fn session_commands_output_matches_snapshot() {
    check_output(
        "session_commands",
        &["register", "heartbeat", "status", "done", &format!("done --workstream {MAIN_WORKSTREAM_ID}")],
    );
}

#[test]
fn repair_output_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.record("repair");
    let repo = transcript.environment.clone();
    repo.append_to_log("<<<<<<< HEAD\n{\"id\":\"01HK0030");
    repo.append_to_log(
        r#"{"id":"01HK0031000000000000000000","schema_version":1,"type":"note","workstream":"w"}"#,
    );
    repo.append_to_log("\n");
    transcript.record("repair");
    transcript.assert_output_snapshot("repair");
}

#[test]
fn sync_output_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.environment.adopt_repo();
    transcript.environment.run_git("init -q --bare ../remote.git");
    transcript.record_all(&["sync init ../remote.git", "sync"]);
    transcript.record_shell("cd && DIRECTOR_HUB=$HOME/second-hub director sync init remote.git");
    transcript.record("sync disconnect");
    transcript.assert_output_snapshot("sync");
}
