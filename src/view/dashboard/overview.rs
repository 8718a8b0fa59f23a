//! The costly facts of a project's overview: the timeline reads every row, and triage every live entry.

use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::service::query::activity::format_daily_activity;
use crate::service::query::display::TextForm;
use crate::service::query::project_status::get_project_status;
use crate::util::error::Result;
use crate::util::threads::join_threads;
use crate::util::time_zone::get_local_time_zone;
use crate::view::catalog::View;
use crate::view::renderer::ViewRenderer;
use crate::view::triage::list_triage_facts;

/// With more live entries, the overview only links to the triage page.
const MAX_TRIAGED_ENTRY_COUNT: usize = 300;

/// On a long history, the timeline takes as long as everything else, so it gets its own thread.
pub(super) fn add_overview_facts(
    renderer: &ViewRenderer,
    view: &mut View,
    project_key: &ProjectKey,
) -> Result<()> {
    let ledger = renderer.get_snapshot().get_ledger(project_key)?;
    let (activity, result) = join_threads(
        || format_daily_activity(&ledger, &get_local_time_zone()),
        || add_live_state_facts(renderer, view, project_key),
    );
    result?;
    view.add_fact("daily-activity", Some(project_key.to_string()), activity?);
    Ok(())
}

fn add_live_state_facts(renderer: &ViewRenderer, view: &mut View, project_key: &ProjectKey) -> Result<()> {
    let snapshot = renderer.get_snapshot();
    let ledger = snapshot.get_ledger(project_key)?;
    let entry_count =
        ledger.count_live_rows(LiveSet::ActiveDecisions) + ledger.count_live_rows(LiveSet::OpenItems);
    if entry_count <= MAX_TRIAGED_ENTRY_COUNT {
        view.facts.extend(list_triage_facts(renderer.get_workspace(), snapshot, project_key)?);
    }
    // These fill caches that the view's run reads.
    get_project_status(snapshot, project_key, TextForm::Display)?;
    renderer.precompile_view(view)
}
