//! A second import, after changes to the source's encoding, the checkout or the ledger.

use super::*;

fn import_one_issue() -> (TestEnvironment, String) {
    let repo = TestEnvironment::with_adopted_repo();
    write_issue(&repo, json!({"description": "Ask Morgan."}));
    repo.capture_stdout(IMPORT_BEADS);
    let item_id = get_text(&get_only_live_event(&repo, "open_items"), "id").to_owned();
    (repo, item_id)
}

#[test]
fn other_encodings_and_line_endings_add_nothing() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0001-Größe", "Accepted", "Use one\nqueue.");
    write_issue(&repo, json!({"title": "Größe"}));
    for (command_line, path) in [(IMPORT_ADR, "docs/adr/0001-Größe.md"), (IMPORT_BEADS, "issues.jsonl")] {
        repo.capture_stdout(command_line);
        let text = format!("\u{feff}{}\r\n", repo.read_file(path).replace('\n', " \r\n"));
        for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
            repo.write_file(path, bytes);
            repo.capture_stdout(command_line).assert_contains("skipped 1: 1 unchanged");
        }
    }
}

#[test]
fn other_checkouts_and_path_spellings_add_nothing() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0001-Queues", "Accepted", "Use one queue.");
    repo.run_git("add docs && git commit -q -m add");
    repo.capture_stdout(IMPORT_ADR);
    repo.create_symlink("docs/adr", "link");
    assert_import_adds_nothing(&repo.create_worktree("topic"), IMPORT_ADR);
    for path in ["./docs/../docs/adr/", "link", "../topic/docs/adr", "docs"] {
        assert_import_adds_nothing(&repo, &format!("import adr {path}"));
    }
    let command_line = format!("import adr api/docs/adr --project {}", crate::support::TEST_PROJECT_KEY);
    assert_import_adds_nothing(&repo.with_home_directory(), &command_line);
}

#[test]
fn corrections_of_item_are_not_undone() {
    for command_line in ["resolve ID", "retract ID --why wrong", "amend ID 'My words'", "redact ID"] {
        let (repo, item_id) = import_one_issue();
        repo.capture_stdout(&command_line.replace("ID", &item_id));
        assert_import_adds_nothing(&repo, IMPORT_BEADS);
    }
}

#[test]
fn corrections_of_decisions_are_not_undone() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0001-Old", "Superseded by ADR-0002", "Poll.");
    write_record(&repo, "0002-New", "Accepted", "Push.");
    write_record(&repo, "0003-Other", "Rejected", "Wait.");
    repo.capture_stdout(IMPORT_ADR);
    let events = read_log_events(&repo);
    for (index, command_line) in [(0, "reopen ID"), (1, "promote ID --to docs/push.md"), (2, "reopen ID")] {
        repo.capture_stdout(&command_line.replace("ID", get_text(&events[index], "id")));
        assert_import_adds_nothing(&repo, IMPORT_ADR);
    }
}

#[test]
fn changed_source_replaces_amended_copy() {
    let (repo, item_id) = import_one_issue();
    repo.capture_stdout(&format!("amend {item_id} 'My words'"));
    write_issue(&repo, json!({"title": "Fix logout"}));
    repo.capture_stdout(IMPORT_BEADS);
    assert_eq!(list_live_titles(&repo, "open_items"), ["Fix logout (bd-1)"]);
}

#[test]
fn closed_source_closes_amended_copy() {
    let (repo, item_id) = import_one_issue();
    repo.capture_stdout(&format!("amend {item_id} 'My words'"));
    write_issue(&repo, json!({"description": "Ask Morgan.", "status": "closed"}));
    repo.capture_stdout(IMPORT_BEADS).assert_contains("updated 1: 1 closed item(s)");
    assert!(list_live_titles(&repo, "open_items").is_empty());
}

#[test]
fn changed_source_does_not_reopen_resolved_item() {
    let (repo, item_id) = import_one_issue();
    repo.capture_stdout(&format!("resolve {item_id}"));
    write_issue(&repo, json!({"title": "Fix logout"}));
    repo.capture_stdout(IMPORT_BEADS).assert_contains("1 changed but closed");
    assert!(list_live_titles(&repo, "open_items").is_empty());
}

#[test]
fn changed_source_replaces_retracted_item() {
    let (repo, item_id) = import_one_issue();
    repo.capture_stdout(&format!("retract {item_id} --why wrong"));
    write_issue(&repo, json!({"title": "Fix logout"}));
    repo.capture_stdout(IMPORT_BEADS);
    assert_eq!(list_live_titles(&repo, "open_items"), ["Fix logout (bd-1)"]);
}

#[test]
fn redaction_reaches_all_versions_and_blocks_later_ones() {
    let (repo, _) = import_one_issue();
    write_issue(&repo, json!({"description": "Ask Morgan again."}));
    repo.capture_stdout(IMPORT_BEADS);
    repo.capture_stdout(&format!("redact {}", get_text(&get_only_live_event(&repo, "open_items"), "id")));
    write_issue(&repo, json!({"description": "Ask Morgan once more."}));
    repo.capture_stdout(IMPORT_BEADS).assert_contains("1 changed but redacted");
    repo.read_log().assert_not_contains("Morgan");
}

#[test]
fn moved_records_replace_their_earlier_entries() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0001-A", "Superseded by ADR-0002", "Use zebras.");
    write_record(&repo, "0002-B", "Accepted", "Use horses.");
    repo.capture_stdout(IMPORT_ADR);
    repo.run_shell("mv docs/adr decisions").assert_success();
    repo.capture_stdout("import adr decisions").assert_contains("imported 0\nupdated 2");
    assert_eq!(get_only_live_event(&repo, "decisions")["paths"], json!(["decisions/0002-B.md"]));
    assert_import_adds_nothing(&repo, "import adr decisions");

    repo.write_file("decisions/0002-B.md", repo.read_file("decisions/0002-B.md").replace("horses", "mules"));
    repo.capture_stdout("import adr decisions");
    get_text(&get_only_live_event(&repo, "decisions"), "body").assert_contains("Use mules.");
}

#[test]
fn copy_of_imported_source_adds_nothing() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0001-A", "Accepted", "Use zebras.");
    write_entity(&repo, "Evicts hourly");
    repo.capture_stdout(IMPORT_ADR);
    repo.capture_stdout(IMPORT_MEMORY);
    repo.run_shell("cp -r docs/adr copy && cp memory.jsonl copy.jsonl").assert_success();
    assert_import_adds_nothing(&repo, "import adr copy");
    assert_import_adds_nothing(&repo, "import memory copy.jsonl");
}

#[test]
fn changed_source_keeps_amended_area_risk_and_workstream() {
    let (repo, item_id) = import_one_issue();
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.run_director(&format!("amend {item_id} --area billing --risk escalate --workstream main"))
        .assert_success();
    for description in ["Ask Robin.", "Ask Sam."] {
        write_issue(&repo, json!({"description": description}));
        repo.capture_stdout(IMPORT_BEADS).assert_contains("updated 1");
        let item = get_only_live_event(&repo, "open_items");
        get_text(&item, "body").assert_contains(description);
        let fields = ["area", "risk", "workstream"].map(|name| get_text(&item, name));
        assert_eq!(fields, ["billing", "escalate", workstream_id.as_str()]);
        assert!(item["duplicate_of"].is_string());
    }
    assert_import_adds_nothing(&repo, IMPORT_BEADS);
}
