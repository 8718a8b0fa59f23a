//! Reads the knowledge graph of the MCP memory server. Each entity is a note that lists its relations.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;

use super::json_lines::{JsonRow, get_text, read_json_lines, require_text};
use super::record::{BodyBuilder, SourceContents, SourceRecord, compute_hash, to_plausible_seconds};
use super::source::{ImportSource, read_modification_time};
use crate::model::event_values::EventKind;
use crate::service::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::text::to_single_line;

/// An entity or a relation. Forks of the server add times, and write `_type`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a JSON object")]
struct MemoryRow {
    #[serde(rename = "type")]
    row_type: Option<String>,
    #[serde(rename = "_type")]
    fork_row_type: Option<String>,
    name: Option<String>,
    entity_type: Option<String>,
    observations: Option<Vec<Observation>>,
    created_at: Option<serde_json::Value>,
    from: Option<String>,
    to: Option<String>,
    relation_type: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "an observation must be a string, or an object with `text`")]
enum Observation {
    Plain(String),
    Dated { text: String, timestamp: Option<String> },
}

/// The union of all rows about one name.
#[derive(Debug, Default)]
struct Entity {
    location: String,
    entity_type: Option<String>,
    observations: Vec<String>,
    relations: BTreeSet<String>,
    times: Vec<Timestamp>,
}

type EntitiesByName = BTreeMap<String, Entity>;

pub(super) fn read_entities(workspace: &Workspace, source: &ImportSource) -> Result<SourceContents> {
    let mut contents = SourceContents::default();
    let mut entities = EntitiesByName::new();
    for JsonRow { location, value: row } in read_json_lines(workspace, source, &mut contents.report)? {
        if let Err(error) = add_row(&mut entities, row, &location) {
            contents.report.add_malformed(&location, &error.to_string());
        }
    }
    let clock = workspace.get_clock();
    let file_time = read_modification_time(&source.real_path, clock);
    let file_identity = source.format_file_identity(&source.real_path);
    for (name, entity) in entities {
        let source_id = compute_hash(&["memory", &file_identity, &name]);
        let body = build_entity_body(&name, &entity);
        let mut record = SourceRecord::new(source_id, entity.location, EventKind::Note, body);
        let times = entity.times.into_iter().filter_map(|time| to_plausible_seconds(time, clock));
        record.unix_seconds = times.min().unwrap_or(file_time);
        contents.records.push(record);
    }
    Ok(contents)
}

fn add_row(entities: &mut EntitiesByName, row: MemoryRow, location: &str) -> Result<()> {
    match row.fork_row_type.as_deref().or(row.row_type.as_deref()) {
        Some("entity") => add_entity(entities, row, location),
        Some("relation") => add_relation(entities, &row, location),
        _ => Err(Error::new("`type` must be \"entity\" or \"relation\"")),
    }
}

fn add_entity(entities: &mut EntitiesByName, row: MemoryRow, location: &str) -> Result<()> {
    let name = require_text("name", row.name.as_ref())?;
    let entity = entities.entry(name.to_owned()).or_default();
    location.clone_into(&mut entity.location);
    if let Some(entity_type) = get_text(row.entity_type.as_ref()) {
        entity.entity_type = Some(entity_type.to_owned());
    }
    entity.times.extend(parse_time(row.created_at.as_ref().and_then(serde_json::Value::as_str)));
    for observation in row.observations.into_iter().flatten() {
        match observation {
            Observation::Plain(text) => entity.observations.push(text),
            Observation::Dated { text, timestamp } => {
                entity.observations.push(text);
                entity.times.extend(parse_time(timestamp.as_deref()));
            }
        }
    }
    Ok(())
}

/// A relation from a name without an entity creates one, so that the relation is not lost.
fn add_relation(entities: &mut EntitiesByName, row: &MemoryRow, location: &str) -> Result<()> {
    let name = require_text("from", row.from.as_ref())?;
    let target_name = require_text("to", row.to.as_ref())?;
    let relation_type = require_text("relationType", row.relation_type.as_ref())?;
    let entity = entities.entry(name.to_owned()).or_default();
    if entity.location.is_empty() {
        location.clone_into(&mut entity.location);
    }
    entity.relations.insert(format!("{relation_type} {target_name}"));
    Ok(())
}

fn parse_time(text: Option<&str>) -> Option<Timestamp> {
    text?.parse().ok()
}

fn build_entity_body(name: &str, entity: &Entity) -> BodyBuilder {
    let title = match &entity.entity_type {
        Some(entity_type) => format!("{name} ({entity_type})"),
        None => name.to_owned(),
    };
    let mut body = BodyBuilder::default();
    body.append_paragraph(&to_single_line(&title));
    body.append_paragraph(&format_list(entity.observations.iter().unique()));
    body.append_section("Relations", &format_list(&entity.relations));
    body.append_paragraph("Source: MCP memory server");
    body
}

fn format_list<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    let texts = texts.into_iter().map(|text| text.trim()).filter(|text| !text.is_empty());
    texts.map(|text| format!("- {text}")).join("\n")
}
