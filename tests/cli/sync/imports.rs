//! Two machines that import one source before they sync.

use serde_json::json;

use super::{create_machines, sync_machines};
use crate::import::{
    IMPORT_ADR, IMPORT_BEADS, IMPORT_MEMORY, list_live_events, list_live_titles, write_entity, write_issue,
    write_record,
};
use crate::support::TextAssertions;

#[test]
fn equal_sources_produce_equal_lines() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    for machine in [&laptop, &desktop] {
        write_record(machine, "0001-Old", "Superseded by ADR-0002", "Poll.");
        write_record(machine, "0002-New", "Accepted", "Push.");
        write_issue(machine, json!({"status": "closed"}));
        machine.capture_stdout(IMPORT_ADR);
        machine.capture_stdout(IMPORT_BEADS);
    }
    let log = laptop.read_log();
    sync_machines(&[&laptop, &desktop, &laptop]);
    assert_eq!([laptop.read_log(), desktop.read_log()], [log.as_str(); 2]);
}

#[test]
fn different_versions_converge_to_one_live_entry() {
    let [laptop, desktop] = create_machines(["laptop", "desktop"]);
    for title in ["Shared", "Concurrent"] {
        for (machine, name) in [(&laptop, "laptop"), (&desktop, "desktop")] {
            let text = format!("{title} on {name}");
            write_record(machine, "0001-Queues", "Accepted", &text);
            write_issue(machine, json!({"title": text}));
            write_entity(machine, &text);
            for command_line in [IMPORT_ADR, IMPORT_BEADS, IMPORT_MEMORY] {
                machine.capture_stdout(command_line);
            }
        }
        sync_machines(&[&laptop, &desktop, &laptop]);
        for list_name in ["decisions", "open_items"] {
            assert_eq!(list_live_events(&laptop, list_name).len(), 1, "{title} {list_name}");
            assert_eq!(list_live_events(&laptop, list_name), list_live_events(&desktop, list_name));
        }
        let streams = laptop.run_director("search Cache").assert_success();
        assert_eq!(streams.stdout.matches("note recorded").count(), 1, "{}", streams.stdout);
        streams.stderr.assert_not_contains("skipped a line");
    }
    laptop.capture_stdout(IMPORT_BEADS);
    assert_eq!(list_live_titles(&laptop, "open_items"), ["Concurrent on laptop (bd-1)"]);
}
