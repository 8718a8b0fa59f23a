//! Finds the title, status, date and supersessions of a decision record, wherever its style puts them.

use jiff::civil::Date;

use super::dates::parse_date;
use super::document::Document;
use super::references::{Direction, Reference, find_supersessions, parse_supersession};
use super::status::RecordStatus;
use crate::util::text::to_single_line;

const LINE_MARKUP: [char; 7] = [' ', '\t', '-', '*', '+', '>', '|'];
const VALUE_MARKUP: [char; 8] = [' ', '\t', '"', '\'', '*', '_', '`', '|'];
/// In a status section, a later line of at most this many words is a newer status, and a longer one is prose.
const MAX_STATUS_WORD_COUNT: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Metadata {
    pub(super) title: Option<String>,
    pub(super) status: RecordStatus,
    pub(super) date: Option<Date>,
    pub(super) supersessions: Vec<(Direction, Reference)>,
}

impl Metadata {
    pub(super) fn parse(document: &Document) -> Self {
        let lines = list_metadata_lines(document);
        let mut metadata = Self { title: find_title(document), ..Self::default() };
        let mut status = None;
        for line in &lines {
            let Some((key, value)) = split_field(line) else {
                metadata.supersessions.extend(parse_supersession(line.trim_start_matches(LINE_MARKUP)));
                continue;
            };
            match key.as_str() {
                "status" => {
                    status = select_status(status, value);
                    metadata.supersessions.extend(find_supersessions(value));
                }
                "date" => metadata.date = metadata.date.or_else(|| parse_date(value)),
                _ => metadata.supersessions.extend(parse_supersession(line.trim_start_matches(LINE_MARKUP))),
            }
        }
        metadata.add_trailing_supersessions(&document.get_all_prose());
        metadata.status = status.unwrap_or_default();
        let has_successor =
            metadata.supersessions.iter().any(|(direction, _)| *direction == Direction::SupersededBy);
        if has_successor && !matches!(metadata.status, RecordStatus::Inactive(_)) {
            metadata.status = RecordStatus::Inactive("superseded");
        }
        metadata
    }

    /// Accepts list items and the first lines of paragraphs, since a wrapped sentence can start with any word.
    fn add_trailing_supersessions(&mut self, prose: &str) {
        let mut is_paragraph_start = true;
        for line in prose.lines().map(str::trim) {
            if is_paragraph_start || line.starts_with(['-', '*', '+']) {
                let supersessions = parse_supersession(line.trim_start_matches(LINE_MARKUP));
                self.supersessions
                    .extend(supersessions.into_iter().filter(|(_, reference)| reference.is_explicit()));
            }
            is_paragraph_start = line.is_empty() || line.starts_with('#');
        }
    }
}

fn select_status(earlier_status: Option<RecordStatus>, value: &str) -> Option<RecordStatus> {
    let status = RecordStatus::parse(value);
    if earlier_status.is_none() {
        return status;
    }
    let is_newer_status = !matches!(status, None | Some(RecordStatus::Other(_)))
        && !value.to_lowercase().starts_with("amend")
        && (value.split_whitespace().count() <= MAX_STATUS_WORD_COUNT || value.contains(" by ["));
    if is_newer_status { status } else { earlier_status }
}

fn find_title(document: &Document) -> Option<String> {
    let mut title = document.title.as_ref().map(|section| section.heading.as_str());
    if title.is_none() {
        let mut fields = document.front_matter.lines().filter_map(split_field);
        title = fields.find(|(key, _)| key == "title").map(|(_, value)| value);
    }
    Some(to_single_line(remove_record_number(title?))).filter(|title| !title.is_empty())
}

/// Removes `9. ` or `ADR-0009: `, but not the start of `3 replicas` or `2.5 seconds`.
fn remove_record_number(title: &str) -> &str {
    let unprefixed = title.strip_prefix("ADR").unwrap_or(title).trim_start_matches(['-', ' ', '#']);
    let remainder = unprefixed.trim_start_matches(|character: char| character.is_ascii_digit());
    let is_marked_number = unprefixed.len() < title.len() || title.starts_with("00");
    let has_separator =
        [". ", ": ", " - ", " – ", " — "].iter().any(|separator| remainder.starts_with(separator));
    if remainder.len() < unprefixed.len()
        && (has_separator || (is_marked_number && remainder.starts_with(' ')))
    {
        return remainder.trim_start_matches(['.', ':', '-', '–', '—', ' ']);
    }
    title
}

/// Returns the lines of the front matter and the preamble. A section `Status` or `Date` becomes such lines too.
fn list_metadata_lines(document: &Document) -> Vec<String> {
    let mut lines: Vec<String> = document.front_matter.lines().map(str::to_owned).collect();
    let preamble = document.get_preamble();
    append_preamble_lines(&mut lines, &preamble);
    // A subsection with such a name is about something else, such as one of the options.
    let mut end_offset = 0;
    for section in document.iter_sections() {
        if section.start_offset < end_offset {
            continue;
        }
        let is_field = section.name.starts_with("status:") || section.name.starts_with("date:");
        if is_field {
            lines.push(section.heading.clone());
            continue;
        }
        end_offset = section.content_range.end;
        if section.name == "metadata" {
            append_preamble_lines(&mut lines, &document.get_prose(section.content_range.clone()));
        } else if section.name == "status" || section.name == "date" {
            let prose = document.get_prose(section.content_range.clone());
            for line in prose.lines().map(|line| line.trim_start_matches(LINE_MARKUP)) {
                let has_key = split_field(line).is_some_and(|(key, _)| key == "status" || key == "date");
                lines.push(if has_key { line.to_owned() } else { format!("{}: {line}", section.name) });
            }
        }
    }
    lines
}

/// Converts a table with a column for each field into a line for each field.
fn append_preamble_lines(lines: &mut Vec<String>, preamble: &str) {
    let mut remaining_lines = preamble.lines();
    while let Some(line) = remaining_lines.next() {
        let keys: Vec<String> =
            line.split('|').map(|cell| cell.trim_matches(VALUE_MARKUP).to_lowercase()).collect();
        if keys.iter().any(|key| key == "status")
            && keys.iter().any(|key| key == "date")
            && let Some(value_row) = remaining_lines.nth(1)
        {
            lines.extend(keys.iter().zip(value_row.split('|')).map(|(key, value)| format!("{key}: {value}")));
        } else {
            lines.push(line.to_owned());
        }
    }
}

/// Splits `status: x`, `- **Status:** x` or `| Status | x |` into the key in lower case and the value.
fn split_field(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.trim_start_matches(LINE_MARKUP).split_once([':', '|'])?;
    Some((key.trim_matches(VALUE_MARKUP).to_lowercase(), value.trim_matches(VALUE_MARKUP)))
}
