//! The functions of a template, which are also the methods of each project.

use std::collections::BTreeMap;
use std::sync::Arc;

use minijinja::value::{Kwargs, Object, ObjectRepr, Value, ValueKind, from_args};
use minijinja::{Error, State};
use view_support::{Filter, Query, ledger, time, views};

use crate::context::Scope;
use crate::create_error;
use crate::entry::create_entry_value;
use crate::entry_list::create_entry_list;

const DEFAULT_SEARCH_LIMIT: u32 = 10;
const DEFAULT_AREA_LIMIT: u32 = 100;

type ScopeFunction = fn(&Scope, &[Value]) -> Result<Value, Error>;

#[derive(Debug)]
struct BoundFunction {
    scope: Arc<Scope>,
    function: ScopeFunction,
}

impl Object for BoundFunction {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, _: &mut State, arguments: &[Value]) -> Result<Value, Error> {
        (self.function)(&self.scope, arguments)
    }
}

pub(crate) fn create_function_value(scope: &Arc<Scope>, name: &str) -> Option<Value> {
    let function: ScopeFunction = match name {
        "query" => query_entries,
        "search" => search_entries,
        "find" => find_entry,
        "count_by_area" => count_by_area,
        "view" => render_view,
        "is_replaced" => is_view_replaced,
        _ => return None,
    };
    Some(Value::from_object(BoundFunction { scope: Arc::clone(scope), function }))
}

fn query_entries(scope: &Scope, arguments: &[Value]) -> Result<Value, Error> {
    let (keywords,): (Kwargs,) = from_args(arguments)?;
    let now = scope.run.request.now;
    let mut query = Query {
        area: keywords.get("area")?,
        workstream: keywords.get("workstream")?,
        path: keywords.get("path")?,
        text: keywords.get("text")?,
        references: keywords.get("references")?,
        ..Query::from(parse_filter(&keywords)?)
    };
    query.filter.newest_first = keywords.get::<Option<bool>>("newest_first")?.unwrap_or_default();
    if let Some(value) = keywords.get::<Option<Value>>("since")? {
        let (start_time, _) = parse_time_range(&value, now)?;
        query.since = Some(start_time);
    }
    if let Some(value) = keywords.get::<Option<Value>>("until")? {
        let (_, end_time) = parse_time_range(&value, now)?;
        query.until = Some(end_time);
    }
    keywords.assert_all_used()?;
    Ok(create_entry_list(scope.list_project_keys(), query, now))
}

fn parse_filter(keywords: &Kwargs) -> Result<Filter, Error> {
    Ok(Filter {
        kind: keywords.get("kind")?,
        lifecycle: keywords.get("lifecycle")?,
        escalated: keywords.get::<Option<bool>>("escalated")?.unwrap_or_default(),
        newest_first: false,
    })
}

/// Returns the first and the last Unix second that `value` covers.
pub(crate) fn parse_time_range(value: &Value, now: u32) -> Result<(u32, u32), Error> {
    if let Some(text) = value.as_str() {
        return time::parse_time(text, now).map_err(create_error);
    }
    let Ok(number) = f64::try_from(value.clone()) else {
        return Err(create_error(format!("expected Unix seconds or a date, found {}", value.kind())));
    };
    Ok((number as u32, number as u32))
}

fn search_entries(scope: &Scope, arguments: &[Value]) -> Result<Value, Error> {
    let (text, keywords): (Option<&str>, Kwargs) = from_args(arguments)?;
    let paths = Vec::from_iter(keywords.get::<Option<String>>("path")?);
    let limit = keywords.get::<Option<u32>>("limit")?.unwrap_or(DEFAULT_SEARCH_LIMIT);
    let filter = parse_filter(&keywords)?;
    keywords.assert_all_used()?;
    let text = text.unwrap_or_default();
    Ok(scope.collect_entries(|project_key| ledger::search(project_key, text, &paths, &filter, limit)))
}

fn find_entry(scope: &Scope, arguments: &[Value]) -> Result<Value, Error> {
    let (id,): (&str,) = from_args(arguments)?;
    for project_key in scope.list_project_keys() {
        if let Some(entry) = ledger::find(&project_key, id) {
            return Ok(create_entry_value(entry, &project_key, scope.run.request.now));
        }
    }
    Ok(().into())
}

fn count_by_area(scope: &Scope, arguments: &[Value]) -> Result<Value, Error> {
    let (keywords,): (Kwargs,) = from_args(arguments)?;
    let limit = keywords.get::<Option<u32>>("limit")?.unwrap_or(DEFAULT_AREA_LIMIT);
    let filter = parse_filter(&keywords)?;
    keywords.assert_all_used()?;
    let mut counts_by_area = BTreeMap::<String, u32>::new();
    for project_key in scope.list_project_keys() {
        for (area, count) in ledger::count_by_area(&project_key, &filter, &[], u32::MAX) {
            *counts_by_area.entry(area.unwrap_or_default()).or_default() += count;
        }
    }
    let mut counts = Vec::from_iter(counts_by_area);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.truncate(limit as usize);
    Ok(counts.into_iter().map(|(area, count)| vec![Value::from(area), Value::from(count)]).collect())
}

fn render_view(scope: &Scope, arguments: &[Value]) -> Result<Value, Error> {
    let (name, keywords): (&str, Kwargs) = from_args(arguments)?;
    let mut options = Vec::new();
    for option_name in keywords.args().filter(|option_name| *option_name != "budget") {
        options.push((option_name.to_owned(), format_option(&keywords.get(option_name)?)));
    }
    let own_budget = scope.run.request.budget.unwrap_or_default();
    let explicit_budget = keywords.get::<Option<u32>>("budget")?.filter(|&budget| budget != own_budget);
    let budget = match explicit_budget {
        Some(0) => None,
        Some(budget) => Some(budget),
        None => scope.run.get_fitting_budget().map(|bytes| bytes as u32),
    };
    let text =
        views::render_view(name, scope.project_key.as_deref(), budget, &options).map_err(create_error)?;
    if explicit_budget.is_none() {
        scope.run.record_fitted_text(&text);
    }
    Ok(text.into())
}

/// A template prints a boolean as `True`, but an option's value is `true`.
fn format_option(value: &Value) -> String {
    if value.kind() == ValueKind::Bool {
        return value.is_true().to_string();
    }
    value.to_string()
}

fn is_view_replaced(_: &Scope, arguments: &[Value]) -> Result<Value, Error> {
    let (name,): (&str,) = from_args(arguments)?;
    Ok(views::is_replaced(name).into())
}
