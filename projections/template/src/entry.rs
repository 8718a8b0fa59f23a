//! The fields of an entry in a template.

use std::cmp::Ordering;
use std::sync::Arc;

use minijinja::value::{DynObject, Enumerator, Object, Value};
use view_support::date::parse_date_prefix;
use view_support::{Entry, Filter, Query, ledger};

use crate::entry_list::create_entry_list;

/// Omits the fields that need a host call, so that serializing an entry neither queries nor recurses.
const ENUMERATED_FIELDS: [&str; 17] = [
    "id",
    "kind",
    "project",
    "workstream",
    "area",
    "risk",
    "escalated",
    "from_human",
    "ts",
    "date",
    "time",
    "age",
    "body",
    "refs",
    "lifecycle",
    "retired_by",
    "extra",
];

#[derive(Debug)]
struct EntryObject {
    entry: Entry,
    project_key: String,
    /// The time of the run, in Unix seconds.
    now: u32,
}

pub(crate) fn create_entry_value(entry: Entry, project_key: &str, now: u32) -> Value {
    Value::from_object(EntryObject { entry, project_key: project_key.to_owned(), now })
}

impl Object for EntryObject {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        let entry = &self.entry;
        let value = match key {
            "id" => entry.id.as_str().into(),
            "short_id" => ledger::short_id(&self.project_key, &entry.id).into(),
            "kind" => entry.kind.as_str().into(),
            "project" => self.project_key.as_str().into(),
            "workstream" => entry.workstream.as_str().into(),
            "area" => entry.area.as_deref().unwrap_or_default().into(),
            "risk" => entry.risk.as_deref().unwrap_or_default().into(),
            "escalated" => entry.is_escalation().into(),
            "from_human" => entry.is_from_human().into(),
            "ts" => entry.ts.as_str().into(),
            "date" => parse_date_prefix(&entry.ts).unwrap_or_default().into(),
            "time" => entry.time.into(),
            "age" => self.now.saturating_sub(entry.time).into(),
            "body" => entry.body.as_str().into(),
            "refs" => entry.refs.iter().map(String::as_str).collect(),
            "lifecycle" => entry.lifecycle.as_str().into(),
            "retired_by" => entry.retired_by.as_deref().unwrap_or_default().into(),
            "extra" => {
                Value::from_pairs(entry.extra.iter().map(|(name, json)| (name.as_str(), decode_json(json))))
            }
            "question" => self.find_question().into(),
            "referenced_by" => self.list_referencing_entries(),
            _ => return None,
        };
        Some(value)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(&ENUMERATED_FIELDS)
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        let other = other.downcast_ref::<Self>()?;
        Some((&self.entry.id, &self.project_key).cmp(&(&other.entry.id, &other.project_key)))
    }
}

impl EntryObject {
    fn find_question(&self) -> Option<Value> {
        let question = self.entry.find_question(&self.project_key)?;
        Some(create_entry_value(question, &self.project_key, self.now))
    }

    fn list_referencing_entries(&self) -> Value {
        let query = Query { references: Some(self.entry.id.clone()), ..Query::from(Filter::all_events()) };
        create_entry_list(vec![self.project_key.clone()], query, self.now)
    }
}

fn decode_json(text: &str) -> Value {
    match serde_json::from_str(text) {
        Ok(json) => convert_json(json),
        Err(_) => text.into(),
    }
}

fn convert_json(json: serde_json::Value) -> Value {
    match json {
        serde_json::Value::Null => ().into(),
        serde_json::Value::Bool(value) => value.into(),
        serde_json::Value::Number(number) => match number.as_i64() {
            Some(integer) => integer.into(),
            None => number.as_f64().into(),
        },
        serde_json::Value::String(text) => decode_text(&text).into(),
        serde_json::Value::Array(items) => items.into_iter().map(convert_json).collect(),
        serde_json::Value::Object(fields) => {
            Value::from_pairs(fields.into_iter().map(|(name, json)| (decode_text(&name), convert_json(json))))
        }
    }
}

/// The host sanitizes JSON text, in which an escape sequence can still encode a control character.
fn decode_text(text: &str) -> String {
    text.replace(view_support::text::is_unsafe_character, " ")
}
