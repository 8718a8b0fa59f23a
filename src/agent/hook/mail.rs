//! Gives a running session the mail and the answers that have arrived since its start, each once.

use crate::model::event_id::EventId;
use crate::model::field;
use crate::model::names::SessionId;
use crate::model::row::{EventRow, collect_ids};
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::query::mail::list_unacknowledged_mail;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::fleet::sessions::{LockedSession, read_session};
use crate::store::identity::Checkout;
use crate::store::ledger::Ledger;
use crate::util::error::Result;
use crate::util::limits::MAX_MAIL_BYTES;
use crate::view::catalog::{BuiltinView, View};
use crate::view::renderer::{RenderRequest, RunMode, ViewRenderer};

const MAIL_HEADING: &str = "Director: new mail. Act on it, then `director ack ID`.\n";

/// Returns the mail that the session has not been given, and records it as given.
///
/// The session's record must not be locked: reading the log and loading the view are too slow for its lock.
pub(super) fn take_new_mail(
    workspace: &Workspace,
    checkout: &Checkout,
    session_id: &SessionId,
) -> Result<Option<String>> {
    let identity = &checkout.identity;
    let snapshot = HubSnapshot::open(workspace);
    let ledger = snapshot.get_ledger(&identity.project_key)?;
    let recipients = WorkstreamFilter::Only(checkout.get_own_workstream_ids());
    let inbox_rows = list_unacknowledged_mail(&snapshot, &identity.project_key, &recipients)?;
    let Some(record) = read_session(workspace.get_hub(), &identity.workstream_id, session_id) else {
        return Ok(None);
    };
    let new_ids = select_new_mail(&ledger, &inbox_rows, &record.activity.given_mail_ids, session_id)?;
    let mut text = String::new();
    if !new_ids.is_empty() {
        let view = View::from_builtin(BuiltinView::Inbox);
        let request = RenderRequest {
            recalled_ids: new_ids.clone(),
            max_output_bytes: Some(MAX_MAIL_BYTES),
            run_mode: RunMode::Hook,
            ..RenderRequest::for_scope(workspace, Scope::Project(identity.project_key.clone()))
        };
        text = ViewRenderer::new(workspace, &snapshot)?.render_text(&view, &request)?;
    }
    let mut listed_ids = new_ids.clone();
    listed_ids.retain(|id| text.lines().any(|line| line.starts_with(&format!("- {id} "))));

    let mut session = LockedSession::acquire(workspace.get_hub(), identity, session_id)?;
    let activity = &mut session.record.activity;
    if activity.given_mail_ids != record.activity.given_mail_ids {
        // A parallel hook has been faster. The next hook delivers whatever that one has left.
        return Ok(None);
    }
    let inbox_ids = collect_ids(&inbox_rows);
    let is_snapshot_current = activity.log_length <= Some(ledger.get_summary().checkpoint.byte_count);
    if is_snapshot_current {
        activity.given_mail_ids.retain(|id| inbox_ids.contains(id));
    }
    activity.given_mail_ids.extend(&listed_ids);
    activity.is_mail_check_due = !is_snapshot_current || listed_ids.len() < new_ids.len();
    session.write_heartbeat()?;
    if listed_ids.is_empty() {
        return Ok(None);
    }
    Ok(Some(format!("{MAIL_HEADING}{}", text.trim_end())))
}

/// Excludes the mail that the session itself has sent.
fn select_new_mail(
    ledger: &Ledger,
    inbox_rows: &[EventRow],
    given_ids: &[EventId],
    session_id: &SessionId,
) -> Result<Vec<EventId>> {
    let session_hash = session_id.compute_hash();
    let mut new_ids = Vec::new();
    for row in inbox_rows {
        if !given_ids.contains(&row.id)
            && ledger.read_event(row)?.event.get_text_field(field::SESSION) != Some(&session_hash)
        {
            new_ids.push(row.id);
        }
    }
    Ok(new_ids)
}
