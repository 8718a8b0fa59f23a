//! Restores `tests/fixtures/format-1` into a temporary home directory.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::files::list_files;
use crate::support::{PACKAGE_ROOT, TestEnvironment};

/// The id of the branch `main`, which the laptop published first.
pub(super) const MAIN_WORKSTREAM_ID: &str = "laptop-main-a81a5cb7";
/// The id that the desktop used for `main` before it synced.
pub(super) const REPLACED_WORKSTREAM_ID: &str = "api-main-a81a5cb7";
pub(super) const COMPLETED_WORKSTREAM_ID: &str = "api-finished-af656b4f";
/// The workstream of a worktree that the laptop removed.
pub(super) const GONE_WORKSTREAM_ID: &str = "laptop-spike-677b72e3";
pub(super) const LIVE_SESSION_ID: &str = "live-session";

const HOME_PLACEHOLDER: &str = "@HOME@";

pub(super) fn get_fixture_path(relative_path: &str) -> PathBuf {
    Path::new(PACKAGE_ROOT).join("tests/fixtures/format-1").join(relative_path)
}

/// Reads a fixture file, with the placeholder replaced by the home directory of `environment`.
pub(super) fn read_fixture(environment: &TestEnvironment, relative_path: &str) -> String {
    replace_placeholder(environment, &environment.read_file(get_fixture_path(relative_path)))
}

pub(super) fn read_fixture_json(environment: &TestEnvironment, relative_path: &str) -> Value {
    serde_json::from_str(&read_fixture(environment, relative_path)).unwrap()
}

fn replace_placeholder(environment: &TestEnvironment, text: &str) -> String {
    text.replace(HOME_PLACEHOLDER, environment.home_directory.to_str().unwrap())
}

pub(super) fn restore_file(
    environment: &TestEnvironment,
    relative_path: &str,
    destination: impl AsRef<Path>,
) {
    let bytes = fs::read(get_fixture_path(relative_path)).unwrap();
    match str::from_utf8(&bytes) {
        Ok(text) => environment.write_file(destination, replace_placeholder(environment, text)),
        Err(_) => environment.write_file(destination, &bytes),
    }
}

pub(super) fn restore_directory(environment: &TestEnvironment, relative_path: &str, destination: &Path) {
    let source_directory = get_fixture_path(relative_path);
    for source_path in list_files(&source_directory) {
        let suffix = source_path.strip_prefix(&source_directory).unwrap();
        restore_file(environment, &format!("{relative_path}/{}", suffix.display()), destination.join(suffix));
    }
}

/// Restores the hub and the checkout `api`, which becomes the working directory.
pub(super) fn restore_hub() -> TestEnvironment {
    let repo = TestEnvironment::new().with_env("DIRECTOR_MACHINE", "desktop").create_repo("api");
    restore_directory(&repo, "hub", &repo.get_hub_path(""));
    restore_checkout(&repo, "api");
    repo
}

pub(super) fn restore_checkout(repo: &TestEnvironment, name: &str) {
    restore_file(repo, &format!("checkouts/{name}/director.json"), ".git/director.json");
    restore_directory(repo, &format!("checkouts/{name}/pins"), &repo.resolve_path(".director"));
}

/// Returns the only file directly in the hub's `directory` that has `field` equal to `value`.
#[track_caller]
pub(super) fn find_hub_file(repo: &TestEnvironment, directory: &str, field: &str, value: &str) -> PathBuf {
    let mut paths = Vec::new();
    for entry in fs::read_dir(repo.get_hub_path(directory)).unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() && repo.read_json(&path)[field] == value {
            paths.push(path);
        }
    }
    assert_eq!(paths.len(), 1, "files in {directory} with {field} = {value}: {paths:#?}");
    paths.remove(0)
}

pub(super) fn parse_log_lines(log_text: &str) -> Vec<Value> {
    let lines = log_text.lines().filter(|line| !line.is_empty());
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Returns the id of the first event in the hub's log with this body.
#[track_caller]
pub(super) fn find_event_id(repo: &TestEnvironment, body: &str) -> String {
    let events = parse_log_lines(&repo.read_log());
    let event = events.iter().find(|event| event["body"] == body).unwrap();
    event["id"].as_str().unwrap().to_owned()
}

/// Returns the entry of `status --json` for `workstream_id`, or null if it is not listed.
pub(super) fn get_workstream_status(repo: &TestEnvironment, workstream_id: &str) -> Value {
    let status = repo.run_director("status --json").parse_json();
    let entries = status["workstreams"].as_array().unwrap();
    entries.iter().find(|entry| entry["workstream"] == workstream_id).cloned().unwrap_or_default()
}

/// Lists the path and JSON type of every value in `document`, such as `/closed/sessions/[] string`.
pub(super) fn list_key_paths(document: &Value) -> BTreeSet<String> {
    let mut key_paths = BTreeSet::new();
    collect_key_paths(document, "", &mut key_paths);
    key_paths
}

fn collect_key_paths(value: &Value, path: &str, key_paths: &mut BTreeSet<String>) {
    let type_name = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(elements) => {
            for element in elements {
                collect_key_paths(element, &format!("{path}/[]"), key_paths);
            }
            "array"
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                collect_key_paths(field, &format!("{path}/{name}"), key_paths);
            }
            "object"
        }
    };
    key_paths.insert(format!("{path} {type_name}"));
}

/// Asserts equal keys and types, and equal values except at the JSON pointers in `variable_pointers`.
#[track_caller]
pub(super) fn assert_equal_except(actual: &Value, expected: &Value, variable_pointers: &[&str]) {
    assert_eq!(list_key_paths(actual), list_key_paths(expected));
    let mut expected = expected.clone();
    for pointer in variable_pointers {
        *expected.pointer_mut(pointer).unwrap() = actual.pointer(pointer).unwrap().clone();
    }
    assert_eq!(actual, &expected);
}

pub(super) fn compute_sha256_hex(input: &str) -> String {
    Sha256::digest(input).iter().map(|byte| format!("{byte:02x}")).collect()
}
