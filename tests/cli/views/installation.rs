//! `plugin add`, `update` and `remove`: sources, hashes and compiled code.

use std::fs::{self, File};
use std::io::Write;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use sha2::{Digest, Sha256};

use super::install_template;
use crate::support::files::{assert_no_file_contains, list_files_with_extension};
use crate::support::{PACKAGE_ROOT, TestEnvironment, TextAssertions};

const GIT_SOURCE: &str = "git+upstream#views/team.j2";
const FIRST_TEMPLATE: &str = "first version\n";
const SECOND_TEMPLATE: &str = "second version\n";

fn compute_sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

/// Returns a home directory with the repository `upstream`. Git can reach only local repositories.
fn create_home_with_upstream() -> TestEnvironment {
    let home = TestEnvironment::new().with_env("GIT_ALLOW_PROTOCOL", "file");
    home.create_repo_without_remote("upstream");
    commit_template(&home, FIRST_TEMPLATE);
    home
}

fn commit_template(home: &TestEnvironment, template: &str) {
    home.write_file("upstream/views/team.j2", template);
    home.run_git("-C upstream add .");
    home.run_git("-C upstream commit -q -m template");
}

fn create_home_with_outdated_plugin() -> TestEnvironment {
    let home = create_home_with_upstream();
    home.run_director(&format!("plugin add {GIT_SOURCE}")).assert_success();
    commit_template(&home, SECOND_TEMPLATE);
    home
}

/// Runs `plugin update team` with a pseudoterminal as stdin, and returns whether it succeeded.
fn update_in_pty(home: &TestEnvironment, answer: &str) -> bool {
    let pty_controller = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&pty_controller).unwrap();
    unlockpt(&pty_controller).unwrap();
    let device_path = ptsname(&pty_controller, Vec::new()).unwrap();
    let device_flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let pty_device = rustix::fs::open(device_path, device_flags, Mode::empty()).unwrap();
    let mut keyboard = File::from(pty_controller);
    keyboard.write_all(answer.as_bytes()).unwrap();
    let output = home.build_director_command("plugin update team").stdin(pty_device).output().unwrap();
    String::from_utf8(output.stderr).unwrap().assert_contains("Update team? [y/N]");
    output.status.success()
}

/// Writes a working component whose hash depends on `variant`.
fn write_component(home: &TestEnvironment, path: &str, variant: u8) {
    let mut bytes = fs::read(format!("{PACKAGE_ROOT}/projections/built/render.wasm")).unwrap();
    // A custom section named `x`, with one byte of data.
    bytes.extend([0, 3, 1, b'x', variant]);
    home.write_file(path, bytes);
}

fn create_home_with_private_cache() -> TestEnvironment {
    let home = TestEnvironment::new();
    home.with_env("XDG_CACHE_HOME", home.get_home_path("cache"))
}

fn count_compiled_files(home: &TestEnvironment) -> usize {
    list_files_with_extension(&home.get_home_path("cache"), "cwasm").len()
}

#[test]
fn add_installs_from_git_and_records_source_and_hash() {
    let home = create_home_with_upstream();
    let hash = compute_sha256(FIRST_TEMPLATE);
    home.run_director(&format!("plugin add {GIT_SOURCE} --sha256 {}", hash.to_uppercase())).assert_success();
    assert_eq!(home.capture_stdout("view team"), FIRST_TEMPLATE);
    let source = format!("git+{}#views/team.j2", home.get_home_path("upstream").display());
    home.capture_stdout("plugin list --json").assert_contains(&source).assert_contains(&hash);
}

#[test]
fn hash_mismatch_prints_actual_hash_and_installs_nothing() {
    let home = create_home_with_upstream();
    for source in [GIT_SOURCE, "upstream/views/team.j2"] {
        home.run_director(&format!("plugin add {source} --sha256 {}", "0".repeat(64)))
            .assert_failure(1, &compute_sha256(FIRST_TEMPLATE));
    }
    assert!(!home.get_config_path("").exists());
}

#[test]
fn malformed_hash_is_rejected() {
    TestEnvironment::new()
        .run_director("plugin add standup --sha256 abc")
        .assert_failure(2, "64 hexadecimal");
}

#[test]
fn invalid_git_source_is_rejected() {
    let home = create_home_with_upstream();
    let cases = [
        ("git+upstream", "no #PATH"),
        ("git+--version#team.j2", "URL is invalid"),
        ("git+ext::true#team.j2", "remote helper"),
        ("git+upstream#../team.j2", "must be relative"),
        ("git+upstream#/views/team.j2", "must be relative"),
        ("git+upstream#views", ".j2 or .wasm"),
        ("git+upstream#missing.j2", "has no file missing.j2"),
    ];
    for (source, message) in cases {
        home.run_director(&format!("plugin add {source}")).assert_failure(2, message);
    }
}

#[test]
fn symlink_in_repository_is_not_followed() {
    let home = create_home_with_upstream();
    home.write_file("outside/team.j2", "outside the repository");
    home.create_symlink(home.get_home_path("outside/team.j2"), "upstream/link.j2");
    home.create_symlink(home.get_home_path("outside"), "upstream/linked");
    commit_template(&home, FIRST_TEMPLATE);
    home.run_director("plugin add git+upstream#link.j2").assert_failure(2, "not a regular file");
    home.run_director("plugin add git+upstream#linked/team.j2").assert_failure(2, "has no file");
}

#[test]
fn repository_attributes_run_no_filter() {
    let home = create_home_with_upstream();
    home.write_file("upstream/.gitattributes", "*.j2 filter=upper\n");
    commit_template(&home, FIRST_TEMPLATE);
    home.run_git("config --global filter.upper.smudge 'tr a-z A-Z'");
    home.run_director(&format!("plugin add {GIT_SOURCE}")).assert_success();
    assert_eq!(home.capture_stdout("view team"), FIRST_TEMPLATE);
}

#[test]
fn url_credential_is_neither_printed_nor_recorded() {
    let home = create_home_with_upstream();
    let password = format!("{:032x}", fastrand::u128(..));
    let base_url = format!("https://dev:{password}@git.example/");
    home.run_git(&format!("config --global \"url.$HOME/.insteadOf\" {base_url}"));
    let outputs = [
        home.run_director(&format!("plugin add git+{base_url}missing#team.j2")).assert_exit_code(1),
        home.run_director(&format!("plugin add {base_url}team.j2")).assert_exit_code(2),
        home.run_director(&format!("plugin add git+{base_url}upstream#views/team.j2")).assert_success(),
    ];
    for streams in outputs {
        assert!(!streams.stdout.contains(&password) && !streams.stderr.contains(&password));
    }
    home.capture_stdout("plugin list").assert_contains("git+https://git.example/upstream#views/team.j2");
    assert_no_file_contains(&home.get_config_path(""), &password);
}

#[test]
fn update_without_terminal_shows_diff_and_changes_nothing() {
    let home = create_home_with_outdated_plugin();
    let streams =
        home.with_stdin("y\n").run_director("plugin update team").assert_failure(1, "was not updated");
    streams.stdout.assert_contains("-first version\n+second version\n");
    streams.stderr.assert_contains("--yes");
    assert_eq!(home.capture_stdout("view team"), FIRST_TEMPLATE);
}

#[test]
fn update_with_yes_installs_change_from_any_directory() {
    let home = create_home_with_outdated_plugin();
    home.with_directory("bin").run_director("plugin update team --yes").assert_success();
    assert_eq!(home.capture_stdout("view team"), SECOND_TEMPLATE);
    home.capture_stdout("plugin list --json").assert_contains(&compute_sha256(SECOND_TEMPLATE));
    assert_eq!(home.capture_stdout("plugin update team"), "team is up to date\n");
}

#[test]
fn update_on_terminal_installs_only_after_confirmation() {
    let home = create_home_with_outdated_plugin();
    assert!(!update_in_pty(&home, "\n"));
    assert_eq!(home.capture_stdout("view team"), FIRST_TEMPLATE);
    assert!(update_in_pty(&home, "y\n"));
    assert_eq!(home.capture_stdout("view team"), SECOND_TEMPLATE);
}

#[test]
fn update_rejects_failing_version() {
    let home = create_home_with_outdated_plugin();
    commit_template(&home, "{% broken");
    home.run_director("plugin update team --yes").assert_failure(1, "was not updated");
    assert_eq!(home.capture_stdout("view team"), FIRST_TEMPLATE);
}

#[test]
fn update_reports_local_edits() {
    let home = create_home_with_outdated_plugin();
    install_template(&home, "team", "edited\n");
    home.run_director("plugin update team").assert_exit_code(1).stdout.assert_contains("was edited");
}

#[test]
fn update_requires_recorded_source() {
    let home = create_home_with_outdated_plugin();
    home.run_director("plugin remove team").assert_success();
    install_template(&home, "team", "copied\n");
    home.run_director("plugin update team --yes").assert_failure(2, "no recorded source");
}

#[test]
fn add_installs_example_by_name() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("decision", "use cursors");
    for name in ["changelog", "readback", "standup", "team-brief"] {
        repo.run_director(&format!("plugin add {name}")).assert_success();
        repo.capture_stdout(&format!("view {name}")).assert_contains("use cursors");
    }
    repo.run_director("plugin add unknown").assert_failure(2, "standup");
}

#[test]
fn remove_evicts_compiled_code_after_its_last_user() {
    let home = create_home_with_private_cache();
    for name in ["first", "second"] {
        write_component(&home, &format!("{name}.wasm"), 1);
        home.run_director(&format!("plugin add {name}.wasm")).assert_success();
    }
    home.run_director("plugin remove first").assert_success();
    assert_eq!(count_compiled_files(&home), 1);
    home.run_director("plugin remove second").assert_success();
    assert_eq!(count_compiled_files(&home), 0);
}

#[test]
fn update_evicts_compiled_code_of_replaced_component() {
    let home = create_home_with_private_cache();
    write_component(&home, "mine.wasm", 1);
    home.run_director("plugin add mine.wasm").assert_success();
    write_component(&home, "mine.wasm", 2);
    home.capture_stdout("plugin update mine --yes").assert_contains("sample log is the same");
    assert_eq!(count_compiled_files(&home), 1);
}

#[test]
fn add_copies_included_files_of_each_plugin_separately() {
    let home = TestEnvironment::new();
    for name in ["first", "second"] {
        home.write_file(format!("source/{name}.j2"), "{% include 'parts/item.j2' %}");
        home.write_file("source/parts/item.j2", name);
        home.run_director(&format!("plugin add source/{name}.j2")).assert_success();
    }
    assert_eq!(home.capture_stdout("view first").trim_end(), "first");
    assert_eq!(home.capture_stdout("view second").trim_end(), "second");
    home.run_director("plugin remove first").assert_success();
    assert!(!home.get_config_path("plugins/first.includes").exists());
}

#[test]
fn update_shows_and_installs_change_of_included_file() {
    let home = create_home_with_upstream();
    home.write_file("upstream/views/item.j2", FIRST_TEMPLATE);
    commit_template(&home, "{% include './item.j2' %}");
    home.run_director(&format!("plugin add {GIT_SOURCE}")).assert_success();
    assert_eq!(home.capture_stdout("plugin update team"), "team is up to date\n");
    home.write_file("upstream/views/item.j2", SECOND_TEMPLATE);
    home.run_git("-C upstream commit -q -a -m item");
    home.capture_stdout("plugin update team --yes").assert_contains("-first version\n+second version\n");
    home.capture_stdout("view team").assert_contains("second version");
}
