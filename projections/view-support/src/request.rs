//! Accessors for the generated `Request` record.

use crate::{Entry, Request, find_value};

impl Request {
    pub fn get_option(&self, name: &str) -> Option<&str> {
        find_value(&self.options, name)
    }

    /// Returns the project key, or an error message if the request covers the whole hub.
    pub fn require_project(&self) -> Result<&str, String> {
        match &self.project {
            Some(project_key) => Ok(project_key),
            None => Err("this view needs one project; pass --project".to_owned()),
        }
    }

    /// Returns whether `entry` belongs to the caller's workstream or to one of its aliases.
    pub fn is_own_entry(&self, entry: &Entry) -> bool {
        self.workstreams.contains(&entry.workstream)
    }
}
