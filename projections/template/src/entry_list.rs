//! A sequence of entries that keeps one page in memory, since the history can exceed the memory limit.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use minijinja::value::{Enumerator, Object, ObjectRepr, Value};
use view_support::{Query, queries};

use crate::entry::create_entry_value;

/// Pages grow, because many templates read only the first few entries.
const MIN_PAGE_ENTRIES: usize = 16;
const MAX_PAGE_ENTRIES: usize = 256;

#[derive(Debug)]
struct EntryList {
    /// Each project's key and its number of matches.
    counts_by_project: Vec<(String, usize)>,
    query: Query,
    now: u32,
    page: Mutex<Page>,
}

#[derive(Debug, Default)]
struct Page {
    start_index: usize,
    entries: Vec<Value>,
}

/// Returns the matches of `query` in each of `project_keys`, one project after the other.
pub(crate) fn create_entry_list(project_keys: Vec<String>, query: Query, now: u32) -> Value {
    let mut counts_by_project = Vec::new();
    for project_key in project_keys {
        let match_count = queries::count_matches(&project_key, &query) as usize;
        counts_by_project.push((project_key, match_count));
    }
    Value::from_object(EntryList { counts_by_project, query, now, page: Mutex::default() })
}

impl EntryList {
    fn count_entries(&self) -> usize {
        self.counts_by_project.iter().map(|(_, match_count)| match_count).sum()
    }

    fn get_entry(&self, index: usize) -> Option<Value> {
        let mut page = self.page.lock().unwrap_or_else(PoisonError::into_inner);
        if !(page.start_index..page.start_index + page.entries.len()).contains(&index) {
            let page_size = (page.entries.len() * 2).clamp(MIN_PAGE_ENTRIES, MAX_PAGE_ENTRIES);
            let indexes = if index + 1 == page.start_index {
                page.start_index.saturating_sub(page_size)..page.start_index
            } else if index == page.start_index + page.entries.len() {
                index..index + page_size
            } else {
                index..index + 1
            };
            *page = self.fetch_page(indexes);
        }
        page.entries.get(index - page.start_index).cloned()
    }

    fn fetch_page(&self, indexes: Range<usize>) -> Page {
        let mut entries = Vec::new();
        let mut project_start_index = 0;
        for (project_key, match_count) in &self.counts_by_project {
            let end_index = indexes.end.min(project_start_index + match_count);
            while indexes.start + entries.len() < end_index {
                let index = indexes.start + entries.len();
                let offset = (index - project_start_index) as u32;
                let matches =
                    queries::read_matches(project_key, &self.query, offset, (end_index - index) as u32);
                assert!(!matches.is_empty(), "the host returned no match at offset {offset}");
                entries.extend(
                    matches.into_iter().map(|entry| create_entry_value(entry, project_key, self.now)),
                );
            }
            project_start_index += match_count;
        }
        Page { start_index: indexes.start, entries }
    }
}

impl Object for EntryList {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let index = key.as_usize()?;
        if index >= self.count_entries() {
            return None;
        }
        self.get_entry(index)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::RevIter(Box::new(EntryIterator {
            list: Arc::clone(self),
            indexes: 0..self.count_entries(),
        }))
    }
}

struct EntryIterator {
    list: Arc<EntryList>,
    indexes: Range<usize>,
}

impl Iterator for EntryIterator {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.list.get_entry(self.indexes.next()?)
    }

    /// A slice skips entries without fetching them.
    fn nth(&mut self, skipped_count: usize) -> Option<Value> {
        self.list.get_entry(self.indexes.nth(skipped_count)?)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indexes.size_hint()
    }
}

impl DoubleEndedIterator for EntryIterator {
    fn next_back(&mut self) -> Option<Value> {
        self.list.get_entry(self.indexes.next_back()?)
    }
}
