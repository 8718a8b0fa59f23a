//! The top-level names of a template. Each is fetched from the host only when it is accessed.

use std::sync::Arc;

use minijinja::value::{Enumerator, Object, Value};
use view_support::plugin::{self, OptionValue};
use view_support::{Entry, Filter, ledger, session, time};

use crate::entry::create_entry_value;
use crate::entry_list::create_entry_list;
use crate::functions::create_function_value;
use crate::run::RunState;

pub(crate) fn create_root_context(run: &Arc<RunState>) -> Value {
    Value::from_object(Scope { project_key: run.request.project.clone(), run: Arc::clone(run) })
}

#[derive(Debug)]
pub(crate) struct Scope {
    /// `None` for the whole hub.
    pub(crate) project_key: Option<String>,
    pub(crate) run: Arc<RunState>,
}

impl Object for Scope {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let request = &self.run.request;
        let value = match key.as_str()? {
            "project" | "key" => self.project_key.as_deref().unwrap_or_default().into(),
            "name" => self.project_key.as_deref().map(ledger::project_name).unwrap_or_default().into(),
            "projects" => self.list_projects(),
            "charter" => self.read_charter().unwrap_or_default().into(),
            "open_items" => self.list_entries(Filter::open_items()),
            "escalations" => self.list_entries(Filter::escalations()),
            "handoffs" => self.list_entries(Filter::resume_points()),
            "decisions" => self.list_entries(Filter::decisions()),
            "history" => self.list_entries(Filter::all_events()),
            "recent" => self.list_entries(Filter::all_events().with_newest_first()),
            "pinned" => self.collect_entries(ledger::pinned),
            "mail" => self.collect_entries(ledger::mail),
            "own_handoffs" => self.collect_entries(ledger::own_resume_points),
            "recalled" => self.collect_entries(ledger::recalled),
            "fleet" => self.list_workstreams(),
            "board" => read_board(self.project_key.as_deref()?),
            "workstream" => request.workstreams.first().cloned().unwrap_or_default().into(),
            "options" => list_options(),
            "facts" => list_facts(),
            "budget" => request.budget.unwrap_or_default().into(),
            "now" => request.now.into(),
            "utc_offset" => time::utc_offset(request.now).into(),
            name => create_function_value(self, name)?,
        };
        Some(value)
    }

    /// Makes a project truthy, comparable and serializable without reading its ledger.
    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(&["key"])
    }
}

impl Scope {
    pub(crate) fn list_project_keys(&self) -> Vec<String> {
        match &self.project_key {
            Some(project_key) => vec![project_key.clone()],
            None => ledger::projects(),
        }
    }

    fn list_projects(&self) -> Value {
        let mut projects = Vec::new();
        for project_key in self.list_project_keys() {
            let scope = Self { project_key: Some(project_key), run: Arc::clone(&self.run) };
            projects.push(Value::from_object(scope));
        }
        projects.into()
    }

    fn read_charter(&self) -> Option<String> {
        ledger::charter(self.project_key.as_deref()?)
    }

    fn list_entries(&self, filter: Filter) -> Value {
        create_entry_list(self.list_project_keys(), filter.into(), self.run.request.now)
    }

    /// Concatenates the results of `fetch_entries` for each project key.
    pub(crate) fn collect_entries(&self, fetch_entries: impl Fn(&str) -> Vec<Entry>) -> Value {
        let mut entries = Vec::new();
        for project_key in self.list_project_keys() {
            for entry in fetch_entries(&project_key) {
                entries.push(create_entry_value(entry, &project_key, self.run.request.now));
            }
        }
        entries.into()
    }

    fn list_workstreams(&self) -> Value {
        let mut workstreams = Vec::new();
        for workstream in ledger::workstreams() {
            if let Some(project_key) = &self.project_key
                && *project_key != workstream.project
            {
                continue;
            }
            workstreams.push(minijinja::context! {
                branch => ledger::branch(&workstream.id).unwrap_or_default(),
                id => workstream.id,
                project => workstream.project,
                state => workstream.state,
                sessions => workstream.sessions,
                age => workstream.age,
                open_items => workstream.open_items,
                machine => workstream.machine.unwrap_or_default(),
                aliases => workstream.aliases,
            });
        }
        workstreams.into()
    }
}

fn list_options() -> Value {
    let mut options = Vec::new();
    for (name, option_value) in plugin::typed_options() {
        let value: Value = match option_value {
            OptionValue::Boolean(value) => value.into(),
            OptionValue::Integer(value) => value.into(),
            OptionValue::Float(value) => value.into(),
            OptionValue::Text(value) => value.into(),
        };
        options.push((name, value));
    }
    Value::from_pairs(options)
}

fn list_facts() -> Value {
    let mut facts = Vec::new();
    for fact in session::facts() {
        facts.push(minijinja::context! { name => fact.name, subject => fact.subject.unwrap_or_default(), value => fact.value });
    }
    facts.into()
}

fn read_board(project_key: &str) -> Value {
    let direction = ledger::standing(project_key);
    minijinja::context! {
        stage => direction.stage.unwrap_or_default(),
        next => direction.next_action.unwrap_or_default(),
        updated => direction.updated,
        needs_you => direction.needs_you,
        stale_commits => direction.stale_commits,
    }
}
