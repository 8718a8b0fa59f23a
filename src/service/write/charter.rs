//! Replaces a project's charter.

use super::operation::{SubmitResult, apply_or_enqueue};
use crate::service::query::resolve::resolve_project;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::outbox::HubOperation;
use crate::util::error::{Error, Result};
use crate::util::limits::MAX_CHARTER_BYTES;
use crate::util::secrets::{SecretPolicy, detect_secret_in_text, ensure_no_secret};

#[derive(Debug)]
pub(crate) struct SetCharterRequest<'a> {
    pub(crate) project: Option<&'a str>,
    pub(crate) text: String,
    pub(crate) secret_policy: SecretPolicy,
}

pub(crate) fn set_charter(workspace: &Workspace, request: SetCharterRequest) -> Result<SubmitResult> {
    let snapshot = HubSnapshot::open(workspace);
    let project_key = resolve_project(workspace, request.project)?;
    snapshot.ensure_project_exists(&project_key)?;
    let text = request.text;
    if text.trim().is_empty() {
        return Err(Error::new_usage("the new charter is empty, so the old one was kept"));
    }
    if text.len() > MAX_CHARTER_BYTES {
        let message =
            format!("the new charter has {} bytes, over the limit of {MAX_CHARTER_BYTES}", text.len());
        return Err(Error::new_usage(message));
    }
    ensure_no_secret(detect_secret_in_text(&text), request.secret_policy)?;
    // An unreadable charter must not prevent its own replacement.
    let old_charter = workspace.get_diagnostics().ignore_failure(snapshot.read_charter(&project_key));
    let base_text = Some(old_charter.flatten().unwrap_or_default());
    apply_or_enqueue(workspace, &HubOperation::SetCharter { project_key, text, base_text })
}
