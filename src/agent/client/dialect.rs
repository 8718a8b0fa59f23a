//! The hook format of a client that differs from the standard one, which is Claude Code's.

use std::fmt;

use serde_json::Value;

use crate::agent::hook::event::{Hook, HookEvent};
use crate::agent::hook::payload::HookPayload;
use crate::agent::hook::response::HookResponse;
use crate::config::dirs::AppDirectories;
use crate::util::error::Result;

/// The hook commands of such a client name it, since its payloads do not.
pub(crate) trait HookDialect: fmt::Debug + Sync {
    fn get_event_name(&self, event: HookEvent) -> &'static str;

    /// Returns pairs of the client's key and the standard key. Of two keys for one field, the later wins.
    fn list_renamed_keys(&self) -> &'static [(&'static str, &'static str)];

    /// Gives the values of `payload` their standard meaning. Returns `false` if `hook` must ignore it.
    fn normalize_payload(
        &self,
        hook: Hook,
        payload: &mut HookPayload,
        directories: &AppDirectories,
    ) -> Result<bool>;

    fn format_response(&self, response: &HookResponse) -> Result<Value>;

    /// The inverse of [`Self::format_response`], for `doctor`.
    fn parse_response(&self, output: Value) -> HookResponse;

    /// Returns the text by which the transcript records a compaction, for which the client has no event.
    fn get_compaction_marker(&self) -> &'static str;

    /// Returns whether the response to a prompt has room for a push beside a context that is delivered again.
    fn allows_large_prompt_response(&self) -> bool;

    /// Returns whether the session id in a subagent's payload is its direct parent's, which can be a subagent too.
    fn reports_direct_parent(&self) -> bool {
        false
    }

    /// Returns whether the client has no event for a subagent's start, and no id in its tool hooks.
    fn has_anonymous_subagents(&self) -> bool {
        false
    }

    /// Returns a variable that is set only for hooks, if the client also runs hooks in the standard format.
    fn get_hook_marker_variable(&self) -> Option<&'static str> {
        None
    }
}

/// Returns the name of `event` in the settings of a client that has `dialect`.
pub(crate) fn get_event_name(dialect: Option<&dyn HookDialect>, event: HookEvent) -> &'static str {
    match dialect {
        Some(dialect) => dialect.get_event_name(event),
        None => event.as_str(),
    }
}
