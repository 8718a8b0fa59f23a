//! The brief of a period.

use super::catalog::{BuiltinView, View};
use super::renderer::{RenderRequest, ViewRenderer};
use crate::model::scope::Scope;
use crate::service::query::period_summary::summarize_period;
use crate::service::snapshot::HubSnapshot;
use crate::util::error::Result;

/// Never uses a replacement of `brief`, which would ignore the period and print the whole state.
pub(crate) fn render_period_brief(renderer: &ViewRenderer, scope: Scope, start_time: u32) -> Result<String> {
    let mut view = View::from_builtin(BuiltinView::Brief);
    add_period_facts(&mut view, renderer.get_snapshot(), &scope, start_time)?;
    renderer.render_text(&view, &RenderRequest::for_scope(renderer.get_workspace(), scope))
}

pub(super) fn add_period_facts(
    view: &mut View,
    snapshot: &HubSnapshot,
    scope: &Scope,
    start_time: u32,
) -> Result<()> {
    view.add_fact("period-start", None, start_time.to_string());
    for project in snapshot.get_ledgers(scope)? {
        let summary = summarize_period(&project.ledger, start_time)?;
        let sections = [
            ("period-decided", summary.decided),
            ("period-finished", summary.finished),
            ("period-opened", summary.opened),
            ("period-waiting", summary.waiting),
        ];
        for (fact_name, rows) in sections {
            for row in rows {
                view.add_fact(fact_name, Some(row.id.to_string()), project.project_key.as_str());
            }
        }
    }
    Ok(())
}
