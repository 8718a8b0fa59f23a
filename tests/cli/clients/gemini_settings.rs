//! `install`, `uninstall` and `doctor` for Gemini CLI.

use serde_json::json;

use crate::support::TestEnvironment;

const SETTINGS_PATH: &str = ".gemini/settings.json";

fn create_trusted_repo(settings_text: &str) -> TestEnvironment {
    let repo = TestEnvironment::with_adopted_repo();
    let home = repo.with_home_directory();
    home.write_file(SETTINGS_PATH, settings_text);
    let rules = json!({repo.working_directory.to_str().unwrap(): "TRUST_FOLDER"});
    home.write_file(".gemini/trustedFolders.json", rules.to_string());
    repo.run_director("install --gemini").assert_success();
    repo
}

#[test]
fn comments_survive_install_and_uninstall_restores_bytes() {
    let originals = [
        "// mine\n{\n  \"theme\": \"a//b\" // mine\n}\n",
        "{\r\n\t/* mine */\r\n\t\"hooks\": {\"AfterTool\": [ // mine\r\n\t]}\r\n}",
        "{\n  // mine\n}\n",
        "{\"hooks\": {\"BeforeTool\": [{\"hooks\": [{\"command\": \"lint\"}]} /* mine */]}}",
    ];
    for original in originals {
        let home = TestEnvironment::new();
        home.write_file(SETTINGS_PATH, original);
        home.run_director("install --gemini").assert_success();
        let installed = home.read_file(SETTINGS_PATH);
        assert_eq!(installed.matches("mine").count(), original.matches("mine").count(), "{installed}");
        home.run_director("install --gemini").assert_success();
        assert_eq!(home.read_file(SETTINGS_PATH), installed);
        home.run_director("uninstall --gemini").assert_success();
        assert_eq!(home.read_file(SETTINGS_PATH), original);
    }
}

#[test]
fn uninstall_keeps_comment_that_was_added_later() {
    let home = TestEnvironment::new();
    home.write_file(SETTINGS_PATH, "{\n  \"theme\": \"a\"\n}\n");
    home.run_director("install --gemini").assert_success();
    home.write_file(SETTINGS_PATH, home.read_file(SETTINGS_PATH).replace("\"a\",", "\"a\", // later"));
    home.run_director("uninstall --gemini").assert_success();
    assert!(home.read_file(SETTINGS_PATH).contains("\"a\" // later\n"));
}

#[test]
fn policy_approves_neither_human_commands_nor_redirection() {
    let home = TestEnvironment::new();
    home.run_director("install --gemini").assert_success();
    let text = home.read_file(".gemini/policies/director.toml");
    let policy: toml::Table = text.parse().unwrap();
    assert!(policy["rule"][0]["commandPrefix"].as_array().unwrap().contains(&"director emit".into()));
    for excluded_text in ["reply", "redact", "director sync", "\"director\"", "allowRedirection"] {
        assert!(!text.contains(excluded_text), "{excluded_text}");
    }
}

#[test]
fn commands_are_toml_with_description_and_prompt() {
    let home = TestEnvironment::new();
    home.run_director("install --gemini").assert_success();
    for name in ["adopt", "handoff", "complete"] {
        let text = home.read_file(format!(".gemini/commands/director/{name}.toml"));
        let command: toml::Table = text.parse().unwrap();
        assert!(command["description"].as_str().unwrap().contains("Director"), "{text}");
        assert!(command["prompt"].as_str().unwrap().contains(&format!(" {name}")), "{text}");
    }
}

#[test]
fn doctor_runs_hooks() {
    let findings = create_trusted_repo("{} // mine").get_doctor_findings("Gemini CLI");
    assert_eq!(findings, "ok 7 hook(s) ran and passed the test\n");
}

#[test]
fn doctor_reports_disabled_hooks() {
    for config in [json!({"enabled": false}), json!({"disabled": ["director-sessionstart"]})] {
        let repo = create_trusted_repo(&json!({"hooksConfig": config}).to_string());
        let findings = repo.get_doctor_findings("Gemini CLI");
        assert!(findings.starts_with("fail ") && findings.contains("hooksConfig"), "{findings}");
    }
}

#[test]
fn doctor_reports_untrusted_directory() {
    let findings = create_trusted_repo("{}").create_adopted_repo("web").get_doctor_findings("Gemini CLI");
    assert!(findings.starts_with("fail ") && findings.contains("untrusted"), "{findings}");
}

#[test]
fn doctor_reports_other_hub_in_env_file() {
    let repo = create_trusted_repo("{}");
    repo.write_file(".gemini/.env", "export DIRECTOR_HUB=\"/none/hub\" # shared\n");
    let findings = repo.get_doctor_findings("Gemini CLI");
    assert!(findings.starts_with("fail ") && findings.contains("/none/hub"), "{findings}");
}
