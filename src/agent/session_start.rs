//! Starts a session in a client that has no hooks.

use super::hook::session_context::SessionContext;
use crate::model::names::SessionId;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::service::write::operation::SubmitResult;
use crate::service::write::session::{open_session, record_given_resume_points, require_adopted_checkout};
use crate::util::diagnostics::Code;
use crate::util::error::Result;

/// Passes the session's context to `deliver_context`. Returns `None` if the fleet did not record the session.
pub(crate) fn start_session(
    workspace: &Workspace,
    session_id: SessionId,
    deliver_context: impl FnOnce(&str) -> Result<()>,
) -> Result<Option<SubmitResult>> {
    let snapshot = HubSnapshot::open(workspace);
    let checkout = require_adopted_checkout(workspace, &snapshot)?;
    let context = SessionContext::build(workspace, &snapshot, checkout, &session_id)?;
    // The session needs its context even if the hub cannot record it, as on a full disk.
    let submit_result = match open_session(workspace, session_id) {
        Ok(result) => Some(result),
        Err(error) => {
            let error = error.with_context("this session was not recorded in the fleet");
            workspace.get_diagnostics().add_warning(Code::Hook, &error);
            None
        }
    };
    deliver_context(&context.model_text)?;
    record_given_resume_points(workspace, &snapshot, checkout, &context.model_text);
    Ok(submit_result)
}
