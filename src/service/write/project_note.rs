//! Appends the notes that change a project's settings.

use serde_json::Value;

use super::transaction::{EventBatch, WriteResult, run_transaction};
use crate::model::event::Event;
use crate::model::event_values::EventKind;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::service::workspace::Workspace;
use crate::store::ledger::Ledger;
use crate::store::project::settings::read_settings;
use crate::util::error::Result;
use crate::util::secrets::SecretPolicy;

#[derive(Debug)]
pub(in crate::service) struct ProjectNote {
    pub(in crate::service) body: String,
    pub(in crate::service) field_name: &'static str,
    pub(in crate::service) value: Value,
}

impl ProjectNote {
    /// The note with the highest id counts, so this one follows the others even if the clock went back.
    pub(in crate::service) fn to_event(&self, workspace: &Workspace, project_key: &ProjectKey) -> Event {
        let earlier_ids = read_settings(workspace.get_hub(), project_key).effective_note_ids.clone();
        let time = workspace.get_clock().get_time();
        // The note is about the whole project, so it is no workstream's activity.
        let mut note = Event::new(EventKind::Note, WorkstreamId::new_house(), time, earlier_ids);
        note.body.clone_from(&self.body);
        note.set_field(self.field_name, self.value.clone());
        note
    }
}

/// Appends `note` if `check_ledger` accepts the project's locked ledger.
pub(in crate::service) fn append_project_note(
    workspace: &Workspace,
    project_key: &ProjectKey,
    note: &ProjectNote,
    check_ledger: impl Fn(&Ledger) -> Result<()>,
) -> Result<WriteResult> {
    run_transaction(workspace, project_key.clone(), SecretPolicy::Reject, |transaction| {
        check_ledger(transaction.get_ledger()?)?;
        Ok(EventBatch { events: vec![note.to_event(workspace, project_key)], affected_events: Vec::new() })
    })
}
