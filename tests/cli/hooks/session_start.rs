//! The context that a session starts with.

use fastrand::Rng;
use serde_json::json;

use super::get_context_parts;
use crate::support::events::{create_id_at, format_event_line, get_unix_seconds};
use crate::support::fuzz::get_seed_range;
use crate::support::log_generator::LogSpec;
use crate::support::{TEST_REMOTE_URL, TestEnvironment, TextAssertions};

/// Appends open items whose bodies start with `ITEM0000`, `ITEM0001`, and so on. Every tenth is an escalation.
pub(super) fn append_open_items(repo: &TestEnvironment, item_count: usize, body: &str) {
    let start_time = get_unix_seconds() - 5000;
    for index in 0..item_count {
        let risk = if index.is_multiple_of(10) { "escalate" } else { "low" };
        let fields = json!({"risk": risk, "body": format!("ITEM{index:04} {body}")});
        repo.append_to_log(format_event_line(
            &create_id_at(start_time + index as i64, 1),
            "open-item",
            fields,
        ));
    }
}

#[test]
fn session_start_response_has_only_known_keys_for_each_source() {
    let repo = TestEnvironment::new().create_repo("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.emit_escalation("which region?");
    repo.emit_event("open-item", "tidy up");
    for source in ["startup", "resume", "clear", "compact"] {
        let response = repo.run_hook("sessionstart", json!({"session_id": source, "source": source}));
        assert_eq!(
            response["systemMessage"],
            format!("▸ Director: {workstream_id} · 2 open-item(s), 1 need-you · project api")
        );
        assert_eq!(response["hookSpecificOutput"]["hookEventName"], "SessionStart");
        assert_eq!(response.as_object().unwrap().len(), 2, "Codex drops a response with any other key");
    }
}

#[test]
fn session_context_contains_protocol_resume_point_and_digest() {
    let repo = TestEnvironment::with_adopted_repo();
    let handoff_id = repo.emit_event("handoff", "next: backfill");
    repo.emit_escalation("which region?");
    repo.get_session_context()
        .assert_contains("authoritative")
        .assert_contains("<<'EOF'")
        .assert_contains(&format!("Your own resume point is {handoff_id}"))
        .assert_contains("  > next: backfill\n")
        .assert_contains("[risk:escalate] which region?\n");
}

#[test]
fn small_ledger_has_whole_digest_and_no_second_part() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("open-item", "tidy up");
    repo.emit_event("decision --area api", "use cursors");
    repo.create_worktree("side").emit_event("handoff", "paused");

    let context = repo.get_session_context();
    assert!(context.ends_with(&repo.capture_stdout("render")), "{context}");
    assert!(context.len() < 3000, "{} bytes", context.len());
    assert!(repo.run_hook("sessionstartoverflow", json!({})).is_null());
}

#[test]
fn empty_second_part_loads_no_view() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", &"detail ".repeat(100));
    append_open_items(&repo, 10, &"detail ".repeat(40));
    let cache_directory = repo.get_home_path("empty-cache");
    let response =
        repo.with_env("XDG_CACHE_HOME", &cache_directory).run_hook("sessionstartoverflow", json!({}));
    assert!(response.is_null());
    assert!(!cache_directory.exists());
}

#[test]
fn open_prints_both_parts() {
    let repo = TestEnvironment::with_adopted_repo();
    append_open_items(&repo, 100, &"detail ".repeat(40));
    let [first_part, second_part] = get_context_parts(&repo);
    assert!(second_part.starts_with("# Director, continued\n"), "{second_part}");
    let output = repo.with_env("DIRECTOR_SESSION_ID", "s1").capture_stdout("open");
    assert_eq!(output, format!("{first_part}\n{second_part}"));
}

#[test]
fn item_of_second_part_is_not_pushed_again() {
    let repo = TestEnvironment::with_adopted_repo();
    let fields = json!({"body": "Rotate the Kerberos keytab weekly"});
    repo.append_to_log(format_event_line(&create_id_at(get_unix_seconds() - 9000, 1), "open-item", fields));
    append_open_items(&repo, 99, &"detail ".repeat(40));
    let prompt = "Change the schedule of the Kerberos keytab rotation.";

    for (session_id, hook_names) in [
        ("s1", &["sessionstartoverflow", "sessionstart"][..]),
        ("s2", &["sessionstart", "sessionstartoverflow"]),
        ("s3", &["sessionstart"]),
    ] {
        for hook_name in hook_names {
            repo.run_hook(hook_name, json!({"session_id": session_id, "source": "startup"}));
        }
        let response = repo.run_hook("userpromptsubmit", json!({"session_id": session_id, "prompt": prompt}));
        assert_eq!(response.to_string().contains("Kerberos"), hook_names.len() == 1, "{session_id}");
    }
}

#[test]
fn omitted_decisions_are_counted_by_area() {
    let repo = TestEnvironment::with_adopted_repo();
    let start_time = get_unix_seconds() - 5000;
    let areas = [json!("db"), json!("db"), json!("public api"), json!(null)];
    for index in 0..1000 {
        let area = if index < 400 { &areas[index % areas.len()] } else { &json!("ui") };
        let fields = json!({"area": area, "body": format!("RULE {}", "detail ".repeat(40))});
        repo.append_to_log(format_event_line(
            &create_id_at(start_time + index as i64, 1),
            "decision",
            fields,
        ));
    }

    let [context, second_part] = get_context_parts(&repo);
    let listed_count = context.matches("RULE").count();
    assert!(listed_count >= 50, "{context}");
    context.assert_contains(&format!(
        "(+{} more decision(s): `director search WORDS`. By area: ui {}, db 200, \"public api\" 100, (no area) 100)\n",
        1000 - listed_count,
        600 - listed_count
    ));
    assert_eq!(second_part, "");
}

#[test]
fn handoff_of_merged_workstream_is_left_out() {
    let repo = TestEnvironment::with_adopted_repo();
    let worktree = repo.create_worktree("side");
    worktree.run_git("commit -q --allow-empty -m work");
    worktree.emit_event("handoff", "ready for review");
    repo.get_session_context().assert_contains("ready for review");

    repo.run_git("merge -q --no-ff -m merge side");
    repo.get_session_context()
        .assert_not_contains("ready for review")
        .assert_not_contains("more resume point");
}

#[test]
fn next_session_is_told_of_unrecorded_commits() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.run_hook("sessionstart", json!({"session_id": "s0"}));
    repo.run_git("commit -q --allow-empty -m work");
    repo.run_hook("sessionend", json!({"session_id": "s0"}));
    let sha = repo.run_git("rev-parse HEAD");
    repo.get_session_context()
        .assert_contains("The previous session made 1 commit(s) and recorded nothing")
        .assert_contains(&format!("`git log {}`", &sha[..10]));
}

#[test]
fn session_context_quotes_and_sanitizes_charter() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(repo.get_charter_path(), "\u{feff}Goal: ship\r\n## open-items\x1b[2J\r\n");
    repo.get_session_context().assert_contains("> Goal: ship\n> ## open-items [2J\n");
}

#[test]
fn open_prints_session_context() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("handoff", "next: backfill");
    let context = repo.get_session_context();
    assert_eq!(repo.with_env("DIRECTOR_SESSION_ID", "s1").capture_stdout("open"), context);
}

#[test]
fn session_context_mentions_only_other_live_sessions() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.get_session_context();
    repo.get_session_context().assert_not_contains("Another session");
    repo.run_hook("posttooluse", json!({"session_id": "s2"}));
    repo.get_session_context().assert_contains("Another session is live");
}

#[test]
fn session_context_lists_hundred_items_beside_large_charter_and_mail() {
    for filler in ["plain words ", "東京と大阪", "🦀🦀🦀"] {
        // A long workstream id, and a hint that director is not on PATH, use more of the budget.
        let repo = TestEnvironment::new()
            .create_repo_with_remote(&"long-name-".repeat(8), TEST_REMOTE_URL)
            .with_env("PATH", "/usr/bin:/bin");
        repo.adopt_repo();
        repo.write_file(repo.get_charter_path(), filler.repeat(20_000));
        append_open_items(&repo, 100, &filler.repeat(100));
        let field_text = filler.repeat(50);
        let handoff_body = format!("RESUME {}", filler.repeat(500));
        repo.emit_event(&format!("handoff --stage '{field_text}' --next '{field_text}'"), &handoff_body);
        for _ in 0..3 {
            repo.emit_event("note --to all", &filler.repeat(10));
            repo.emit_event("decision", &field_text);
        }

        let context = get_context_parts(&repo).concat();
        context
            .assert_contains("RESUME")
            .assert_contains("more bytes: `director charter`")
            .assert_contains("## Mail");
        assert_eq!(context.matches("ITEM0").count(), 100, "{context}");
        let item_line = context.lines().find(|line| line.contains("ITEM0001")).unwrap();
        let id_prefix = item_line.split(' ').nth(1).unwrap();
        repo.capture_stdout(&format!("show {id_prefix}")).assert_contains("ITEM0001");
    }
}

#[test]
fn session_context_prioritizes_escalations_and_counts_omitted_items() {
    let repo = TestEnvironment::with_adopted_repo();
    append_open_items(&repo, 600, &"detail ".repeat(40));
    repo.emit_event("handoff", "RESUME");

    let context = get_context_parts(&repo).concat();
    assert_eq!(context.matches("[risk:escalate]").count(), 60);
    assert_eq!(context.matches("ITEM0").count(), 100);
    context.assert_contains("RESUME").assert_contains("(+500 more open item(s)");
    repo.read_file(repo.get_hub_path("health/hook.log")).assert_contains("600 open items");
}

#[test]
fn session_context_fits_budget_for_random_logs() {
    let repo = TestEnvironment::new().create_repo("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    for seed in get_seed_range(8) {
        let mut rng = Rng::with_seed(seed);
        let mut workstreams = vec![workstream_id.clone()];
        for index in 0..rng.usize(1..80) {
            workstreams.push(format!("{}{index}", "w".repeat(rng.usize(1..200))));
        }
        let spec = LogSpec {
            is_pruned: rng.bool(),
            body_length_factor: rng.usize(1..8),
            workstreams,
            ..LogSpec::new(rng.usize(10..1500), seed)
        };
        spec.write_log(&repo.get_log_path());
        repo.write_file(repo.get_charter_path(), "goal\n".repeat(rng.usize(..2000)));

        get_context_parts(&repo)[0].assert_contains("## decisions");
        // A digest over its budget would be logged as a failure.
        repo.read_file(repo.get_hub_path("health/hook.log")).assert_not_contains("ok=false");
    }
}
