//! The benchmark cases, with one module for each table.

mod client_hooks;
mod dashboard;
mod fleet_size;
mod import;
mod large_inputs;
mod log_variants;
mod mcp;
mod new_commands;
mod plugins;
mod project_commands;
mod real_text;
mod setup;
mod shared_commands;
mod sync;

use crate::Options;

type BenchmarkFunction = fn(&Options);

/// Each table's title, and the function that measures and prints it.
pub(crate) const BENCHMARKS: [(&str, BenchmarkFunction); 15] = [
    ("Commands that both tools have", shared_commands::bench_shared_commands),
    ("Other shapes of log", log_variants::bench_log_variants),
    ("Commands of our own", new_commands::bench_new_commands),
    ("Search on real text", real_text::bench_real_search),
    ("Reads and hooks on real text", real_text::bench_real_reads),
    ("Hooks of each client", client_hooks::bench_client_hooks),
    ("MCP", mcp::bench_mcp),
    ("Web app", dashboard::bench_dashboard),
    ("A million events", large_inputs::bench_million_events),
    ("Import", import::bench_import),
    ("Extremes", large_inputs::bench_large_inputs),
    ("Large fleets", fleet_size::bench_fleet_size),
    ("Plugins", plugins::bench_plugins),
    ("Sync", sync::bench_sync),
    ("Setting up", setup::bench_setup),
];
