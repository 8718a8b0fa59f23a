//! Commands that Go Director also has.

use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::support::log_generator::LogSpec;
use crate::support::run_to_completion;
use crate::table::{Table, create_size_table};

pub(super) fn bench_shared_commands(options: &Options) {
    let table = create_size_table(|event_count| {
        BenchmarkFixture::for_both_tools(options, &LogSpec::new(event_count, options.seed))
    });
    bench_live_state(&table);
    bench_hooks(&table);
    bench_log_operations(&table);
    bench_administration(&table);
}

pub(super) fn bench_live_state(table: &Table) {
    for subcommand in ["render", "brief", "status", "open-items"] {
        table.measure_after_write(subcommand);
    }
    table.measure_row("`show`", |fixture| {
        let note_id = fixture.emit_event("note");
        fixture.prepare_command(&format!("show {note_id}"))
    });
    table.measure_row("`resolve`", |fixture| {
        let item_id = fixture.emit_event("open-item");
        fixture.prepare_command(&format!("resolve {item_id}"))
    });
}

pub(super) fn bench_hooks(table: &Table) {
    table.measure_row("session start hook", |fixture| fixture.prepare_hook("SessionStart"));
    table.measure_row("tool hook", |fixture| fixture.prepare_hook("PostToolUse"));
    table.measure_row("stop hook", |fixture| fixture.prepare_hook("Stop"));
    table.measure_row("session end hook", |fixture| {
        // The tool hook registers the session that the timed hook ends.
        run_to_completion(fixture.prepare_hook("PostToolUse")).assert_success();
        fixture.prepare_hook("SessionEnd")
    });
}

fn bench_log_operations(table: &Table) {
    table.measure_row("`emit`", |fixture| {
        fixture
            .prepare_after_write("emit --type note --area api 'about one line of text, as agents write it'")
    });
    table.measure_after_write("render --verify");
    table.measure_row("`render`, no index", |fixture| {
        fixture.remove_directories(&[".director/cache"]);
        fixture.prepare_after_write("render")
    });
    table.measure_row("`promote`", |fixture| {
        let decision_id = fixture.emit_event("decision");
        fixture.prepare_command(&format!("promote {decision_id} --to docs/a.md"))
    });
}

fn bench_administration(table: &Table) {
    for subcommand in ["adopt", "register", "heartbeat", "version"] {
        table.measure_row(&format!("`{subcommand}`"), |fixture| fixture.prepare_command(subcommand));
    }
    bench_after_inverse(table, "done", "register");
    table.measure_row("`doctor`", |fixture| fixture.prepare_command("doctor"));
    bench_after_inverse(table, "uninstall", "install");
    bench_after_inverse(table, "install", "uninstall");
}

/// Runs `inverse_subcommand` before each run, so that `subcommand` always has work to do.
fn bench_after_inverse(table: &Table, subcommand: &str, inverse_subcommand: &str) {
    table.measure_row(&format!("`{subcommand}`"), |fixture| {
        fixture.repo.run_director(inverse_subcommand).assert_success();
        fixture.prepare_command(subcommand)
    });
}
