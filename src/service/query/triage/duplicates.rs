//! Finds the live events that repeat another of their kind.

use std::cmp::Reverse;

use super::similarity::{Similarity, Text, find_similar_texts};
use super::{Finding, Reason, TriageContext};
use crate::model::event_values::EventKind;
use crate::store::ledger::FoldedEvent;

/// Of similar `events`, a pinned decision or an escalation stays live, or else the newest.
pub(super) fn find_duplicates(context: &TriageContext, mut events: Vec<FoldedEvent>) -> Vec<Finding> {
    events.sort_by_key(|FoldedEvent { row, event }| {
        Reverse((row.is_pinned() || event.is_escalation(), row.unix_seconds, row.id))
    });
    let mut texts = Vec::new();
    for FoldedEvent { event, .. } in &events {
        texts.push(Text { body: &event.body, area: event.area.as_deref() });
    }

    let mut findings = Vec::new();
    for pair in find_similar_texts(&texts) {
        let event = &events[pair.index].event;
        let related_id = events[pair.original_index].row.id;
        let comparison = match pair.similarity {
            Similarity::SameWords => "the same words as".to_owned(),
            Similarity::DifferentNumbers => "similar words but different numbers than".to_owned(),
            Similarity::Partial { percent } => format!("{percent}% similar to"),
        };
        let subcommand = if event.kind == EventKind::OpenItem { "resolve" } else { "retract" };
        let relation =
            if pair.similarity == Similarity::DifferentNumbers { "replaced by" } else { "duplicate of" };
        findings.push(Finding {
            event_id: event.id,
            reason: Reason::Duplicate,
            related_id: Some(related_id),
            evidence: format!("{comparison} {related_id}"),
            command: context.format_retiring_command(
                subcommand,
                event.id,
                &format!("{relation} {related_id}"),
            ),
        });
    }
    findings
}
