//! Reads the candidates for each section, and decides which of them are guaranteed at which size.
//!
//! The number of entries that it reads depends on the budget, except for mail and pins.

use std::collections::BTreeSet;
use std::ops::Index;
use std::rc::Rc;

use view_support::{Entry, Filter, Request, ledger};

use crate::facts::Facts;
use crate::item::{FULL_SIZE, Item};

const NEWEST_RESUME_POINT_BYTES: usize = 3000;
const PARALLEL_RESUME_POINT_SHARE: SizeShare = SizeShare { total: 1500, min: 150, max: 1500 };
const GUARANTEED_RESUME_POINT_COUNT: usize = 10;
const ESCALATION_SHARE: SizeShare = SizeShare { total: 1500, min: OPEN_ITEM_BYTES, max: 300 };
/// More than both parts can list.
const MAX_ESCALATION_COUNT: usize = 500;
/// Includes a message's heading.
const MAIL_SHARE: SizeShare = SizeShare { total: 3500, min: 300, max: 3500 };
const PIN_SHARE: SizeShare = SizeShare { total: 3000, min: 160, max: 1000 };

/// Includes the escalations.
const GUARANTEED_OPEN_ITEM_COUNT: usize = 100;
const MAX_OPEN_ITEM_COUNT: usize = 200;
const OPEN_ITEM_BYTES: usize = 60;
const OTHER_RESUME_POINT_BYTES: usize = 120;
const MAX_OTHER_RESUME_POINT_COUNT: usize = 32;

/// The total size of the lines of the guaranteed decisions.
const GUARANTEED_DECISIONS_BYTES: usize = 2500;
const DECISION_BYTES: usize = 100;
const MIN_DECISION_CHARS: usize = 60;
/// Applies if all decisions together are below `GUARANTEED_DECISIONS_BYTES`.
const LONG_DECISION_BYTES: usize = 160;

/// Divides `total` bytes among the items of a list.
struct SizeShare {
    total: usize,
    min: usize,
    max: usize,
}

impl SizeShare {
    fn compute_size(&self, item_count: usize) -> usize {
        (self.total / item_count.max(1)).clamp(self.min, self.max)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ListKind {
    OwnResumePoints,
    Escalations,
    Mail,
    Pins,
    /// Those that are not escalations.
    OpenItems,
    OtherResumePoints,
    /// Those that are not pinned.
    Decisions,
}

impl ListKind {
    /// In the order of the discriminants.
    pub(crate) const ALL: [Self; 7] = [
        Self::OwnResumePoints,
        Self::Escalations,
        Self::Mail,
        Self::Pins,
        Self::OpenItems,
        Self::OtherResumePoints,
        Self::Decisions,
    ];
}

#[derive(Default)]
pub(crate) struct ItemList {
    /// In order of inclusion.
    pub(crate) items: Vec<Item>,
    /// The number of leading items that go into the second part if the first has no room for them.
    pub(crate) guaranteed_count: usize,
    /// Includes the events that were not read.
    pub(crate) total_count: usize,
}

impl ItemList {
    fn from_guaranteed_items(items: Vec<Item>) -> Self {
        Self { guaranteed_count: items.len(), total_count: items.len(), items }
    }
}

pub(crate) struct ItemLists([ItemList; ListKind::ALL.len()]);

impl Index<ListKind> for ItemLists {
    type Output = ItemList;

    fn index(&self, kind: ListKind) -> &ItemList {
        &self.0[kind as usize]
    }
}

impl ItemLists {
    /// Reads the lists that do not belong to the digest.
    pub(crate) fn fetch_primary(project_key: &str) -> Self {
        let project_key = Rc::from(project_key);
        let mut lists = Self(Default::default());
        lists.set_list(ListKind::OwnResumePoints, fetch_own_resume_points(&project_key));
        lists.set_list(ListKind::Escalations, fetch_escalations(&project_key));
        lists.set_list(ListKind::Mail, fetch_mail(&project_key));
        lists.set_list(ListKind::Pins, fetch_pins(&project_key));
        lists
    }

    /// Reads as much of the digest as the second part can need.
    pub(crate) fn fetch_guaranteed_digest(&mut self, project_key: &str) {
        self.fetch_items_and_decisions(&Rc::from(project_key), GUARANTEED_DECISIONS_BYTES);
    }

    pub(crate) fn fetch_digest(
        &mut self,
        request: &Request,
        project_key: &str,
        facts: &Facts,
        budget_bytes: usize,
    ) {
        let project_key = Rc::from(project_key);
        self.fetch_items_and_decisions(&project_key, budget_bytes.max(GUARANTEED_DECISIONS_BYTES));
        let own_count = self[ListKind::OwnResumePoints].total_count;
        let resume_points = fetch_other_resume_points(request, &project_key, facts, own_count);
        self.set_list(ListKind::OtherResumePoints, resume_points);
    }

    fn fetch_items_and_decisions(&mut self, project_key: &Rc<str>, decision_bytes: usize) {
        let open_items = fetch_open_items(project_key, self[ListKind::Escalations].total_count);
        self.set_list(ListKind::OpenItems, open_items);
        let decisions = fetch_decisions(project_key, &self[ListKind::Pins], decision_bytes);
        self.set_list(ListKind::Decisions, decisions);
    }

    fn set_list(&mut self, kind: ListKind, list: ItemList) {
        self.0[kind as usize] = list;
    }
}

fn fetch_own_resume_points(project_key: &str) -> ItemList {
    let entries = ledger::own_resume_points(project_key);
    let total_count = entries.len();
    let parallel_size = PARALLEL_RESUME_POINT_SHARE.compute_size(total_count.saturating_sub(1));
    let mut items = Vec::new();
    for entry in entries.into_iter().rev().take(GUARANTEED_RESUME_POINT_COUNT) {
        let size = if items.is_empty() { NEWEST_RESUME_POINT_BYTES } else { parallel_size };
        items.push(Item::from_resume_point(entry, size));
    }
    ItemList { total_count, ..ItemList::from_guaranteed_items(items) }
}

fn fetch_escalations(project_key: &Rc<str>) -> ItemList {
    let total_count = Filter::escalations().count_entries(project_key);
    let size = ESCALATION_SHARE.compute_size(total_count);
    let mut items = Vec::new();
    for entry in Filter::escalations().iter_entries(project_key).take(total_count.min(MAX_ESCALATION_COUNT)) {
        items.push(Item::from_list_entry(entry, project_key, size));
    }
    ItemList { total_count, ..ItemList::from_guaranteed_items(items) }
}

fn fetch_mail(project_key: &str) -> ItemList {
    let entries = ledger::mail(project_key);
    let size = MAIL_SHARE.compute_size(entries.len());
    let mut items = Vec::new();
    for entry in entries {
        let question = entry.find_question(project_key);
        items.push(Item::from_mail(entry, question, size));
    }
    // An answer unblocks work, so it is the last to be omitted.
    items.sort_by_key(|item| !item.is_answer());
    ItemList::from_guaranteed_items(items)
}

fn fetch_pins(project_key: &Rc<str>) -> ItemList {
    let entries = ledger::pinned(project_key);
    let size = PIN_SHARE.compute_size(entries.len());
    let mut items = Vec::new();
    for entry in entries.into_iter().rev() {
        let size = if entry.is_from_human() { FULL_SIZE } else { size };
        items.push(Item::from_pin(entry.with_question(project_key), project_key, size));
    }
    ItemList::from_guaranteed_items(items)
}

fn fetch_open_items(project_key: &Rc<str>, escalation_count: usize) -> ItemList {
    let total_count = Filter::open_items().count_entries(project_key) - escalation_count;
    let entries = Filter::open_items().with_newest_first().iter_entries(project_key);
    let mut items = Vec::new();
    for entry in entries.filter(|entry| !entry.is_escalation()).take(total_count.min(MAX_OPEN_ITEM_COUNT)) {
        items.push(Item::from_list_entry(entry, project_key, OPEN_ITEM_BYTES));
    }
    let guaranteed_count = items.len().min(GUARANTEED_OPEN_ITEM_COUNT.saturating_sub(escalation_count));
    ItemList { items, guaranteed_count, total_count }
}

fn fetch_other_resume_points(
    request: &Request,
    project_key: &Rc<str>,
    facts: &Facts,
    own_count: usize,
) -> ItemList {
    let mut entries = Vec::new();
    let total_count;
    if let Some(unmerged_count) = facts.get_value("unmerged-resume-point-count") {
        total_count = unmerged_count.parse().unwrap_or_default();
        for id in facts.iter_facts("unmerged-resume-point").filter_map(|fact| fact.subject.as_deref()) {
            entries.extend(ledger::find(project_key, id));
        }
    } else {
        total_count = Filter::resume_points().count_entries(project_key) - own_count;
        let all_entries = Filter::resume_points().with_newest_first().iter_entries(project_key);
        let other_entries = all_entries.filter(|entry| !request.is_own_entry(entry));
        entries.extend(other_entries.take(total_count.min(MAX_OTHER_RESUME_POINT_COUNT)));
    }
    let mut items = Vec::new();
    for entry in entries {
        items.push(Item::from_list_entry(entry, project_key, OTHER_RESUME_POINT_BYTES));
    }
    ItemList { items, guaranteed_count: 0, total_count }
}

/// Reads decisions until their lines have `min_bytes`, which is at least `GUARANTEED_DECISIONS_BYTES`.
fn fetch_decisions(project_key: &Rc<str>, pins: &ItemList, min_bytes: usize) -> ItemList {
    let pinned_ids: BTreeSet<&str> = pins.items.iter().map(|pin| pin.id.as_str()).collect();
    let total_count = Filter::decisions().count_entries(project_key) - pinned_ids.len();
    let mut list = ItemList { total_count, ..ItemList::default() };
    let mut line_bytes = 0;
    for entry in Filter::decisions().with_newest_first().iter_entries(project_key) {
        if pinned_ids.contains(&*entry.id) {
            continue;
        }
        if line_bytes < GUARANTEED_DECISIONS_BYTES {
            list.guaranteed_count += 1;
        }
        let size = compute_decision_size(&entry);
        let item = Item::from_list_entry(entry.with_question(project_key), project_key, size);
        line_bytes += item.format_text(size).len();
        list.items.push(item);
        if line_bytes >= min_bytes {
            break;
        }
    }
    if line_bytes < GUARANTEED_DECISIONS_BYTES {
        for item in &mut list.items {
            item.guaranteed_size = item.guaranteed_size.max(LONG_DECISION_BYTES);
        }
    }
    list
}

fn compute_decision_size(decision: &Entry) -> usize {
    // The line of an answer ends in its question.
    if decision.is_from_human() {
        return FULL_SIZE;
    }
    let min_chars_bytes: usize = decision.body.chars().take(MIN_DECISION_CHARS).map(char::len_utf8).sum();
    min_chars_bytes.max(DECISION_BYTES)
}
