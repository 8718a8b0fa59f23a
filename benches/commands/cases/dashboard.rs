//! Each page of `director ui` beside `brief`, and the server's memory and idle CPU time.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::Options;
use crate::fixture::BenchmarkFixture;
use crate::measurement::measure_fixtures;
use crate::support::TEST_PROJECT_KEY;
use crate::support::log_generator::LogSpec;
use crate::support::ui_server::UiServer;
use crate::table::{EVENT_COUNTS, print_header, print_row};

const TIMED_REQUEST_COUNT: usize = 31;
const MEMORY_REQUEST_COUNT: usize = 2000;
const IDLE_DURATION: Duration = Duration::from_secs(20);
const PAGE_PATHS: [&str; 8] = [
    "/",
    "/style.css",
    "/search?q=quota",
    "/projects/KEY",
    "/projects/KEY/events/ID",
    "/projects/KEY/decisions",
    "/projects/KEY/session",
    "/projects/KEY/triage",
];

pub(super) fn bench_dashboard(options: &Options) {
    let mut labels = vec!["`brief`".to_owned()];
    labels.extend(PAGE_PATHS.map(|path| format!("`{path}`")));
    labels.push("Peak of the worker for `/projects/KEY`".to_owned());
    labels.push(format!("Server resident after {MEMORY_REQUEST_COUNT} more requests"));
    labels.extend(["CPU, no page open".to_owned(), "CPU, page open".to_owned()]);
    let columns = EVENT_COUNTS.map(|event_count| measure_column(&LogSpec::new(event_count, options.seed)));

    print_header(&["ms, and the ratio to `brief`", "300 events", "10,000", "100,000"]);
    for (row_index, label) in labels.into_iter().enumerate() {
        let mut cells = vec![label];
        cells.extend(columns.iter().map(|column| column[row_index].clone()));
        print_row(&cells);
    }
}

fn measure_column(log_spec: &LogSpec) -> Vec<String> {
    let fixtures = [BenchmarkFixture::for_director(log_spec)];
    let fixture = &fixtures[0];
    let brief_milliseconds =
        measure_fixtures(&fixtures, |fixture| fixture.prepare_after_write("brief"))[0].milliseconds;
    let mut cells = vec![format!("{brief_milliseconds:.1}")];

    let server = UiServer::start(&fixture.repo);
    let event_id = fixture.emit_event("decision");
    for path in PAGE_PATHS {
        let path = path.replace("KEY", TEST_PROJECT_KEY).replace("ID", &event_id);
        let milliseconds = measure_page(fixture, &server, &path);
        cells.push(format!("{milliseconds:.1} ({:.1}×)", milliseconds / brief_milliseconds));
    }
    let worker_request = json!({"Page": {"path": format!("/projects/{TEST_PROJECT_KEY}"), "query": []}});
    let worker_environment = fixture.repo.with_stdin(worker_request.to_string());
    let worker = measure_fixtures(&fixtures, |_| worker_environment.build_director_command("_ui-worker"))[0];
    cells.push(format!("{:.1} MB", worker.peak_megabytes));
    for _ in 0..MEMORY_REQUEST_COUNT {
        server.fetch_page("/");
    }
    cells.push(format!("{:.1} MB", read_resident_megabytes(&server)));
    cells.push(format!("{:.2}%", measure_cpu_percent(&server)));
    let _stream = server.open_change_stream();
    cells.push(format!("{:.2}%", measure_cpu_percent(&server)));
    cells
}

/// Returns the median time of a request that follows a write, in milliseconds.
fn measure_page(fixture: &BenchmarkFixture, server: &UiServer, path: &str) -> f64 {
    let mut durations = Vec::new();
    for _ in 0..TIMED_REQUEST_COUNT {
        fixture.emit_event("note");
        let start_time = Instant::now();
        server.fetch_page(path);
        durations.push(start_time.elapsed());
    }
    durations.sort();
    durations[TIMED_REQUEST_COUNT / 2].as_secs_f64() * 1e3
}

fn read_resident_megabytes(server: &UiServer) -> f64 {
    let mut command = std::process::Command::new("ps");
    command.args(["-o", "rss=", "-p", &server.get_process_id().to_string()]);
    let kilobytes = String::from_utf8(command.output().unwrap().stdout).unwrap();
    kilobytes.trim().parse::<f64>().unwrap() / 1e3
}

/// Returns NaN on a system without `/proc`.
fn measure_cpu_percent(server: &UiServer) -> f64 {
    let start_seconds = read_cpu_seconds(server);
    std::thread::sleep(IDLE_DURATION);
    (read_cpu_seconds(server) - start_seconds) / IDLE_DURATION.as_secs_f64() * 100.0
}

/// Counts the threads that have ended too, in ticks of 10 ms.
fn read_cpu_seconds(server: &UiServer) -> f64 {
    const TICKS_PER_SECOND: f64 = 100.0;
    /// The user time, followed by the system time.
    const USER_TIME_FIELD_INDEX: usize = 13;

    let Ok(text) = fs::read_to_string(format!("/proc/{}/stat", server.get_process_id())) else {
        return f64::NAN;
    };
    let fields = text.split(' ').skip(USER_TIME_FIELD_INDEX).take(2);
    fields.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / TICKS_PER_SECOND
}
