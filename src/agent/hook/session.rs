//! The handler of each hook.

use super::THROWAWAY_VARIABLE;
use super::context_delivery::ContextDelivery;
use super::event::{Hook, HookEvent};
use super::mail::take_new_mail;
use super::parent_directory::build_parent_directory_response;
use super::payload::HookPayload;
use super::recall::{PushTrigger, Recall};
use super::reminders::is_turn_interactive;
use super::response::HookResponse;
use super::session_context::{PartRenderer, format_log_summary, format_user_message};
use super::session_recorder::SessionRecorder;
use super::subagent;
use super::touched_files::{find_prompt_files, find_tool_files};
use crate::agent::client::dialect::HookDialect;
use crate::service::maintenance::{record_checkout_tip, spawn_fleet_update_if_due};
use crate::service::snapshot::HubSnapshot;
use crate::service::sync::spawn_sync_if_enabled;
use crate::service::workspace::Workspace;
use crate::service::write::activity::SessionPhase;
use crate::store::fleet::completion::end_session;
use crate::store::fleet::memory::prune_memories;
use crate::store::health::{HookOutcome, HookResult, record_hook_result};
use crate::store::identity::Checkout;
use crate::store::receive_marker::read_receive_marker;
use crate::util::diagnostics::Code;
use crate::util::env::is_env_flag_set;
use crate::util::error::Result;
use crate::util::limits::MAX_SESSION_CONTEXT_BYTES;
use crate::view::session_start::ContextPart;

const MIN_PUSH_BYTES: usize = 2000;

#[derive(Debug)]
pub(super) struct HookSession<'a> {
    workspace: &'a Workspace,
    payload: &'a HookPayload,
    /// Whether the session gets a record in the fleet, and reminders.
    is_tracked: bool,
}

impl<'a> HookSession<'a> {
    pub(super) fn new(workspace: &'a Workspace, payload: &'a HookPayload) -> Self {
        let is_tracked = !payload.session_id.as_str().is_empty() && !is_env_flag_set(THROWAWAY_VARIABLE);
        Self { workspace, payload, is_tracked }
    }

    pub(super) fn handle_session_start(&self) -> Result<Option<HookResponse>> {
        if self.is_tracked {
            spawn_sync_if_enabled(self.workspace);
        }
        let Some(checkout) = self.workspace.get_adopted_checkout() else {
            return Ok(build_parent_directory_response(self.workspace));
        };
        // Read before the log, so that events which arrive in between cause a reminder.
        let sync_marker = read_receive_marker(self.workspace.get_hub(), &checkout.identity.project_key);
        let snapshot = HubSnapshot::open(self.workspace);
        let renderer =
            PartRenderer::for_first_part(self.workspace, &snapshot, checkout, &self.payload.session_id)?;
        let part = self.create_delivery().deliver_part(&renderer, snapshot.get_unix_seconds())?;
        let ledger = snapshot.get_ledger(&checkout.identity.project_key)?;
        let user_message = format_user_message(self.workspace, &checkout.identity, &ledger);
        if self.is_tracked
            && let Err(error) =
                self.create_recorder(checkout).register_session(&snapshot, sync_marker, &part.text)
        {
            self.workspace.get_diagnostics().add_warning(Code::Hook, &error);
        }
        self.record_start_text(checkout, &part.text);
        if self.is_tracked {
            spawn_fleet_update_if_due(self.workspace, &snapshot, &checkout.identity.project_key);
        }
        if part.is_repeated {
            self.record_success(Hook::SessionStart, "resumed with an unchanged context");
            return Ok(Some(HookResponse::new_user_message(user_message)));
        }
        self.record_success(Hook::SessionStart, &format_log_summary(&part.text, &ledger));
        Ok(Some(HookResponse::new_session_start(part.text, user_message)))
    }

    /// Runs in parallel with [`Self::handle_session_start`], which alone registers the session.
    pub(super) fn handle_session_start_overflow(&self) -> Result<Option<HookResponse>> {
        let Some(checkout) = self.workspace.get_adopted_checkout() else {
            return Ok(None);
        };
        let snapshot = HubSnapshot::open(self.workspace);
        let delivery = self.create_delivery();
        let Some(renderer) = PartRenderer::for_second_part(self.workspace, &snapshot, checkout)? else {
            delivery.remove_receipt(ContextPart::Second);
            return Ok(None);
        };
        let part = delivery.deliver_part(&renderer, snapshot.get_unix_seconds())?;
        if part.text.is_empty() || part.is_repeated {
            return Ok(None);
        }
        if self.is_tracked {
            self.report_failure(self.create_recall(checkout).record_given_text(&part.text));
        }
        self.record_success(Hook::SessionStartOverflow, &format!("injected {} bytes", part.text.len()));
        Ok(Some(HookResponse::new_context(HookEvent::SessionStart, part.text)))
    }

    pub(super) fn handle_prompt(&self) -> Result<Option<HookResponse>> {
        let Some(checkout) = self.get_tracked_checkout() else {
            return Ok(None);
        };
        let prompt = self.payload.get_authored_prompt();
        let paths = find_prompt_files(checkout, self.payload, &prompt);
        let reminders = self.collect_reminders(checkout, SessionPhase::Prompt, &[]);
        Ok(self.build_context_response(checkout, HookEvent::UserPromptSubmit, reminders, &prompt, &paths))
    }

    pub(super) fn handle_pre_tool_use(&self) -> Result<Option<HookResponse>> {
        let Some(checkout) = self.get_tracked_checkout() else {
            return Ok(None);
        };
        if self.payload.has_anonymous_subagents() && self.payload.is_subagent_call() {
            self.create_recorder(checkout).register_anonymous_subagent()?;
        }
        subagent::build_task_response(self.workspace, checkout, self.payload)
    }

    pub(super) fn handle_subagent_start(&self) -> Result<Option<HookResponse>> {
        match self.get_tracked_checkout() {
            Some(checkout) => subagent::build_start_response(self.workspace, checkout, self.payload),
            None => Ok(None),
        }
    }

    pub(super) fn handle_post_tool_use(&self) -> Result<Option<HookResponse>> {
        let Some(checkout) = self.get_tracked_checkout() else {
            return Ok(None);
        };
        let files = find_tool_files(checkout, self.payload);
        let reminders = self.collect_reminders(checkout, SessionPhase::ToolCall, &files.edited_paths);
        Ok(self.build_context_response(checkout, self.payload.get_tool_event(), reminders, "", &files.paths))
    }

    pub(super) fn handle_stop(&self) -> Result<Option<HookResponse>> {
        let Some(checkout) = self.get_tracked_checkout() else {
            return Ok(None);
        };
        record_checkout_tip(self.workspace, checkout);
        let deliveries = self.create_recorder(checkout).record_turn_end()?;
        let mut texts = deliveries.reminders;
        // Otherwise an answer that arrived during the last response would wait for the next prompt.
        if deliveries.is_mail_check_due
            && is_turn_interactive(self.payload)
            && let Some(mail) = self.take_mail(checkout)
        {
            self.report_failure(self.create_recall(checkout).record_given_text(&mail));
            texts.insert(0, mail);
        }
        if texts.is_empty() {
            return Ok(None);
        }
        Ok(Some(HookResponse::new_blocked_stop(texts.join("\n"))))
    }

    /// Needs no checkout, since the session may have left the repo or removed its worktree.
    pub(super) fn handle_session_end(&self) -> Result<Option<HookResponse>> {
        if !self.is_tracked {
            return Ok(None);
        }
        spawn_sync_if_enabled(self.workspace);
        self.workspace.get_diagnostics().ignore_failure(prune_memories(self.workspace.get_hub()));
        if let Some(checkout) = self.get_tracked_checkout() {
            self.report_failure(self.create_recorder(checkout).save_last_commits());
        }
        let archived_count = end_session(self.workspace.get_hub(), &self.payload.session_id, None)?;
        if archived_count > 0 {
            self.record_success(Hook::SessionEnd, "archived");
        }
        Ok(None)
    }

    /// Writes the heartbeat, and returns the lost context, or else the new mail and the reminders that are due.
    fn collect_reminders(
        &self,
        checkout: &Checkout,
        phase: SessionPhase,
        edited_paths: &[String],
    ) -> Result<Option<String>> {
        let deliveries = self.create_recorder(checkout).record_activity(phase, edited_paths)?;
        let mut texts = deliveries.reminders;
        if deliveries.is_mail_check_due
            && let Some(mail) = self.take_mail(checkout)
        {
            texts.insert(0, mail);
        }
        for part in deliveries.lost_parts {
            texts.extend(self.render_lost_part(part)?);
        }
        if texts.is_empty() {
            return Ok(None);
        }
        Ok(Some(texts.join("\n")))
    }

    fn render_lost_part(&self, part: ContextPart) -> Result<Option<String>> {
        let payload = self.payload.to_compaction_start();
        let session = HookSession::new(self.workspace, &payload);
        let response = match part {
            ContextPart::First => session.handle_session_start()?,
            ContextPart::Second => session.handle_session_start_overflow()?,
        };
        Ok(response.unwrap_or_default().get_model_text().map(str::to_owned))
    }

    fn take_mail(&self, checkout: &Checkout) -> Option<String> {
        if self.payload.is_from_subagent() {
            return None;
        }
        self.report_failure(take_new_mail(self.workspace, checkout, &self.payload.session_id))
    }

    /// Joins `reminders` and the push for `prompt` and `paths`. If one of the two fails, the other still arrives.
    fn build_context_response(
        &self,
        checkout: &Checkout,
        event: HookEvent,
        reminders: Result<Option<String>>,
        prompt: &str,
        paths: &[String],
    ) -> Option<HookResponse> {
        let recall = self.create_recall(checkout);
        let mut text = self.report_failure(reminders).unwrap_or_default();
        self.report_failure(recall.record_given_text(&text));
        let mut max_bytes = MAX_SESSION_CONTEXT_BYTES.saturating_sub(text.len() + 1);
        if event == HookEvent::UserPromptSubmit
            && self.payload.get_dialect().is_some_and(HookDialect::allows_large_prompt_response)
        {
            max_bytes = MAX_SESSION_CONTEXT_BYTES;
        }
        // A file is looked up only once, so that must wait for a response with room for its events.
        let paths = if max_bytes < MIN_PUSH_BYTES { &[] } else { paths };
        let push = self.report_failure(recall.build_push(&PushTrigger { prompt, paths, max_bytes }));
        if !text.is_empty() && !push.is_empty() {
            text.push('\n');
        }
        text.push_str(&push);
        if text.is_empty() {
            return None;
        }
        Some(HookResponse::new_context(event, text))
    }

    fn record_start_text(&self, checkout: &Checkout, text: &str) {
        if self.is_tracked {
            let recall = self.create_recall(checkout);
            self.report_failure(recall.record_start_text(text));
            // That can have cleared what the parallel hook recorded for the second part.
            let overflow_ids = self.create_delivery().list_delivered_ids(ContextPart::Second);
            self.report_failure(recall.record_given_text(&overflow_ids.join("\n")));
        }
    }

    fn create_delivery(&self) -> ContextDelivery<'a> {
        ContextDelivery { hub: self.workspace.get_hub(), payload: self.payload, is_tracked: self.is_tracked }
    }

    /// Logs an error, and returns the default value in its place.
    fn report_failure<T: Default>(&self, result: Result<T>) -> T {
        match result {
            Ok(value) => value,
            Err(error) => {
                self.workspace.get_diagnostics().add_error(Code::Hook, &error);
                T::default()
            }
        }
    }

    fn create_recorder(&self, checkout: &'a Checkout) -> SessionRecorder<'a> {
        SessionRecorder { workspace: self.workspace, checkout, payload: self.payload }
    }

    fn create_recall(&self, checkout: &'a Checkout) -> Recall<'a> {
        Recall::new(self.workspace, &checkout.identity.project_key, self.payload)
    }

    fn get_tracked_checkout(&self) -> Option<&Checkout> {
        if !self.is_tracked {
            return None;
        }
        self.workspace.get_adopted_checkout()
    }

    fn record_success(&self, hook: Hook, detail: &str) {
        let result = HookResult {
            hook_name: hook.as_str(),
            outcome: HookOutcome::Success,
            session_id: &self.payload.session_id,
            detail,
        };
        record_hook_result(self.workspace.get_hub(), self.workspace.get_directories(), &result);
    }
}
