//! `origin.json`: the repos that a project belongs to. Keys alone can collide.

mod evidence;
pub(crate) mod matching;
pub(super) mod observation;
pub(crate) mod short_name;

pub(crate) use self::evidence::RepoOrigin;
pub(super) use self::evidence::{KeyReference, is_same_repo};
use super::hub::Hub;
use crate::model::names::ProjectKey;
use crate::util::error::Result;
use crate::util::fs::{serialize_json_line, write_atomic_durable};

/// The origin is unknown for a project that only Go Director has written to.
pub(crate) fn read_origin(hub: &Hub, project_key: &ProjectKey) -> RepoOrigin {
    hub.read_optional_json(&hub.get_origin_path(project_key)).unwrap_or_default()
}

/// Adds the evidence of `observed` to the stored origin.
pub(crate) fn merge_origin(hub: &Hub, project_key: &ProjectKey, observed: &RepoOrigin) -> Result<()> {
    let stored = read_origin(hub, project_key);
    let mut merged = stored.clone();
    merged.merge(observed);
    if merged == stored {
        return Ok(());
    }
    write_atomic_durable(&hub.get_origin_path(project_key), &serialize_json_line(&merged)?)
}

/// Finds a project other than `excluded_key` that has an `origin` remote in common with `repo`.
pub(crate) fn find_project_with_common_origin(
    hub: &Hub,
    repo: &RepoOrigin,
    excluded_key: &ProjectKey,
) -> Result<Option<ProjectKey>> {
    for project_key in hub.list_projects()? {
        if project_key != *excluded_key && read_origin(hub, &project_key).has_common_origin(repo) {
            return Ok(Some(project_key));
        }
    }
    Ok(None)
}
