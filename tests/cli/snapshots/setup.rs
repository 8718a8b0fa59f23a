//! Output of `adopt`, `install`, `doctor`, `gate` and `plugin`.

use super::sample_hub::{check_output, create_sample_transcript};
use super::transcript::Transcript;
use crate::support::TestEnvironment;

#[test]
fn adopt_output_matches_snapshot() {
    let mut transcript = Transcript::new(&TestEnvironment::new().create_repo("api"));
    transcript.record_all(&["adopt", "adopt --direction", "charter"]);
    transcript.record_shell("cat AGENTS.md");
    transcript.assert_output_snapshot("adopt");
}

#[test]
fn install_output_matches_snapshot() {
    let mut transcript = Transcript::new(&TestEnvironment::new());
    transcript.record_all(&["install", "install --all"]);
    transcript.record_shell("find .agents .claude .codex .config ! -type d | LC_ALL=C sort");
    transcript.record("uninstall --all");
    transcript.assert_output_snapshot("install");
}

#[test]
fn doctor_output_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.environment.run_director("install --claude --opencode").assert_success();
    transcript.record_all(&["doctor", "doctor --json"]);
    transcript.assert_output_snapshot("doctor");
}

#[test]
fn gate_output_matches_snapshot() {
    check_output("gate", &["emit --type handoff Paused", "gate", "gate --json", "gate --install"]);
}

#[test]
fn plugin_output_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.record("plugin new mine");
    transcript.environment = transcript.environment.with_directory("mine");
    transcript.record_all(&[
        "plugin build",
        "plugin test",
        "plugin test --update",
        "plugin add mine.j2",
        "view mine",
        "plugin list",
        "plugin list --json",
        "plugin remove mine",
    ]);
    transcript.assert_output_snapshot("plugin");
}

#[test]
fn plugin_trust_output_matches_snapshot() {
    let mut transcript = create_sample_transcript();
    transcript.environment.write_file(".director.toml", "[projections]\nrender = 'team.j2'\n");
    transcript.environment.write_file("team.j2", "Team digest of {{ project }}\n");
    transcript.record_all(&["plugin trust", "render", "plugin list", "plugin trust --revoke"]);
    transcript.assert_output_snapshot("plugin_trust");
}
