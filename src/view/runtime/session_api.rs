//! The host's implementation of the `session` and `views` interfaces.

use wasmtime::component::LinkerInstance;
use wasmtime::{Result, StoreContextMut};

use super::error::HostError;
use super::host_api::{ROW_SCAN_COST_BYTES, define_metered_function, parse_project_in_scope};
use super::host_state::HostState;
use super::interface::wit_session::{self, Host as _};
use crate::model::scope::Scope;
use crate::service::query::activity::format_daily_activity;
use crate::service::query::session_facts::SessionFact;
use crate::util::limits::KIB;
use crate::util::sanitize::sanitize_text;
use crate::view::composition::NestedRequest;

/// The cost of reading the config files, as a number of ledger bytes.
const REPLACEMENT_LOOKUP_COST_BYTES: usize = 32 * KIB;

type RenderViewParameters = (String, Option<String>, Option<u32>, Vec<(String, String)>);

/// What only the run that starts a session gets.
#[derive(Clone, Debug)]
pub(in crate::view) struct SessionInputs {
    /// Replaces the snapshot's time as `now`.
    pub(in crate::view) unix_seconds: i64,
    pub(in crate::view) facts: Vec<SessionFact>,
    pub(in crate::view) replaced_view_names: Vec<&'static str>,
}

pub(super) fn define_session_functions(instance: &mut LinkerInstance<HostState>) -> Result<()> {
    define_metered_function(instance, "facts", |host, ()| host.facts())
}

pub(super) fn define_view_functions(instance: &mut LinkerInstance<HostState>) -> Result<()> {
    define_metered_function(instance, "is-replaced", |host, (name,): (String,)| {
        Ok(is_replaced(host, &name))
    })?;
    instance.func_wrap("render-view", render_view)
}

impl wit_session::Host for HostState {
    fn facts(&mut self) -> Result<Vec<wit_session::Fact>> {
        let mut facts = list_activity_facts(self)?;
        let session_facts = self.session_inputs.iter().flat_map(|inputs| &inputs.facts);
        for fact in session_facts.chain(&self.composer.view.facts) {
            self.call_cost_bytes += fact.value.len();
            facts.push(wit_session::Fact {
                name: fact.name.to_owned(),
                subject: fact.subject.clone().map(sanitize_text),
                value: sanitize_text(fact.value.clone()),
            });
        }
        Ok(facts)
    }
}

/// Reads the snapshot of the current pass, so that `--verify` covers these facts.
fn list_activity_facts(host: &mut HostState) -> Result<Vec<wit_session::Fact>> {
    let mut facts = Vec::new();
    let scope = match &host.composer.view.activity_scope {
        None => return Ok(facts),
        Some(Scope::Hub) => &host.scope,
        Some(scope) => scope,
    };
    for project_key in host.snapshot.list_projects(scope).map_err(HostError)? {
        let ledger = host.snapshot.get_ledger(&project_key).map_err(HostError)?;
        let summary = ledger.get_summary();
        host.call_cost_bytes += summary.event_count as usize * ROW_SCAN_COST_BYTES;
        let subject = Some(project_key.to_string());
        if summary.skipped_line_count > 0 {
            let value = summary.skipped_line_count.to_string();
            facts.push(wit_session::Fact {
                name: "skipped-lines".to_owned(),
                subject: subject.clone(),
                value,
            });
        }
        let value = format_daily_activity(&ledger, &host.get_time_zone()).map_err(HostError)?;
        facts.push(wit_session::Fact { name: "daily-activity".to_owned(), subject, value });
    }
    Ok(facts)
}

fn is_replaced(host: &mut HostState, name: &str) -> bool {
    host.call_cost_bytes = name.len();
    if let Some(inputs) = &host.session_inputs {
        return inputs.replaced_view_names.contains(&name);
    }
    host.call_cost_bytes += REPLACEMENT_LOOKUP_COST_BYTES;
    host.composer.is_view_replaced(name)
}

fn render_view(
    mut store: StoreContextMut<HostState>,
    (view_name, project, budget, options): RenderViewParameters,
) -> Result<(Result<String, String>,)> {
    let remaining_fuel = store.get_fuel()?;
    let host = store.data();
    let scope = match project {
        Some(project) => Scope::Project(parse_project_in_scope(host, &project)?),
        None => host.scope.clone(),
    };
    let max_output_bytes = budget.map(|bytes| bytes as usize);
    let request = NestedRequest { view_name, scope, max_output_bytes, options, remaining_fuel };
    let response = host.composer.render_nested_view(&request, host.session_inputs.as_ref());
    let Some(remaining_fuel) = remaining_fuel.checked_sub(response.consumed_fuel) else {
        return Err(host.meter.create_fuel_error().into());
    };
    store.set_fuel(remaining_fuel)?;
    Ok((response.result,))
}
