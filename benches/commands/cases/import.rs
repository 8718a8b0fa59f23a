//! Imports of 10,000 records, against the 300 `emit` calls that they must not take longer than.

use std::fs::File;
use std::io::{BufWriter, Write};

use serde_json::{Value, json};

use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::support::TestEnvironment;
use crate::support::log_generator::LogSpec;
use crate::table::{Table, print_header};

const RECORD_COUNT: usize = 10_000;
const EMIT_COUNT: usize = 300;
const SENTENCE: &str =
    "The worker retries a failed upload three times, and then moves it to a second queue. ";
/// Makes a record about as long as a typical real one.
const SENTENCES_PER_SECTION: usize = 6;

pub(super) fn bench_import(options: &Options) {
    print_header(&["Work", "ms", "Peak MB"]);
    let fixture = BenchmarkFixture::for_director(&LogSpec::new(300, options.seed));
    let initial_log = fixture.repo.read_log();
    write_sources(&fixture.repo);
    let table = Table::from_column(vec![fixture]);
    table.measure_row("300 `emit` calls", |fixture| {
        let script =
            format!("for i in $(seq {EMIT_COUNT}); do director emit --type note \"$0\" || exit; done");
        let mut command = fixture.repo.build_command("/bin/sh");
        command.args(["-c", &script, SENTENCE]);
        command
    });
    for (format, path) in [("adr", "adr"), ("beads", "issues.jsonl"), ("memory", "memory.jsonl")] {
        let command_line = format!("import {format} {path}");
        table.measure_row(&format!("`import {format}`, 10,000 records"), |fixture| {
            fixture.repo.write_log(&initial_log);
            fixture.prepare_after_write(&command_line)
        });
        table.measure_row("the same, unchanged", |fixture| fixture.prepare_after_write(&command_line));
    }
}

fn write_sources(repo: &TestEnvironment) {
    let text = SENTENCE.repeat(SENTENCES_PER_SECTION);
    for number in 1..=RECORD_COUNT {
        let mut status = "Accepted".to_owned();
        if number % 10 == 1 {
            status = format!("Superseded by ADR-{:05}", number + 1);
        }
        let record = format!(
            "# {number}. Retry uploads\n\nDate: 2024-01-02\n\n## Status\n\n{status}\n\n## Context\n\n{text}\n\n\
             ## Decision\n\n{text}\n"
        );
        repo.write_file(format!("adr/{number:05}-retry-uploads.md"), record);
    }
    write_json_lines(repo, "issues.jsonl", |number| {
        json!({
            "id": format!("bd-{number}"), "title": "Retry uploads", "description": text, "notes": text,
            "status": if number % 10 == 0 { "open" } else { "closed" }, "issue_type": "task",
            "created_at": "2024-01-02T03:04:05Z", "updated_at": "2024-02-03T04:05:06Z",
        })
    });
    write_json_lines(
        repo,
        "memory.jsonl",
        |number| json!({"type": "entity", "name": format!("worker {number}"), "entityType": "service", "observations": [text]}),
    );
}

/// Writes line by line, since a child's peak memory includes this process's.
fn write_json_lines(repo: &TestEnvironment, path: &str, create_row: impl Fn(usize) -> Value) {
    let mut writer = BufWriter::new(File::create(repo.resolve_path(path)).unwrap());
    for number in 1..=RECORD_COUNT {
        writeln!(writer, "{}", create_row(number)).unwrap();
    }
    writer.into_inner().unwrap().sync_all().unwrap();
}
