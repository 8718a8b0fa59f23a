//! Keeps credentials out of the remote, and releases what the user says is none.

use itertools::Itertools;
use serde_json::Value;

use super::charters::read_withheld_charter_hash;
use super::mirror::FileContentsByPath;
use super::{acquire_sync_lock, require_connection};
use crate::model::event_id::{EventId, EventIdPrefix};
use crate::model::names::ProjectKey;
use crate::service::workspace::Workspace;
use crate::store::sync_state::SyncState;
use crate::util::error::{Error, Result};
use crate::util::fs::serialize_json_line;
use crate::util::secrets::{detect_secret_in_text, mask_secrets};

#[derive(Debug)]
enum WithheldContent {
    Event(EventId),
    Charter { sha256: String },
}

#[derive(Debug)]
struct WithheldItem {
    project_key: ProjectKey,
    content: WithheldContent,
}

impl WithheldItem {
    /// An event is named by its id, and a charter by its project's key.
    fn get_name(&self) -> String {
        match self.content {
            WithheldContent::Event(id) => id.to_string(),
            WithheldContent::Charter { .. } => self.project_key.to_string(),
        }
    }

    fn matches_name(&self, name: &str) -> bool {
        match self.content {
            WithheldContent::Event(id) => {
                EventIdPrefix::parse(name).is_ok_and(|prefix| prefix.range.contains(&id))
            }
            WithheldContent::Charter { .. } => self.project_key.as_str() == name,
        }
    }
}

/// Lets the next sync send one withheld event or charter. Without `name`, at most one may be withheld.
pub(crate) fn release_withheld_item(workspace: &Workspace, name: Option<&str>) -> Result<()> {
    require_connection(workspace)?;
    let _lock = acquire_sync_lock(workspace)?;
    let store = workspace.get_sync_store();
    let mut state = store.load_state();
    let mut items = list_withheld_items(workspace, &state);
    if let Some(name) = name {
        items.retain(|item| item.matches_name(name));
        if items.is_empty() {
            return Err(Error::new_usage(format!("sync does not withhold {}", mask_secrets(name)))
                .with_hint("`director sync` lists what it withholds"));
        }
    }
    if items.len() > 1 {
        let names = items.iter().map(WithheldItem::get_name).join(", ");
        return Err(Error::new_usage(format!("sync withholds several items: {names}"))
            .with_hint("name the one to send, as in `director sync --allow-secret ID`"));
    }
    let Some(item) = items.pop() else {
        return Ok(());
    };
    let project = state.projects.entry(item.project_key).or_default();
    match item.content {
        WithheldContent::Event(id) => {
            project.released_event_ids.insert(id);
            project.needs_full_comparison = true;
        }
        WithheldContent::Charter { sha256 } => project.released_charter_sha256 = Some(sha256),
    }
    store.save_state(&state)
}

fn list_withheld_items(workspace: &Workspace, state: &SyncState) -> Vec<WithheldItem> {
    let mut items = Vec::new();
    for (project_key, project) in &state.projects {
        for &id in project.withheld_events.keys() {
            items
                .push(WithheldItem { project_key: project_key.clone(), content: WithheldContent::Event(id) });
        }
        if project.charter_warning.is_some()
            && let Some(sha256) = read_withheld_charter_hash(workspace.get_hub(), project_key)
        {
            items.push(WithheldItem {
                project_key: project_key.clone(),
                content: WithheldContent::Charter { sha256 },
            });
        }
    }
    items
}

/// Masks credentials in remotes, branch names and machine names. Events and charters are withheld instead.
pub(super) fn mask_outgoing_metadata(files: &mut FileContentsByPath) -> Result<()> {
    for (path, content) in files {
        if let Some(description) = detect_secret_in_text(path) {
            return Err(Error::new(format!("the path {} contains {description}", mask_secrets(path)))
                .with_hint("move that project out of the hub, and correct its repo's remote"));
        }
        if path.ends_with(".json") {
            let mut value = serde_json::from_slice(content)?;
            mask_json_strings(&mut value);
            *content = serialize_json_line(&value)?;
        }
    }
    Ok(())
}

fn mask_json_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = mask_secrets(text).into_owned(),
        Value::Array(elements) => {
            for element in elements {
                mask_json_strings(element);
            }
        }
        Value::Object(members) => {
            for (name, mut member) in std::mem::take(members) {
                mask_json_strings(&mut member);
                members.insert(mask_secrets(&name).into_owned(), member);
            }
        }
        _ => {}
    }
}
