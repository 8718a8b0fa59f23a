//! Runs a view on a fixture log, in a temporary hub and at a fixed time.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::scaffold::SAMPLE_LOG;
use crate::model::names::ProjectKey;
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::hub::Hub;
use crate::util::clock::SECONDS_PER_HOUR;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::write_atomic;
use crate::view::catalog::View;
use crate::view::renderer::{RenderOutput, RenderRequest, ViewRenderer};
use crate::view::verify::verify_view;

const FIXTURE_PROJECT_KEY: &str = "example";

#[derive(Debug)]
pub(super) struct Fixture {
    pub(super) log: Vec<u8>,
    /// Names the log in errors.
    pub(super) log_path: PathBuf,
    pub(super) charter: Option<Vec<u8>>,
    pub(super) budget_bytes: Option<usize>,
    /// The time of the run. The default is one hour after the last event.
    pub(super) unix_seconds: Option<i64>,
}

impl Fixture {
    pub(super) fn from_sample_log() -> Self {
        Self {
            log: SAMPLE_LOG.text.into(),
            log_path: SAMPLE_LOG.path.into(),
            charter: None,
            budget_bytes: None,
            unix_seconds: None,
        }
    }
}

pub(super) fn verify_with_sample_log(workspace: &Workspace, view: &View) -> Result<String> {
    Ok(verify_with_fixture(workspace, view, &Fixture::from_sample_log())?.text)
}

/// Verifies `view` for the workstream of the fixture's last event.
pub(super) fn verify_with_fixture(
    workspace: &Workspace,
    view: &View,
    fixture: &Fixture,
) -> Result<RenderOutput> {
    let project_key = ProjectKey::try_from(FIXTURE_PROJECT_KEY.to_owned())?;
    let temp_directory = tempfile::tempdir().context("cannot create a temporary hub")?;
    // Diagnostics about the temporary hub would name files that the user does not know.
    let hub = Hub::new(temp_directory.path(), workspace.get_clock(), Diagnostics::default());
    write_atomic(&hub.get_log_paths(&project_key).log_path, &fixture.log)?;
    if let Some(charter) = &fixture.charter {
        write_atomic(&hub.get_charter_path(&project_key), charter)?;
    }

    let ledger = HubSnapshot::new(hub.clone(), 0, BTreeMap::new()).get_ledger(&project_key)?;
    let summary = ledger.get_summary();
    if let Some(notice) = summary.describe_skipped_lines(&fixture.log_path).first() {
        return Err(Error::new(&notice.message));
    }
    let mut request = RenderRequest::for_scope(workspace, Scope::Project(project_key));
    request.max_output_bytes = fixture.budget_bytes;
    request.workstreams = WorkstreamFilter::All;
    let mut last_event_time = 0;
    if let Some(workstream) =
        summary.iter_nonempty_workstreams().max_by_key(|workstream| workstream.last_event_id)
    {
        last_event_time = workstream.last_event_time;
        request.workstreams = WorkstreamFilter::Only(vec![workstream.id.clone()]);
    }

    let unix_seconds = fixture.unix_seconds.unwrap_or(last_event_time + SECONDS_PER_HOUR);
    let snapshot = HubSnapshot::new(hub, unix_seconds, BTreeMap::new());
    verify_view(&ViewRenderer::new(workspace, &snapshot)?, view, &request)
}
