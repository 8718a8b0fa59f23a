//! Measures wall time and peak memory over interleaved runs.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::fixture::BenchmarkFixture;

const MIN_RUN_COUNT: usize = 7;
const MAX_RUN_COUNT: usize = 61;
/// After `MIN_RUN_COUNT` runs, a case stops once it has taken this long.
const CASE_TIME_LIMIT: Duration = Duration::from_millis(1500);
/// `ru_maxrss` is in bytes on macOS, and in kilobytes elsewhere.
const RSS_UNITS_PER_MEGABYTE: f64 = if cfg!(target_os = "macos") { 1e6 } else { 1e3 };

#[derive(Clone, Copy, Debug)]
pub(crate) struct Measurement {
    pub(crate) milliseconds: f64,
    pub(crate) peak_megabytes: f64,
}

/// Returns each fixture's median time and highest peak memory, after one warm-up run.
///
/// `prepare_run` does the untimed setup of one run, and returns the command to time.
pub(crate) fn measure_fixtures(
    fixtures: &[BenchmarkFixture],
    prepare_run: impl Fn(&BenchmarkFixture) -> Command,
) -> Vec<Measurement> {
    for fixture in fixtures {
        measure_command(prepare_run(fixture));
    }

    let mut samples_by_fixture = vec![Vec::new(); fixtures.len()];
    let start_time = Instant::now();
    for run_count in 1..=MAX_RUN_COUNT {
        // Alternating the tools spreads changes in the machine's speed over both.
        for (fixture_index, fixture) in fixtures.iter().enumerate() {
            samples_by_fixture[fixture_index].push(measure_command(prepare_run(fixture)));
        }
        if run_count >= MIN_RUN_COUNT && start_time.elapsed() >= CASE_TIME_LIMIT {
            break;
        }
    }
    samples_by_fixture.into_iter().map(summarize_samples).collect()
}

fn summarize_samples(mut samples: Vec<Measurement>) -> Measurement {
    samples.sort_by(|left, right| left.milliseconds.total_cmp(&right.milliseconds));
    Measurement {
        milliseconds: samples[samples.len() / 2].milliseconds,
        peak_megabytes: samples.iter().map(|sample| sample.peak_megabytes).fold(0.0, f64::max),
    }
}

fn measure_command(mut command: Command) -> Measurement {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let start_time = Instant::now();
    let (wait_status, resource_usage) = wait_for_resource_usage(command.spawn().unwrap());
    let elapsed_time = start_time.elapsed();

    assert_eq!(wait_status, 0, "{command:?} returned a nonzero wait status");
    Measurement {
        milliseconds: elapsed_time.as_secs_f64() * 1e3,
        peak_megabytes: resource_usage.ru_maxrss as f64 / RSS_UNITS_PER_MEGABYTE,
    }
}

/// Reaps `child`, and returns its wait status and the resource usage that `Child::wait` omits.
fn wait_for_resource_usage(child: Child) -> (libc::c_int, libc::rusage) {
    let process_id = child.id().cast_signed();
    let mut wait_status = 0;
    // SAFETY: `rusage` contains only integers, so all zeroes is a valid value.
    let mut resource_usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are valid for writes during the call.
    let reaped_id = unsafe { libc::wait4(process_id, &raw mut wait_status, 0, &raw mut resource_usage) };
    assert_eq!(reaped_id, process_id, "wait4 failed: {}", std::io::Error::last_os_error());
    (wait_status, resource_usage)
}
