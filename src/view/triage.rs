//! Passes the findings of triage to views, as facts.

use super::catalog::{BuiltinView, View};
use super::renderer::{RenderRequest, ViewRenderer};
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::model::scope::Scope;
use crate::service::query::display::to_display_text;
use crate::service::query::session_facts::SessionFact;
use crate::service::query::triage::{Finding, ProjectTriage, Reason, TriageOptions, triage_project};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::util::text::to_single_line;

/// Returns the project's `triage-project` and `triage-finding` facts, whose commands work in any directory.
pub(crate) fn list_triage_facts(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
) -> Result<Vec<SessionFact>> {
    let triage = triage_project(workspace, snapshot, project_key, TriageOptions::default())?;
    Ok(convert_to_facts(project_key, triage))
}

/// `limit` is the number of findings to list for each reason, or 0 for all.
pub(crate) fn render_triage(
    renderer: &ViewRenderer,
    scope: Scope,
    options: TriageOptions,
    limit: Option<u32>,
) -> Result<String> {
    let workspace = renderer.get_workspace();
    let snapshot = renderer.get_snapshot();
    let mut view = View::from_builtin(BuiltinView::Triage);
    for project_key in snapshot.list_projects(&scope)? {
        let triage = triage_project(workspace, snapshot, &project_key, options)?;
        view.facts.extend(convert_to_facts(&project_key, triage));
    }
    if let Some(limit) = limit {
        view.add_fact("triage-limit", None, limit.to_string());
    }
    renderer.render_text(&view, &RenderRequest::for_scope(workspace, scope))
}

/// Returns a finding for each of `event_ids`, with which the view can be verified without starting git.
pub(super) fn list_sample_facts(project_key: &ProjectKey, event_ids: &[EventId]) -> Vec<SessionFact> {
    let mut findings = Vec::new();
    for &event_id in event_ids {
        findings.push(Finding {
            event_id,
            reason: Reason::Duplicate,
            related_id: event_ids.first().copied(),
            evidence: "a sample for verification".to_owned(),
            command: format!("director show {event_id}"),
        });
    }
    convert_to_facts(project_key, ProjectTriage { findings, skipped_check: None })
}

fn convert_to_facts(project_key: &ProjectKey, triage: ProjectTriage) -> Vec<SessionFact> {
    let skipped_check = to_single_line(&to_display_text(triage.skipped_check.unwrap_or_default()));
    let mut facts = vec![SessionFact {
        name: "triage-project",
        subject: Some(project_key.to_string()),
        value: skipped_check,
    }];
    for finding in triage.findings {
        let related_id = finding.related_id.map(|id| id.to_string()).unwrap_or_default();
        let evidence = to_display_text(finding.evidence);
        let lines = [project_key.as_str(), finding.reason.as_str(), &related_id, &evidence, &finding.command];
        let subject = Some(finding.event_id.to_string());
        facts.push(SessionFact { name: "triage-finding", subject, value: lines.join("\n") });
    }
    facts
}
