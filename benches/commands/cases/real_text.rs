//! Searches, everyday reads and hooks on the log that `--log` names.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::measurement::measure_fixtures;
use crate::real_log::RealLog;
use crate::support::log_generator::LogSpec;
use crate::table::{Table, create_size_table, format_memory, format_times, print_header, print_row};

const SEARCH_EVENT_COUNTS: [usize; 3] = [300, 100_000, 1_000_000];
const SHORT_QUERY_WORD_COUNT: usize = 2;
const LONG_QUERY_WORD_COUNT: usize = 9;
const QUERIES_PER_LENGTH: usize = 3;

pub(super) fn bench_real_search(options: &Options) {
    let Some(log) = open_log(options) else {
        return;
    };
    print_header(&["ms", "300 events", "100,000", "1,000,000", "Peak MB"]);
    let mut columns = Vec::new();
    for event_count in SEARCH_EVENT_COUNTS {
        let fixture = BenchmarkFixture::for_director(&LogSpec::new(0, options.seed));
        log.write_copy(&fixture.repo.get_log_path(), event_count);
        fixture.build_search_index();
        columns.push(vec![fixture]);
    }
    let table = Table::from_columns(columns);
    for word_count in [SHORT_QUERY_WORD_COUNT, LONG_QUERY_WORD_COUNT] {
        for query_index in 0..QUERIES_PER_LENGTH {
            let query = log.sample_query(query_index * log.event_count / QUERIES_PER_LENGTH, word_count);
            table.measure_after_write(&format!("search --limit 10 '{query}'"));
        }
    }
    bench_pushes(&table, &log);
    bench_index_build(options, &log);
}

pub(super) fn bench_real_reads(options: &Options) {
    let Some(log) = open_log(options) else {
        return;
    };
    let table = create_size_table(|event_count| {
        let fixtures = BenchmarkFixture::for_both_tools(options, &LogSpec::new(0, options.seed));
        for fixture in &fixtures {
            log.write_copy(&fixture.repo.get_log_path(), event_count);
        }
        fixtures[0].build_search_index();
        fixtures
    });
    super::shared_commands::bench_live_state(&table);
    super::shared_commands::bench_hooks(&table);
}

fn open_log(options: &Options) -> Option<RealLog> {
    let Some(path) = &options.real_log_path else {
        print_row(&["Skipped: this table needs `--log FILE`".to_owned()]);
        return None;
    };
    Some(RealLog::open(path))
}

/// Each run is a new session, because a session receives an event once, and looks up a file once.
fn bench_pushes(table: &Table, log: &RealLog) {
    let prompt = log.sample_query(log.event_count / 2, LONG_QUERY_WORD_COUNT);
    table.measure_row(&format!("prompt hook, \"{prompt}\""), |fixture| {
        let fields = json!({"session_id": generate_session_id(), "prompt": prompt});
        fixture.prepare_hook_with_fields("UserPromptSubmit", fields)
    });
    table.measure_row(&format!("tool hook, first read of `{}`", log.most_common_path), |fixture| {
        let tool_input = json!({"file_path": fixture.repo.resolve_path(&log.most_common_path)});
        let fields =
            json!({"session_id": generate_session_id(), "tool_name": "Read", "tool_input": tool_input});
        fixture.prepare_hook_with_fields("PostToolUse", fields)
    });
}

fn generate_session_id() -> String {
    format!("bench-{}", fastrand::u64(..))
}

/// The row has only the column for 100,000 events, since a build of the largest index takes too long to repeat.
fn bench_index_build(options: &Options, log: &RealLog) {
    let fixtures = [BenchmarkFixture::for_director(&LogSpec::new(0, options.seed))];
    log.write_copy(&fixtures[0].repo.get_log_path(), SEARCH_EVENT_COUNTS[1]);
    fixtures[0].build_search_index();
    let measurements = measure_fixtures(&fixtures, prepare_index_build);
    let label = "building the index".to_owned();
    print_row(&[
        label,
        String::new(),
        format_times(&measurements),
        String::new(),
        format_memory(&measurements),
    ]);
}

fn prepare_index_build(fixture: &BenchmarkFixture) -> Command {
    fs::remove_dir_all(fixture.repo.get_index_path().with_extension("search")).unwrap();
    fixture.prepare_command("search quota")
}
