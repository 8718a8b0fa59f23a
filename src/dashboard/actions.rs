//! The actions of the forms. Each calls one use case, and returns the request that undoes it.

mod corrections;
mod message;

use self::corrections::{create_retraction, run_amend, run_retract, undo_amendment};
pub(super) use self::message::{ActionRequest, ActionResult};
use super::form::Form;
use crate::model::names::ProjectKey;
use crate::service::format::write_result::PENDING_NOTICE;
use crate::service::maintenance::run_command_maintenance;
use crate::service::query::completion_targets::CompletionTarget;
use crate::service::server_links::format_project_path;
use crate::service::sync::spawn_sync_if_enabled;
use crate::service::workspace::Workspace;
use crate::service::write::complete::{CompleteRequest, WorkOutcome, complete_workstreams};
use crate::service::write::mail::acknowledge_mail;
use crate::service::write::open_items::{CloseRequest, ReopenRequest, close_open_items, reopen_item};
use crate::service::write::operation::SubmitResult;
use crate::service::write::pin::{PinAction, change_pins};
use crate::service::write::reply::{ReplyRequest, answer_question};
use crate::service::write::transaction::Effect;
use crate::util::diagnostics::Level;
use crate::util::error::{Error, ErrorKind, Result};
use crate::util::secrets::SecretPolicy;

pub(super) fn run_action(workspace: &Workspace, request: &ActionRequest) -> Result<ActionResult> {
    run_command_maintenance(workspace);
    let mut result = dispatch_action(workspace, request).map_err(add_secret_hint)?;
    // The session that waits for this can be on another machine.
    spawn_sync_if_enabled(workspace);
    for diagnostic in workspace.get_diagnostics().list() {
        if diagnostic.level >= Level::Warning {
            result.append_line(&diagnostic.format_with_hints());
        }
    }
    Ok(result)
}

fn add_secret_hint(error: Error) -> Error {
    if error.get_kind() != ErrorKind::SecretDetected {
        return error;
    }
    error.with_hint("if it is not a credential, use the command line, which has --allow-secret")
}

fn dispatch_action(workspace: &Workspace, request: &ActionRequest) -> Result<ActionResult> {
    let run_handler = match request.name.as_str() {
        "reply" => run_reply,
        "resolve" => run_resolve,
        "reopen" => run_reopen,
        "pin" => run_pin,
        "unpin" => run_unpin,
        "ack" => run_ack,
        "complete" => run_complete,
        "amend" => run_amend,
        "retract" => run_retract,
        "undo-amendment" => undo_amendment,
        _ => return Err(Error::new_usage("there is no such action").with_hint("reload the page")),
    };
    let project_key = workspace.get_hub().require_project(request.form.require_field("project")?)?;
    run_handler(workspace, &project_key, &request.form)
}

fn run_reply(workspace: &Workspace, project_key: &ProjectKey, form: &Form) -> Result<ActionResult> {
    let id = form.require_event_id("id")?;
    let request = ReplyRequest {
        project: Some(project_key.as_str()),
        question_id: &id.to_string(),
        body: form.get_field("body").unwrap_or_default(),
        keep_open: form.get_nonblank_field("keep_open").is_some(),
        secret_policy: SecretPolicy::Reject,
    };
    let write = answer_question(workspace, &request)?;
    let reply_id = write.batch.events[0].id;
    if request.keep_open {
        let result = ActionResult::from_write("Message sent. The question stays open.", &write, id);
        return Ok(result.with_undo(create_retraction(project_key, reply_id)));
    }
    let question_id = write.batch.affected_events[0].event.id;
    let undo = ActionRequest::for_event("reopen", project_key, question_id);
    Ok(ActionResult::from_write("Answer sent.", &write, id).with_undo(undo))
}

fn run_resolve(workspace: &Workspace, project_key: &ProjectKey, form: &Form) -> Result<ActionResult> {
    let id = form.require_event_id("id")?;
    let request = CloseRequest {
        project: Some(project_key.as_str()),
        ids: &[id.to_string()],
        reason: form.get_nonblank_field("body"),
        secret_policy: SecretPolicy::Reject,
    };
    let write = close_open_items(workspace, &request)?;
    let undo = ActionRequest::for_event("reopen", project_key, id);
    Ok(ActionResult::from_write("Resolved.", &write, id).with_undo(undo))
}

fn run_reopen(workspace: &Workspace, project_key: &ProjectKey, form: &Form) -> Result<ActionResult> {
    let request = ReopenRequest {
        project: Some(project_key.as_str()),
        id: &form.require_event_id("id")?.to_string(),
        reason: form.get_nonblank_field("why"),
        secret_policy: SecretPolicy::Reject,
    };
    let write = reopen_item(workspace, &request)?;
    let copy = &write.batch.events[0];
    if write.batch.affected_events.iter().any(|affected| affected.effect == Effect::Withdrawn) {
        return Ok(ActionResult::from_write(
            "Answer retracted. The question is open again.",
            &write,
            copy.id,
        ));
    }
    let result = ActionResult::from_write("Reopened.", &write, copy.id);
    // Retracting the copy would not bring back an answer that it displaced.
    let has_side_effect =
        write.batch.affected_events.iter().any(|affected| affected.effect != Effect::Restored);
    if has_side_effect || copy.is_reply_required() {
        return Ok(result);
    }
    Ok(result.with_undo(create_retraction(project_key, copy.id)))
}

fn run_pin(workspace: &Workspace, project_key: &ProjectKey, form: &Form) -> Result<ActionResult> {
    let id = form.require_event_id("id")?;
    let write = change_pins(workspace, PinAction::Pin, &[id.to_string()], Some(project_key.as_str()))?;
    let undo = ActionRequest::for_event("unpin", project_key, id);
    Ok(ActionResult::from_write("Pinned.", &write, id).with_undo(undo))
}

fn run_unpin(workspace: &Workspace, project_key: &ProjectKey, form: &Form) -> Result<ActionResult> {
    let id = form.require_event_id("id")?;
    let write = change_pins(workspace, PinAction::Unpin, &[id.to_string()], Some(project_key.as_str()))?;
    let undo = ActionRequest::for_event("pin", project_key, id);
    Ok(ActionResult::from_write("Unpinned.", &write, id).with_undo(undo))
}

fn run_ack(workspace: &Workspace, project_key: &ProjectKey, form: &Form) -> Result<ActionResult> {
    let id = form.require_event_id("id")?;
    let write = acknowledge_mail(workspace, &[id.to_string()], Some(project_key.as_str()))?;
    Ok(ActionResult::from_write("Acknowledged.", &write, id))
}

fn run_complete(workspace: &Workspace, project_key: &ProjectKey, form: &Form) -> Result<ActionResult> {
    let request = CompleteRequest {
        project: Some(project_key.as_str()),
        target: CompletionTarget::Named(form.require_field("workstream")?),
        outcome: WorkOutcome::Completed,
        reason: form.get_nonblank_field("why"),
        secret_policy: SecretPolicy::Reject,
    };
    let completion = complete_workstreams(workspace, &request)?;
    let mut result = ActionResult::new("Workstream closed out.", format_project_path(project_key));
    let open_item_count: usize =
        completion.workstreams.iter().map(|workstream| workstream.open_items.len()).sum();
    if open_item_count > 0 {
        result.append_line(&format!("It leaves {open_item_count} item(s) open."));
    }
    if completion.submit_result == SubmitResult::Pending {
        result.append_line(PENDING_NOTICE);
    }
    Ok(result)
}
