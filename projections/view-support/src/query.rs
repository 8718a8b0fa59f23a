//! Filters and paginated queries over the host's `ledger` interface.

use crate::{Entry, Filter, Query, ledger};

impl Filter {
    pub fn all_events() -> Self {
        Self { kind: None, lifecycle: None, escalated: false, newest_first: false }
    }

    fn with_lifecycle(lifecycle: &str) -> Self {
        Self { lifecycle: Some(lifecycle.to_owned()), ..Self::all_events() }
    }

    pub fn open_items() -> Self {
        Self::with_lifecycle("open")
    }

    pub fn escalations() -> Self {
        Self { escalated: true, ..Self::open_items() }
    }

    pub fn decisions() -> Self {
        Self::with_lifecycle("active")
    }

    pub fn resume_points() -> Self {
        Self::with_lifecycle("resumable")
    }

    pub fn with_newest_first(self) -> Self {
        Self { newest_first: true, ..self }
    }

    pub fn count_entries(&self, project_key: &str) -> usize {
        ledger::count(project_key, self) as usize
    }

    /// Iterates over the matching entries. Each page is fetched only when the iterator reaches it.
    pub fn iter_entries(self, project_key: &str) -> impl Iterator<Item = Entry> + use<> {
        let pages = Pages { project_key: project_key.to_owned(), filter: self, after_id: None };
        pages.flatten()
    }
}

impl From<Filter> for Query {
    fn from(filter: Filter) -> Self {
        Self {
            filter,
            since: None,
            until: None,
            area: None,
            workstream: None,
            path: None,
            text: None,
            references: None,
        }
    }
}

struct Pages {
    project_key: String,
    filter: Filter,
    after_id: Option<String>,
}

impl Iterator for Pages {
    type Item = Vec<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        let page = ledger::entries(&self.project_key, &self.filter, self.after_id.as_deref());
        let last_entry = page.last()?;
        self.after_id = Some(last_entry.id.clone());
        Some(page)
    }
}

/// Returns the project's resume points, sorted by workstream and then by id.
pub fn list_resume_points(project_key: &str) -> Vec<Entry> {
    let mut resume_points: Vec<Entry> = Filter::resume_points().iter_entries(project_key).collect();
    resume_points.sort_by(|left, right| left.workstream.cmp(&right.workstream));
    resume_points
}
