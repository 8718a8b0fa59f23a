//! Replaces decisions with a pointer to the document that now records them.

use super::transaction::{Effect, EventBatch, Transaction, WriteResult, run_transaction};
use super::validation::{require_kind, validate_field};
use crate::model::event_id::EventIdPrefix;
use crate::model::event_values::{EventKind, Status};
use crate::model::lifecycle::LiveSet;
use crate::model::row::{EventRow, RowFlags, collect_ids};
use crate::service::query::resolve::resolve_project_for_ids;
use crate::service::workspace::Workspace;
use crate::store::ledger::FoldedEvent;
use crate::util::error::{Error, Result};
use crate::util::secrets::SecretPolicy;
use crate::util::text::is_unsafe_character;

#[derive(Debug)]
pub(crate) struct PromoteRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) ids: &'a [String],
    /// A path relative to the repo, or a URL.
    pub(crate) document: &'a str,
    pub(crate) secret_policy: SecretPolicy,
}

pub(crate) fn promote_decisions(workspace: &Workspace, request: &PromoteRequest) -> Result<WriteResult> {
    let prefixes = EventIdPrefix::parse_all(request.ids)?;
    let document = validate_promotion_target(request.document)?;
    let project_key = resolve_project_for_ids(workspace, &prefixes, request.project)?;
    run_transaction(workspace, project_key, request.secret_policy, |transaction| {
        build_promote_marker(transaction, &prefixes, &document)
    })
}

fn build_promote_marker(
    transaction: &Transaction,
    prefixes: &[EventIdPrefix],
    document: &str,
) -> Result<EventBatch> {
    let decisions = transaction.resolve_targets(prefixes)?;
    let ledger = transaction.get_ledger()?;
    let mut marker_rows = ledger.get_live_rows(LiveSet::ActiveDecisions);
    marker_rows.retain(|row| row.has_flag(RowFlags::IS_PROMOTE_MARKER));
    let active_markers = ledger.read_events(&marker_rows)?;
    for row in &decisions {
        check_promotable(row, &active_markers)?;
    }
    let noun = if decisions.len() == 1 { "decision" } else { "decisions" };
    let mut marker = transaction.create_event(EventKind::Decision, collect_ids(&decisions));
    marker.status = Some(Status::Promoted);
    marker.promoted_to = Some(document.to_owned());
    marker.refs = collect_ids(&decisions);
    marker.body = format!("promoted → {document} ({} {noun})", decisions.len());
    Ok(EventBatch {
        events: vec![marker],
        affected_events: transaction.read_affected_events(Effect::Promoted, &decisions)?,
    })
}

fn check_promotable(row: &EventRow, active_markers: &[FoldedEvent]) -> Result<()> {
    let id = row.id;
    require_kind(row, EventKind::Decision, "only decisions can be promoted")?;
    if row.has_flag(RowFlags::IS_PROMOTE_MARKER) {
        return Err(Error::new_usage(format!("{id} is a promote marker"))
            .with_hint("to change its document, supersede it with a decision"));
    }
    if row.has_flag(RowFlags::SUPERSEDED_BY_DECISION) {
        return Err(Error::new_usage(format!("{id} has been superseded"))
            .with_hint(format!("`director why {id}` shows the decision to promote instead")));
    }
    if let Some(marker) = active_markers.iter().find(|marker| marker.event.refs.contains(&id)) {
        let document = marker.event.promoted_to.as_deref().unwrap_or_default();
        return Err(Error::new_usage(format!("{id} is already promoted to {document}"))
            .with_hint(format!("supersede the marker {} first", marker.row.id)));
    }
    Ok(())
}

/// Returns the trimmed `document` if it has the same meaning on every machine.
fn validate_promotion_target(document: &str) -> Result<String> {
    let document = validate_field("to", Some(document))?.unwrap_or_default();
    match find_portability_problem(&document) {
        Some(problem) => Err(Error::new_invalid_parameter("to", format!("the document {problem}"))
            .with_hint("give a path in the repo, such as docs/adr/0007.md, or a URL")),
        None => Ok(document),
    }
}

fn find_portability_problem(document: &str) -> Option<&'static str> {
    if document.is_empty() {
        return Some("is empty");
    }
    if document.contains(is_unsafe_character) {
        return Some("is not one line");
    }
    if document.to_ascii_lowercase().starts_with("file:") {
        return Some("is a file: URL");
    }
    if is_url(document) {
        return None;
    }
    if document.starts_with(['/', '\\', '~']) {
        return Some("is not relative to the repo");
    }
    if matches!(document.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic()) {
        return Some("names a drive");
    }
    if escapes_root(document) {
        return Some("leads above the repo");
    }
    None
}

/// A scheme of one letter is a drive.
fn is_url(text: &str) -> bool {
    let Some((scheme, _)) = text.split_once("://") else {
        return false;
    };
    scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+.-".contains(&byte))
}

fn escapes_root(relative_path: &str) -> bool {
    let mut depth = 0;
    for component in relative_path.split(['/', '\\']) {
        match component {
            "" | "." => {}
            ".." if depth == 0 => return true,
            ".." => depth -= 1,
            _ => depth += 1,
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_paths_and_urls_are_portable() {
        for document in ["docs/adr/7.md", "./a/../b.md", "docs\\adr.md", "https://example.com/../../adr"] {
            assert_eq!(find_portability_problem(document), None, "{document}");
        }
    }

    #[test]
    fn machine_specific_paths_are_rejected() {
        let cases = [
            ("a\nb", "is not one line"),
            ("FILE:///a", "is a file: URL"),
            ("~/a", "is not relative to the repo"),
            ("\\\\server\\a", "is not relative to the repo"),
            ("C://a", "names a drive"),
            ("a/./../../b", "leads above the repo"),
        ];
        for (document, expected) in cases {
            assert_eq!(find_portability_problem(document), Some(expected), "{document}");
        }
    }
}
