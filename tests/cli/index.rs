//! The fold depends only on the set of events. The index and the other caches never change a result.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::json;

use crate::support::events::{
    SECONDS_PER_DAY, create_id_at, create_id_seconds_ago, format_event_line, get_unix_seconds,
};
use crate::support::files::list_files_with_extension;
use crate::support::fuzz::{generate_random_reference_graph, get_seed_range};
use crate::support::log_generator::LogSpec;
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

/// Returns the digest and every event's lifecycle.
fn capture_state(repo: &TestEnvironment) -> String {
    repo.capture_stdout("render") + &repo.capture_stdout("log --json")
}

fn capture_state_without_index(repo: &TestEnvironment) -> String {
    let new_hub = tempfile::tempdir_in(&repo.home_directory).unwrap();
    let new_log_path = new_hub.path().join(format!("projects/{TEST_PROJECT_KEY}/log.ndjson"));
    repo.write_file(new_log_path, fs::read(repo.get_log_path()).unwrap());
    capture_state(&repo.with_env("DIRECTOR_HUB", new_hub.path()))
}

/// Creates a repo with a generated log of 300 events, and its index.
fn create_indexed_repo() -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    LogSpec::new(300, 1).write_log(&repo.get_log_path());
    repo.run_director("render").assert_success();
    assert!(repo.get_index_path().exists());
    repo
}

/// Truncates the file or flips bits in one byte, and returns the offset.
fn corrupt_file(rng: &mut Rng, path: &Path) -> usize {
    let mut bytes = fs::read(path).unwrap();
    let offset = rng.usize(..bytes.len());
    if rng.u8(..4) == 0 {
        bytes.truncate(offset);
    } else {
        bytes[offset] ^= 0x55;
    }
    fs::write(path, bytes).unwrap();
    offset
}

#[test]
fn fold_ignores_line_order_and_duplicates() {
    let repo = TestEnvironment::with_adopted_repo();
    for seed in get_seed_range(12) {
        let mut rng = Rng::with_seed(seed);
        let mut lines = generate_random_reference_graph(&mut rng, 200);
        repo.write_log(lines.concat());
        let expected_state = capture_state_without_index(&repo);

        for _ in 0..40 {
            lines.push(lines[rng.usize(..200)].clone());
        }
        rng.shuffle(&mut lines);
        repo.write_log("");
        for chunk in lines.chunks(rng.usize(40..150)) {
            repo.append_to_log(chunk.concat());
            repo.run_director("render").assert_success();
        }
        assert_eq!(capture_state(&repo), expected_state, "seed {seed}");
        assert_eq!(capture_state_without_index(&repo), expected_state, "seed {seed}");
    }
}

#[test]
fn indexed_fold_equals_full_fold_as_log_grows() {
    let repo = TestEnvironment::with_adopted_repo();
    for seed in get_seed_range(4) {
        let mut rng = Rng::with_seed(seed);
        let lines = if seed.is_multiple_of(2) {
            generate_random_reference_graph(&mut rng, 400)
        } else {
            LogSpec::new(600, seed).write_log(&repo.get_log_path());
            repo.read_log().split_inclusive('\n').map(str::to_owned).collect()
        };

        repo.write_log("");
        let mut start = 0;
        while start < lines.len() {
            let end = lines.len().min(start + rng.choice([1, 2, 5, 140]).unwrap());
            repo.append_to_log(lines[start..end].concat());
            start = end;
            if rng.bool() {
                repo.emit_event("handoff", "written under the lock");
            }
            assert_eq!(capture_state(&repo), capture_state_without_index(&repo), "seed {seed}");
        }
    }
}

#[test]
fn index_detects_edit_with_same_length_and_modification_time() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_escalation("first");
    for _ in 0..3 {
        repo.emit_event("note", "later");
    }
    repo.capture_stdout("status").assert_contains("blocked(1)");

    let modification_time = fs::metadata(repo.get_log_path()).unwrap().modified().unwrap();
    repo.write_log(repo.read_log().replace("escalate", "escalatX"));
    let log = fs::File::options().write(true).open(repo.get_log_path()).unwrap();
    log.set_modified(modification_time).unwrap();
    // An append must not extend the cached checksum of a log that was edited.
    repo.emit_event("note", "after the edit");
    repo.capture_stdout("status").assert_contains("· ok");
}

#[test]
fn index_detects_truncated_log() {
    let repo = create_indexed_repo();
    let first_lines: String = repo.read_log().split_inclusive('\n').take(100).collect();
    repo.write_log(first_lines);
    assert_eq!(capture_state(&repo), capture_state_without_index(&repo));
}

#[test]
fn index_detects_replaced_log() {
    let repo = create_indexed_repo();
    let replacement_path = repo.resolve_path("replacement");
    LogSpec::new(400, 2).write_log(&replacement_path);
    fs::rename(replacement_path, repo.get_log_path()).unwrap();
    assert_eq!(capture_state(&repo), capture_state_without_index(&repo));
}

#[test]
fn corrupt_index_or_checksum_cache_changes_no_output() {
    let repo = create_indexed_repo();
    let expected_state = capture_state(&repo);
    let mut rng = Rng::with_seed(1);
    let mut paths = vec![repo.get_index_path().with_extension("seal")];
    paths.extend(std::iter::repeat_n(repo.get_index_path(), 12));
    for path in paths {
        let offset = corrupt_file(&mut rng, &path);
        assert_eq!(capture_state(&repo), expected_state, "{} at offset {offset}", path.display());
    }
}

#[test]
fn manifest_with_long_lists_equals_newly_written_one_after_each_change() {
    let repo = TestEnvironment::with_adopted_repo();
    let mut handoff_ids = vec![create_id_seconds_ago(2 * SECONDS_PER_DAY)];
    repo.append_to_log(format_event_line(&handoff_ids[0], "handoff", json!({"body": "first"})));
    for index in 0..300 {
        handoff_ids.push(create_id_at(get_unix_seconds() - SECONDS_PER_DAY, index as u128));
        let fields = json!({"refs": [handoff_ids[index]], "body": "next"});
        repo.append_to_log(format_event_line(&handoff_ids[index + 1], "handoff", fields));
    }
    repo.run_director("render").assert_success();

    let conclusion = format!("note --conclude {}", handoff_ids[300]);
    for type_and_flags in ["note", "decision", &conclusion] {
        repo.emit_event(type_and_flags, "a change");
        repo.run_director("render").assert_success();
        let updated_manifest = repo.read_file(repo.get_manifest_path());

        repo.write_file(repo.get_manifest_path(), updated_manifest.replace('0', "1"));
        repo.run_director("render").assert_success();
        assert_eq!(repo.read_file(repo.get_manifest_path()), updated_manifest);
        let manifest = repo.read_json(repo.get_manifest_path());
        assert_eq!(manifest["superseded_handoffs"], json!(handoff_ids[..300]));
    }
}

#[test]
fn corrupt_compiled_component_changes_no_output() {
    let repo = create_indexed_repo();
    // A private cache, since the default one is shared with other tests.
    let cache_directory = repo.get_home_path("cache");
    let repo = repo.with_env("XDG_CACHE_HOME", &cache_directory);
    let expected_state = capture_state(&repo);

    let compiled_paths = list_files_with_extension(&cache_directory, "cwasm");
    assert_eq!(compiled_paths.len(), 1);
    corrupt_file(&mut Rng::with_seed(1), &compiled_paths[0]);
    assert_eq!(capture_state(&repo), expected_state);
}

#[test]
fn empty_read_only_caches_change_no_output() {
    let repo = create_indexed_repo();
    let expected_state = capture_state(&repo);
    let cache_directory = repo.get_home_path("cache");
    fs::create_dir_all(cache_directory.join("director")).unwrap();
    fs::remove_dir_all(repo.get_hub_path("cache")).unwrap();

    let repo = repo.with_env("XDG_CACHE_HOME", cache_directory);
    assert_eq!(repo.with_read_only_directory(".", || capture_state(&repo)), expected_state);
    assert!(!repo.get_index_path().exists());
}

#[test]
fn log_recovers_from_index_corruption_found_during_paging() {
    let repo = TestEnvironment::with_adopted_repo();
    LogSpec::new(4000, 3).write_log(&repo.get_log_path());
    let old_event: serde_json::Value =
        serde_json::from_str(repo.read_log().lines().nth(1333).unwrap()).unwrap();
    repo.run_director("render").assert_success();

    // The corrupt block is first read when this marker, in a page that is processed in parallel, looks
    // up its target.
    let marker_fields = json!({"status": "closed", "refs": [old_event["id"]]});
    repo.append_to_log(format_event_line(
        &create_id_seconds_ago(SECONDS_PER_DAY),
        "open-item",
        marker_fields,
    ));
    for serial_number in 0..400 {
        let id = create_id_at(get_unix_seconds(), serial_number);
        repo.append_to_log(format_event_line(&id, "note", json!({"body": "later"})));
    }
    let expected_output = repo.capture_stdout("log");

    let mut index = fs::read(repo.get_index_path()).unwrap();
    let index_length = index.len();
    index[index_length / 4..index_length / 2].fill(0);
    repo.write_file(repo.get_index_path(), index);
    assert_eq!(repo.capture_stdout("log"), expected_output);
}
