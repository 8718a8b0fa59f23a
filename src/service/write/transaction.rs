//! Builds events and appends them under one lock, so that what was validated still applies.

use std::cell::OnceCell;

use itertools::Itertools;

use super::bulk::open_ledger_with_pending_writes;
use super::copies::remove_redacted_copy_sources;
use super::human_review::{add_review_escalation, report_review_escalation};
use super::new_project::run_and_report_new_project;
use super::operation::commit_events;
use crate::model::event::Event;
use crate::model::event_id::{EventId, EventIdPrefix};
use crate::model::event_values::{EventKind, Status};
use crate::model::field;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::row::EventRow;
use crate::service::project::forwarding::complete_merges_or_warn;
use crate::service::workspace::Workspace;
use crate::store::ledger::select::find_row_by_prefix;
use crate::store::ledger::{FoldedEvent, Ledger};
use crate::store::outbox::HubOperation;
use crate::util::error::{Error, Result};
use crate::util::secrets::{SecretPolicy, ensure_no_secret};

/// What a write does to an existing event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    Acknowledged,
    Amended,
    /// An answer repeats the area of its redacted question.
    AreaRedacted,
    /// A question to which the human has replied without closing it.
    AskedBack,
    Closed,
    Concluded,
    /// A resume point that a handoff does not replace, since its writer has not seen it.
    Kept,
    Pinned,
    Promoted,
    Redacted,
    /// An open item with the same body as the requested one.
    Repeated,
    Replaced,
    Restored,
    Retracted,
    Superseded,
    /// Another workstream's resume point, whose work a handoff continues.
    TakenOver,
    Unpinned,
    Withdrawn,
}

#[derive(Debug)]
pub(crate) struct AffectedEvent {
    pub(crate) effect: Effect,
    pub(crate) event: Event,
}

#[derive(Debug)]
pub(crate) struct EventBatch {
    /// Never empty. The first is the one that the request asked for.
    pub(crate) events: Vec<Event>,
    pub(crate) affected_events: Vec<AffectedEvent>,
}

impl EventBatch {
    /// Returns whether the requested event is an existing one that the request repeats.
    fn is_already_recorded(&self) -> bool {
        self.affected_events.iter().any(|affected| affected.event.id == self.events[0].id)
    }
}

#[derive(Debug)]
pub(crate) struct WriteResult {
    pub(crate) project_key: ProjectKey,
    pub(crate) batch: EventBatch,
    /// Whether the events are in the outbox instead of the hub.
    pub(crate) is_pending: bool,
}

/// Read access to a project while its log is locked.
#[derive(Debug)]
pub(super) struct Transaction<'a> {
    workspace: &'a Workspace,
    project_key: &'a ProjectKey,
    /// The writer's workstream id, followed by its aliases.
    own_workstream_ids: Vec<WorkstreamId>,
    ledger: OnceCell<Ledger>,
}

/// Appends the events of `build_batch` to the project's log, or to the outbox if the hub is read-only.
///
/// `build_batch` can be called twice, so it must have no side effects.
pub(super) fn run_transaction(
    workspace: &Workspace,
    project_key: ProjectKey,
    secret_policy: SecretPolicy,
    build_batch: impl Fn(&Transaction) -> Result<EventBatch>,
) -> Result<WriteResult> {
    complete_merges_or_warn(workspace, &project_key);
    run_and_report_new_project(workspace, &project_key, || {
        append_or_enqueue_batch(workspace, project_key.clone(), secret_policy, build_batch)
    })
}

fn append_or_enqueue_batch(
    workspace: &Workspace,
    project_key: ProjectKey,
    secret_policy: SecretPolicy,
    build_batch: impl Fn(&Transaction) -> Result<EventBatch>,
) -> Result<WriteResult> {
    if !workspace.get_hub().get_log_paths(&project_key).log_path.exists() {
        // Locking the log creates the project, which a refused request must not do.
        build_checked_batch(workspace, &project_key, secret_policy, &build_batch)?;
    }
    let identity = workspace.get_checkout_for_project(&project_key).map(|checkout| &checkout.identity);
    let lock_error = match workspace.lock_log(&project_key) {
        Ok(writer) => {
            let batch = build_checked_batch(workspace, &project_key, secret_policy, &build_batch)?;
            if !batch.is_already_recorded() {
                commit_events(workspace, &writer, &project_key, identity, &batch.events)?;
                report_review_escalation(workspace, &batch);
            }
            return Ok(WriteResult { project_key, batch, is_pending: false });
        }
        Err(error) if error.is_write_denied() => error,
        Err(error) => return Err(error),
    };

    let outbox = workspace.get_outbox();
    let Some(_lock) =
        workspace.get_diagnostics().ignore_failure(outbox.acquire_lock(workspace.get_lock_timeout()))
    else {
        return Err(lock_error);
    };
    let batch = build_checked_batch(workspace, &project_key, secret_policy, &build_batch)?;
    if batch.is_already_recorded() {
        return Ok(WriteResult { project_key, batch, is_pending: false });
    }
    outbox.enqueue_operation(&HubOperation::AppendEvents {
        project_key: project_key.clone(),
        identity: identity.cloned(),
        events: batch.events.clone(),
    })?;
    report_review_escalation(workspace, &batch);
    Ok(WriteResult { project_key, batch, is_pending: true })
}

fn build_checked_batch(
    workspace: &Workspace,
    project_key: &ProjectKey,
    secret_policy: SecretPolicy,
    build_batch: &impl Fn(&Transaction) -> Result<EventBatch>,
) -> Result<EventBatch> {
    let transaction = Transaction::new(workspace, project_key);
    let mut batch = build_batch(&transaction)?;
    add_review_escalation(&transaction, &mut batch)?;
    for event in &mut batch.events {
        if !event.get_copy_sources().is_empty() {
            remove_redacted_copy_sources(transaction.get_ledger()?, event)?;
        }
        // The copy of an entry has this field already if it adds no text that looks like a credential.
        if event.is_secret_allowed() && !event.get_copy_sources().is_empty() {
            continue;
        }
        let detected_secret = event.detect_secret();
        ensure_no_secret(detected_secret, secret_policy)?;
        if detected_secret.is_some() {
            event.set_field(field::ALLOW_SECRET, true);
        }
    }
    Ok(batch)
}

impl<'a> Transaction<'a> {
    fn new(workspace: &'a Workspace, project_key: &'a ProjectKey) -> Self {
        let checkout =
            workspace.get_checkout_for_project(project_key).or_else(|| workspace.get_adopted_checkout());
        let own_workstream_ids = match checkout {
            Some(checkout) => checkout.get_own_workstream_ids(),
            None => vec![WorkstreamId::new_house()],
        };
        Self { workspace, project_key, own_workstream_ids, ledger: OnceCell::new() }
    }

    pub(super) fn get_workspace(&self) -> &Workspace {
        self.workspace
    }

    pub(super) fn get_project_key(&self) -> &ProjectKey {
        self.project_key
    }

    pub(super) fn is_agent_session(&self) -> bool {
        self.workspace.get_agent_session_id().is_some()
    }

    pub(super) fn get_workstream_id(&self) -> &WorkstreamId {
        &self.own_workstream_ids[0]
    }

    pub(super) fn get_own_workstream_ids(&self) -> &[WorkstreamId] {
        &self.own_workstream_ids
    }

    /// Reads the log on first use, since a plain `emit` does not depend on it. Includes pending writes.
    pub(super) fn get_ledger(&self) -> Result<&Ledger> {
        if let Some(ledger) = self.ledger.get() {
            return Ok(ledger);
        }
        let ledger = open_ledger_with_pending_writes(self.workspace, self.project_key)?;
        Ok(self.ledger.get_or_init(|| ledger))
    }

    pub(super) fn resolve_target(&self, prefix: &EventIdPrefix) -> Result<EventRow> {
        match find_row_by_prefix(self.get_ledger()?, prefix)? {
            Some(row) => Ok(row),
            None => Err(Error::new_usage(format!("{} has no event {prefix}", self.project_key))
                .with_hint("copy the id from `director render` or `director log`")),
        }
    }

    /// Returns each referenced event once, in the order of `prefixes`.
    pub(super) fn resolve_targets(&self, prefixes: &[EventIdPrefix]) -> Result<Vec<EventRow>> {
        let rows: Vec<EventRow> = prefixes.iter().map(|prefix| self.resolve_target(prefix)).try_collect()?;
        Ok(rows.into_iter().unique_by(|row| row.id).collect())
    }

    pub(super) fn read_affected_events(
        &self,
        effect: Effect,
        rows: &[EventRow],
    ) -> Result<Vec<AffectedEvent>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let folded_events = self.get_ledger()?.read_events(rows)?;
        Ok(folded_events
            .into_iter()
            .map(|FoldedEvent { event, .. }| AffectedEvent { effect, event })
            .collect())
    }

    /// Creates an event of the writer's workstream, with an id above all of `earlier_ids`.
    pub(super) fn create_event(
        &self,
        kind: EventKind,
        earlier_ids: impl IntoIterator<Item = EventId>,
    ) -> Event {
        let time = self.workspace.get_clock().get_time();
        let mut event = Event::new(kind, self.get_workstream_id().clone(), time, earlier_ids);
        if let Some(session_id) = self.workspace.get_agent_session_id() {
            event.set_field(field::SESSION, session_id.compute_hash());
        }
        event
    }

    /// Creates the marker that closes `item_ids`, with an id above those and `cause_id`.
    pub(super) fn create_close_marker(
        &self,
        item_ids: Vec<EventId>,
        cause_id: Option<EventId>,
        body: String,
    ) -> Event {
        let mut marker = self.create_event(EventKind::OpenItem, item_ids.iter().copied().chain(cause_id));
        marker.status = Some(Status::Closed);
        marker.refs = item_ids;
        marker.body = body;
        marker
    }
}
