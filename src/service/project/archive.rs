//! Archives and restores projects. The snapshot leaves an archived one out of the hub scope.

use super::{ProjectChange, reject_agent_session, require_adopted_project};
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::service::query::display::to_display_event;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::service::write::project_note::{ProjectNote, append_project_note};
use crate::store::ledger::Ledger;
use crate::store::project::settings::read_settings;
use crate::util::error::{Error, Result};
use crate::util::text::format_headline;

const MAX_LISTED_QUESTIONS: usize = 5;
const MAX_HEADLINE_CHARS: usize = 100;

pub(crate) fn archive_project(workspace: &Workspace, project: Option<&str>) -> Result<ProjectChange> {
    reject_agent_session(workspace, "archive")?;
    let project_key = require_adopted_project(workspace, project)?;
    if read_settings(workspace.get_hub(), &project_key).is_archived {
        let ledger = HubSnapshot::open(workspace).get_ledger(&project_key)?;
        ensure_no_open_question(&ledger, &project_key)?;
        return Ok(ProjectChange::new_unchanged(project_key));
    }
    let note = ProjectNote {
        body: "archived the project".to_owned(),
        field_name: field::PROJECT_ARCHIVED,
        value: true.into(),
    };
    let result = append_project_note(workspace, &project_key, &note, |ledger| {
        ensure_no_open_question(ledger, &project_key)
    })?;
    Ok(ProjectChange::from_write_result(result))
}

pub(crate) fn restore_project(workspace: &Workspace, project: Option<&str>) -> Result<ProjectChange> {
    let project_key = require_adopted_project(workspace, project)?;
    if !read_settings(workspace.get_hub(), &project_key).is_archived {
        return Ok(ProjectChange::new_unchanged(project_key));
    }
    let note = ProjectNote {
        body: "restored the project".to_owned(),
        field_name: field::PROJECT_ARCHIVED,
        value: false.into(),
    };
    Ok(ProjectChange::from_write_result(append_project_note(workspace, &project_key, &note, |_| Ok(()))?))
}

fn ensure_no_open_question(ledger: &Ledger, project_key: &ProjectKey) -> Result<()> {
    let mut rows = ledger.get_live_rows(LiveSet::OpenEscalations);
    if rows.is_empty() {
        return Ok(());
    }
    let mut message = format!("cannot archive {project_key} while {} question(s) wait:", rows.len());
    rows.truncate(MAX_LISTED_QUESTIONS);
    for question in ledger.read_events(&rows)? {
        let question = to_display_event(question.event);
        let headline = format_headline(&question.body, MAX_HEADLINE_CHARS);
        message.push_str(&format!("\n  {} {headline}", question.id));
    }
    Err(Error::new_usage(message)
        .with_hint("answer each with `director reply ID TEXT`, or close it with `director resolve ID`"))
}
