//! The filters that templates have in addition to MiniJinja's.

use std::sync::Arc;

use minijinja::value::{Value, ValueKind};
use minijinja::{Environment, Error};
use view_support::budget::truncate_to_bytes;
use view_support::text::{format_age, format_headline, to_single_line};
use view_support::time;

use crate::create_error;
use crate::functions::parse_time_range;
use crate::run::RunState;

const DEFAULT_HEADLINE_CHARS: usize = 120;
const DEFAULT_DATE_FORMAT: &str = "%Y-%m-%d";
/// A spreadsheet evaluates a cell that starts with one of these.
const FORMULA_PREFIXES: [char; 4] = ['=', '+', '-', '@'];

pub(crate) fn add_filters(environment: &mut Environment, run: &Arc<RunState>) {
    environment.add_filter("one_line", to_single_line);
    environment.add_filter("headline", apply_headline_filter);
    environment.add_filter("ago", format_age);
    environment.add_filter("csv", format_csv_row);
    environment.add_filter("byte_length", |text: &str| text.len());
    let now = run.request.now;
    environment
        .add_filter("date", move |value: &Value, format: Option<&str>| format_date(value, format, now));
    let run = Arc::clone(run);
    environment.add_filter("truncate_bytes", move |text: &str, max_bytes: Option<usize>| {
        apply_truncation_filter(&run, text, max_bytes)
    });
}

fn apply_headline_filter(text: &str, max_chars: Option<usize>) -> String {
    format_headline(text, max_chars.unwrap_or(DEFAULT_HEADLINE_CHARS))
}

fn format_date(value: &Value, format: Option<&str>, now: u32) -> Result<String, Error> {
    let (unix_seconds, _) = parse_time_range(value, now)?;
    time::format_time(unix_seconds, format.unwrap_or(DEFAULT_DATE_FORMAT)).map_err(create_error)
}

/// A `max_bytes` that equals `budget` stands for it, so that 0 is no limit in a run without one.
fn apply_truncation_filter(run: &RunState, text: &str, max_bytes: Option<usize>) -> String {
    if let Some(max_bytes) = max_bytes
        && max_bytes != run.request.budget.unwrap_or_default() as usize
    {
        return truncate_to_bytes(text, max_bytes);
    }
    let fitted_text = truncate_to_bytes(text, run.get_fitting_budget().unwrap_or(usize::MAX));
    run.record_fitted_text(&fitted_text);
    fitted_text
}

fn format_csv_row(value: &Value) -> Result<String, Error> {
    if !matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable) {
        return format_csv_field(value);
    }
    let mut fields = Vec::new();
    for item in value.try_iter()? {
        fields.push(format_csv_field(&item)?);
    }
    Ok(fields.join(","))
}

fn format_csv_field(value: &Value) -> Result<String, Error> {
    if value.is_undefined() {
        return Err(create_error("a field of the CSV row is undefined"));
    }
    if value.is_none() {
        return Ok(String::new());
    }
    let mut text = value.to_string();
    if !value.is_number() && text.trim_start().starts_with(FORMULA_PREFIXES) {
        text.insert(0, '\'');
    }
    if text.contains([',', '"', '\n', '\r']) {
        return Ok(format!("\"{}\"", text.replace('"', "\"\"")));
    }
    Ok(text)
}
