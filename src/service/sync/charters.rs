//! Merges charters three ways. The base is the remote's text with which the local one was last merged.

use std::path::Path;

use super::attempt::SyncAttempt;
use super::charter_history::{Ancestry, CHARTER_HISTORY_FILE, CharterHistory};
use super::mirror::MirrorRepo;
use crate::model::charter::is_unedited_template;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::store::hub::{CHARTER_FILE, Hub};
use crate::util::error::Result;
use crate::util::fs::{
    decode_text, read_json, read_text, serialize_json_line, write_atomic, write_atomic_durable,
};
use crate::util::hash::compute_sha256_hex;
use crate::util::limits::MAX_CHARTER_BYTES;
use crate::util::secrets::detect_secret_in_text;

#[derive(Clone, Debug, Default, PartialEq)]
struct CharterVersion {
    text: Option<String>,
    history: CharterHistory,
}

fn has_conflict(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("<<<<<<< "))
}

pub(super) fn has_conflict_or_secret(hub: &Hub, project_key: &ProjectKey) -> bool {
    let Ok(Some(text)) = hub.read_charter(project_key) else {
        return false;
    };
    has_conflict(&text) || detect_secret_in_text(&text).is_some()
}

/// Returns `None` unless the charter contains a credential.
pub(super) fn read_withheld_charter_hash(hub: &Hub, project_key: &ProjectKey) -> Option<String> {
    let text = hub.read_charter(project_key).ok()??;
    detect_secret_in_text(&text)?;
    Some(compute_sha256_hex(text.as_bytes()))
}

pub(super) fn sync_charter(attempt: &mut SyncAttempt, project_key: &ProjectKey) -> Result<()> {
    let hub = attempt.workspace.get_hub();
    let local_path = hub.get_charter_path(project_key);
    let base = read_merge_base(attempt, project_key)?;
    let remote = take_remote_version(attempt, project_key, &base)?;
    let local_text = hub.read_charter(project_key)?;
    let merged_text = match (&local_text, &remote.text) {
        (Some(local_text), Some(remote_text)) => merge_charters(
            attempt.mirror,
            local_text,
            select_base_text(attempt, &base, &remote),
            remote_text,
        )?,
        (Some(text), None) | (None, Some(text)) => text.clone(),
        (None, None) => return Ok(()),
    };
    if local_text.as_ref() != Some(&merged_text) {
        write_atomic_durable(&local_path, merged_text.as_bytes())?;
        attempt.received_messages.push(format!("{project_key}: received the charter"));
    }
    if remote != base
        && let Some(remote_text) = &remote.text
    {
        write_merge_base(
            attempt,
            project_key,
            remote_text.as_bytes(),
            &serialize_json_line(&remote.history)?,
        )?;
    }

    let mut warning = None;
    if has_conflict(&merged_text) {
        warning = Some(format!("{} has a conflict, with both texts kept; edit it", local_path.display()));
    }
    if remote.text.as_ref() != Some(&merged_text) {
        if let Some(description) = detect_unreleased_secret(attempt, project_key, &merged_text) {
            warning = Some(format!(
                "sync withholds {}, which contains {description}; remove it, or run \
                 `director sync --allow-secret {project_key}`",
                local_path.display()
            ));
        } else {
            stage_charter(attempt, project_key, merged_text, &base, &remote)?;
        }
    }
    attempt.get_project_state_mut(project_key).charter_warning = warning;
    Ok(())
}

fn take_remote_version(
    attempt: &mut SyncAttempt,
    project_key: &ProjectKey,
    base: &CharterVersion,
) -> Result<CharterVersion> {
    // In a first sync, every file of the remote is incoming. In a later one, the others are unchanged.
    let mut remote = match attempt.state.last_synced_commit {
        Some(_) => base.clone(),
        None => CharterVersion::default(),
    };
    let text_path = attempt.get_remote_path(project_key, CHARTER_FILE);
    if let Some(bytes) = attempt.incoming_files.remove(&text_path) {
        remote.text = Some(decode_text(&bytes, Path::new(&text_path))?);
    }
    let history_path = attempt.get_remote_path(project_key, CHARTER_HISTORY_FILE);
    if let Some(json) = attempt.incoming_files.remove(&history_path) {
        remote.history = serde_json::from_slice(&json).unwrap_or_default();
    }
    Ok(remote)
}

/// Returns the text that the local and the remote charter both derive from, or an empty one if none is known.
fn select_base_text<'a>(
    attempt: &SyncAttempt,
    base: &'a CharterVersion,
    remote: &'a CharterVersion,
) -> &'a str {
    let mut ancestry = Ancestry::Descendant;
    if attempt.state.last_synced_commit.is_none() && remote.text != base.text {
        ancestry = remote.history.compare_with_base(&base.history);
    }
    match ancestry {
        Ancestry::Descendant => base.text.as_deref().unwrap_or_default(),
        Ancestry::Ancestor => remote.text.as_deref().unwrap_or_default(),
        Ancestry::Unknown => "",
    }
}

fn merge_charters(
    mirror: &MirrorRepo,
    local_text: &str,
    base_text: &str,
    remote_text: &str,
) -> Result<String> {
    let is_remote_template = is_unedited_template(remote_text);
    if is_unedited_template(local_text) {
        // Of two templates, the longer one is a direction's.
        let keeps_local = is_remote_template && local_text.len() > remote_text.len();
        return Ok(if keeps_local { local_text } else { remote_text }.to_owned());
    }
    if is_remote_template || remote_text == base_text || remote_text == local_text {
        return Ok(local_text.to_owned());
    }
    mirror.merge_text(local_text, base_text, remote_text)
}

fn detect_unreleased_secret(
    attempt: &mut SyncAttempt,
    project_key: &ProjectKey,
    text: &str,
) -> Option<&'static str> {
    let description = detect_secret_in_text(text)?;
    let released_sha256 = &attempt.get_project_state_mut(project_key).released_charter_sha256;
    if *released_sha256 == Some(compute_sha256_hex(text.as_bytes())) {
        return None;
    }
    Some(description)
}

fn stage_charter(
    attempt: &mut SyncAttempt,
    project_key: &ProjectKey,
    text: String,
    base: &CharterVersion,
    remote: &CharterVersion,
) -> Result<()> {
    // An unedited text that refills an emptied remote is no new revision, so that a later edit still wins.
    let mut history = base.history.clone();
    if remote.text.is_some() || base.text.as_ref() != Some(&text) {
        let revision_id = EventId::generate(attempt.workspace.get_clock().get_time());
        history = remote.history.build_successor(&base.history, revision_id);
    }
    let history_path = attempt.get_remote_path(project_key, CHARTER_HISTORY_FILE);
    attempt.outgoing_files.insert(history_path, serialize_json_line(&history)?);
    attempt.outgoing_files.insert(attempt.get_remote_path(project_key, CHARTER_FILE), text.into_bytes());
    attempt.sent_messages.push(format!("{project_key}: sent the charter"));
    Ok(())
}

/// After the push, each pushed charter is the base of the next merge.
pub(super) fn update_merge_bases(attempt: &SyncAttempt) -> Result<()> {
    for project_key in attempt.state.projects.keys() {
        let files = &attempt.outgoing_files;
        if let Some(text) = files.get(&attempt.get_remote_path(project_key, CHARTER_FILE))
            && let Some(history_json) = files.get(&attempt.get_remote_path(project_key, CHARTER_HISTORY_FILE))
        {
            write_merge_base(attempt, project_key, text, history_json)?;
        }
    }
    Ok(())
}

fn read_merge_base(attempt: &SyncAttempt, project_key: &ProjectKey) -> Result<CharterVersion> {
    let store = attempt.workspace.get_sync_store();
    let history = read_json(&store.get_merge_base_history_path(project_key));
    Ok(CharterVersion {
        text: read_text(&store.get_merge_base_path(project_key), MAX_CHARTER_BYTES)?,
        history: attempt.workspace.get_diagnostics().ignore_failure(history).flatten().unwrap_or_default(),
    })
}

fn write_merge_base(
    attempt: &SyncAttempt,
    project_key: &ProjectKey,
    text: &[u8],
    history_json: &[u8],
) -> Result<()> {
    let store = attempt.workspace.get_sync_store();
    write_atomic(&store.get_merge_base_history_path(project_key), history_json)?;
    write_atomic(&store.get_merge_base_path(project_key), text)
}
