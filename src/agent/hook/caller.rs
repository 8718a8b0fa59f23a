//! The client that runs a hook, if the hook's command line names it.

use crate::agent::client::dialect::HookDialect;
use crate::agent::client::{AgentClient, list_clients};
use crate::util::env::{get_env_string, is_env_flag_set};
use crate::util::process_tree::read_terminal_process_arguments;

#[derive(Clone, Copy, Debug)]
pub(super) struct HookCaller {
    client: &'static dyn AgentClient,
    pub(super) dialect: &'static dyn HookDialect,
    process_id: Option<u32>,
}

impl HookCaller {
    /// `arguments` follow the hook's name: the client's id and its process id.
    pub(super) fn parse(arguments: &[String]) -> Option<Self> {
        let client_id = arguments.first()?;
        let client = *list_clients().iter().find(|client| client.get_id() == client_id)?;
        let process_id = arguments.get(1).and_then(|text| text.parse().ok());
        Some(Self { client, dialect: client.get_hook_dialect()?, process_id })
    }

    /// Returns the process by which commands must find their session, if the shell tool has no session id.
    pub(super) fn get_session_process_id(&self) -> Option<u32> {
        self.client.get_shell_marker_variable()?;
        self.process_id
    }

    /// Returns whether the client runs in a terminal, and was not given a prompt to answer and exit.
    pub(super) fn is_interactive(&self) -> bool {
        if is_env_flag_set("CI") || is_env_flag_set("GITHUB_ACTIONS") {
            return false;
        }
        let Some(arguments) = self.process_id.and_then(read_terminal_process_arguments) else {
            return false;
        };
        !arguments.iter().any(|argument| is_prompt_flag(argument))
    }
}

/// Returns whether a client with a dialect runs this hook from another client's settings.
pub(super) fn is_foreign_hook_call() -> bool {
    for client in list_clients() {
        if let Some(dialect) = client.get_hook_dialect()
            && let Some(variable) = dialect.get_hook_marker_variable()
            && get_env_string(variable).is_some()
        {
            return true;
        }
    }
    false
}

fn is_prompt_flag(argument: &str) -> bool {
    if let Some(long_flag) = argument.strip_prefix("--") {
        return matches!(long_flag.split('=').next(), Some("prompt" | "p"));
    }
    // Short flags can be combined.
    argument.starts_with('-') && argument.contains('p')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompt_flag_is_recognized_in_every_spelling() {
        for argument in ["-p", "-yp", "-pText", "--prompt", "--prompt=text"] {
            assert!(is_prompt_flag(argument), "{argument}");
        }
        for argument in ["-i", "--prompt-interactive", "--approval-mode", "prompt"] {
            assert!(!is_prompt_flag(argument), "{argument}");
        }
    }
}
