//! The JSON response of `log` and `search`. It can be as long as the log, so it is produced in parts.

use std::io;

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::{Formatter, PrettyFormatter};

use super::response::EventResponse;
use crate::model::event::SCHEMA_VERSION;
use crate::service::snapshot::ProjectLedger;
use crate::store::ledger::FoldedEvent;
use crate::util::error::Result;

/// A record is in a list in an object.
const RECORD_DEPTH: usize = 2;

/// Produces the same text as `serialize_response` would for the whole list.
#[derive(Debug, Default)]
pub(crate) struct RecordListWriter {
    record_count: usize,
}

impl RecordListWriter {
    pub(crate) fn start_list(output: &mut String) -> Self {
        output.push_str(&format!("{{\n  \"schema_version\": {SCHEMA_VERSION},\n  \"records\": ["));
        Self::default()
    }

    /// `record` is a result of [`serialize_record`].
    pub(crate) fn append_record(&mut self, output: &mut String, record: &str) {
        if self.record_count > 0 {
            output.push(',');
        }
        output.push_str("\n    ");
        output.push_str(record);
        self.record_count += 1;
    }

    /// Only the response of `search` has the field `truncated`.
    pub(crate) fn finish_list(self, output: &mut String, is_truncated: Option<bool>) {
        if self.record_count > 0 {
            output.push_str("\n  ");
        }
        output.push(']');
        if let Some(is_truncated) = is_truncated {
            output.push_str(&format!(",\n  \"truncated\": {is_truncated}"));
        }
        output.push_str("\n}\n");
    }
}

pub(crate) fn serialize_record(project: &ProjectLedger, folded_event: FoldedEvent) -> Result<String> {
    let mut formatter = PrettyFormatter::new();
    for _ in 0..RECORD_DEPTH {
        formatter.begin_array(&mut io::sink())?;
    }
    let mut json = Vec::with_capacity(2 * folded_event.row.get_line_length());
    let response = EventResponse::new_with_project(project, folded_event)?;
    response.serialize(&mut Serializer::with_formatter(&mut json, formatter))?;
    Ok(String::from_utf8(json)?)
}
