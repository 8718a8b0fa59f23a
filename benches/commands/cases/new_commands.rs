//! Commands that Go Director does not have.

use super::project_commands::measure_project_commands;
use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::support::log_generator::LogSpec;
use crate::table::create_size_table;

/// Generated logs never contain `nowhere`. `quota` and `budget` are each in about half of the events.
const COMMANDS_WITHOUT_TARGET: [&str; 18] = [
    "board",
    "inbox",
    "statusline",
    "open",
    "charter",
    "log --limit 50",
    "log",
    "log --grep nowhere",
    "log --grep quota --limit 50",
    "search 'quota budget'",
    "triage",
    "brief --since 7d",
    "open-items --risk escalate --all-projects",
    "report",
    "repair",
    "plugin list",
    "completions bash",
    "man",
];

pub(super) fn bench_new_commands(options: &Options) {
    let table = create_size_table(|event_count| {
        vec![BenchmarkFixture::for_director(&LogSpec::new(event_count, options.seed))]
    });
    for command_line in COMMANDS_WITHOUT_TARGET {
        table.measure_after_write(command_line);
    }
    table.measure_row("prompt hook", |fixture| fixture.prepare_hook("UserPromptSubmit"));
    table.measure_row("`gate`", |fixture| {
        fixture.emit_event("handoff");
        fixture.prepare_command("gate")
    });
    for (subcommand, target_type, trailing_arguments) in [
        ("why", "note", ""),
        ("pin", "decision", ""),
        ("reply", "open-item", "yes"),
        ("ack", "note --to all", ""),
        ("amend", "decision", "changed"),
        ("retract", "decision", "--why wrong"),
        ("redact", "note", ""),
    ] {
        table.measure_row(&format!("`{subcommand}`"), |fixture| {
            let target_id = fixture.emit_event(target_type);
            fixture.prepare_command(&format!("{subcommand} {target_id} {trailing_arguments}"))
        });
    }
    table.measure_row("`unpin`", |fixture| {
        let decision_id = fixture.emit_event("decision --pin");
        fixture.prepare_command(&format!("unpin {decision_id}"))
    });
    table.measure_row("`complete`", |fixture| {
        fixture.emit_event("handoff");
        fixture.prepare_command("complete main")
    });
    table.measure_row("`reopen`", |fixture| {
        let item_id = fixture.emit_event("open-item");
        fixture.repo.run_director(&format!("resolve {item_id}")).assert_success();
        fixture.prepare_command(&format!("reopen {item_id}"))
    });
    measure_project_commands(&table);
}
