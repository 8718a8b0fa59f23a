//! The revisions of a charter. Git's history cannot serve, since a purge or a restored backup rewrites it.

use serde::{Deserialize, Serialize};

use crate::model::event_id::EventId;

pub(super) const CHARTER_HISTORY_FILE: &str = "charter-revisions.json";
const MAX_REVISION_COUNT: usize = 200;

/// Random ids, since the hash of an old text would let a reader guess a password that was removed from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct CharterHistory {
    /// The last is the text's own revision, and the others are those that it derives from.
    #[serde(rename = "revisions")]
    revision_ids: Vec<EventId>,
}

/// How the remote's text relates to the merge base.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ancestry {
    Descendant,
    Ancestor,
    Unknown,
}

impl CharterHistory {
    /// Compares the histories of two texts that differ.
    pub(super) fn compare_with_base(&self, base: &Self) -> Ancestry {
        let Some(revision_id) = self.revision_ids.last() else {
            return Ancestry::Unknown;
        };
        let Some(base_id) = base.revision_ids.last() else {
            // The base is from before the first recorded revision.
            return Ancestry::Descendant;
        };
        if revision_id == base_id {
            // Director 2.0.0 records no revisions, and has edited one of the texts.
            return Ancestry::Unknown;
        }
        if self.revision_ids.contains(base_id) {
            return Ancestry::Descendant;
        }
        if base.revision_ids.contains(revision_id) {
            return Ancestry::Ancestor;
        }
        Ancestry::Unknown
    }

    /// Returns the history of a new text that derives from this one and from `other`.
    pub(super) fn build_successor(&self, other: &Self, revision_id: EventId) -> Self {
        let mut revision_ids = other.revision_ids.clone();
        revision_ids.retain(|id| !self.revision_ids.contains(id));
        revision_ids.extend(&self.revision_ids);
        revision_ids.push(revision_id);
        let excess_count = revision_ids.len().saturating_sub(MAX_REVISION_COUNT);
        Self { revision_ids: revision_ids.split_off(excess_count) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_history(numbers: &[u128]) -> CharterHistory {
        CharterHistory { revision_ids: numbers.iter().copied().map(EventId::from_number).collect() }
    }

    #[track_caller]
    fn check_ancestry(remote: &[u128], base: &[u128], expected: Ancestry) {
        assert_eq!(build_history(remote).compare_with_base(&build_history(base)), expected);
    }

    #[test]
    fn ancestry_follows_revisions() {
        check_ancestry(&[1, 2], &[1], Ancestry::Descendant);
        check_ancestry(&[1], &[], Ancestry::Descendant);
        check_ancestry(&[1], &[1, 2], Ancestry::Ancestor);
        check_ancestry(&[1, 3], &[1, 2], Ancestry::Unknown);
        check_ancestry(&[1], &[1], Ancestry::Unknown);
        check_ancestry(&[], &[1], Ancestry::Unknown);
    }

    #[test]
    fn successor_contains_both_histories_once() {
        let successor =
            build_history(&[1, 3]).build_successor(&build_history(&[1, 2]), EventId::from_number(4));
        assert_eq!(successor, build_history(&[2, 1, 3, 4]));
    }
}
