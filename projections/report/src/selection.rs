//! Chooses and reads the entries of one project. The cost depends on the limits, not on the history.

use std::collections::{BTreeMap, VecDeque};

use page_support::activity::{Category, DailyActivity, find_activity};
use page_support::time::get_local_day;
use view_support::session::Fact;
use view_support::{Entry, Filter, Query, ledger, queries};

use crate::omission::Omission;

/// A project with at most this many events is shown whole.
const MAX_SMALL_PROJECT_EVENTS: u32 = 1000;
const NEWEST_EVENTS_LIMIT: Limit = Limit { entry_count: 300, body_bytes: 192 * 1024 };
const LIVE_LIST_LIMIT: Limit = Limit { entry_count: 200, body_bytes: 192 * 1024 };
const PREDECESSOR_LIMIT: Limit = Limit { entry_count: 150, body_bytes: 96 * 1024 };
const NO_LIMIT: Limit = Limit { entry_count: u32::MAX, body_bytes: usize::MAX };

#[derive(Clone, Copy)]
struct Limit {
    entry_count: u32,
    body_bytes: usize,
}

impl Limit {
    fn is_exhausted(self) -> bool {
        self.entry_count == 0 || self.body_bytes == 0
    }

    fn subtract_entry(&mut self, entry: &Entry) {
        self.entry_count -= 1;
        self.body_bytes = self.body_bytes.saturating_sub(entry.body.len());
    }
}

/// The flags of `director report`.
#[derive(Default)]
pub(crate) struct Bounds {
    pub(crate) since: Option<u32>,
    pub(crate) until: Option<u32>,
    is_unlimited: bool,
}

impl Bounds {
    pub(crate) fn from_facts(facts: &[Fact]) -> Self {
        let mut bounds = Self::default();
        for fact in facts {
            match fact.name.as_str() {
                "since" => bounds.since = fact.value.parse().ok(),
                "until" => bounds.until = fact.value.parse().ok(),
                "unlimited" => bounds.is_unlimited = true,
                _ => {}
            }
        }
        bounds
    }

    pub(crate) fn has_time_range(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    fn create_query(&self, filter: Filter) -> Query {
        Query { since: self.since, until: self.until, ..filter.with_newest_first().into() }
    }
}

pub(crate) struct Project {
    pub(crate) key: String,
    pub(crate) name: String,
    pub(crate) activity: Vec<DailyActivity>,
    /// Includes close markers, which are not listed.
    entries_by_id: BTreeMap<String, Entry>,
    /// `activity` without the entries of `entries_by_id`.
    omitted_activity: Vec<DailyActivity>,
}

impl Project {
    pub(crate) fn load(key: String, facts: &[Fact], bounds: &Bounds) -> Self {
        let activity = find_activity(facts, &key);
        let mut project = Self {
            name: ledger::project_name(&key),
            key,
            omitted_activity: activity.clone(),
            activity,
            entries_by_id: BTreeMap::new(),
        };
        project.load_matches(&Filter::escalations().into(), NO_LIMIT);

        let all_events = bounds.create_query(Filter::all_events());
        if bounds.is_unlimited
            || queries::count_matches(&project.key, &all_events) <= MAX_SMALL_PROJECT_EVENTS
        {
            project.load_matches(&all_events, NO_LIMIT);
            return project;
        }
        project.load_matches(&all_events, NEWEST_EVENTS_LIMIT);
        for filter in [Filter::resume_points(), Filter::open_items(), Filter::decisions()] {
            project.load_matches(&bounds.create_query(filter), LIVE_LIST_LIMIT);
        }
        if !bounds.has_time_range() {
            project.load_predecessors(PREDECESSOR_LIMIT);
        }
        project
    }

    fn load_matches(&mut self, query: &Query, mut limit: Limit) {
        let mut offset = 0;
        loop {
            let page = queries::read_matches(&self.key, query, offset, limit.entry_count);
            if page.is_empty() {
                return;
            }
            for entry in page {
                offset += 1;
                limit.subtract_entry(&entry);
                self.add_entry(entry);
                if limit.is_exhausted() {
                    return;
                }
            }
        }
    }

    /// Loads the decisions that the active ones replaced, breadth first.
    fn load_predecessors(&mut self, mut limit: Limit) {
        let mut queued_ids = VecDeque::new();
        for decision in self.iter_entries(Category::ActiveDecisions) {
            // A promote marker's refs are in the project's docs.
            if decision.get_field("promoted_to").is_none() {
                queued_ids.extend(decision.refs.iter().cloned());
            }
        }
        while !limit.is_exhausted()
            && let Some(id) = queued_ids.pop_front()
        {
            if !self.entries_by_id.contains_key(&id)
                && let Some(entry) = ledger::find(&self.key, &id)
            {
                limit.subtract_entry(&entry);
                queued_ids.extend(entry.refs.iter().cloned());
                self.add_entry(entry);
            }
        }
    }

    fn add_entry(&mut self, entry: Entry) {
        if self.entries_by_id.contains_key(&entry.id) {
            return;
        }
        let day = get_local_day(entry.time);
        if let Some(category) = Category::for_entry(&entry)
            && let Ok(index) = self.omitted_activity.binary_search_by_key(&day, |counts| counts.day)
        {
            self.omitted_activity[index].entry_counts[category as usize] -= 1;
        }
        self.entries_by_id.insert(entry.id.clone(), entry);
    }

    pub(crate) fn find_entry(&self, id: &str) -> Option<&Entry> {
        self.entries_by_id.get(id)
    }

    /// Yields the newest entry first.
    pub(crate) fn iter_entries(&self, category: Category) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries_by_id.values().rev().filter(move |entry| Category::for_entry(entry) == Some(category))
    }

    /// Yields the oldest escalation first.
    pub(crate) fn iter_escalations(&self) -> impl Iterator<Item = &Entry> {
        self.iter_entries(Category::OpenItems).rev().filter(|item| item.is_escalation())
    }

    pub(crate) fn find_omission(&self, category: Category) -> Omission {
        let mut omission = Omission::default();
        for counts in &self.omitted_activity {
            let entry_count = counts.entry_counts[category as usize] as usize;
            omission.merge(&Omission { entry_count, first_day: counts.day, last_day: counts.day });
        }
        omission
    }
}
