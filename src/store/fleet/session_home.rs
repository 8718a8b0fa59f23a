//! The project in which each session started. A session's working directory can leave it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::names::{ProjectKey, SessionId};
use crate::store::hub::Hub;
use crate::store::identity::WorkstreamIdentity;
use crate::util::error::Result;
use crate::util::fs::{overwrite_if_same_length, remove_file_if_exists, serialize_json_line};
use crate::util::hash::compute_sha256_hex;
use crate::util::stored_path;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SessionHome {
    #[serde(rename = "repo_key")]
    pub(crate) project_key: ProjectKey,
    #[serde(rename = "dir", with = "stored_path")]
    pub(crate) worktree_root: PathBuf,
}

/// Old files in that directory are pruned, whether or not their session ended.
fn get_home_path(hub: &Hub, session_id: &SessionId) -> PathBuf {
    hub.get_session_memory_directory().join(format!("{}.home", compute_sha256_hex(session_id.as_str())))
}

pub(crate) fn read_session_home(hub: &Hub, session_id: &SessionId) -> Option<SessionHome> {
    hub.read_optional_json(&get_home_path(hub, session_id))
}

pub(crate) fn save_session_home(
    hub: &Hub,
    session_id: &SessionId,
    identity: &WorkstreamIdentity,
) -> Result<()> {
    let home = SessionHome {
        project_key: identity.project_key.clone(),
        worktree_root: identity.worktree_root.clone(),
    };
    overwrite_if_same_length(&get_home_path(hub, session_id), &serialize_json_line(&home)?)
}

pub(crate) fn remove_session_home(hub: &Hub, session_id: &SessionId) -> Result<()> {
    remove_file_if_exists(&get_home_path(hub, session_id))
}
