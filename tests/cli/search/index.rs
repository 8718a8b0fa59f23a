//! The search index is a cache: no state of it changes a result, and redaction reaches it.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::json;

use super::{append_events, get_search_directory};
use crate::support::files::list_files_with_extension;
use crate::support::log_generator::LogSpec;
use crate::support::{TestEnvironment, TextAssertions, wait_until};

const SEARCH_COMMAND: &str = "search quota lat café 大阪 --limit 0";

fn create_repo_with_history() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    LogSpec::new(300, 3).write_log(&repo.get_log_path());
    repo
}

fn list_segments(repo: &TestEnvironment) -> Vec<PathBuf> {
    let directory = get_search_directory(repo);
    if directory.exists() { list_files_with_extension(&directory, "segment") } else { Vec::new() }
}

fn append_notes(repo: &TestEnvironment, count: usize) {
    append_events(
        repo,
        "note",
        count,
        |index| json!({"body": format!("quota {}", "latency ".repeat(index % 7))}),
    );
}

/// Searches in a read-only hub that has no index, so that every line is analyzed in memory.
fn search_without_index(repo: &TestEnvironment, command_line: &str) -> String {
    fs::remove_dir_all(get_search_directory(repo)).unwrap();
    let streams = repo.with_read_only_hub(|| repo.run_director(command_line).assert_success());
    assert_eq!(streams.stderr, "");
    assert!(list_segments(repo).is_empty());
    streams.stdout
}

#[test]
fn segments_and_tail_rank_like_scan() {
    let repo = create_repo_with_history();
    for command_line in [SEARCH_COMMAND, "search lat quo --limit 0"] {
        repo.capture_stdout(command_line);
        append_notes(&repo, 120);
        repo.capture_stdout(command_line);
        append_notes(&repo, 5);
        let indexed_output = repo.capture_stdout(command_line);
        assert_eq!(list_segments(&repo).len(), 2);
        assert!(indexed_output.lines().count() > 200);
        assert_eq!(indexed_output, search_without_index(&repo, command_line));
    }
}

#[test]
fn updates_merge_small_segments() {
    let repo = TestEnvironment::with_adopted_repo();
    for _ in 0..8 {
        append_notes(&repo, 120);
        repo.capture_stdout("search quota");
        assert!((1..=2).contains(&list_segments(&repo).len()));
    }
    assert_eq!(repo.collect_listed_ids("search quota --limit 0").len(), 8 * 120);
}

#[test]
fn corrupt_segment_changes_no_result_and_is_rebuilt() {
    let repo = create_repo_with_history();
    let expected = repo.capture_stdout(SEARCH_COMMAND);
    let segment_path = list_segments(&repo).pop().unwrap();
    let original = fs::read(&segment_path).unwrap();
    let mut corruptions = vec![Vec::new(), original[..original.len() / 2].to_vec()];
    for offset in (0..original.len()).step_by(original.len() / 5) {
        let mut bytes = original.clone();
        bytes[offset] ^= 0x10;
        corruptions.push(bytes);
    }
    for bytes in corruptions {
        fs::write(&segment_path, &bytes).unwrap();
        assert_eq!(repo.capture_stdout(SEARCH_COMMAND), expected);
        assert_ne!(fs::read(&segment_path).unwrap(), bytes);
    }
}

#[test]
fn edit_of_indexed_line_is_searchable() {
    let repo = create_repo_with_history();
    repo.capture_stdout(SEARCH_COMMAND);
    repo.write_log(repo.read_log().replacen("quota", "zebra", 1));
    repo.capture_stdout("search zebra").assert_contains("zebra");
}

#[test]
fn index_is_private() {
    let repo = create_repo_with_history();
    repo.capture_stdout(SEARCH_COMMAND);
    for path in [get_search_directory(&repo), list_segments(&repo).pop().unwrap()] {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn concurrent_builds_return_same_results() {
    let repo = create_repo_with_history();
    let mut children = Vec::new();
    for _ in 0..4 {
        children.push(repo.build_director_command(SEARCH_COMMAND).stdout(Stdio::piped()).spawn().unwrap());
    }
    let expected = repo.capture_stdout(SEARCH_COMMAND);
    for child in children {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
    }
}

#[test]
fn redaction_removes_index_and_words() {
    let repo = create_repo_with_history();
    let note_id = repo.emit_event("note", "the passphrase is xylophone");
    assert_eq!(repo.collect_listed_ids("search xylophone"), [note_id.as_str()]);
    assert!(!list_segments(&repo).is_empty());
    repo.capture_stdout(&format!("redact {note_id}"));
    assert!(!get_search_directory(&repo).exists());
    assert_eq!(repo.capture_stdout("search xylophone"), "(none)\n");
}

#[test]
fn redaction_discards_build_in_progress() {
    let repo = TestEnvironment::with_adopted_repo();
    let note_id = repo.emit_event("note", "the passphrase is xylophone");
    append_notes(&repo, 6000);
    let mut build = repo.build_director_command("search xylophone").stdout(Stdio::null()).spawn().unwrap();
    let directory = get_search_directory(&repo);
    wait_until(|| fs::read_dir(&directory).is_ok_and(|mut entries| entries.next().is_some()));
    repo.run_shell(&format!("kill -STOP {}", build.id())).assert_success();
    let redaction = repo.run_director(&format!("redact {note_id}"));
    repo.run_shell(&format!("kill -CONT {}", build.id())).assert_success();
    redaction.assert_success();
    assert!(build.wait().unwrap().success());
    assert!(list_segments(&repo).is_empty());
}

#[test]
fn hook_ranks_newest_events_of_large_log_and_builds_index_in_background() {
    let repo = TestEnvironment::with_adopted_repo();
    append_events(&repo, "note", 5100, |index| match index {
        0 => json!({"body": "Keytab rotation is manual"}),
        200 => json!({"body": "Keytab rotation needs approval"}),
        _ => json!({"body": "filler"}),
    });
    let payload = json!({"prompt": "rotate the keytab"});
    let context = repo.run_hook("userpromptsubmit", payload.clone()).to_string();
    context.assert_contains("needs approval").assert_not_contains("is manual");

    wait_until(|| !list_segments(&repo).is_empty());
    File::open(get_search_directory(&repo).with_added_extension("lock")).unwrap().lock().unwrap();
    repo.run_hook("userpromptsubmit", payload).to_string().assert_contains("is manual");
}
