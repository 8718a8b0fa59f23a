//! Updates the session's record in the fleet, and reads from it what is due for delivery.

use super::inferred_state::{infer_subagent, record_subagent_start, reset_state, take_lost_parts};
use super::payload::HookPayload;
use super::reminders::{
    ToolReminderSettings, build_stop_reminder, list_prompt_reminders, list_tool_reminders,
};
use crate::agent::client::dialect::HookDialect;
use crate::model::event_id::EventId;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::service::write::activity::{ActivityTracker, SessionPhase};
use crate::service::write::operation::register_workstream;
use crate::service::write::paths::record_edited_paths;
use crate::service::write::session::add_given_resume_points;
use crate::store::fleet::client_process::save_process_session;
use crate::store::fleet::session_home::{read_session_home, save_session_home};
use crate::store::fleet::sessions::{LockedSession, SessionRecord, read_session};
use crate::store::fleet::workstreams::{HeartbeatUpdate, read_workstream};
use crate::store::health::record_session_start;
use crate::store::identity::Checkout;
use crate::store::receive_marker::read_receive_marker;
use crate::util::diagnostics::Code;
use crate::util::error::Result;
use crate::view::session_start::ContextPart;

/// What a hook must deliver. Mail and context are rendered once the record is unlocked.
#[derive(Debug, Default)]
pub(super) struct DueDeliveries {
    pub(super) reminders: Vec<String>,
    pub(super) is_mail_check_due: bool,
    /// The parts of the context to deliver again. If there are any, nothing else is due.
    pub(super) lost_parts: Vec<ContextPart>,
}

#[derive(Debug)]
pub(super) struct SessionRecorder<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) checkout: &'a Checkout,
    pub(super) payload: &'a HookPayload,
}

impl SessionRecorder<'_> {
    pub(super) fn register_session(
        &self,
        snapshot: &HubSnapshot,
        sync_marker: Option<EventId>,
        context_text: &str,
    ) -> Result<()> {
        self.update_heartbeat(|record| {
            add_given_resume_points(record, snapshot, self.checkout, context_text)?;
            self.create_tracker().record_given_context(record, snapshot)?;
            record.reminder_state.last_sync_marker = sync_marker;
            if self.payload.get_dialect().is_some() {
                reset_state(record.reminder_state.inferred_state.get_or_insert_default(), self.payload);
            }
            Ok(())
        })?;
        self.save_client_process()?;
        let hub = self.workspace.get_hub();
        save_session_home(hub, &self.payload.session_id, &self.checkout.identity)?;
        record_session_start(hub, &self.checkout.identity, &self.payload.session_id)
    }

    /// Generates an id for a subagent that has none, and attributes the payload to it.
    pub(super) fn register_anonymous_subagent(&self) -> Result<()> {
        let agent_id = EventId::generate(self.workspace.get_clock().get_time()).to_string();
        self.update_heartbeat(|record| {
            record_subagent_start(record.reminder_state.inferred_state.get_or_insert_default(), &agent_id);
            Ok(())
        })?;
        self.payload.set_inferred_agent_id(&agent_id);
        Ok(())
    }

    /// Records a prompt or a tool call.
    pub(super) fn record_activity(
        &self,
        phase: SessionPhase,
        edited_paths: &[String],
    ) -> Result<DueDeliveries> {
        let sync_marker = read_receive_marker(self.workspace.get_hub(), &self.checkout.identity.project_key);
        // A subagent's prompt is part of the session's turn.
        let phase = if self.payload.is_from_subagent() { SessionPhase::ToolCall } else { phase };
        let mut deliveries = DueDeliveries::default();
        self.update_heartbeat(|record| {
            self.create_tracker().update_activity(record, phase)?;
            record_edited_paths(record, edited_paths);
            deliveries.lost_parts = self.update_inferred_state(record, phase);
            if !deliveries.lost_parts.is_empty() {
                return Ok(());
            }
            deliveries.is_mail_check_due = record.activity.is_mail_check_due;
            deliveries.reminders = match phase {
                SessionPhase::Prompt => list_prompt_reminders(record, self.payload, sync_marker),
                _ => {
                    list_tool_reminders(record, &ToolReminderSettings::from_env(), self.payload, sync_marker)
                }
            };
            Ok(())
        })?;
        Ok(deliveries)
    }

    pub(super) fn record_turn_end(&self) -> Result<DueDeliveries> {
        let mut deliveries = DueDeliveries::default();
        self.update_heartbeat(|record| {
            self.create_tracker().update_activity(record, SessionPhase::TurnEnd)?;
            deliveries.is_mail_check_due = record.activity.is_mail_check_due;
            deliveries.reminders.extend(build_stop_reminder(record, self.payload));
            Ok(())
        })?;
        Ok(deliveries)
    }

    /// Accounts for the commits of a turn that was interrupted. The record is about to be archived.
    pub(super) fn save_last_commits(&self) -> Result<()> {
        let workstream_id = &self.checkout.identity.workstream_id;
        if let Some(mut record) =
            read_session(self.workspace.get_hub(), workstream_id, &self.payload.session_id)
        {
            self.create_tracker().update_activity(&mut record, SessionPhase::End)?;
        }
        Ok(())
    }

    /// Calls `update_record` with the record locked, and writes the heartbeat even if that fails.
    ///
    /// Does neither if this session has completed its workstream, which a heartbeat would reactivate.
    fn update_heartbeat(&self, update_record: impl FnOnce(&mut SessionRecord) -> Result<()>) -> Result<()> {
        let identity = &self.checkout.identity;
        let mut session =
            LockedSession::acquire(self.workspace.get_hub(), identity, &self.payload.session_id)?;
        // The record is new, or Go Director has recreated it.
        if session.record.project_key.is_none() {
            if self.has_completed_workstream() || self.is_nested_subagent() {
                return Ok(());
            }
            register_workstream(self.workspace, identity, HeartbeatUpdate::IfChanged)?;
        }
        let update_result = update_record(&mut session.record);
        session.write_heartbeat()?;
        update_result
    }

    /// Returns the parts of the context to deliver again, for a client that has a dialect.
    fn update_inferred_state(&self, record: &mut SessionRecord, phase: SessionPhase) -> Vec<ContextPart> {
        let Some(dialect) = self.payload.get_dialect() else {
            return Vec::new();
        };
        // A client can switch to an earlier session without a start hook.
        if record.reminder_state.inferred_state.is_none()
            && let Err(error) = self.save_client_process()
        {
            self.workspace.get_diagnostics().add_error(Code::Hook, &error);
        }
        let state = record.reminder_state.inferred_state.get_or_insert_default();
        infer_subagent(state, self.payload, phase);
        take_lost_parts(state, self.payload, phase, dialect.get_compaction_marker())
    }

    /// Lets the commands of a shell tool without a session id find their session.
    fn save_client_process(&self) -> Result<()> {
        if let Some(caller) = self.payload.caller
            && let Some(process_id) = caller.get_session_process_id()
        {
            save_process_session(self.workspace.get_hub(), process_id, &self.payload.session_id)?;
        }
        Ok(())
    }

    /// Returns whether the payload's session id is that of another subagent.
    fn is_nested_subagent(&self) -> bool {
        self.payload.get_dialect().is_some_and(HookDialect::reports_direct_parent)
            && self.payload.is_from_subagent()
            && read_session_home(self.workspace.get_hub(), &self.payload.session_id).is_none()
    }

    fn has_completed_workstream(&self) -> bool {
        let workstream_id = &self.checkout.identity.workstream_id;
        let Some(workstream) = read_workstream(self.workspace.get_hub(), workstream_id) else {
            return false;
        };
        workstream
            .completion
            .is_some_and(|completion| completion.session_ids.contains(&self.payload.session_id))
    }

    fn create_tracker(&self) -> ActivityTracker<'_> {
        ActivityTracker {
            hub: self.workspace.get_hub(),
            checkout: self.checkout,
            session_id: &self.payload.session_id,
        }
    }
}
