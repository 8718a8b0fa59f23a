//! Reads the issues of beads, from `.beads/issues.jsonl` or the output of `bd export`.

use std::collections::HashMap;

use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::json_lines::{JsonRow, get_text, read_json_lines, require_text};
use super::record::{
    BodyBuilder, Retirement, SourceContents, SourceRecord, compute_hash, to_plausible_seconds,
};
use super::report::SkipReason;
use super::source::{ImportSource, read_modification_time};
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::service::workspace::Workspace;
use crate::util::clock::Clock;
use crate::util::error::Result;
use crate::util::text::to_single_line;

const ORCHESTRATION_TYPES: [&str; 9] =
    ["message", "event", "merge-request", "molecule", "agent", "role", "rig", "gate", "convoy"];

/// An issue, or a memory. Any key can be `null`.
#[derive(Debug, Deserialize)]
#[serde(expecting = "a JSON object")]
struct BeadsRow {
    #[serde(rename = "_type")]
    row_type: Option<String>,
    key: Option<String>,
    value: Option<String>,
    id: Option<String>,
    title: Option<String>,
    status: Option<String>,
    issue_type: Option<String>,
    priority: Option<Value>,
    description: Option<String>,
    design: Option<String>,
    acceptance_criteria: Option<String>,
    notes: Option<String>,
    close_reason: Option<String>,
    created_at: Option<String>,
    updated_at: Option<String>,
    closed_at: Option<String>,
    deleted_at: Option<String>,
    ephemeral: Option<bool>,
    labels: Option<Vec<String>>,
    comments: Option<Vec<Comment>>,
    dependencies: Option<Vec<Dependency>>,
}

#[derive(Debug, Deserialize)]
struct Comment {
    author: Option<String>,
    text: Option<String>,
}

#[derive(Debug, Deserialize)]
struct Dependency {
    depends_on_id: Option<String>,
    #[serde(rename = "type")]
    dependency_type: Option<String>,
}

struct RowConverter<'a> {
    source: &'a ImportSource,
    clock: Clock,
    file_time: i64,
}

pub(super) fn read_issues(workspace: &Workspace, source: &ImportSource) -> Result<SourceContents> {
    let mut contents = SourceContents::default();
    let rows: Vec<JsonRow<BeadsRow>> = read_json_lines(workspace, source, &mut contents.report)?;
    let clock = workspace.get_clock();
    let converter =
        RowConverter { source, clock, file_time: read_modification_time(&source.real_path, clock) };
    // Has the row of each record, at the record's index.
    let mut kept_rows: Vec<BeadsRow> = Vec::new();
    let mut index_by_source_id: HashMap<EventId, usize> = HashMap::new();
    for JsonRow { location, value: row } in rows {
        if let Some(reason) = row.get_skip_reason() {
            contents.report.add_skipped(reason);
            continue;
        }
        let record = match converter.convert_row(&row, &location) {
            Ok(record) => record,
            Err(error) => {
                contents.report.add_malformed(&location, &error.to_string());
                continue;
            }
        };
        let index = *index_by_source_id.entry(record.source_id).or_insert(kept_rows.len());
        if index == kept_rows.len() {
            contents.records.push(record);
            kept_rows.push(row);
            continue;
        }
        // A union merge in git leaves both versions of an issue.
        contents.report.add_skipped(SkipReason::Repeated);
        if parse_time(row.updated_at.as_ref()) >= parse_time(kept_rows[index].updated_at.as_ref()) {
            contents.records[index] = record;
            kept_rows[index] = row;
        }
    }
    link_superseded_decisions(&kept_rows, &mut contents.records);
    Ok(contents)
}

impl RowConverter<'_> {
    fn convert_row(&self, row: &BeadsRow, location: &str) -> Result<SourceRecord> {
        if row.row_type.as_deref() == Some("memory") {
            return self.convert_memory(row, location);
        }
        let issue_id = require_text("id", row.id.as_ref())?;
        // An export can have any file name. Two trackers can share an id, but not also its creation time.
        let origin = match parse_time(row.created_at.as_ref()) {
            Some(time) if time > Timestamp::UNIX_EPOCH => time.as_second().to_string(),
            _ => self.source.format_file_identity(&self.source.real_path),
        };
        let source_id = compute_hash(&["beads", issue_id, &origin]);
        let kind = if row.get_issue_type() == "decision" { EventKind::Decision } else { EventKind::OpenItem };
        let body = if row.is_deleted() { BodyBuilder::default() } else { build_issue_body(row, issue_id)? };
        let mut record = SourceRecord::new(source_id, location.to_owned(), kind, body);
        record.unix_seconds = self.find_first_time(&[&row.created_at, &row.closed_at, &row.updated_at]);
        record.is_deleted = row.is_deleted();
        if record.is_deleted {
            let unix_seconds = self.find_first_time(&[&row.deleted_at, &row.updated_at, &row.created_at]);
            record.retirement = Some(Retirement::new("deleted in beads", unix_seconds));
        } else if kind == EventKind::OpenItem && row.is_closed() {
            let mut reason = BodyBuilder::default();
            reason.append_paragraph(get_text(row.close_reason.as_ref()).unwrap_or("closed in beads"));
            let unix_seconds = self.find_first_time(&[&row.closed_at, &row.updated_at, &row.created_at]);
            record.retirement = Some(Retirement::new(reason.into_body(), unix_seconds));
        }
        Ok(record)
    }

    fn convert_memory(&self, row: &BeadsRow, location: &str) -> Result<SourceRecord> {
        let key = require_text("key", row.key.as_ref())?;
        let mut body = BodyBuilder::default();
        body.append_paragraph(&format!("{key}: {}", require_text("value", row.value.as_ref())?));
        body.append_paragraph("Source: beads memory");
        let file_identity = self.source.format_file_identity(&self.source.real_path);
        let source_id = compute_hash(&["beads-memory", &file_identity, key]);
        let mut record = SourceRecord::new(source_id, location.to_owned(), EventKind::Note, body);
        record.unix_seconds = self.file_time;
        Ok(record)
    }

    /// Returns the first plausible time in `values`, or else the file's.
    fn find_first_time(&self, values: &[&Option<String>]) -> i64 {
        for value in values {
            if let Some(time) = parse_time(value.as_ref())
                && let Some(unix_seconds) = to_plausible_seconds(time, self.clock)
            {
                return unix_seconds;
            }
        }
        self.file_time
    }
}

impl BeadsRow {
    fn get_issue_type(&self) -> &str {
        get_text(self.issue_type.as_ref()).unwrap_or("task")
    }

    fn get_status(&self) -> &str {
        get_text(self.status.as_ref()).unwrap_or("open")
    }

    fn is_closed(&self) -> bool {
        self.get_status().eq_ignore_ascii_case("closed")
    }

    fn is_deleted(&self) -> bool {
        let deletion_time = parse_time(self.deleted_at.as_ref()).unwrap_or_default();
        self.get_status().eq_ignore_ascii_case("tombstone") || deletion_time > Timestamp::UNIX_EPOCH
    }

    fn get_skip_reason(&self) -> Option<SkipReason> {
        if self.ephemeral == Some(true) {
            return Some(SkipReason::Ephemeral);
        }
        if ORCHESTRATION_TYPES.contains(&self.get_issue_type()) {
            return Some(SkipReason::Orchestration);
        }
        None
    }

    /// Returns the sorted ids of the dependencies that have one of `dependency_types`.
    fn list_dependency_ids(&self, dependency_types: &[&str]) -> Vec<&str> {
        let mut issue_ids = Vec::new();
        for dependency in self.dependencies.iter().flatten() {
            if dependency_types.contains(&dependency.dependency_type.as_deref().unwrap_or_default()) {
                issue_ids.extend(get_text(dependency.depends_on_id.as_ref()));
            }
        }
        issue_ids.sort_unstable();
        issue_ids
    }
}

fn parse_time(value: Option<&String>) -> Option<Timestamp> {
    get_text(value)?.parse().ok()
}

fn build_issue_body(row: &BeadsRow, issue_id: &str) -> Result<BodyBuilder> {
    let mut body = BodyBuilder::default();
    // The id is in the first line, so that lists show it.
    body.append_paragraph(&to_single_line(&format!(
        "{} ({issue_id})",
        require_text("title", row.title.as_ref())?
    )));
    body.append_paragraph(row.description.as_deref().unwrap_or_default());
    if row.get_issue_type() == "decision" {
        body.append_section("Outcome", row.close_reason.as_deref().unwrap_or_default());
    }
    body.append_section("Design", row.design.as_deref().unwrap_or_default());
    body.append_section("Acceptance criteria", row.acceptance_criteria.as_deref().unwrap_or_default());
    body.append_section("Notes", row.notes.as_deref().unwrap_or_default());
    for comment in row.comments.iter().flatten() {
        let label = match get_text(comment.author.as_ref()) {
            Some(author) => format!("Comment by {author}"),
            None => "Comment".to_owned(),
        };
        body.append_section(&label, comment.text.as_deref().unwrap_or_default());
    }
    body.append_paragraph(&format_attributes(row));
    Ok(body)
}

fn format_attributes(row: &BeadsRow) -> String {
    let mut attributes = vec![format!("Source: beads {}", row.get_issue_type())];
    // The lifecycle shows these two, so closing an issue does not change its body.
    if row.get_status() != "open" && !row.is_closed() {
        attributes.push(format!("status: {}", row.get_status()));
    }
    if let Some(priority) = &row.priority {
        attributes.push(format!("priority: {}", priority.to_string().trim_matches('"')));
    }
    let lists = [
        ("labels", row.labels.iter().flatten().map(String::as_str).sorted().collect()),
        ("parent", row.list_dependency_ids(&["parent-child", "parent_child"])),
        ("depends on", row.list_dependency_ids(&["blocks"])),
        ("duplicates", row.list_dependency_ids(&["duplicates"])),
    ];
    for (label, values) in lists {
        if !values.is_empty() {
            attributes.push(format!("{label}: {}", values.join(", ")));
        }
    }
    attributes.join("; ")
}

/// Either decision of a pair can hold the dependency, so the one that was created later supersedes the other.
fn link_superseded_decisions(rows: &[BeadsRow], records: &mut [SourceRecord]) {
    let mut index_by_issue_id = HashMap::new();
    for (index, row) in rows.iter().enumerate() {
        if records[index].kind == EventKind::Decision && !records[index].is_deleted {
            index_by_issue_id.insert(get_text(row.id.as_ref()).unwrap_or_default(), index);
        }
    }
    for index in index_by_issue_id.values().copied().sorted() {
        for target_id in rows[index].list_dependency_ids(&["supersedes"]) {
            let Some(&target_index) = index_by_issue_id.get(target_id) else {
                continue;
            };
            if records[index].unix_seconds > records[target_index].unix_seconds {
                records[index].superseded_indexes.push(target_index);
            } else if index != target_index {
                records[target_index].superseded_indexes.push(index);
            }
        }
    }
}
