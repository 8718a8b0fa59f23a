//! `install.sh`, which installs a release archive.

use std::fs;

use crate::support::{CommandOutput, DIRECTOR_BINARY, PACKAGE_ROOT, TestEnvironment, TextAssertions};

/// Creates a home without director on `PATH`, with `a.tar.gz` made from `binary_path`.
fn create_home_with_archive(binary_path: &str) -> TestEnvironment {
    let home = TestEnvironment::new();
    fs::remove_file(home.resolve_path("bin/director")).unwrap();
    let script =
        format!("mkdir pack && cp '{binary_path}' pack/director && tar -cf a.tar pack && gzip -1 a.tar");
    home.run_shell(&script).assert_success();
    home
}

fn run_install_script(home: &TestEnvironment, flags: &str) -> CommandOutput {
    home.run_shell(&format!("sh '{PACKAGE_ROOT}/install.sh' a.tar.gz {flags}"))
}

#[test]
fn install_script_rejects_missing_or_wrong_checksum() {
    // The script must stop before it reads the archive, so any content will do.
    let home = create_home_with_archive(".gitconfig");
    run_install_script(&home, "").assert_failure(1, "a.tar.gz.sha256");
    home.write_file("a.tar.gz.sha256", format!("{}  a.tar.gz\n", "0".repeat(64)));
    run_install_script(&home, "").assert_failure(1, "checksum");
    assert!(!home.resolve_path(".local").exists());
}

#[test]
fn install_script_installs_binary_and_only_requested_clients() {
    let home = create_home_with_archive(DIRECTOR_BINARY);
    home.run_shell("{ sha256sum a.tar.gz || shasum -a 256 a.tar.gz; } > a.tar.gz.sha256").assert_success();

    run_install_script(&home, "--no-wire").assert_success();
    let streams = home.run_shell(".local/bin/director version").assert_success();
    streams.stdout.assert_contains(concat!("director ", env!("CARGO_PKG_VERSION")));

    run_install_script(&home, "--codex").assert_success();
    assert!(home.resolve_path(".codex/hooks.json").exists());
    assert!(!home.resolve_path(".claude/settings.json").exists());
}
