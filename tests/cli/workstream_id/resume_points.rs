//! Helpers for the tests of which resume point a checkout has.

use crate::support::{TEST_REMOTE_URL, TestEnvironment};

pub(crate) fn get_workstream_id(checkout: &TestEnvironment) -> String {
    let open_items = checkout.run_director("open-items --json").assert_success().parse_json();
    open_items["workstream"].as_str().unwrap().to_owned()
}

/// Returns the bodies of the resume points of the checkout's workstream.
pub(crate) fn list_resume_points(checkout: &TestEnvironment) -> Vec<String> {
    let workstream_id = get_workstream_id(checkout);
    let digest = checkout.run_director("render --json").assert_success().parse_json();
    let mut bodies = Vec::new();
    for group in digest["resume_handoffs"].as_array().unwrap() {
        if group["workstream"] == workstream_id {
            for record in group["handoffs"].as_array().unwrap() {
                bodies.push(record["event"]["body"].as_str().unwrap().to_owned());
            }
        }
    }
    bodies
}

#[track_caller]
pub(crate) fn assert_resume_points(checkout: &TestEnvironment, expected_bodies: &[&str]) {
    assert_eq!(list_resume_points(checkout), expected_bodies);
}

/// Runs `script` with `commit NAME` defined, which commits a new file of that name.
#[track_caller]
pub(crate) fn run_script(checkout: &TestEnvironment, script: &str) {
    let prelude = "set -e; commit() { echo $1 > $1; git add $1; git commit -qm $1; }";
    checkout.run_shell(&format!("{prelude}; {script}")).assert_success();
}

/// Creates the bare repo `~/origin.git`, with one commit on `main`.
pub(crate) fn create_origin(home: &TestEnvironment) {
    home.create_repo_without_remote("seed");
    home.run_git("clone -q --bare seed origin.git");
}

/// Clones the `origin.git` of `origin_host` to `~/<directory>`, as a repo of the test project.
pub(crate) fn clone_origin(
    machine: &TestEnvironment,
    origin_host: &TestEnvironment,
    directory: &str,
    clone_options: &str,
) -> TestEnvironment {
    let origin_url = format!("file://{}", origin_host.get_home_path("origin.git").display());
    let home = machine.with_home_directory();
    home.run_git(&format!("clone -q {clone_options} '{origin_url}' {directory}"));
    let clone = home.with_directory(directory);
    clone.run_git(&format!("remote add upstream {TEST_REMOTE_URL}"));
    clone
}

/// Lists the `git clone` options for each way in which this version of git can store refs.
pub(crate) fn list_ref_storage_options(home: &TestEnvironment) -> Vec<&'static str> {
    let mut options = vec!["", "-c core.logAllRefUpdates=false"];
    // Git before 2.45 has no reftable support.
    if home.run_shell("git init -q --ref-format=reftable reftable-probe").get_exit_code() == 0 {
        options.push("--ref-format=reftable");
    }
    options
}
