//! The knowledge graph of the MCP memory server.

use super::*;

#[test]
fn entity_becomes_note_with_its_relations() {
    let repo = TestEnvironment::with_adopted_repo();
    let observation = json!({"text": "Expires hourly", "timestamp": "2024-02-03T04:05:06.789Z"});
    let rows = [
        json!({"type": "relation", "from": "Cache", "to": "API", "relationType": "serves"}),
        json!({"type": "entity", "name": "Cache", "entityType": "service", "observations": ["Holds sessions"]}),
        json!({"_type": "entity", "name": "Cache", "observations": [observation, "Holds sessions"]}),
    ];
    write_json_lines(&repo, "memory.jsonl", &rows);
    assert_eq!(repo.capture_stdout(IMPORT_MEMORY), "imported 1: 1 note(s)\nupdated 0\nskipped 0\n");
    let note = &read_log_events(&repo)[0];
    let expected_body = "Cache (service)\n\n- Holds sessions\n- Expires hourly\n\nRelations:\n- serves API\n\n\
                         Source: MCP memory server";
    assert_eq!([&note["type"], &note["body"], &note["ts"]], ["note", expected_body, "2024-02-03T04:05:06Z"]);
}

#[test]
fn changed_entity_supersedes_its_note() {
    let repo = TestEnvironment::with_adopted_repo();
    for observation in ["Holds sessions", "Holds tokens"] {
        write_entity(&repo, observation);
        repo.capture_stdout(IMPORT_MEMORY);
    }
    repo.capture_stdout("search sessions").assert_contains("note superseded");
    repo.capture_stdout("search tokens").assert_contains("note recorded");
}

#[test]
fn malformed_lines_are_named_and_others_are_imported() {
    let repo = TestEnvironment::with_adopted_repo();
    let lines: [&[u8]; 5] = [
        br#"{"type":"entity","name":"A"}{"type":"entity","name":"B"}"#,
        b"",
        br#"{"type":"entity","na"#,
        b"{\"type\":\"entity\",\"name\":\"Gr\xf6\xdfe\"}",
        br#"{"type":"other"}"#,
    ];
    repo.write_file("memory.jsonl", lines.join(&b'\n'));
    let streams = repo.run_director(IMPORT_MEMORY).assert_success();
    assert_eq!(streams.stdout, "imported 2: 2 note(s)\nupdated 0\nskipped 3: 3 malformed\n");
    streams.stderr.assert_contains("memory.jsonl:3: malformed: EOF");
    streams.stderr.assert_contains("memory.jsonl:4: malformed: it is not valid UTF-8");
    streams.stderr.assert_contains("memory.jsonl:5: malformed: `type`");
}
