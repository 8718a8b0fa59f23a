//! What the agent clients call. A hook never fails a session: it logs the cause in `health/`.

mod caller;
mod context_delivery;
pub(crate) mod event;
mod inferred_state;
mod listed_ids;
mod mail;
mod parent_directory;
pub(crate) mod payload;
mod recall;
mod reminders;
pub(crate) mod response;
mod session;
pub(crate) mod session_context;
mod session_recorder;
mod shell_words;
pub(crate) mod stdin;
mod subagent;
mod touched_files;
pub(crate) mod transcript;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use self::caller::{HookCaller, is_foreign_hook_call};
use self::event::Hook;
use self::payload::HookPayload;
use self::response::HookResponse;
use self::session::HookSession;
use self::stdin::TimeoutStdin;
use crate::config::dirs::AppDirectories;
use crate::model::names::SessionId;
use crate::service::maintenance::{persist_checkout_identity, run_pending_work};
use crate::service::query::display::to_display_text;
use crate::service::session_project::{select_checkout_for_hook, select_checkout_for_start};
use crate::service::workspace::{OutboxScope, Workspace};
use crate::store::health::{HookOutcome, HookResult, record_hook_result};
use crate::store::hub::Hub;
use crate::util::clock::Clock;
use crate::util::diagnostics::{Code, Diagnostic, Diagnostics, Level};
use crate::util::env::{get_env_path, is_env_flag_set};
use crate::util::error::{Context, Error, Result};
use crate::util::fs::is_same_file;
use crate::util::lock::HOOK_LOCK_TIMEOUT;
use crate::util::text::format_headline;

/// Users' settings contain this name, so it must not change.
pub(crate) const HOOK_SUBCOMMAND: &str = "_hook";
/// If this flag is set, hooks do nothing.
pub(crate) const DISABLE_VARIABLE: &str = "DIRECTOR_DISABLE";
/// If this flag is set, a session gets its context but is not recorded in the fleet.
pub(crate) const THROWAWAY_VARIABLE: &str = "DIRECTOR_HOOK_THROWAWAY";
/// The path of the only binary that may handle hooks.
pub(crate) const BINARY_VARIABLE: &str = "DIRECTOR_BIN";

const STDIN_IDLE_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_ERROR_CHARS: usize = 400;

/// Runs the hook `name` on the payload in standard input, and returns the response line, if there is one.
///
/// `caller_arguments` are empty unless the client has a dialect.
pub(crate) fn run_hook(name: &str, caller_arguments: &[String]) -> Option<String> {
    if is_env_flag_set(DISABLE_VARIABLE) {
        return None;
    }
    let caller = HookCaller::parse(caller_arguments);
    // That client would drop the response, and its own hooks do the same work.
    if caller.is_none() && is_foreign_hook_call() {
        return None;
    }
    // Without a home directory, there is no hub to read and no log to write.
    let directories = AppDirectories::from_env().ok()?;
    let diagnostics = Diagnostics::default();
    let hub = Hub::new(&directories.hub_directory, Clock::System, diagnostics.clone());

    let mut payload = HookPayload::default();
    let mut response = None;
    if let Some(binary_path) = find_other_binary() {
        if let Err(error) = delegate_hook(&binary_path, name, caller_arguments) {
            diagnostics.add_error(Code::Hook, &error);
        }
    } else {
        payload = read_payload(caller, &diagnostics);
        response = match dispatch_hook(name, &hub, &directories, &mut payload) {
            Ok(response) => response,
            Err(error) => {
                diagnostics.add_error(Code::Hook, &error);
                build_failure_response(name, &error)
            }
        };
    }

    for diagnostic in diagnostics.list() {
        if is_hook_failure(&diagnostic) {
            record_failure(&hub, &directories, name, &payload.session_id, &diagnostic.format_with_hints());
        }
    }
    let json = match caller {
        Some(caller) => caller.dialect.format_response(&response?).ok()?.to_string(),
        None => serde_json::to_string(&response?).ok()?,
    };
    Some(json + "\n")
}

/// Logs the panic of a hook, so that `doctor` reports it.
pub(crate) fn record_panic(message: &str) {
    if let Ok(directories) = AppDirectories::from_env() {
        let hub = Hub::new(&directories.hub_directory, Clock::System, Diagnostics::default());
        record_failure(&hub, &directories, "crash", &SessionId::default(), message);
    }
}

/// Returns the binary that `DIRECTOR_BIN` names, unless that is the running one.
fn find_other_binary() -> Option<PathBuf> {
    let binary_path = get_env_path(BINARY_VARIABLE)?;
    if let Ok(current_path) = std::env::current_exe()
        && is_same_file(&current_path, &binary_path)
    {
        return None;
    }
    Some(binary_path)
}

/// The child inherits standard input and output.
fn delegate_hook(binary_path: &Path, name: &str, caller_arguments: &[String]) -> Result<()> {
    let mut command = Command::new(binary_path);
    // Without the variable, a wrapper script that calls director cannot recurse.
    command.args([HOOK_SUBCOMMAND, name]).args(caller_arguments).env_remove(BINARY_VARIABLE);
    let description = format!("{BINARY_VARIABLE}, {}", binary_path.display());
    let status = command.status().with_context(|| format!("cannot run {description}"))?;
    if !status.success() {
        return Err(Error::new(format!("{description}, ended with {status}"))
            .with_hint(format!("set {BINARY_VARIABLE} to the path of director, or unset it")));
    }
    Ok(())
}

/// An invalid payload counts as empty, so that the session still gets the state of the working directory.
fn read_payload(caller: Option<HookCaller>, diagnostics: &Diagnostics) -> HookPayload {
    match HookPayload::read_from_caller(TimeoutStdin { idle_timeout: STDIN_IDLE_TIMEOUT }, caller) {
        Ok(payload) => payload,
        Err(error) => {
            diagnostics.add_warning(Code::Hook, &error);
            HookPayload::default()
        }
    }
}

fn dispatch_hook(
    name: &str,
    hub: &Hub,
    directories: &AppDirectories,
    payload: &mut HookPayload,
) -> Result<Option<HookResponse>> {
    let Some(hook) = Hook::parse(name) else {
        return Err(Error::new("there is no such hook").with_hint("run `director install` again"));
    };
    if let Some(caller) = payload.caller
        && !caller.dialect.normalize_payload(hook, payload, directories)?
    {
        return Ok(None);
    }
    let working_directory =
        payload.resolve_working_directory().context("the session's working directory no longer exists")?;
    let diagnostics = hub.get_diagnostics().clone();
    let workspace = Workspace::open(
        directories.clone(),
        &working_directory,
        HOOK_LOCK_TIMEOUT,
        hub.get_clock(),
        diagnostics,
    )?;
    // A turn can have written from any checkout in its sandbox.
    let outbox_scope = if hook == Hook::Stop { OutboxScope::Fleet } else { OutboxScope::Repo };
    // The first hook of a session start does this work at the same time.
    if hook != Hook::SessionStartOverflow {
        run_pending_work(&workspace, outbox_scope);
        persist_checkout_identity(&workspace);
    }
    // A compaction restarts the context of a running session, in whatever directory its shell is.
    let workspace = if hook.is_session_start() && payload.source != "compact" {
        select_checkout_for_start(workspace, &payload.session_id)?
    } else {
        select_checkout_for_hook(workspace, &payload.session_id)?
    };

    let session = HookSession::new(&workspace, payload);
    match hook {
        Hook::SessionStart => session.handle_session_start(),
        Hook::SessionStartOverflow => session.handle_session_start_overflow(),
        Hook::UserPromptSubmit => session.handle_prompt(),
        Hook::PreToolUse => session.handle_pre_tool_use(),
        Hook::SubagentStart => session.handle_subagent_start(),
        Hook::PostToolUse => session.handle_post_tool_use(),
        Hook::Stop => session.handle_stop(),
        Hook::SessionEnd => session.handle_session_end(),
    }
}

/// Only a session start reports its failure, since the agent would otherwise work without the project's state.
fn build_failure_response(name: &str, error: &Error) -> Option<HookResponse> {
    if Hook::parse(name) != Some(Hook::SessionStart) {
        return None;
    }
    let cause = format_headline(&to_display_text(error.format_with_hints()), MAX_ERROR_CHARS);
    let user_message = format!("▸ Director could not load this project's state: {cause}");
    let model_text = format!("{user_message}\nTell the human to run `director doctor`.");
    Some(HookResponse::new_session_start(model_text, user_message))
}

fn is_hook_failure(diagnostic: &Diagnostic) -> bool {
    match diagnostic.level {
        Level::Debug | Level::Notice => false,
        // Ignoring an untrusted or unreadable repo view is the intended behavior.
        Level::Warning => diagnostic.code != Code::View,
        Level::Error => true,
    }
}

fn record_failure(
    hub: &Hub,
    directories: &AppDirectories,
    hook_name: &str,
    session_id: &SessionId,
    detail: &str,
) {
    record_hook_result(
        hub,
        directories,
        &HookResult { hook_name, outcome: HookOutcome::Failure, session_id, detail },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warnings_and_errors_are_failures_except_ignored_repo_view() {
        let cases = [
            (Level::Debug, Code::BestEffort, false),
            (Level::Notice, Code::SkippedLine, false),
            (Level::Warning, Code::View, false),
            (Level::Warning, Code::DigestFallback, true),
            (Level::Warning, Code::PendingWrites, true),
            (Level::Error, Code::Read, true),
        ];
        for (level, code, expected) in cases {
            assert_eq!(is_hook_failure(&Diagnostic::new(level, code, "")), expected, "{level:?} {code:?}");
        }
    }
}
