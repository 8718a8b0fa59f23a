//! Times every command as a whole process, optionally beside Go Director, and prints Markdown tables.
//!
//! cargo bench --bench commands -- [--go BINARY] [--plugins DIRECTORY] [--log FILE] [--seed N] [--only TEXT]

#[path = "../../tests/support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the benchmark uses only part of the test support")]
mod support;

mod cases;
mod fixture;
mod measurement;
mod real_log;
mod table;

use std::path::PathBuf;

use clap::Parser;

#[derive(Debug, Parser)]
struct Options {
    /// A Go Director binary to compare with
    #[arg(long = "go", value_name = "BINARY")]
    go_binary: Option<PathBuf>,
    /// A directory of built plugins to add to the plugin table
    #[arg(long = "plugins", value_name = "DIRECTORY")]
    plugin_directory: Option<PathBuf>,
    /// A log of real text, for the tables that need one
    #[arg(long = "log", value_name = "FILE")]
    real_log_path: Option<PathBuf>,
    /// The seed of the generated logs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Run only the tables whose title contains this text
    #[arg(long = "only", value_name = "TEXT", default_value = "")]
    title_filter: String,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let options = Options::parse();
    for (title, run_benchmark) in cases::BENCHMARKS {
        if title.contains(&options.title_filter) {
            table::print_title(title);
            run_benchmark(&options);
        }
    }
}
