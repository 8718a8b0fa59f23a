//! The events that clients fire, and the hooks that handle them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A handler of director's. Its name is the argument of the hook subcommand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hook {
    SessionStart,
    /// Adds what exceeds the size limit of one response.
    SessionStartOverflow,
    UserPromptSubmit,
    PreToolUse,
    SubagentStart,
    PostToolUse,
    Stop,
    SessionEnd,
}

impl Hook {
    pub(crate) const ALL: [Self; 8] = [
        Self::SessionStart,
        Self::SessionStartOverflow,
        Self::PostToolUse,
        Self::Stop,
        Self::SessionEnd,
        Self::UserPromptSubmit,
        Self::PreToolUse,
        Self::SubagentStart,
    ];

    /// Users' settings contain these names, so they must not change.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::SessionStart => "sessionstart",
            Self::SessionStartOverflow => "sessionstartoverflow",
            Self::UserPromptSubmit => "userpromptsubmit",
            Self::PreToolUse => "pretooluse",
            Self::SubagentStart => "subagentstart",
            Self::PostToolUse => "posttooluse",
            Self::Stop => "stop",
            Self::SessionEnd => "sessionend",
        }
    }

    pub(super) fn is_session_start(self) -> bool {
        matches!(self, Self::SessionStart | Self::SessionStartOverflow)
    }

    pub(super) fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|hook| hook.as_str() == name)
    }
}

/// An event that a client fires. The variant names are its names in the standard format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum HookEvent {
    SessionStart,
    /// The same event, for which a client has a second entry.
    #[serde(rename(serialize = "SessionStart"))]
    SessionStartOverflow,
    UserPromptSubmit,
    PreToolUse,
    SubagentStart,
    PostToolUse,
    PostToolUseFailure,
    Stop,
    SessionEnd,
}

impl HookEvent {
    pub(crate) const ALL: [Self; 9] = [
        Self::SessionStart,
        Self::SessionStartOverflow,
        Self::UserPromptSubmit,
        Self::PreToolUse,
        Self::SubagentStart,
        Self::PostToolUse,
        Self::PostToolUseFailure,
        Self::Stop,
        Self::SessionEnd,
    ];
    /// The events that every client fires.
    pub(crate) const COMMON: [Self; 7] = [
        Self::SessionStart,
        Self::SessionStartOverflow,
        Self::UserPromptSubmit,
        Self::SubagentStart,
        Self::PostToolUse,
        Self::Stop,
        Self::SessionEnd,
    ];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::SessionStart | Self::SessionStartOverflow => "SessionStart",
            Self::UserPromptSubmit => "UserPromptSubmit",
            Self::PreToolUse => "PreToolUse",
            Self::SubagentStart => "SubagentStart",
            Self::PostToolUse => "PostToolUse",
            Self::PostToolUseFailure => "PostToolUseFailure",
            Self::Stop => "Stop",
            Self::SessionEnd => "SessionEnd",
        }
    }

    pub(crate) fn get_hook(self) -> Hook {
        match self {
            Self::SessionStart => Hook::SessionStart,
            Self::SessionStartOverflow => Hook::SessionStartOverflow,
            Self::UserPromptSubmit => Hook::UserPromptSubmit,
            Self::PreToolUse => Hook::PreToolUse,
            Self::SubagentStart => Hook::SubagentStart,
            Self::PostToolUse | Self::PostToolUseFailure => Hook::PostToolUse,
            Self::Stop => Hook::Stop,
            Self::SessionEnd => Hook::SessionEnd,
        }
    }
}

impl fmt::Display for HookEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}
