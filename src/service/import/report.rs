//! What an import did with each record.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::record::SourceRecord;
use crate::util::secrets::mask_secrets;
use crate::util::text::{format_headline, to_single_line};

const MAX_TITLE_CHARS: usize = 100;
const MAX_CAUSE_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SkipReason {
    Unchanged,
    RetiredInLedger,
    Redacted,
    Deleted,
    Ephemeral,
    Orchestration,
    Repeated,
    NotRecord,
    SymbolicLink,
    Secret,
    Malformed,
}

impl SkipReason {
    fn get_description(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::RetiredInLedger => "changed but closed, superseded or promoted in the ledger",
            Self::Redacted => "changed but redacted in the ledger",
            Self::Deleted => "deleted",
            Self::Ephemeral => "ephemeral",
            Self::Orchestration => "of an orchestration type",
            Self::Repeated => "repeated",
            Self::NotRecord => "not a decision record",
            Self::SymbolicLink => "symbolic link(s)",
            Self::Secret => "withheld for a credential",
            Self::Malformed => "malformed",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ChangeKind {
    Import,
    Update,
}

impl ChangeKind {
    fn get_verb(self) -> &'static str {
        match self {
            Self::Import => "import",
            Self::Update => "update",
        }
    }
}

#[derive(Debug)]
struct Change {
    kind: ChangeKind,
    /// What the record is in the ledger after the change, such as `closed item`.
    state: &'static str,
    title: String,
}

#[derive(Debug, Default)]
pub(crate) struct ImportReport {
    changes: Vec<Change>,
    skipped_counts: BTreeMap<SkipReason, usize>,
    problems: Vec<String>,
}

impl ImportReport {
    pub(super) fn add_change(&mut self, kind: ChangeKind, state: &'static str, title: &str) {
        let title = format_headline(title.lines().next().unwrap_or_default(), MAX_TITLE_CHARS);
        self.changes.push(Change { kind, state, title });
    }

    pub(super) fn append_report(&mut self, other: Self) {
        self.changes.extend(other.changes);
        self.problems.extend(other.problems);
        for (reason, count) in other.skipped_counts {
            *self.skipped_counts.entry(reason).or_default() += count;
        }
    }

    pub(super) fn add_skipped(&mut self, reason: SkipReason) {
        *self.skipped_counts.entry(reason).or_default() += 1;
    }

    pub(super) fn add_malformed(&mut self, location: &str, cause: &str) {
        self.add_skipped(SkipReason::Malformed);
        // A parser's message can quote the input.
        let cause = format_headline(&mask_secrets(cause), MAX_CAUSE_CHARS);
        self.add_problem(location, &format!("malformed: {cause}"));
    }

    pub(super) fn add_withheld(&mut self, record: &SourceRecord, secret_description: &str) {
        self.add_skipped(SkipReason::Secret);
        self.add_problem(&record.location, &format!("withheld: the text contains {secret_description}"));
    }

    pub(super) fn add_problem(&mut self, location: &str, description: &str) {
        self.problems.push(format!("{}: {description}", to_single_line(&mask_secrets(location))));
    }

    /// Returns a line for each record that is malformed, withheld or truncated, starting with its location.
    pub(crate) fn list_problems(&self) -> &[String] {
        &self.problems
    }

    pub(crate) fn has_withheld_records(&self) -> bool {
        self.skipped_counts.contains_key(&SkipReason::Secret)
    }

    pub(crate) fn format_summary(&self) -> String {
        self.format_counts(["imported", "updated", "skipped"])
    }

    /// Lists each change before the counts.
    pub(crate) fn format_preview(&self) -> String {
        let mut text = String::new();
        for change in &self.changes {
            text.push_str(&format!("{} {}: {}\n", change.kind.get_verb(), change.state, change.title));
        }
        text + &self.format_counts(["would import", "would update", "would skip"])
    }

    fn format_counts(&self, [import_label, update_label, skip_label]: [&str; 3]) -> String {
        let mut skipped_counts = Vec::new();
        for (reason, &count) in &self.skipped_counts {
            skipped_counts.push((reason.get_description().to_owned(), count));
        }
        let mut text = format_count_line(import_label, &self.count_changes(ChangeKind::Import));
        text.push_str(&format_count_line(update_label, &self.count_changes(ChangeKind::Update)));
        text.push_str(&format_count_line(skip_label, &skipped_counts));
        text
    }

    fn count_changes(&self, kind: ChangeKind) -> Vec<(String, usize)> {
        let changes = self.changes.iter().filter(|change| change.kind == kind);
        let counts = changes.counts_by(|change| change.state).into_iter().sorted();
        counts.map(|(state, count)| (format!("{state}(s)"), count)).collect()
    }
}

fn format_count_line(label: &str, counts: &[(String, usize)]) -> String {
    if counts.is_empty() {
        return format!("{label} 0\n");
    }
    let total_count: usize = counts.iter().map(|(_, count)| count).sum();
    let details = counts.iter().map(|(description, count)| format!("{count} {description}")).join(", ");
    format!("{label} {total_count}: {details}\n")
}
