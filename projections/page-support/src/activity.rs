//! The fact `daily-activity`, whose columns `wit/projection.wit` defines. No host calls.

use view_support::Entry;
use view_support::session::Fact;

/// A partition of the entries by kind and lifecycle, in the order of the fact's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    ActiveDecisions,
    RetiredDecisions,
    OpenItems,
    RetiredItems,
    ResumePoints,
    RetiredHandoffs,
    Notes,
}

const CATEGORY_COUNT: usize = 7;

impl Category {
    pub const ALL: [Self; CATEGORY_COUNT] = [
        Self::ActiveDecisions,
        Self::RetiredDecisions,
        Self::OpenItems,
        Self::RetiredItems,
        Self::ResumePoints,
        Self::RetiredHandoffs,
        Self::Notes,
    ];

    /// Returns `None` for a close marker.
    pub fn for_entry(entry: &Entry) -> Option<Self> {
        match (entry.kind.as_str(), entry.lifecycle.as_str()) {
            (_, "resolution-marker") => None,
            (_, "active") => Some(Self::ActiveDecisions),
            (_, "open") => Some(Self::OpenItems),
            (_, "resumable") => Some(Self::ResumePoints),
            ("decision", _) => Some(Self::RetiredDecisions),
            ("open-item", _) => Some(Self::RetiredItems),
            ("handoff", _) => Some(Self::RetiredHandoffs),
            _ => Some(Self::Notes),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DailyActivity {
    /// Local days since 1970-01-01.
    pub day: u32,
    pub event_count: u32,
    pub decision_count: u32,
    pub opened_count: u32,
    pub closed_count: u32,
    pub peak_open_count: u32,
    /// Indexed by [`Category`].
    pub entry_counts: [u32; CATEGORY_COUNT],
}

/// Returns the project's days that have events, oldest first.
pub fn find_activity(facts: &[Fact], project_key: &str) -> Vec<DailyActivity> {
    for fact in facts {
        if fact.name == "daily-activity" && fact.subject.as_deref() == Some(project_key) {
            return fact.value.lines().filter_map(parse_line).collect();
        }
    }
    Vec::new()
}

fn parse_line(line: &str) -> Option<DailyActivity> {
    let mut columns = line.split_ascii_whitespace();
    let mut numbers = [0; 6 + CATEGORY_COUNT];
    for number in &mut numbers {
        *number = columns.next()?.parse().ok()?;
    }
    let [day, event_count, decision_count, opened_count, closed_count, peak_open_count, entry_counts @ ..] =
        numbers;
    Some(DailyActivity {
        day,
        event_count,
        decision_count,
        opened_count,
        closed_count,
        peak_open_count,
        entry_counts,
    })
}
