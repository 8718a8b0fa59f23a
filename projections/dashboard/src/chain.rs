//! The events that are related to one event.

use std::collections::{BTreeMap, VecDeque};

use view_support::{Entry, Filter, Query, ledger};

use crate::fields::{list_field_values, list_referenced_ids};
use crate::list::read_entries;

/// For each direction. The pages of the outermost events continue the chain.
pub(crate) const MAX_CHAIN_LENGTH: usize = 50;

#[derive(Debug, Default)]
pub(crate) struct RelatedEntries {
    pub(crate) entries_by_id: BTreeMap<String, Entry>,
    pub(crate) is_truncated: bool,
}

impl RelatedEntries {
    /// Returns whether `entry` was added.
    fn add_entry(&mut self, entry: &Entry) -> bool {
        if self.entries_by_id.contains_key(&entry.id) {
            return false;
        }
        if self.entries_by_id.len() == MAX_CHAIN_LENGTH {
            self.is_truncated = true;
            return false;
        }
        self.entries_by_id.insert(entry.id.clone(), entry.clone());
        true
    }
}

#[derive(Debug)]
pub(crate) struct Chain {
    pub(crate) predecessors: RelatedEntries,
    pub(crate) successors: RelatedEntries,
    /// The decisions that replaced a predecessor on another branch of the chain.
    pub(crate) other_branches: RelatedEntries,
}

impl Chain {
    /// `retired_handoff_ids` are those of the handoffs that `subject` retired, in id order.
    pub(crate) fn find_for_entry(project_key: &str, subject: &Entry, retired_handoff_ids: &[&str]) -> Self {
        let predecessors = find_predecessors(project_key, subject, retired_handoff_ids);
        let successors = find_successors(project_key, subject);
        let mut chain = Self { predecessors, successors, other_branches: RelatedEntries::default() };
        if subject.kind == "decision" {
            chain.add_other_branches(project_key, subject);
        }
        chain
    }

    fn add_other_branches(&mut self, project_key: &str, subject: &Entry) {
        let mut queue: VecDeque<Entry> = self.predecessors.entries_by_id.values().cloned().collect();
        while let Some(entry) = queue.pop_front() {
            // Only a retired decision has a replacement.
            if entry.kind != "decision" || entry.retired_by.is_none() {
                continue;
            }
            for successor in list_direct_successors(project_key, &entry) {
                let is_listed = successor.id == subject.id
                    || self.predecessors.entries_by_id.contains_key(&successor.id)
                    || self.successors.entries_by_id.contains_key(&successor.id);
                if !is_listed
                    && is_new_version(&successor, &entry)
                    && self.other_branches.add_entry(&successor)
                {
                    queue.push_back(successor);
                }
            }
        }
    }
}

/// Returns whether `later` supersedes, amends or restores `earlier`.
///
/// Every handoff replaces another, so a chain of handoffs is not followed.
pub(crate) fn is_new_version(later: &Entry, earlier: &Entry) -> bool {
    if later.kind != earlier.kind || later.kind == "handoff" || later.lifecycle == "resolution-marker" {
        return false;
    }
    if later.kind != "note" && later.refs.contains(&earlier.id) && earlier.retired_by.is_some() {
        return true;
    }
    list_field_values(later, "retires").contains(&earlier.id)
        || later.get_field("restores") == Some(&earlier.id)
}

fn find_predecessors(project_key: &str, subject: &Entry, retired_handoff_ids: &[&str]) -> RelatedEntries {
    let mut predecessors = RelatedEntries::default();
    for id in retired_handoff_ids.iter().rev().take(MAX_CHAIN_LENGTH + 1) {
        if let Some(handoff) = ledger::find(project_key, id) {
            predecessors.add_entry(&handoff);
        }
    }
    let mut queue = VecDeque::from([subject.clone()]);
    while let Some(entry) = queue.pop_front() {
        for id in list_referenced_ids(&entry) {
            if id != subject.id
                && let Some(predecessor) = ledger::find(project_key, &id)
                && predecessors.add_entry(&predecessor)
                && is_new_version(&entry, &predecessor)
            {
                queue.push_back(predecessor);
            }
        }
    }
    predecessors
}

fn find_successors(project_key: &str, subject: &Entry) -> RelatedEntries {
    let mut successors = RelatedEntries::default();
    let mut queue = VecDeque::from([subject.clone()]);
    while let Some(entry) = queue.pop_front() {
        for successor in list_direct_successors(project_key, &entry) {
            let is_replacement = is_new_version(&successor, &entry);
            let is_relevant =
                entry.id == subject.id || is_replacement || entry.retired_by.as_ref() == Some(&successor.id);
            if is_relevant && successor.id != subject.id && successors.add_entry(&successor) && is_replacement
            {
                queue.push_back(successor);
            }
        }
    }
    successors
}

/// The event that retired `entry` comes first, so that truncation keeps it.
fn list_direct_successors(project_key: &str, entry: &Entry) -> Vec<Entry> {
    let mut successors = Vec::new();
    if let Some(retiring_id) = &entry.retired_by {
        successors.extend(ledger::find(project_key, retiring_id));
    }
    successors.extend(list_referencing_entries(project_key, &entry.id));
    successors
}

/// Returns the newest entries that reference `id`: one more than a chain has room for.
pub(crate) fn list_referencing_entries(project_key: &str, id: &str) -> Vec<Entry> {
    let filter = Filter::all_events().with_newest_first();
    let query = Query { references: Some(id.to_owned()), ..filter.into() };
    read_entries(project_key, &query, 0, MAX_CHAIN_LENGTH + 1)
}

#[cfg(test)]
mod tests {
    use view_support::testing::create_entry;

    use super::*;

    #[test]
    fn only_replacement_of_same_kind_is_new_version() {
        for (kind, expected) in [("decision", true), ("open-item", true), ("handoff", false), ("note", false)]
        {
            let mut later = create_entry(2, kind, "");
            let earlier = Entry { retired_by: Some(later.id.clone()), ..create_entry(1, kind, "") };
            assert!(!is_new_version(&later, &earlier), "{kind}");
            later.refs.push(earlier.id.clone());
            assert_eq!(is_new_version(&later, &earlier), expected, "{kind}");
        }
    }
}
