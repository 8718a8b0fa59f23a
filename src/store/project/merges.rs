//! Follows merges from a source to its target, and back. Every machine derives the same result from the notes.

use super::settings::read_settings;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::model::project_settings::ProjectSettings;
use crate::store::hub::Hub;

/// Returns the project that has the ledger of `project_key`: the last target of its merges, or itself.
pub(crate) fn resolve_merges(hub: &Hub, project_key: &ProjectKey) -> ProjectKey {
    let mut visited_sources: Vec<(EventId, ProjectKey)> = Vec::new();
    let mut current_key = project_key.clone();
    while let Some((note_id, target_key)) = find_direct_target(hub, &current_key) {
        visited_sources.push((note_id, current_key));
        // Machines that merge in opposite directions form a cycle, whose newest merge has no effect.
        if let Some(cycle_start) = visited_sources.iter().position(|(_, key)| *key == target_key)
            && let Some((_, newest_source_key)) = visited_sources[cycle_start..].iter().max()
        {
            return newest_source_key.clone();
        }
        current_key = target_key;
    }
    current_key
}

pub(crate) fn is_merged_project(hub: &Hub, project_key: &ProjectKey) -> bool {
    resolve_merges(hub, project_key) != *project_key
}

pub(crate) fn has_same_ledger(hub: &Hub, left_key: &ProjectKey, right_key: &ProjectKey) -> bool {
    left_key == right_key || resolve_merges(hub, left_key) == resolve_merges(hub, right_key)
}

/// Returns the id of the newest merge note that has taken effect, with its target.
fn find_direct_target(hub: &Hub, source_key: &ProjectKey) -> Option<(EventId, ProjectKey)> {
    for merge in &read_settings(hub, source_key).outgoing_merges {
        let target_key = find_other_project(hub, source_key, merge.target_key.as_ref(), |settings| {
            settings.incoming_merges.iter().any(|incoming| incoming.receipt_id == merge.receipt_id)
        });
        if let Some(target_key) = target_key {
            return Some((merge.note_id, target_key));
        }
    }
    None
}

/// Lists the projects whose ledger `target_key` has, through one merge or several.
pub(crate) fn list_merged_sources(hub: &Hub, target_key: &ProjectKey) -> Vec<ProjectKey> {
    let mut source_keys = Vec::new();
    let mut unvisited_keys = vec![target_key.clone()];
    while let Some(project_key) = unvisited_keys.pop() {
        for merge in &read_settings(hub, &project_key).incoming_merges {
            let source_key = find_other_project(hub, &project_key, merge.source_key.as_ref(), |settings| {
                settings.outgoing_merges.iter().any(|outgoing| outgoing.receipt_id == merge.receipt_id)
            });
            if let Some(source_key) = source_key
                && source_key != *target_key
                && !source_keys.contains(&source_key)
                && resolve_merges(hub, &source_key) == *target_key
            {
                source_keys.push(source_key.clone());
                unvisited_keys.push(source_key);
            }
        }
    }
    source_keys
}

/// Finds a project other than `own_key` that satisfies `predicate`. Lists the hub only if `likely_key` does not.
fn find_other_project(
    hub: &Hub,
    own_key: &ProjectKey,
    likely_key: Option<&ProjectKey>,
    predicate: impl Fn(&ProjectSettings) -> bool,
) -> Option<ProjectKey> {
    if let Some(likely_key) = likely_key
        && likely_key != own_key
        && predicate(&read_settings(hub, likely_key))
    {
        return Some(likely_key.clone());
    }
    let project_keys = hub.get_diagnostics().ignore_failure(hub.list_projects())?;
    project_keys.into_iter().find(|key| key != own_key && predicate(&read_settings(hub, key)))
}
