//! The `render` use case: verifies the views, renders a project's digest, and writes the manifest.

use super::catalog::{BuiltinView, View};
use super::renderer::{RenderRequest, ViewRenderer};
use super::verify_all::{SampleResult, VerificationResult, verify_all_views, verify_untrusted_views};
use crate::model::names::ProjectKey;
use crate::model::scope::Scope;
use crate::service::workspace::Workspace;
use crate::store::ledger::Ledger;
use crate::store::manifest::{ManifestViewEntry, write_manifest};
use crate::util::diagnostics::Code;
use crate::util::error::Result;
use crate::util::hash::compute_sha256_hex;

#[derive(Debug)]
pub(crate) struct DigestRequest {
    pub(crate) project_key: ProjectKey,
    pub(crate) should_verify: bool,
    /// False if the caller presents the project's state as JSON instead.
    pub(crate) should_render_text: bool,
}

#[derive(Debug)]
pub(crate) struct DigestResponse {
    /// `None` if no text was requested, or if the digest's view failed verification.
    pub(crate) text: Option<String>,
    pub(crate) verification_results: Vec<VerificationResult>,
    /// The checkout's views, if they are not trusted.
    pub(crate) sample_results: Vec<SampleResult>,
}

impl DigestResponse {
    pub(crate) fn has_verification_failure(&self) -> bool {
        self.verification_results.iter().any(|verification| verification.result.is_err())
            || self.sample_results.iter().any(|verification| verification.result.is_err())
    }
}

pub(crate) fn render_digest(renderer: &ViewRenderer, request: &DigestRequest) -> Result<DigestResponse> {
    let workspace = renderer.get_workspace();
    let project_key = &request.project_key;
    let ledger = renderer.get_snapshot().get_ledger(project_key)?;

    let mut verification_results = Vec::new();
    let mut sample_results = Vec::new();
    if request.should_verify {
        verification_results = verify_all_views(renderer, project_key)?;
        sample_results = verify_untrusted_views(renderer, project_key)?;
    }
    let mut manifest_entries: Vec<_> = verification_results.iter().map(to_manifest_entry).collect();

    let mut text = None;
    if request.should_render_text {
        let view = renderer.resolve_view(BuiltinView::Render, Some(project_key))?;
        if let Some(verification) = verification_results.iter().find(|result| result.is_for_view(&view)) {
            text = verification.get_text().map(str::to_owned);
        } else {
            let render_request = RenderRequest::for_scope(workspace, Scope::Project(project_key.clone()));
            text = Some(renderer.render_text(&view, &render_request)?);
            manifest_entries.push(ManifestViewEntry {
                name: view.name.clone(),
                component_sha256: view.get_hash().to_owned(),
                output_sha256: text.as_deref().map(compute_sha256_hex),
                is_verified: None,
            });
        }
    }

    write_manifest_or_warn(workspace, project_key, &ledger, &manifest_entries);
    Ok(DigestResponse { text, verification_results, sample_results })
}

fn to_manifest_entry(verification: &VerificationResult) -> ManifestViewEntry {
    let view_hash = verification.view.as_ref().map_or("", View::get_hash);
    ManifestViewEntry {
        name: verification.name.clone(),
        component_sha256: view_hash.to_owned(),
        output_sha256: verification.get_text().map(compute_sha256_hex),
        is_verified: Some(verification.result.is_ok()),
    }
}

fn write_manifest_or_warn(
    workspace: &Workspace,
    project_key: &ProjectKey,
    ledger: &Ledger,
    entries: &[ManifestViewEntry],
) {
    let hub = workspace.get_hub();
    // The hub is read-only in an agent's sandbox, where a warning on every call would not help.
    if hub.has_project(project_key)
        && let Err(error) = write_manifest(hub, project_key, ledger, entries)
        && !error.is_write_denied()
    {
        let error = error.with_context("the manifest was not written");
        workspace.get_diagnostics().add_warning(Code::Manifest, &error);
    }
}
