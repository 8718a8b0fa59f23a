//! A fleet with many deleted workstreams and abandoned sessions, beside one with none.

use serde_json::json;

use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::support::log_generator::LogSpec;
use crate::support::{TEST_PROJECT_KEY, run_to_completion};
use crate::table::{Table, print_header};

const WORKSTREAM_COUNTS: [usize; 3] = [0, 1000, 2000];
const SESSIONS_PER_WORKSTREAM: usize = 5;

pub(super) fn bench_fleet_size(options: &Options) {
    print_header(&[
        "ms, 10,000 events",
        "No deleted workstreams",
        "1,000, with 5,000 rows",
        "2,000, with 10,000 rows",
        "Peak MB",
    ]);
    let columns = WORKSTREAM_COUNTS.into_iter().map(|count| vec![create_fixture(options, count)]);
    let table = Table::from_columns(columns.collect());

    table.measure_row("session start hook", |fixture| fixture.prepare_hook("SessionStart"));
    table.measure_row("tool hook", |fixture| fixture.prepare_hook("PostToolUse"));
    table.measure_row("stop hook", |fixture| fixture.prepare_hook("Stop"));
    table.measure_row("session end hook", |fixture| {
        run_to_completion(fixture.prepare_hook("PostToolUse")).assert_success();
        fixture.prepare_hook("SessionEnd")
    });
    table.measure_after_write("status");
    table.measure_row("`done --workstream`", |fixture| {
        let workstream_id = fixture.repo.adopt_and_get_workstream_id();
        fixture.prepare_command(&format!("done --workstream {workstream_id}"))
    });
}

fn create_fixture(options: &Options, workstream_count: usize) -> BenchmarkFixture {
    let workstream_ids: Vec<String> =
        (0..workstream_count).map(|index| format!("api-task{index}-{index:08x}")).collect();
    let mut log_spec = LogSpec::new(10_000, options.seed);
    log_spec.workstreams.extend(workstream_ids.iter().cloned());
    let fixture = BenchmarkFixture::for_director(&log_spec);
    let repo = &fixture.repo;
    for (index, workstream_id) in workstream_ids.iter().enumerate() {
        for session_index in 0..SESSIONS_PER_WORKSTREAM {
            let session_id = format!("s{index}_{session_index}");
            let row = json!({
                "workstream": workstream_id,
                "uuid": session_id,
                "repo_key": TEST_PROJECT_KEY,
                "branch": format!("task{index}"),
                "dir": repo.resolve_path(format!(".claude/worktrees/task{index}")),
                "heartbeat": "2026-01-01T00:00:00Z",
            });
            let file_name = format!("{}--{session_id}-0.json", workstream_id.replace('-', "_"));
            repo.write_file(repo.get_hub_path(&format!("fleet/{file_name}")), row.to_string());
        }
    }
    // The first session start runs this job in the background, where it would disturb the measurements.
    repo.run_director(&format!("_fleet {TEST_PROJECT_KEY}")).assert_success();
    fixture
}
