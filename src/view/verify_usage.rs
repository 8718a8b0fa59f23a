//! The requests that each view gets in use.

use super::catalog::{BuiltinView, View, ViewSource};
use super::period::add_period_facts;
use super::renderer::{RenderRequest, RunMode, ViewRenderer};
use super::triage::list_sample_facts;
use crate::model::event_id::EventId;
use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::util::clock::{SECONDS_PER_DAY, clamp_to_u32};
use crate::util::error::Result;
use crate::util::limits::{MAX_MAIL_BYTES, MAX_SESSION_CONTEXT_BYTES};

/// For each live set, in place of the events that a hook would select.
const RECALLED_EVENT_COUNT: usize = 8;

/// A way in which a view is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Usage {
    Project,
    Hub,
    /// `view --all-projects`. A view that needs a project may return an error.
    OptionalHub,
    /// `status`, which reads the mail of every workstream.
    ProjectStatus,
    /// With the largest budget that a session's digest can get.
    Digest,
    /// Each part of a session's context, with the views that it renders.
    SessionStart,
    MailPush,
    RecallPush,
    SubagentStart,
    /// `brief --since`, which no replacement gets.
    Period,
    /// `open-items --risk escalate --all-projects`.
    WaitingQuestions,
    /// Each page of `director ui`.
    DashboardPages,
}

impl Usage {
    /// Of a view that only `director view` runs.
    pub(super) const NAMED_VIEW: &[Self] = &[Self::Project, Self::OptionalHub];

    pub(super) fn list_for_builtin(builtin: BuiltinView) -> &'static [Self] {
        match builtin {
            BuiltinView::Status => &[Self::ProjectStatus, Self::Hub],
            BuiltinView::Render => &[Self::Project],
            BuiltinView::OpenItems => &[Self::Project, Self::WaitingQuestions],
            BuiltinView::Brief => &[Self::Project, Self::Hub, Self::Period],
            BuiltinView::Inbox => &[Self::Project, Self::Hub, Self::MailPush],
            BuiltinView::Statusline => &[Self::Hub],
            BuiltinView::Session => &[Self::SessionStart],
            BuiltinView::Dashboard => &[Self::DashboardPages],
            BuiltinView::Recall => &[Self::RecallPush, Self::SubagentStart],
            BuiltinView::Board | BuiltinView::Report | BuiltinView::Triage => &[Self::Project, Self::Hub],
        }
    }

    /// Returns the usages of the user's replacement of `builtin`.
    pub(super) fn list_for_override(builtin: BuiltinView) -> Vec<Self> {
        let mut usages = Self::list_for_builtin(builtin).to_vec();
        usages.retain(|usage| *usage != Self::Period);
        // The built-in `session` view runs `render` only if that is replaced.
        if builtin == BuiltinView::Render {
            usages.push(Self::Digest);
        }
        usages
    }

    /// Returns the usages of a repo's replacement of `builtin`, which never reads the hub.
    pub(super) fn list_for_repo_override(builtin: BuiltinView) -> Vec<Self> {
        let mut usages = Self::list_for_override(builtin);
        usages.retain(|usage| *usage != Self::Hub);
        usages
    }

    pub(super) fn get_description(self) -> &'static str {
        match self {
            Self::Project | Self::ProjectStatus => "for one project",
            Self::Hub | Self::OptionalHub => "for the hub",
            Self::Digest => "with a session's budget",
            Self::SessionStart => "at session start",
            Self::MailPush | Self::RecallPush => "in a running session",
            Self::SubagentStart => "at subagent start",
            Self::Period => "for a period",
            Self::WaitingQuestions => "for the waiting questions",
            Self::DashboardPages => "in `director ui`",
        }
    }

    pub(super) fn create_request(
        self,
        renderer: &ViewRenderer,
        project_key: &ProjectKey,
    ) -> Result<RenderRequest> {
        let workspace = renderer.get_workspace();
        let mut request = RenderRequest::for_scope(workspace, Scope::Project(project_key.clone()));
        match self {
            Self::Project | Self::Period => {}
            Self::WaitingQuestions => {
                request.scope = Scope::Hub;
                request.workstreams = WorkstreamFilter::All;
            }
            Self::Hub | Self::OptionalHub | Self::DashboardPages => {
                request = RenderRequest::for_scope(workspace, Scope::Hub);
            }
            Self::ProjectStatus => request.workstreams = WorkstreamFilter::All,
            Self::Digest | Self::SessionStart => request.max_output_bytes = Some(MAX_SESSION_CONTEXT_BYTES),
            Self::MailPush => request.max_output_bytes = Some(MAX_MAIL_BYTES),
            Self::RecallPush | Self::SubagentStart => {
                request.max_output_bytes = Some(MAX_SESSION_CONTEXT_BYTES);
                request.recalled_ids = list_newest_live_ids(renderer, project_key)?;
            }
        }
        if request.max_output_bytes.is_some() {
            request.run_mode = RunMode::Hook;
        }
        Ok(request)
    }

    /// Adds the facts that `view` gets in this usage.
    pub(super) fn add_facts(self, view: &mut View, renderer: &ViewRenderer, scope: &Scope) -> Result<()> {
        let snapshot = renderer.get_snapshot();
        if view.source == ViewSource::Builtin(BuiltinView::Triage) {
            for project_key in snapshot.list_projects(scope)? {
                view.facts
                    .extend(list_sample_facts(&project_key, &list_newest_live_ids(renderer, &project_key)?));
            }
        }
        match self {
            Self::SubagentStart => view.add_fact("occasion", None, "subagent-start"),
            Self::Period => {
                let start_time = clamp_to_u32(snapshot.get_unix_seconds() - SECONDS_PER_DAY);
                add_period_facts(view, snapshot, scope, start_time)?;
            }
            Self::WaitingQuestions => {
                view.add_fact("risk", None, "escalate");
                view.add_fact("layout", None, "detailed");
            }
            _ => {}
        }
        Ok(())
    }
}

fn list_newest_live_ids(renderer: &ViewRenderer, project_key: &ProjectKey) -> Result<Vec<EventId>> {
    let ledger = renderer.get_snapshot().get_ledger(project_key)?;
    let mut ids = Vec::new();
    for set in [LiveSet::ActiveDecisions, LiveSet::OpenItems] {
        for row in ledger.get_live_rows(set).iter().rev().take(RECALLED_EVENT_COUNT) {
            ids.push(row.id);
        }
    }
    Ok(ids)
}
