//! The actions that amend or retract an entry, including those that undo another action.

use super::message::{ActionRequest, ActionResult};
use crate::dashboard::form::Form;
use crate::model::event_id::EventId;
use crate::model::event_values::Risk;
use crate::model::names::ProjectKey;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::service::write::amend::{AmendRequest, PathBase, amend_entry};
use crate::service::write::retract::{RetractRequest, retract_entry};
use crate::util::error::{Error, Result};
use crate::util::secrets::SecretPolicy;

const UNDO_REASON: &str = "undone in `director ui`";

/// Returns the request that undoes the writing of the entry `id`.
pub(super) fn create_retraction(project_key: &ProjectKey, id: EventId) -> ActionRequest {
    ActionRequest::for_event("retract", project_key, id).with_field("why", UNDO_REASON)
}

pub(super) fn run_retract(
    workspace: &Workspace,
    project_key: &ProjectKey,
    form: &Form,
) -> Result<ActionResult> {
    let id = form.require_event_id("id")?;
    let request = RetractRequest {
        project: Some(project_key.as_str()),
        id: &id.to_string(),
        reason: form.get_field("why").unwrap_or_default(),
        secret_policy: SecretPolicy::Reject,
    };
    let write = retract_entry(workspace, &request)?;
    let undo = ActionRequest::for_event("reopen", project_key, id);
    Ok(ActionResult::from_write("Retracted.", &write, id).with_undo(undo))
}

pub(super) fn run_amend(
    workspace: &Workspace,
    project_key: &ProjectKey,
    form: &Form,
) -> Result<ActionResult> {
    let id = form.require_event_id("id")?;
    let paths: Option<Vec<String>> =
        form.get_edited_field("paths").map(|text| text.lines().map(str::to_owned).collect());
    let request = AmendRequest {
        project: Some(project_key.as_str()),
        id: &id.to_string(),
        body: form.get_edited_field("body"),
        area: form.get_edited_field("area"),
        risk: form.get_edited_field("risk"),
        paths: paths.as_deref(),
        path_base: PathBase::RepoRoot,
        workstream: None,
        stage: None,
        next_action: None,
        reason: form.get_nonblank_field("why"),
        secret_policy: SecretPolicy::Reject,
    };
    let write = amend_entry(workspace, &request)?;
    let version_id = write.batch.events[0].id;
    let undo = ActionRequest::for_event("undo-amendment", project_key, version_id).with_field("original", id);
    Ok(ActionResult::from_write("Amended.", &write, version_id).with_undo(undo))
}

/// Amends the version `id` back to `original`, whose unmasked text never reaches the browser.
pub(super) fn undo_amendment(
    workspace: &Workspace,
    project_key: &ProjectKey,
    form: &Form,
) -> Result<ActionResult> {
    let original_id = form.require_event_id("original")?;
    let ledger = HubSnapshot::open(workspace).get_ledger(project_key)?;
    let Some(original) = ledger.find_event(original_id)? else {
        return Err(Error::new_usage(format!("{project_key} has no event {original_id}")));
    };
    let original = original.event;
    let mut fields = form.clone();
    fields.set_field("body", original.body.clone());
    fields.set_field("area", original.area.clone().unwrap_or_default());
    fields.set_field("risk", original.risk.as_ref().map_or("", Risk::as_str).to_owned());
    fields.set_field("paths", original.list_paths().join("\n"));
    fields.set_field("why", UNDO_REASON.to_owned());
    run_amend(workspace, project_key, &fields)
}
