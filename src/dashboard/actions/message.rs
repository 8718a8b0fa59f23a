//! The request of an action, and its result.

use serde::{Deserialize, Serialize};

use crate::dashboard::form::Form;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::service::format::write_result::PENDING_NOTICE;
use crate::service::server_links::format_event_path;
use crate::service::write::transaction::WriteResult;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::dashboard) struct ActionRequest {
    pub(in crate::dashboard) name: String,
    pub(in crate::dashboard) form: Form,
}

impl ActionRequest {
    pub(super) fn for_event(name: &str, project_key: &ProjectKey, id: EventId) -> Self {
        let request = Self { name: name.to_owned(), form: Form::default() };
        request.with_field("project", project_key).with_field("id", id)
    }

    pub(super) fn with_field(mut self, name: &str, value: impl ToString) -> Self {
        self.form.set_field(name, value.to_string());
        self
    }

    pub(in crate::dashboard) fn is_reply(&self) -> bool {
        self.name == "reply"
    }
}

/// The script receives this as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::dashboard) struct ActionResult {
    message: String,
    /// The page that shows the result.
    pub(in crate::dashboard) page_path: String,
    undo: Option<ActionRequest>,
}

impl ActionResult {
    pub(super) fn new(message: &str, page_path: String) -> Self {
        Self { message: message.to_owned(), page_path, undo: None }
    }

    /// `shown_id` is the event whose page shows the result.
    pub(super) fn from_write(message: &str, write: &WriteResult, shown_id: EventId) -> Self {
        let mut result = Self::new(message, format_event_path(&write.project_key, shown_id));
        if write.is_pending {
            result.append_line(PENDING_NOTICE);
        }
        result
    }

    pub(super) fn with_undo(self, request: ActionRequest) -> Self {
        Self { undo: Some(request), ..self }
    }

    pub(super) fn append_line(&mut self, line: &str) {
        self.message.extend(["\n", line]);
    }
}
