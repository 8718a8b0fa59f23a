//! Detection of secrets in what a command is about to write or echo, and in what a hub already contains.

use serde_json::{Value, json};

use crate::support::events::{create_id_seconds_ago, format_event_line};
use crate::support::{TEST_PROJECT_KEY, TestEnvironment, TextAssertions};

const RANDOM_TEXT: &str = "q7Zk2Lm9Xw4Rt8Vb1Nc6Hs3Jd5Fg0Pa2Ye7U";

/// Returns each body with a keyword of its kind. They are assembled so that scanners ignore this file.
fn list_secret_bodies() -> [(String, &'static str); 9] {
    [
        (format!("use {}_{RANDOM_TEXT}", "ghp"), "GitHub"),
        (format!("-----BEGIN RSA {} KEY-----\n{RANDOM_TEXT}", "PRIVATE"), "private key"),
        (format!("postgres://app:{RANDOM_TEXT}@db.example/x"), "password"),
        (format!("key={}ABCDEFGH23456789", "AKIA"), "AWS"),
        (format!("\"a\\nTOKEN_{}_{RANDOM_TEXT}\"", "ghp"), "GitHub"),
        (format!("postgres://app:ab/{RANDOM_TEXT}@db.example/x"), "password"),
        (format!("DB_PASSWORD={RANDOM_TEXT}"), "password"),
        (format!("Authorization: Bearer {RANDOM_TEXT}"), "authorization header"),
        (format!("app:{RANDOM_TEXT}@tcp(db)/x"), "DSN"),
    ]
}

#[test]
fn emit_rejects_secret_without_echoing_it() {
    let repo = TestEnvironment::with_adopted_repo();
    for (body, keyword) in list_secret_bodies() {
        let streams = repo.with_stdin(body).run_director("emit --type note -").assert_failure(2, keyword);
        streams.stderr.assert_not_contains(RANDOM_TEXT).assert_not_contains("ABCDEFGH23456789");
    }
    assert_eq!(repo.capture_stdout("log"), "(none)\n");
}

#[test]
fn emit_accepts_secret_with_allow_secret() {
    let repo = TestEnvironment::with_adopted_repo();
    for (body, _) in list_secret_bodies() {
        let id = repo.emit_event("note --allow-secret", &body);
        repo.capture_stdout(&format!("show {id}")).assert_contains(&body);
    }
}

#[test]
fn emit_accepts_text_that_only_resembles_secret() {
    let repo = TestEnvironment::with_adopted_repo();
    for body in [
        "see [http://localhost:3000](mailto:a@b.example) and http://host:8080/users/a@b.example",
        "branch sk-1234-fix-internationalization-of-dates",
        &format!("the parser looks for the -----BEGIN {} KEY----- header", "PRIVATE"),
        "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        &create_id_seconds_ago(0),
        "risk-based-routing-for-the-payment-gateway",
        "https://app:$PASSWORD@db.example ssh://git@host:22/a",
        "set DB_PASSWORD=<password>, or use mysql://user:password@localhost",
    ] {
        repo.with_stdin(body).run_director("emit --type note -").assert_success();
    }
}

#[test]
fn usage_error_does_not_echo_private_key() {
    let repo = TestEnvironment::with_adopted_repo();
    let private_key = format!("-----BEGIN {} KEY-----\n{RANDOM_TEXT}", "PRIVATE");
    for subcommand in ["emit --type note", "status"] {
        let streams =
            repo.run_director(&format!("{subcommand} '{private_key}'")).assert_failure(2, "private key");
        streams.stderr.assert_not_contains(RANDOM_TEXT);
    }
}

/// Appends a note as Go Director does, without a scan. Returns its id.
fn append_unscanned_note(repo: &TestEnvironment, age_seconds: i64, fields: Value) -> String {
    let id = create_id_seconds_ago(age_seconds);
    repo.append_to_log(format_event_line(&id, "note", fields));
    id
}

#[test]
fn doctor_names_each_event_with_secret_without_printing_it() {
    let repo = TestEnvironment::with_adopted_repo();
    let secret = format!("DB_PASSWORD={RANDOM_TEXT}");
    let body_id = append_unscanned_note(&repo, 30, json!({"body": secret}));
    let area_id = append_unscanned_note(&repo, 20, json!({"body": "deployed", "area": secret}));
    append_unscanned_note(&repo, 10, json!({"body": "no credential"}));

    let findings = repo.get_doctor_findings("secrets");
    assert_eq!(findings.lines().count(), 2, "{findings}");
    for id in [body_id, area_id] {
        findings.assert_contains(&format!(
            "warn event {id} of {TEST_PROJECT_KEY} contains a password; rotate it"
        ));
    }
    findings.assert_not_contains(RANDOM_TEXT);
}

#[test]
fn command_in_doctor_hint_clears_finding_from_any_directory() {
    let repo = TestEnvironment::with_adopted_repo();
    append_unscanned_note(&repo, 10, json!({"body": format!("DB_PASSWORD={RANDOM_TEXT}")}));
    let home = repo.with_home_directory();
    let findings = home.get_doctor_findings("secrets");
    home.run_shell(findings.split('`').nth(1).unwrap()).assert_success();
    assert_eq!(home.get_doctor_findings("secrets"), "");
    repo.read_log().assert_not_contains(RANDOM_TEXT);
}

#[test]
fn doctor_skips_event_with_allowed_secret() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("note --allow-secret", &format!("DB_PASSWORD={RANDOM_TEXT}"));
    assert_eq!(repo.get_doctor_findings("secrets"), "");
}

#[test]
fn doctor_names_charter_with_secret_without_printing_it() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file(repo.get_charter_path(), format!("# Goal\n\nAPI_KEY={RANDOM_TEXT}\n"));
    repo.get_doctor_findings("secrets")
        .assert_contains(&format!("warn the charter of {TEST_PROJECT_KEY} contains a secret key; rotate it"))
        .assert_not_contains(RANDOM_TEXT);
}

#[test]
fn doctor_finds_secret_that_is_appended_after_clean_scan() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.emit_event("note", "no credential");
    assert_eq!(repo.get_doctor_findings("secrets"), "");
    let id = append_unscanned_note(&repo, 10, json!({"body": format!("DB_PASSWORD={RANDOM_TEXT}")}));
    for _ in 0..2 {
        repo.get_doctor_findings("secrets").assert_contains(&format!("warn event {id}"));
    }
}

#[test]
fn doctor_finds_secret_that_replaces_scanned_text() {
    let repo = TestEnvironment::with_adopted_repo();
    let secret = format!("DB_PASSWORD={RANDOM_TEXT}");
    let placeholder = "x".repeat(secret.len());
    let id = repo.emit_event("note", &placeholder);
    assert_eq!(repo.get_doctor_findings("secrets"), "");
    repo.write_file(repo.get_log_path(), repo.read_log().replace(&placeholder, &secret));
    repo.get_doctor_findings("secrets").assert_contains(&format!("warn event {id}"));
}
