//! An event as the search index sees it: weighted words, paths, and the values that ranking needs.

use bytemuck::{Pod, Zeroable};
use serde_json::Value;

use super::analyzer::visit_words;
use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::event_values::EventKind;
use crate::model::field;
use crate::store::ledger::Ledger;
use crate::util::error::Result;

/// A word of the headline or the area counts as this many occurrences.
pub(crate) const HEADLINE_WEIGHT: u16 = 3;
/// The headline is the first line of the body, up to this length.
const MAX_HEADLINE_BYTES: usize = 100;
const MAX_PATH_BYTES: usize = 4096;

/// Segments store this in its memory layout.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DocumentSummary {
    /// The time of the id.
    pub(crate) unix_seconds: u32,
    /// The weighted number of words.
    pub(crate) length: u16,
    pub(crate) path_count: u8,
    guidance_kind: u8,
}

impl DocumentSummary {
    /// Returns the kind of a decision, an open item, or a note that its author wrote for any reader.
    pub(crate) fn get_guidance_kind(self) -> Option<EventKind> {
        EventKind::ALL.get(usize::from(self.guidance_kind)).copied()
    }
}

/// Identifies a line of the log. Segments store this in its memory layout.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct DocumentKey {
    pub(super) id: EventId,
    pub(super) line_offset: u64,
}

#[derive(Debug)]
pub(super) struct Document {
    pub(super) key: DocumentKey,
    event: Event,
    /// The body of the question that the event answers, since an answer is often only "yes".
    question: String,
}

impl Document {
    pub(super) fn new(ledger: &Ledger, event: Event, line_offset: u64) -> Result<Self> {
        let mut question = String::new();
        // A document may depend only on earlier lines, because those are what a segment's checkpoint covers.
        if let Some(question_id) = event.get_id_field(field::ANSWERS)
            && let Some(row) = ledger.find_row(question_id)?
            && row.line_offset < line_offset
        {
            question = ledger.read_event(&row)?.event.body;
        }
        Ok(Self { key: DocumentKey { id: event.id, line_offset }, event, question })
    }

    /// Calls `visitor` with the text and the weight of each word.
    pub(super) fn visit_weighted_words(&self, mut visitor: impl FnMut(&str, u16)) -> DocumentSummary {
        let mut length = 0u16;
        for (text, headline_length) in self.list_texts() {
            visit_words(text, |word| {
                let weight = if word.range.start < headline_length { HEADLINE_WEIGHT } else { 1 };
                length = length.saturating_add(weight);
                visitor(word.text, weight);
            });
        }
        DocumentSummary {
            unix_seconds: u32::try_from(self.event.id.get_unix_seconds()).unwrap_or(u32::MAX),
            length,
            path_count: u8::try_from(iter_paths(&self.event).count()).unwrap_or(u8::MAX),
            guidance_kind: if is_guidance(&self.event) { self.event.kind as u8 } else { u8::MAX },
        }
    }

    pub(super) fn iter_path_terms(&self) -> impl Iterator<Item = String> {
        iter_paths(&self.event).map(format_path_term)
    }

    /// Returns each text with the length of its headline.
    fn list_texts(&self) -> Vec<(&str, usize)> {
        let mut texts = Vec::new();
        for body in [&self.event.body, &self.question] {
            texts.push((body.as_str(), body.find('\n').unwrap_or(body.len()).min(MAX_HEADLINE_BYTES)));
        }
        if let Some(area) = &self.event.area {
            texts.push((area, area.len()));
        }
        let listed_field_count = 1 + usize::from(self.event.area.is_some());
        for text in self.event.iter_text_fields().skip(listed_field_count) {
            texts.push((text, 0));
        }
        texts
    }
}

/// Returns the term of a file or directory. It starts with `/`, unlike that of any word, and ends with `/`,
/// so that a directory's term is a prefix of the terms of its contents.
pub(crate) fn format_path_term(path: &str) -> String {
    let mut term = String::from("/");
    for component in path.split('/').filter(|component| !matches!(*component, "" | ".")) {
        // Whitespace separates terms on their way into a segment.
        term.push_str(&component.replace(char::is_whitespace, "\0"));
        term.push('/');
    }
    term
}

/// Returns the term of `path`, and then those of the directories that contain it, innermost first.
pub(crate) fn list_covering_path_terms(path: &str) -> Vec<String> {
    let term = format_path_term(path);
    term.rmatch_indices('/').map(|(offset, _)| term[..=offset].to_owned()).collect()
}

fn iter_paths(event: &Event) -> impl Iterator<Item = &str> {
    let values = event.get_field(field::PATHS).and_then(Value::as_array).into_iter().flatten();
    values.filter_map(Value::as_str).filter(|path| !path.trim().is_empty() && path.len() <= MAX_PATH_BYTES)
}

fn is_guidance(event: &Event) -> bool {
    if event.body.trim().is_empty() {
        return false;
    }
    match event.kind {
        EventKind::Decision => !event.is_promote_marker(),
        EventKind::OpenItem => !event.is_close_marker(),
        EventKind::Note => !event.is_mail() && !event.is_bookkeeping_note(),
        EventKind::Handoff => false,
    }
}
