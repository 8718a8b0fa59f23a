//! The views that are embedded in the binary.

use crate::config::user::UserConfig;
use crate::view::runtime::component::ComponentSource;

macro_rules! embed_component {
    ($name:literal) => {{
        // A static has one address, so the binary contains one copy of the bytes.
        static BYTES: &[u8] =
            include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/projections/built/", $name, ".wasm"));
        let hash = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/projections/built/", $name, ".sha256"));
        ComponentSource::from_embedded(BYTES, hash)
    }};
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuiltinView {
    Render,
    Brief,
    Status,
    OpenItems,
    Board,
    Inbox,
    Report,
    Session,
    Recall,
    Statusline,
    /// Only `director ui` runs it. It is not in [`Self::ALL`], so a plugin may have the same name.
    Dashboard,
    /// Only `director triage` runs it, and it is not in [`Self::ALL`] either.
    Triage,
}

impl BuiltinView {
    /// In the order of `plugin list`.
    pub(in crate::view) const ALL: [Self; 10] = [
        Self::Render,
        Self::Brief,
        Self::Status,
        Self::OpenItems,
        Self::Board,
        Self::Inbox,
        Self::Report,
        Self::Session,
        Self::Recall,
        Self::Statusline,
    ];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Render => "render",
            Self::Brief => "brief",
            Self::Status => "status",
            Self::OpenItems => "open-items",
            Self::Board => "board",
            Self::Inbox => "inbox",
            Self::Report => "report",
            Self::Session => "session",
            Self::Recall => "recall",
            Self::Statusline => "statusline",
            Self::Dashboard => "dashboard",
            Self::Triage => "triage",
        }
    }

    pub(super) fn get_description(self) -> &'static str {
        match self {
            Self::Render => "A project's open items, resume points and decisions",
            Self::Brief => "The state of each project, for you to read",
            Self::Status => "Each workstream, and what it is waiting for",
            Self::OpenItems => "The full text of the open items",
            Self::Board => "Each project's stage and next action",
            Self::Inbox => "Unacknowledged mail and answers",
            Self::Report => "The history, as an HTML page",
            Self::Session => "The text that a session starts with",
            Self::Recall => "The events that a hook recalls for a running session",
            Self::Statusline => "The workstream and the number of waiting questions, on one line",
            Self::Triage => "The live events that are probably stale",
            Self::Dashboard => "The pages of `director ui`",
        }
    }

    pub(in crate::view) fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|builtin| builtin.as_str() == name)
    }

    /// Returns the name of the plugin that replaces this view in `config`.
    pub(in crate::view) fn get_override_name(self, config: &UserConfig) -> Option<&str> {
        match self {
            Self::Render => config.view_overrides.render.as_deref(),
            Self::Brief => config.view_overrides.brief.as_deref(),
            Self::Status => config.view_overrides.status.as_deref(),
            Self::Session => config.view_overrides.session.as_deref(),
            Self::OpenItems
            | Self::Board
            | Self::Inbox
            | Self::Report
            | Self::Recall
            | Self::Dashboard
            | Self::Triage
            | Self::Statusline => None,
        }
    }

    pub(in crate::view) fn get_component(self) -> ComponentSource {
        match self {
            Self::Render => embed_component!("render"),
            Self::Brief => embed_component!("brief"),
            Self::Status => embed_component!("status"),
            Self::OpenItems => embed_component!("open-items"),
            Self::Board => embed_component!("board"),
            Self::Inbox => embed_component!("inbox"),
            Self::Report => embed_component!("report"),
            Self::Session => embed_component!("session"),
            Self::Recall => embed_component!("recall"),
            Self::Statusline => embed_component!("statusline"),
            Self::Dashboard => embed_component!("dashboard"),
            Self::Triage => embed_component!("triage"),
        }
    }
}

/// Returns the component that runs every `.j2` template.
pub(in crate::view) fn get_template_engine() -> ComponentSource {
    embed_component!("template")
}
