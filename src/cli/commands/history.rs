//! `log` and `search`, which share their filters and the format of a line.

use crate::cli::args::{OutputFormatArgs, ProjectArgs, create_event_kind_parser};
use crate::cli::ui::Ui;
use crate::model::event_values::EventKind;
use crate::service::format::event_line::format_event_line;
use crate::service::query::history::{HistoryQuery, HistoryRequest};
use crate::service::query::matcher::MatchFinder;
use crate::service::query::record_list::{RecordListWriter, serialize_record};
use crate::service::query::search::{SearchMatches, parse_search_query};
use crate::service::snapshot::{HubSnapshot, ProjectLedger};
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::util::limits::KIB;

const DEFAULT_TERMINAL_LIMIT: usize = 50;
const DEFAULT_SEARCH_LIMIT: usize = 50;
const TRUNCATION_NOTICE: &str = "(there is more: pass --limit N, or --limit 0 for all)";
const OUTPUT_BUFFER_BYTES: usize = 64 * KIB;

#[derive(Debug, clap::Args)]
struct HistoryFilterArgs {
    /// Only events of this type
    #[arg(long = "type", value_name = "TYPE", value_parser = create_event_kind_parser())]
    kind: Option<EventKind>,
    /// Only events of this area
    #[arg(long)]
    area: Option<String>,
    /// Only events of this workstream
    #[arg(long, value_name = "ID")]
    workstream: Option<String>,
    /// Only events from this time on: 3d, 12h, yesterday, tuesday, 2026-03-01
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Only events up to this time. A date includes the whole day
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
    /// Include every project. This is the default outside an adopted repo
    #[arg(long, conflicts_with = "project")]
    all_projects: bool,
}

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director log --since tuesday --all-projects",
    "director log --type open-item --since 1d",
    "director log --grep \"rate limit\""
))]
pub(in crate::cli) struct LogArgs {
    /// Only events that contain this exact text, in any case. If repeated, each must occur
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Vec<String>,
    #[command(flatten)]
    filters: HistoryFilterArgs,
    /// The maximum number of events; 0 for all. Default: all, or 50 on a terminal
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    format: OutputFormatArgs,
}

#[derive(Debug, clap::Args)]
#[command(after_help = super::format_examples!(
    "director search cursor pagination --type decision",
    "director search \"why do we retry webhooks\" --limit 10",
    "director search --path src/billing"
))]
pub(in crate::cli) struct SearchArgs {
    /// Words or a question. The best matches come first; `log --grep` matches exact text
    #[arg(required_unless_present = "path")]
    words: Vec<String>,
    /// Only events about this file or directory. May be repeated
    #[arg(long)]
    path: Vec<String>,
    #[command(flatten)]
    filters: HistoryFilterArgs,
    /// The maximum number of results; 0 for all
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEARCH_LIMIT)]
    limit: usize,
    #[command(flatten)]
    format: OutputFormatArgs,
}

pub(super) fn run_log(ui: &Ui, workspace: &Workspace, args: &LogArgs) -> Result<()> {
    let query = build_history_query(workspace, &args.filters, &args.grep)?;
    let max_event_count = to_max_event_count(args.limit.unwrap_or(0));
    if args.format.json {
        let mut buffer = String::new();
        let writer = print_records(ui, &mut buffer, query.execute(&serialize_record).take(max_event_count))?;
        writer.finish_list(&mut buffer, None);
        return ui.print_untrusted_text(&buffer);
    }
    let matcher = query.matcher.as_ref().map(|matcher| matcher as &dyn MatchFinder);
    let format_line =
        |project: &ProjectLedger, event| format_event_line(ui, &query.scope, matcher, project, event);
    let mut lines = query.execute(&format_line);
    if args.limit.is_some() || !ui.is_terminal() {
        return print_lines(ui, lines.take(max_event_count));
    }
    print_lines(ui, lines.by_ref().take(DEFAULT_TERMINAL_LIMIT))?;
    if lines.next().is_some() {
        ui.print_notice(TRUNCATION_NOTICE);
    }
    Ok(())
}

pub(super) fn run_search(ui: &Ui, workspace: &Workspace, args: &SearchArgs) -> Result<()> {
    let filters = build_history_query(workspace, &args.filters, &[])?;
    let query = parse_search_query(workspace, &filters.scope, &args.words.join(" "), &args.path)?;
    if query.has_only_symbols() {
        ui.print_notice("(search ignores punctuation and symbols: `director log --grep TEXT` matches them)");
    }
    let mut matches = SearchMatches::new(workspace, &filters, &query)?;
    let best_matches = matches.by_ref().take(to_max_event_count(args.limit));
    if args.format.json {
        let records = best_matches.map(|result| {
            let (project, event) = result?;
            serialize_record(project, event)
        });
        let mut buffer = String::new();
        let writer = print_records(ui, &mut buffer, records)?;
        writer.finish_list(&mut buffer, Some(matches.next().transpose()?.is_some()));
        return ui.print_untrusted_text(&buffer);
    }
    let lines = best_matches.map(|result| {
        let (project, event) = result?;
        format_event_line(ui, &filters.scope, Some(&query), project, event)
    });
    print_lines(ui, lines)?;
    if matches.next().transpose()?.is_some() {
        ui.print_notice(TRUNCATION_NOTICE);
    }
    Ok(())
}

fn build_history_query(
    workspace: &Workspace,
    args: &HistoryFilterArgs,
    literal_texts: &[String],
) -> Result<HistoryQuery> {
    let request = HistoryRequest {
        project: args.project.get_project_key(),
        includes_all_projects: args.all_projects,
        kind: args.kind,
        area: args.area.as_deref(),
        workstream: args.workstream.as_deref(),
        since: args.since.as_deref(),
        until: args.until.as_deref(),
        literal_texts,
    };
    HistoryQuery::from_request(workspace, &HubSnapshot::open(workspace), &request)
}

fn to_max_event_count(limit: usize) -> usize {
    if limit == 0 { usize::MAX } else { limit }
}

/// Leaves the last records in `buffer`, where the caller finishes the list.
fn print_records(
    ui: &Ui,
    buffer: &mut String,
    records: impl Iterator<Item = Result<String>>,
) -> Result<RecordListWriter> {
    let mut writer = RecordListWriter::start_list(buffer);
    for record in records {
        if buffer.len() > OUTPUT_BUFFER_BYTES {
            ui.print_untrusted_text(buffer)?;
            buffer.clear();
        }
        writer.append_record(buffer, &record?);
    }
    Ok(writer)
}

fn print_lines(ui: &Ui, lines: impl Iterator<Item = Result<String>>) -> Result<()> {
    let mut buffer = String::new();
    for line in lines {
        if buffer.len() > OUTPUT_BUFFER_BYTES {
            ui.print_text(&buffer)?;
            buffer.clear();
        }
        buffer.push_str(&line?);
    }
    if buffer.is_empty() {
        return ui.print_text("(none)\n");
    }
    ui.print_text(&buffer)
}
