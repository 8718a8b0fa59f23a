//! Prints measurements as Markdown tables.
#![expect(clippy::print_stdout, reason = "the tables are the benchmark's output")]

use std::process::Command;

use crate::fixture::BenchmarkFixture;
use crate::measurement::{Measurement, measure_fixtures};

pub(crate) const EVENT_COUNTS: [usize; 3] = [300, 10_000, 100_000];
const SIZE_TABLE_HEADER: [&str; 5] = ["ms", "300 events", "10,000", "100,000", "Peak MB"];

/// The fixtures that a row is measured on. Each column has one fixture per tool.
#[derive(Debug)]
pub(crate) struct Table {
    columns: Vec<Vec<BenchmarkFixture>>,
}

impl Table {
    pub(crate) fn from_columns(columns: Vec<Vec<BenchmarkFixture>>) -> Self {
        Self { columns }
    }

    pub(crate) fn from_column(fixtures: Vec<BenchmarkFixture>) -> Self {
        Self::from_columns(vec![fixtures])
    }

    /// Prints a row with the times of each column, and the peak memory of the last.
    pub(crate) fn measure_row(&self, label: &str, prepare_run: impl Fn(&BenchmarkFixture) -> Command) {
        let mut cells = vec![label.to_owned()];
        let mut measurements = Vec::new();
        for fixtures in &self.columns {
            measurements = measure_fixtures(fixtures, &prepare_run);
            cells.push(format_times(&measurements));
        }
        cells.push(format_memory(&measurements));
        print_row(&cells);
    }

    /// Prints a row for `command_line`, with a write before each run.
    pub(crate) fn measure_after_write(&self, command_line: &str) {
        self.measure_row(&format!("`{command_line}`"), |fixture| fixture.prepare_after_write(command_line));
    }
}

/// Prints the header of a table with a column for each of `EVENT_COUNTS`, and returns the table.
pub(crate) fn create_size_table(create_fixtures: impl Fn(usize) -> Vec<BenchmarkFixture>) -> Table {
    print_header(&SIZE_TABLE_HEADER);
    Table::from_columns(EVENT_COUNTS.into_iter().map(create_fixtures).collect())
}

pub(crate) fn print_title(title: &str) {
    println!("\n### {title}\n");
}

pub(crate) fn print_header(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
    println!("|{}", "---|".repeat(cells.len()));
}

pub(crate) fn print_row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

/// Formats director's time and, if there is a second measurement, Go Director's and the ratio.
pub(crate) fn format_times(measurements: &[Measurement]) -> String {
    let [director, go_director] = measurements else {
        return format_time(&measurements[0]);
    };
    let ratio = go_director.milliseconds / director.milliseconds;
    format!("{} / {} = **{ratio:.1}×**", format_time(director), format_time(go_director))
}

fn format_time(measurement: &Measurement) -> String {
    let decimal_count = if measurement.milliseconds < 100.0 { 1 } else { 0 };
    format!("{:.decimal_count$}", measurement.milliseconds)
}

pub(crate) fn format_memory(measurements: &[Measurement]) -> String {
    let sizes: Vec<String> =
        measurements.iter().map(|measurement| format!("{:.0}", measurement.peak_megabytes)).collect();
    sizes.join(" / ")
}
