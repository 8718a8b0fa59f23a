//! Logs with long bodies, many workstreams, or many references.

use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::support::log_generator::LogSpec;
use crate::table::{Table, print_header};

pub(super) fn bench_log_variants(options: &Options) {
    let base_spec = LogSpec::new(10_000, options.seed + 1);
    let workstreams = (0..200).map(|index| format!("api-branch{index}-{index:08x}")).collect();
    let log_specs = [
        LogSpec { body_length_factor: 10, ..base_spec.clone() },
        LogSpec { workstreams, ..base_spec.clone() },
        LogSpec { refs_per_promotion: 300, ..base_spec },
    ];
    print_header(&[
        "ms, 10,000 events",
        "Bodies 10× as long",
        "200 workstreams",
        "300 refs a promotion",
        "Peak MB",
    ]);
    let columns = log_specs.iter().map(|log_spec| BenchmarkFixture::for_both_tools(options, log_spec));
    let table = Table::from_columns(columns.collect());

    for subcommand in ["render", "brief", "status"] {
        table.measure_after_write(subcommand);
    }
    table.measure_row("session start hook", |fixture| fixture.prepare_hook("SessionStart"));
}
