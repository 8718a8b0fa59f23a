//! Very large logs, hubs and transcripts, and empty caches.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use serde_json::{Value, json};

use crate::Options;
use crate::fixture::{BenchmarkFixture, TRANSCRIPT_PATH};
use crate::support::log_generator::LogSpec;
use crate::support::{TestEnvironment, run_to_completion};
use crate::table::{Table, print_header};

const PROJECT_COUNT: u64 = 50;
const WORKSTREAMS_PER_PROJECT: usize = 4;
const EVENTS_PER_PROJECT: usize = 1000;
const TRANSCRIPT_LINE_COUNT: usize = 50_000;

pub(super) fn bench_large_inputs(options: &Options) {
    print_header(&["Work", "ms", "Peak MB"]);
    bench_unpruned_log(options);
    bench_many_projects(options);
    bench_large_transcript(options);
    bench_empty_caches(options);
}

fn bench_unpruned_log(options: &Options) {
    let log_spec = LogSpec { is_pruned: false, ..LogSpec::new(100_000, options.seed) };
    let table = Table::from_column(BenchmarkFixture::for_both_tools(options, &log_spec));
    table.measure_row("`render`, 100,000 events, none promoted", |fixture| {
        fixture.prepare_after_write("render")
    });
    table.measure_row("session start hook, the same", |fixture| fixture.prepare_hook("SessionStart"));
}

pub(super) fn bench_million_events(options: &Options) {
    print_header(&["ms", "300 events", "1,000,000", "Peak MB"]);
    let mut columns = Vec::new();
    for event_count in [300, 1_000_000] {
        let fixture = BenchmarkFixture::for_director(&LogSpec::new(event_count, options.seed));
        fixture.build_search_index();
        columns.push(vec![fixture]);
    }
    let table = Table::from_columns(columns);
    bench_live_reads(&table);
    bench_history_reads(&table);
    table.measure_row("session start hook, no index", |fixture| {
        let command = fixture.prepare_hook("SessionStart");
        fs::remove_file(fixture.repo.get_index_path()).unwrap();
        command
    });
}

fn bench_live_reads(table: &Table) {
    for subcommand in ["render", "brief", "status", "open-items", "board", "inbox", "statusline"] {
        table.measure_after_write(subcommand);
    }
    for (label, event_name) in [
        ("session start hook", "SessionStart"),
        ("prompt hook", "UserPromptSubmit"),
        ("tool hook", "PostToolUse"),
        ("stop hook", "Stop"),
    ] {
        table.measure_row(label, |fixture| fixture.prepare_hook(event_name));
    }
    table.measure_row("session end hook", |fixture| {
        run_to_completion(fixture.prepare_hook("PostToolUse")).assert_success();
        fixture.prepare_hook("SessionEnd")
    });
}

fn bench_history_reads(table: &Table) {
    for subcommand in ["show", "why"] {
        table.measure_row(&format!("`{subcommand}` of an old decision"), |fixture| {
            fixture.prepare_command(&format!("{subcommand} {}", find_first_decision_id(fixture)))
        });
    }
    for command_line in ["log", "log --json", "search 'quota budget'"] {
        table.measure_after_write(command_line);
    }
}

fn find_first_decision_id(fixture: &BenchmarkFixture) -> String {
    for line in BufReader::new(File::open(fixture.repo.get_log_path()).unwrap()).lines() {
        let event: Value = serde_json::from_str(&line.unwrap()).unwrap();
        if event["type"] == "decision" {
            return event["id"].as_str().unwrap().to_owned();
        }
    }
    panic!("the generated log has no decision");
}

fn bench_many_projects(options: &Options) {
    let fixtures = BenchmarkFixture::for_both_tools(options, &LogSpec::new(300, options.seed));
    for fixture in &fixtures {
        create_projects(&fixture.repo, options.seed);
    }
    let label = "`status`, 50 projects of 1,000 events, 200 workstreams";
    Table::from_column(fixtures).measure_row(label, |fixture| fixture.prepare_after_write("status"));
}

/// Creates real repos, each with a log and with a registered session in each of its worktrees.
fn create_projects(environment: &TestEnvironment, seed: u64) {
    for project_index in 0..PROJECT_COUNT {
        let repo_name = format!("p{project_index}");
        let repo = environment.create_repo(&repo_name);
        let mut workstreams = Vec::new();
        for worktree_index in 0..WORKSTREAMS_PER_PROJECT {
            let worktree = repo.create_worktree(&format!("{repo_name}-{worktree_index}"));
            worktree.run_director("register").assert_success();
            workstreams.push(worktree.read_file(".director/workstream-id").trim().to_owned());
        }
        let log_spec = LogSpec { workstreams, ..LogSpec::new(EVENTS_PER_PROJECT, seed + project_index) };
        log_spec.write_log(&repo.get_hub_path(&format!("projects/git.example-acme-{repo_name}/log.ndjson")));
    }
}

fn bench_large_transcript(options: &Options) {
    let fixture = BenchmarkFixture::for_director(&LogSpec::new(300, options.seed));
    let transcript_path = fixture.repo.get_home_path(TRANSCRIPT_PATH);
    let table = Table::from_column(vec![fixture]);
    table.measure_row("stop hook, empty transcript", |fixture| fixture.prepare_hook("Stop"));
    write_large_transcript(&transcript_path);
    table.measure_row("stop hook, 50 MB transcript", |fixture| fixture.prepare_hook("Stop"));
}

fn write_large_transcript(path: &Path) {
    let line = format!("{}\n", json!({"type": "assistant", "text": "x".repeat(1000)}));
    // Written line by line, since a child's peak memory includes this process's.
    let mut file = File::create(path).unwrap();
    for _ in 0..TRANSCRIPT_LINE_COUNT {
        file.write_all(line.as_bytes()).unwrap();
    }
    file.sync_all().unwrap();
}

fn bench_empty_caches(options: &Options) {
    let table = Table::from_column(vec![BenchmarkFixture::for_director(&LogSpec::new(300, options.seed))]);
    table.measure_row("first `render`, nothing compiled, 300 events", |fixture| {
        fixture.remove_directories(&[".cache", ".director/cache"]);
        fixture.prepare_command("render")
    });
}
