//! Infers what a client with a dialect does not report: a lost context, and the subagent that calls a tool.
//!
//! The state is part of the session's record, which every hook reads and writes anyway.

use super::payload::HookPayload;
use super::transcript::scan_appended_records;
use crate::service::write::activity::SessionPhase;
use crate::store::fleet::sessions::InferredState;
use crate::view::session_start::ContextPart;

const CONTEXT_PARTS: [ContextPart; 2] = [ContextPart::First, ContextPart::Second];

pub(super) fn reset_state(state: &mut InferredState, payload: &HookPayload) {
    let transcript_bytes = payload.transcript_path.metadata().map_or(0, |metadata| metadata.len());
    *state = InferredState { transcript_offset: Some(transcript_bytes), ..InferredState::default() };
    if payload.is_start_context_dropped {
        state.lost_part_count = CONTEXT_PARTS.len();
    }
}

pub(super) fn record_subagent_start(state: &mut InferredState, agent_id: &str) {
    state.subagent_count += 1;
    agent_id.clone_into(&mut state.subagent_id);
}

/// Attributes a tool call to the newest subagent while any subagent runs.
pub(super) fn infer_subagent(state: &mut InferredState, payload: &HookPayload, phase: SessionPhase) {
    if state.subagent_count == 0 {
        return;
    }
    if phase != SessionPhase::ToolCall {
        // A subagent that the user has cancelled ends without a hook.
        state.subagent_count = 0;
    } else if payload.is_subagent_call() {
        state.subagent_count -= 1;
    } else {
        payload.set_inferred_agent_id(&state.subagent_id);
    }
}

/// Returns the parts of the session's context to deliver again now.
pub(super) fn take_lost_parts(
    state: &mut InferredState,
    payload: &HookPayload,
    phase: SessionPhase,
    compaction_marker: &str,
) -> Vec<ContextPart> {
    if payload.is_from_subagent() || payload.is_tool_failure() {
        return Vec::new();
    }
    if scan_appended_records(&payload.transcript_path, &mut state.transcript_offset, compaction_marker) {
        state.lost_part_count = CONTEXT_PARTS.len();
    }
    let mut parts = CONTEXT_PARTS[CONTEXT_PARTS.len().saturating_sub(state.lost_part_count)..].to_vec();
    // The response after a tool call has room for one part.
    if phase == SessionPhase::ToolCall {
        parts.truncate(1);
    }
    state.lost_part_count -= parts.len();
    parts
}
