//! The line for Claude Code's status line or a shell prompt.

use super::catalog::{BuiltinView, View};
use super::renderer::{RenderRequest, ViewRenderer};
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Result;

/// Renders the workstream of an adopted checkout and the hub's escalation count. The result may be empty.
pub(crate) fn render_status_line(workspace: &Workspace) -> Result<String> {
    let snapshot = HubSnapshot::open(workspace);
    if snapshot.list_projects(&Scope::Hub)?.is_empty() {
        return Ok(String::new());
    }
    let mut request = RenderRequest::for_scope(workspace, Scope::Hub);
    if let Some(checkout) = workspace.get_adopted_checkout() {
        request.workstreams = WorkstreamFilter::Only(checkout.get_own_workstream_ids());
    }
    let renderer = ViewRenderer::new(workspace, &snapshot)?;
    renderer.render_text(&View::from_builtin(BuiltinView::Statusline), &request)
}
