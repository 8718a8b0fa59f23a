//! The fields of a posted form.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::event_id::EventId;
use crate::util::error::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Form {
    fields: BTreeMap<String, String>,
}

impl Form {
    /// Parses `application/x-www-form-urlencoded`, in which a browser sends each line break as CRLF.
    pub(super) fn parse(body: &[u8]) -> Self {
        let mut form = Self::default();
        for (name, value) in form_urlencoded::parse(body) {
            form.set_field(&name, value.replace("\r\n", "\n"));
        }
        form
    }

    pub(super) fn set_field(&mut self, name: &str, value: String) {
        self.fields.insert(name.to_owned(), value);
    }

    pub(super) fn get_field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str)
    }

    pub(super) fn get_nonblank_field(&self, name: &str) -> Option<&str> {
        self.get_field(name).filter(|value| !value.trim().is_empty())
    }

    pub(super) fn require_field(&self, name: &str) -> Result<&str> {
        self.get_nonblank_field(name).ok_or_else(|| Error::new_usage(format!("the field `{name}` is empty")))
    }

    pub(super) fn require_event_id(&self, name: &str) -> Result<EventId> {
        let id = EventId::parse(self.require_field(name)?);
        id.ok_or_else(|| Error::new_usage(format!("the field `{name}` is not a full event id")))
    }

    /// Returns the field only if it differs from `original_NAME`, since the page shows masked and escaped text.
    pub(super) fn get_edited_field(&self, name: &str) -> Option<&str> {
        let value = self.get_field(name)?;
        let original_value = self.get_field(&format!("original_{name}"));
        if original_value.map(str::trim) == Some(value.trim()) {
            return None;
        }
        Some(value)
    }
}
