//! The full text of errors and warnings. Other tests match only a keyword of each.

use serde_json::json;

use super::sample_hub::{
    ACTIVE_DECISION, CLOSE_MARKER, CLOSED_ITEM, NOTE, OPEN_ITEM, PROMOTE_MARKER, PROMOTED_DECISION,
    SUPERSEDED_DECISION, create_sample_transcript,
};
use super::transcript::Transcript;
use crate::components::{ComponentSpec, build_empty_component};
use crate::support::TestEnvironment;

fn check_errors(name: &str, command_lines: &[&str]) {
    let mut transcript = create_sample_transcript();
    transcript.record_all(command_lines);
    transcript.assert_error_snapshot(name);
}

#[test]
fn usage_errors_match_snapshot() {
    check_errors("usage", &["stauts", "emit --type idea x", "show", "log --since 03/04"]);
}

#[test]
fn lookup_errors_match_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.environment.append_to_log(concat!(
        r#"{"id":"01HK0018000000000000000001","schema_version":1,"type":"note","workstream":"w"}"#,
        "\n"
    ));
    transcript.record_all(&[
        "show 01HK9999",
        "show 01HK",
        "show nonsense",
        &format!("show {NOTE}"),
        "render --project git.example-acme-apo",
        "render --project ../..",
        "done --workstream nobody",
        "open-items --workstream api-main-a81a5cb8",
    ]);
    transcript.assert_error_snapshot("lookup");
}

#[test]
fn errors_outside_adopted_repo_match_snapshot() {
    let home = TestEnvironment::new();
    let mut transcript = Transcript::new(&home);
    transcript.record_all(&["adopt", "adopt missing", "render", "emit --type note x"]);
    transcript.environment = home.create_repo("api");
    transcript.record("open");
    transcript.assert_error_snapshot("outside_adopted_repo");
}

#[test]
fn emit_errors_match_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.record_all(&[
        "emit --type note",
        "emit --type note --risk escalate x",
        "emit --type note --stage beta x",
        "emit --type note --refs 01HK9999 x",
        &format!("emit --type note --conclude {NOTE} x"),
        "emit --type note https://app:hunter2@db.example",
    ]);
    transcript.record_shell("head -c 65537 /dev/zero | tr '\\0' x | director emit --type note -");
    transcript.record_shell("yes 2>/dev/null | director emit --type note -");
    transcript.record_shell("printf '\\377' | director emit --type note -");
    transcript.assert_error_snapshot("emit");
}

#[test]
fn open_item_errors_match_snapshot() {
    check_errors(
        "open_items",
        &[
            &format!("resolve {NOTE}"),
            &format!("resolve {CLOSED_ITEM}"),
            &format!("resolve {CLOSE_MARKER}"),
            &format!("reply {CLOSED_ITEM} yes"),
            &format!("reopen {OPEN_ITEM}"),
            &format!("reopen {CLOSED_ITEM}"),
            &format!("reopen {CLOSED_ITEM}"),
            &format!("ack {NOTE}"),
        ],
    );
}

#[test]
fn promote_errors_match_snapshot() {
    let mut transcript = create_sample_transcript();
    for id in [NOTE, SUPERSEDED_DECISION, PROMOTED_DECISION, PROMOTE_MARKER] {
        transcript.record(&format!("promote {id} --to docs/a.md"));
    }
    for target in ["''", "/etc/a", "C:a", "file:///a", "docs/../../a"] {
        transcript.record(&format!("promote {ACTIVE_DECISION} --to {target}"));
    }
    transcript.assert_error_snapshot("promote");
}

#[test]
fn corrupt_log_warnings_match_snapshot() {
    let mut transcript = create_sample_transcript();
    let repo = transcript.environment.clone();
    repo.append_to_log("<<<<<<< HEAD\n\0\0\0\n{\"id\":\"01HK0030\n");
    for event in [
        json!({"id": "01HK0031000000000000000000", "schema_version": 1, "type": "idea", "workstream": "w"}),
        json!({"id": "01HK0032000000000000000000", "schema_version": 2, "type": "note", "workstream": "w"}),
        json!({"id": "01HK0018000000000000000000", "schema_version": 1, "type": "note", "workstream": "w"}),
    ] {
        repo.append_to_log(format!("{event}\n"));
    }
    transcript.record("open-items");
    transcript.assert_error_snapshot("corrupt_log");
}

#[test]
fn unreadable_log_errors_match_snapshot() {
    let repo = TestEnvironment::with_adopted_repo();
    std::fs::create_dir(repo.get_log_path()).unwrap();
    let mut transcript = Transcript::new(&repo);
    transcript.record("render");
    transcript.record_hook("sessionstart", json!({}));
    transcript.assert_error_snapshot("unreadable_log");
}

#[test]
fn config_errors_match_snapshot() {
    let mut transcript = Transcript::new(&TestEnvironment::with_adopted_repo());
    for config in ["[projections]\n\nrendr = 'x'\n", "[projections]\nrender = 'missing'\n"] {
        transcript.environment.write_config(config);
        transcript.record("render");
    }
    transcript.assert_error_snapshot("config");
}

#[test]
fn plugin_errors_match_snapshot() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut transcript = Transcript::new(&repo);
    repo.write_file(repo.get_config_path("plugins/bad.j2"), "\n{{ open_itmes }}");
    transcript.record_all(&["view bad", "view bda", "view ./missing.j2", "plugin new ../up", "plugin trust"]);
    repo.write_file("../outside.j2", "x");
    repo.write_file(".director.toml", "[projections]\nrender = '../outside.j2'\n");
    transcript.record("plugin trust");
    repo.write_file("team.j2", "x");
    repo.write_file(".director.toml", "[projections]\nrender = 'team.j2'\n");
    transcript.record("render");
    transcript.assert_error_snapshot("plugin");
}

#[test]
fn component_errors_match_snapshot() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.create_adopted_repo("web");
    repo.write_config("[plugins.loop]\nfuel = 1000\n");
    let mut transcript = Transcript::new(&repo);
    for (name, component) in [
        ("loop", ComponentSpec::from_body("(loop (br 0))").build()),
        ("trap", ComponentSpec::from_body("unreachable").build()),
        ("recursion", ComponentSpec::from_body("(call $recurse)").build()),
        ("memory", ComponentSpec::from_body("(drop (memory.grow (i32.const 10000)))").build()),
        ("escape", ComponentSpec::from_output("\x1b[2J").build()),
        ("scope", ComponentSpec::from_charter_call("git.example-acme-web").build()),
        ("newer", build_empty_component("1.7.0")),
        ("older", build_empty_component("0.9.0")),
        ("module", wat::parse_str("(module)").unwrap()),
        ("text", b"#!/bin/sh".to_vec()),
    ] {
        repo.write_file(repo.get_config_path(&format!("plugins/{name}.wasm")), component);
        transcript.record(&format!("view {name}"));
    }
    transcript.assert_error_snapshot("component");
}

#[test]
fn gate_errors_match_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.record_all(&["gate", "gate --json"]);
    transcript.environment.emit_event("handoff", "Paused");
    transcript.environment.write_file("AGENTS.md", "one set of rules\n");
    transcript.environment.write_file("CLAUDE.md", "another\n");
    transcript.record("gate");
    transcript.assert_error_snapshot("gate");
}

#[test]
fn install_errors_match_snapshot() {
    let home = TestEnvironment::new();
    let mut transcript = Transcript::new(&home);
    home.write_file(".claude/settings.json", "{\"hooks\": []}");
    home.write_file(".config/opencode/plugin/director.js", "// someone else's\n");
    transcript.record_all(&["install", "install --opencode"]);
    transcript.assert_error_snapshot("install");
}

#[test]
fn doctor_failures_match_snapshot() {
    let repo = TestEnvironment::new().create_repo("api");
    let mut transcript = Transcript::new(&repo);
    transcript.record("doctor");
    repo.run_director("install").assert_success();
    transcript.record_shell("DIRECTOR_DISABLE=1 director doctor");
    repo.write_file(repo.get_home_path(".claude/settings.json"), "{}");
    transcript.record("doctor");
    transcript.assert_error_snapshot("doctor");
}

#[test]
fn sync_errors_match_snapshot() {
    let mut transcript = create_sample_transcript();
    // Git's own message depends on its version.
    transcript.add_filter(r"fatal: .*", "[GIT ERROR]");
    transcript.record_all(&["sync", "sync init ../missing.git"]);
    let repo = transcript.environment.clone();
    repo.run_git("init -q --bare ../remote.git");
    repo.run_director("sync init ../remote.git").assert_success();
    repo.emit_event("note --allow-secret", "https://app:hunter2@db.example");
    transcript.record("sync");
    std::fs::remove_dir_all(repo.get_home_path("remote.git")).unwrap();
    transcript.record_all(&["sync", "status --project git.example-acme-web"]);
    transcript.assert_error_snapshot("sync");
}
