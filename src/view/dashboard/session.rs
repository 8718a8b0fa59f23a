//! The facts of the page that shows what a new session would receive.

use std::cmp::Reverse;

use super::{add_error_fact, set_option};
use crate::model::names::{ProjectKey, SessionId, WorkstreamId};
use crate::service::query::display::to_display_name;
use crate::service::query::session_facts::list_session_facts;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::fleet::workstreams::WorkstreamRecord;
use crate::util::diagnostics::Code;
use crate::util::error::Result;
use crate::view::catalog::View;
use crate::view::renderer::ViewRenderer;
use crate::view::session_estimate::can_overflow_first_part;
use crate::view::session_start::{ContextPart, PartRequest, get_part_timeout, render_part};

/// No real session has this id, so every live session counts as a concurrent one.
const NEW_SESSION_ID: &str = "dashboard-preview";

/// Without `workstream_id`, selects the most recently active workstream that is checked out.
pub(super) fn add_session_facts(
    renderer: &ViewRenderer,
    view: &mut View,
    project_key: &ProjectKey,
    workstream_id: Option<&WorkstreamId>,
) -> Result<()> {
    let fleet = renderer.get_snapshot().get_fleet_state()?;
    let mut records: Vec<&WorkstreamRecord> = fleet.local_workstreams.values().collect();
    records.retain(|record| record.project_key.as_ref() == Some(project_key));
    records.sort_by_key(|record| Reverse(record.last_heartbeat));
    if let Some(workstream_id) = workstream_id {
        set_option(view, "workstream", to_display_name(workstream_id.to_string()));
        records.retain(|record| {
            record.workstream_id == *workstream_id || record.aliases.contains(workstream_id)
        });
    }
    for record in records {
        if let Some(workspace) = open_checkout(renderer.get_workspace(), record) {
            set_option(view, "workstream", to_display_name(record.workstream_id.to_string()));
            if let Err(error) = add_part_facts(&workspace, view) {
                add_error_fact(view, &error);
            }
            break;
        }
    }
    Ok(())
}

/// Returns `None` if the workstream's worktree is gone or is on another branch.
fn open_checkout(workspace: &Workspace, record: &WorkstreamRecord) -> Option<Workspace> {
    let result = workspace.open_at(record.get_worktree_root()?);
    let checkout_workspace = workspace.get_diagnostics().ignore_failure(result)?;
    let checkout = checkout_workspace.get_checkout_for_project(record.project_key.as_ref()?)?;
    if checkout.identity.workstream_id != record.workstream_id {
        return None;
    }
    Some(checkout_workspace)
}

/// Renders the parts as the two hooks of a session's start do, without their records.
fn add_part_facts(workspace: &Workspace, view: &mut View) -> Result<()> {
    let checkout = workspace.require_checkout()?;
    let snapshot = HubSnapshot::open(workspace);
    let renderer = ViewRenderer::new(workspace, &snapshot)?;
    let session_facts = list_session_facts(workspace, &snapshot, checkout, &SessionId::new(NEW_SESSION_ID))?;
    let request = PartRequest {
        project_key: &checkout.identity.project_key,
        part: ContextPart::First,
        session_facts: &session_facts,
        unix_seconds: snapshot.get_unix_seconds(),
    };
    add_part_fact(&renderer, view, request)?;
    if can_overflow_first_part(&snapshot, checkout)? {
        add_part_fact(
            &renderer,
            view,
            PartRequest { part: ContextPart::Second, session_facts: &[], ..request },
        )?;
    }
    Ok(())
}

fn add_part_fact(renderer: &ViewRenderer, view: &mut View, request: PartRequest) -> Result<()> {
    renderer.reset_plugin_timeout(get_part_timeout(renderer, request.project_key)?);
    let output = render_part(renderer, request)?;
    for cause in &output.fallback_causes {
        renderer.get_workspace().get_diagnostics().add_warning(Code::DigestFallback, cause);
    }
    if !output.text.is_empty() {
        view.add_fact("session-part", None, output.text);
    }
    Ok(())
}
