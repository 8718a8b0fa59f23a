//! A hub with fixed ids and dates, so that snapshots do not depend on the day of the run.

use super::transcript::Transcript;
use crate::support::{PACKAGE_ROOT, TestEnvironment};

// Unique id prefixes of events in `tests/fixtures/sample-logs/api.ndjson`.
pub(super) const SUPERSEDED_DECISION: &str = "01HK0001";
pub(super) const ACTIVE_DECISION: &str = "01HK0002";
pub(super) const PROMOTED_DECISION: &str = "01HK0003";
pub(super) const PROMOTE_MARKER: &str = "01HK0004";
pub(super) const CLOSED_ITEM: &str = "01HK0005";
pub(super) const CLOSE_MARKER: &str = "01HK0006";
pub(super) const OPEN_ITEM: &str = "01HK0007";
pub(super) const ESCALATION: &str = "01HK0008";
pub(super) const ANSWER: &str = "01HK0010";
pub(super) const RESUME_POINT: &str = "01HK0013";
pub(super) const MAIL: &str = "01HK0017";
pub(super) const NOTE: &str = "01HK0018";

pub(super) const MAIN_WORKSTREAM_ID: &str = "api-main-a81a5cb7";

const COMMIT_DATE: &str = "2024-01-20T12:00:00Z";
const CHARTER: &str = "# Charter\n\n- **Goal:** a public API\n- **Non-goals:** a mobile app\n";

/// Creates the projects `api` and `web`, and returns the checkout of `api`.
pub(super) fn create_sample_hub() -> TestEnvironment {
    let home = TestEnvironment::new()
        .with_env("GIT_AUTHOR_DATE", COMMIT_DATE)
        .with_env("GIT_COMMITTER_DATE", COMMIT_DATE)
        .with_env("DIRECTOR_MACHINE", "laptop");
    for name in ["api", "web"] {
        let log_text = home.read_file(format!("{PACKAGE_ROOT}/tests/fixtures/sample-logs/{name}.ndjson"));
        home.write_file(home.get_hub_path(&format!("projects/git.example-acme-{name}/log.ndjson")), log_text);
    }
    home.write_file(home.get_charter_path(), CHARTER);
    home.create_repo("api")
}

pub(super) fn create_sample_transcript() -> Transcript {
    Transcript::new(&create_sample_hub())
}

/// Runs `command_lines` in order on a new sample hub, and compares with the snapshot `name`.
pub(super) fn check_output(name: &str, command_lines: &[&str]) {
    let mut transcript = create_sample_transcript();
    transcript.record_all(command_lines);
    transcript.assert_output_snapshot(name);
}
