//! Reads a directory of architecture decision records in the Nygard, MADR or log4brains style.

mod dates;
mod directory;
mod document;
mod metadata;
mod references;
mod status;
#[cfg(test)]
mod tests;

use std::path::Path;

use rayon::prelude::*;

use self::dates::DateResolver;
use self::directory::{RecordFile, list_record_files};
use self::document::Document;
use self::metadata::Metadata;
use self::references::{Direction, ReferenceResolver};
use self::status::RecordStatus;
use super::record::{BodyBuilder, Retirement, SourceContents, SourceRecord, compute_hash};
use super::report::{ImportReport, SkipReason};
use super::source::{DecodedFile, ImportSource};
use crate::model::event_values::EventKind;
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::util::limits::MAX_DECISION_RECORD_BYTES;

const FILES_PER_PROGRESS_UPDATE: usize = 512;
/// A heading that starts with one of these introduces the reason or the effects of the decision.
const SUPPORTING_HEADINGS: [&str; 7] =
    ["context", "problem", "decision drivers", "rationale", "reason", "justification", "consequences"];

struct ParsedRecord {
    record: SourceRecord,
    metadata: Metadata,
}

pub(super) fn read_decision_records(workspace: &Workspace, source: &ImportSource) -> Result<SourceContents> {
    let mut report = ImportReport::default();
    let all_files = list_record_files(source, &mut report)?;
    let results = read_records_in_parallel(workspace, source, &all_files);
    let mut date_resolver = DateResolver::new(workspace, source);
    let mut files = Vec::new();
    let mut all_metadata = Vec::new();
    let mut records = Vec::new();
    for (file, (parsed_record, file_report)) in all_files.into_iter().zip(results) {
        report.append_report(file_report);
        let Some(ParsedRecord { mut record, metadata }) = parsed_record else {
            continue;
        };
        record.unix_seconds = date_resolver.resolve_date(&file, metadata.date);
        if let RecordStatus::Inactive(label) = metadata.status {
            let reason = format!("{label} in its decision record");
            let is_supersession = label == "superseded";
            record.retirement =
                Some(Retirement { reason, unix_seconds: record.unix_seconds, is_supersession });
        }
        files.push(file);
        all_metadata.push(metadata);
        records.push(record);
    }
    link_superseded_records(&files, &all_metadata, &mut records);
    Ok(SourceContents { records, report })
}

/// Returns a result for each of `files`, in their order.
fn read_records_in_parallel(
    workspace: &Workspace,
    source: &ImportSource,
    files: &[RecordFile],
) -> Vec<(Option<ParsedRecord>, ImportReport)> {
    let mut progress = workspace.get_diagnostics().start_progress("reading", Some(files.len() as u64));
    let mut results = Vec::with_capacity(files.len());
    for chunk in files.chunks(FILES_PER_PROGRESS_UPDATE) {
        results.par_extend(chunk.par_iter().map(|file| {
            let mut report = ImportReport::default();
            (read_record(source, file, &mut report), report)
        }));
        progress.set_position(results.len() as u64);
    }
    results
}

/// Returns `None` after adding the reason to `report`.
fn read_record(source: &ImportSource, file: &RecordFile, report: &mut ImportReport) -> Option<ParsedRecord> {
    let location = file.display_path.display().to_string();
    let text = read_record_text(&file.real_path, &location, report)?;
    let document = Document::parse(&text);
    let metadata = Metadata::parse(&document);
    if !file.has_record_name() && document.find_decision().is_none() {
        report.add_skipped(SkipReason::NotRecord);
        return None;
    }
    let Some(title) = metadata.title.as_deref() else {
        report.add_malformed(&format!("{location}:1"), "it has no title, such as `# Use PostgreSQL`");
        return None;
    };
    let source_id = compute_hash(&["adr", &source.format_file_identity(&file.real_path)]);
    let body = build_body(title, &document, &metadata, file);
    let mut record = SourceRecord::new(source_id, location, EventKind::Decision, body);
    record.path = source.get_repo_path(&file.real_path);
    record.sequence_number = file.get_number().unwrap_or_default();
    Some(ParsedRecord { record, metadata })
}

fn read_record_text(path: &Path, location: &str, report: &mut ImportReport) -> Option<String> {
    let file = match DecodedFile::read(path, MAX_DECISION_RECORD_BYTES) {
        Ok(file) => file,
        Err(error) => {
            report.add_malformed(location, &error.to_string());
            return None;
        }
    };
    for (line_number, line) in (1..).zip(file.text.lines()) {
        let mut cause = file.find_encoding_error(line);
        if line.starts_with("<<<<<<< ") && file.text.contains("\n>>>>>>> ") {
            cause = Some("it has an unresolved merge conflict".to_owned());
        }
        if let Some(cause) = cause {
            report.add_malformed(&format!("{location}:{line_number}"), &cause);
            return None;
        }
    }
    // Text from a web page has no-break spaces, which Markdown does not accept after `#` or `-`.
    Some(file.text.replace('\u{a0}', " "))
}

fn build_body(title: &str, document: &Document, metadata: &Metadata, file: &RecordFile) -> BodyBuilder {
    let mut body = BodyBuilder::default();
    match metadata.status.get_label() {
        Some(label) => body.append_paragraph(&format!("{title} ({label})")),
        None => body.append_paragraph(title),
    }
    if let Some(decision) = document.find_decision() {
        body.append_paragraph(&document.get_content(decision));
        let mut end_offset = 0;
        for section in document.iter_sections() {
            let is_included = section.start_offset < end_offset || decision.overlaps(section);
            if !is_included && SUPPORTING_HEADINGS.iter().any(|prefix| section.name.starts_with(prefix)) {
                body.append_section(section.heading.trim_end_matches(':'), &document.get_content(section));
                end_offset = section.content_range.end;
            }
        }
    } else {
        body.append_paragraph(&document.get_text_after_title());
    }
    let file_name = file.real_path.file_name().unwrap_or_default().display();
    match metadata.date {
        Some(date) => body.append_paragraph(&format!("Source: decision record {file_name}, {date}")),
        None => body.append_paragraph(&format!("Source: decision record {file_name}")),
    }
    body
}

/// The three slices have one element for each record.
fn link_superseded_records(files: &[RecordFile], all_metadata: &[Metadata], records: &mut [SourceRecord]) {
    let resolver = ReferenceResolver::new(files);
    for (index, metadata) in all_metadata.iter().enumerate() {
        for (direction, reference) in &metadata.supersessions {
            let Some(other_index) = resolver.resolve_reference(index, reference) else {
                continue;
            };
            if *direction == Direction::SupersededBy {
                records[other_index].superseded_indexes.push(index);
            } else if metadata.status.has_taken_effect() {
                records[index].superseded_indexes.push(other_index);
            }
        }
    }
}
