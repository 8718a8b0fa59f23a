//! Decision records.

use super::*;

#[test]
fn record_becomes_decision_with_its_date_and_path() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0000-Page templates", "Accepted", "Use one engine.");
    for name in ["README.md", "index.md", "0000-adr-template.md", "0001-diagram.png"] {
        repo.write_file(format!("docs/adr/{name}"), "# Title\n\n## Decision\n\nText.\n");
    }
    let expected = "imported 1: 1 active decision(s)\nupdated 0\nskipped 4: 4 not a decision record\n";
    assert_eq!(repo.capture_stdout(IMPORT_ADR), expected);
    let decision = get_only_live_event(&repo, "decisions");
    assert!(
        get_text(&decision, "body").starts_with("Page templates\n\nUse one engine.\n\nContext:\nLoad grew.")
    );
    assert_eq!(decision["ts"], "2019-03-04T00:00:00Z");
    assert_eq!(decision["paths"], json!(["docs/adr/0000-Page templates.md"]));
}

#[test]
fn record_without_date_uses_file_name_then_first_commit() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("old/20200102-a.md", "# A\n\n- Date: 7/12/2022\n\n## Decision\n\nOne.\n");
    repo.write_file("old/0002-b.md", "# B\n\n## Decision Outcome\n\nTwo.\n");
    repo.run_git("add old && git commit -q -m add --date 2021-02-03T04:05:06Z");
    repo.run_git("mv old new && git commit -q -m move");
    repo.capture_stdout("import adr new");
    let decisions = list_live_events(&repo, "decisions");
    assert_eq!([&decisions[0]["ts"], &decisions[1]["ts"]], ["2020-01-02T00:00:00Z", "2021-02-03T04:05:06Z"]);
}

#[test]
fn inactive_records_are_searchable_and_state_their_status() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0001-A", "Rejected", "Use zebras.");
    write_record(&repo, "0002-B", "Deprecated", "Use zebras.");
    write_record(&repo, "0003-C", "Superseded by ADR-0099", "Use zebras.");
    write_record(&repo, "0004-D", "Proposed", "Use zebras.");
    repo.capture_stdout(IMPORT_ADR).assert_contains("1 active decision(s), 3 inactive decision(s)");
    assert_eq!(list_live_titles(&repo, "decisions"), ["D (proposed)"]);
    let results = repo.capture_stdout("search zebras");
    results
        .assert_contains("A (rejected)")
        .assert_contains("B (deprecated)")
        .assert_contains("C (superseded)");
    assert_import_adds_nothing(&repo, IMPORT_ADR);
}

#[test]
fn superseding_record_references_its_target_and_has_higher_id() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0002-Old", "Superseded by [New](./0001-New.md)", "Poll.");
    write_record(&repo, "0001-New", "Accepted", "Push.");
    repo.capture_stdout(IMPORT_ADR);
    let [old_decision, new_decision] = &read_log_events(&repo)[..] else { panic!("{}", repo.read_log()) };
    assert_eq!(new_decision["refs"], json!([old_decision["id"]]));
    assert!(get_text(new_decision, "id") > get_text(old_decision, "id"));
    assert_eq!(list_live_titles(&repo, "decisions"), ["New"]);
}

#[test]
fn proposal_supersedes_only_once_accepted() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0001-Old", "Accepted", "Poll.");
    write_record(&repo, "0002-New", "Proposed\n\nSupersedes ADR-0001", "Push.");
    repo.capture_stdout(IMPORT_ADR);
    assert_eq!(list_live_titles(&repo, "decisions"), ["Old", "New (proposed)"]);
    write_record(&repo, "0002-New", "Accepted\n\nSupersedes ADR-0001", "Push.");
    repo.capture_stdout(IMPORT_ADR);
    assert_eq!(list_live_titles(&repo, "decisions"), ["New"]);
    assert_import_adds_nothing(&repo, IMPORT_ADR);
}

#[test]
fn later_supersession_and_its_removal_use_only_decisions() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0002-New", "Accepted", "Push.");
    for (status, expected_titles) in [
        ("Accepted", &["New", "Old"][..]),
        ("Superseded by [New](0002-New.md)", &["New"]),
        ("Accepted", &["New", "Old"]),
    ] {
        write_record(&repo, "0001-Old", status, "Poll.");
        repo.capture_stdout(IMPORT_ADR);
        let mut titles = list_live_titles(&repo, "decisions");
        titles.sort();
        assert_eq!(titles, expected_titles);
        assert_import_adds_nothing(&repo, IMPORT_ADR);
    }
    assert!(read_log_events(&repo).iter().all(|event| event["type"] == "decision"));
}

#[test]
fn cycle_of_supersessions_is_imported_once() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0001-A", "Superseded by ADR-0002", "One.");
    write_record(&repo, "0002-B", "Superseded by ADR-0001", "Two.");
    repo.capture_stdout(IMPORT_ADR).assert_contains("imported 2: 2 inactive");
    assert!(list_live_titles(&repo, "decisions").is_empty());
    assert_import_adds_nothing(&repo, IMPORT_ADR);
}

#[test]
fn equal_names_in_two_directories_are_separate_records() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0001-Queues", "Accepted", "Use one queue.");
    write_record(&repo.with_directory("web"), "0001-Queues", "Accepted", "Use two queues.");
    write_record(&repo.with_home_directory(), "0001-Queues", "Accepted", "Use no queue.");
    for directory in ["docs/adr", "web/docs/adr", "../docs/adr"] {
        repo.capture_stdout(&format!("import adr {directory}")).assert_contains("imported 1:");
    }
    let decisions = list_live_events(&repo, "decisions");
    assert_eq!(decisions.len(), 3);
    for decision in decisions {
        assert_eq!(decision["paths"].is_null(), get_text(&decision, "body").contains("no queue"));
    }
}

#[test]
fn no_break_spaces_are_read_as_spaces() {
    let repo = TestEnvironment::with_adopted_repo();
    repo.write_file("docs/adr/0001-a.md", "# Use queues\n\n- Status: on hold\n".replace(' ', "\u{a0}"));
    repo.capture_stdout(IMPORT_ADR);
    assert_eq!(list_live_titles(&repo, "decisions"), ["Use queues (on hold)"]);
}

#[test]
fn malformed_files_are_named_and_others_are_imported() {
    let repo = TestEnvironment::with_adopted_repo();
    write_record(&repo, "0001-Queues", "Accepted", "Use one queue.");
    repo.write_file("docs/adr/0002-empty.md", "");
    repo.write_file("docs/adr/0003-latin.md", b"# Title\n\nGr\xf6\xdfe\n");
    repo.write_file("docs/adr/0004-conflict.md", "# Title\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n");
    repo.create_symlink("0001-Queues.md", "docs/adr/0005-link.md");
    let streams = repo.run_director(IMPORT_ADR).assert_success();
    streams.stdout.assert_contains("imported 1:").assert_contains("1 symbolic link(s), 3 malformed");
    streams.stderr.assert_contains("docs/adr/0002-empty.md:1: malformed: it has no title");
    streams.stderr.assert_contains("docs/adr/0003-latin.md:3: malformed: it is not valid UTF-8");
    streams.stderr.assert_contains("docs/adr/0004-conflict.md:2: malformed: it has an unresolved merge");
}
