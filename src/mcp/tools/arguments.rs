//! Parses a tool's arguments, with errors that name the argument. A null value counts as absent.

use std::path::Path;

use itertools::Itertools;
use rmcp::model::JsonObject;
use rmcp::schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde::de::value::MapDeserializer;
use serde_json::Value;

use crate::model::event_values::EventKind;
use crate::util::error::{Error, Result};
use crate::util::secrets::SecretPolicy;

/// A project's name or key, or the absolute path of a checkout. Default: the client's directory
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars", inline)]
pub(super) struct ProjectArgument(String);

impl ProjectArgument {
    pub(super) fn get_value(&self) -> Option<&str> {
        if self.0.is_empty() { None } else { Some(&self.0) }
    }

    /// Returns `None` for a path, which selects the workspace and so its project.
    pub(super) fn get_project_key(&self) -> Option<&str> {
        self.get_value().filter(|value| !Path::new(value).is_absolute())
    }
}

/// Accept text that looks like a credential
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars", inline)]
pub(super) struct SecretArgument(bool);

impl SecretArgument {
    pub(super) fn get_policy(&self) -> SecretPolicy {
        if self.0 { SecretPolicy::Allow } else { SecretPolicy::Reject }
    }
}

/// Rejects an argument that `schema` does not have, and a required one that is missing.
pub(super) fn check_argument_names(schema: &JsonObject, arguments: &JsonObject) -> Result<()> {
    let known_names = schema["properties"].as_object().into_iter().flat_map(JsonObject::keys).collect_vec();
    for name in arguments.keys() {
        if !known_names.contains(&name) {
            return Err(Error::new_usage(format!("there is no argument `{name}`"))
                .with_hint(format!("the arguments are: {}", known_names.iter().join(", "))));
        }
    }
    let Some(Value::Array(required_names)) = schema.get("required") else {
        return Ok(());
    };
    for name in required_names.iter().filter_map(Value::as_str) {
        if arguments.get(name).is_none_or(Value::is_null) {
            return Err(Error::new_usage(format!("`{name}` is required")).with_hint("add it to the call"));
        }
    }
    Ok(())
}

/// `arguments` must have passed [`check_argument_names`], so that any error is about a value.
pub(super) fn parse_arguments<T: DeserializeOwned>(arguments: &JsonObject) -> Result<T> {
    let mut current_name = "";
    let entries = arguments.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| {
        current_name = name;
        (name.as_str(), value)
    });
    let result: Result<T, serde_json::Error> = T::deserialize(MapDeserializer::new(entries));
    result.map_err(|error| {
        Error::new_usage(format!("`{current_name}`: {error}")).with_hint("see the tool's input schema")
    })
}

pub(super) fn reject_stdin_marker(body: Option<&str>) -> Result<()> {
    if body.is_some_and(|body| body.trim() == "-") {
        return Err(Error::new_invalid_parameter("body", "cannot be `-`")
            .with_hint("a tool does not read standard input; pass the text itself"));
    }
    Ok(())
}

pub(super) fn list_event_kind_names() -> Vec<&'static str> {
    EventKind::ALL.map(EventKind::as_str).to_vec()
}

pub(super) fn parse_event_kind(name: &str) -> Result<EventKind> {
    EventKind::parse(name).ok_or_else(|| create_choice_error("type", name, &list_event_kind_names()))
}

pub(super) fn create_choice_error(parameter: &'static str, value: &str, choices: &[&str]) -> Error {
    Error::new_invalid_parameter(parameter, format!("invalid value \"{value}\""))
        .with_hint(format!("the values are: {}", choices.join(", ")))
}
