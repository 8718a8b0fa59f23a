//! The hooks that run when a subagent starts. Its prompt and tool hooks are those of a session.

use super::event::HookEvent;
use super::payload::HookPayload;
use super::recall::{PushTrigger, Recall};
use super::response::HookResponse;
use super::touched_files::find_prompt_files;
use crate::agent::client::tool_call::ToolCall;
use crate::service::workspace::Workspace;
use crate::store::identity::Checkout;
use crate::util::error::Result;
use crate::util::limits::MAX_SESSION_CONTEXT_BYTES;

/// Appends the related events to the task in a tool call, for a client whose later hooks lack that task.
pub(super) fn build_task_response(
    workspace: &Workspace,
    checkout: &Checkout,
    payload: &HookPayload,
) -> Result<Option<HookResponse>> {
    let mut input = payload.parse_tool_input();
    let Some(ToolCall::Subagent { prompt_argument }) = payload.parse_tool_call(&input) else {
        return Ok(None);
    };
    let Some(task) = input.get_text(prompt_argument) else {
        return Ok(None);
    };
    let paths = find_prompt_files(checkout, payload, &task);
    let trigger = PushTrigger { prompt: &task, paths: &paths, max_bytes: MAX_SESSION_CONTEXT_BYTES };
    let recall = Recall::new(workspace, &checkout.identity.project_key, payload);
    let mut push = recall.build_task_push(&trigger)?;
    // No other hook runs at the start of such a subagent.
    if payload.has_anonymous_subagents() {
        push.insert_str(0, &recall.build_subagent_rules()?);
        recall.record_given_text(&push)?;
    }
    if push.is_empty() {
        return Ok(None);
    }
    input.set_text(prompt_argument, &format!("{task}\n\n{push}"))?;
    Ok(Some(HookResponse::new_tool_input(input)))
}

pub(super) fn build_start_response(
    workspace: &Workspace,
    checkout: &Checkout,
    payload: &HookPayload,
) -> Result<Option<HookResponse>> {
    let rules = Recall::new(workspace, &checkout.identity.project_key, payload).build_subagent_rules()?;
    if rules.is_empty() {
        return Ok(None);
    }
    Ok(Some(HookResponse::new_context(HookEvent::SubagentStart, rules)))
}
