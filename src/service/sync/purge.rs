//! Removes redacted text from git's history: always in the mirror, and on request in the remote.

use super::mirror::{Interaction, MirrorRepo, OUTGOING_REF, TRACKING_REF};
use super::warnings::create_warning;
use super::{MAX_PUSH_ATTEMPTS, acquire_sync_lock, require_connection, sync_and_record_result};
use crate::model::event_id::EventId;
use crate::service::workspace::Workspace;
use crate::service::write::transaction::WriteResult;
use crate::store::last_sync::read_last_synced_byte_count;
use crate::store::ledger::Ledger;
use crate::util::diagnostics::{Code, Diagnostic, Level};
use crate::util::error::{Context, Result, WithHint};
use crate::util::fs::write_atomic;

const ROTATION_HINT: &str = "if it contained a credential, rotate that credential";

/// What a redaction does to the remote's history.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum HistoryPolicy {
    Keep,
    Purge,
}

pub(in crate::service) fn require_remote_to_purge(workspace: &Workspace) -> Result<()> {
    require_connection(workspace).context("there is no remote to purge")
}

/// Warns if the text has left this machine, and removes any copy that a failed push left in the mirror.
pub(in crate::service) fn finish_redaction(
    workspace: &Workspace,
    result: &WriteResult,
    redacted_ids: &[EventId],
    history_policy: HistoryPolicy,
) -> Result<()> {
    if !workspace.get_sync_store().is_connected() {
        if was_synced_before_disconnect(workspace, result, redacted_ids)? {
            let message =
                "the text may have been pushed before sync was disconnected, and the remote keeps it";
            workspace.get_diagnostics().add(create_warning(message.to_owned()).with_hint(ROTATION_HINT));
        }
        return Ok(());
    }
    let mirror = MirrorRepo::new(workspace, Interaction::Background);
    if result.is_pending {
        // A sandbox cannot write the mirror. The sync that sends the redaction cleans it.
        warn_if_pushed(workspace, &mirror, redacted_ids, history_policy);
        return Ok(());
    }
    // A sync that is running can be pushing the text.
    let lock = acquire_sync_lock(workspace);
    warn_if_pushed(workspace, &mirror, redacted_ids, history_policy);
    lock.and_then(|_lock| remove_unreachable_objects(&mirror))
        .context("the sync mirror can still contain the redacted text")
        .with_hint("`director sync` removes it")
}

fn was_synced_before_disconnect(
    workspace: &Workspace,
    result: &WriteResult,
    ids: &[EventId],
) -> Result<bool> {
    let hub = workspace.get_hub();
    let synced_byte_count = read_last_synced_byte_count(hub, &result.project_key);
    if synced_byte_count == 0 {
        return Ok(false);
    }
    let ledger = Ledger::open_stored(hub, &result.project_key)?;
    for &id in ids {
        if ledger.find_row(id)?.is_some_and(|row| row.line_offset < synced_byte_count) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn warn_if_pushed(
    workspace: &Workspace,
    mirror: &MirrorRepo,
    ids: &[EventId],
    history_policy: HistoryPolicy,
) {
    let mut warning = if contains_event(mirror, TRACKING_REF, ids) {
        create_warning("the text has already been pushed".to_owned())
    } else if contains_event(mirror, OUTGOING_REF, ids) {
        create_warning("the text was in a push that failed, and may have reached the remote".to_owned())
    } else {
        return;
    };
    warning = warning.with_hint(ROTATION_HINT);
    if history_policy == HistoryPolicy::Keep {
        warning = warning.with_hint("`director redact --purge` removes the text from the remote's history");
    }
    workspace.get_diagnostics().add(warning);
}

/// Returns whether the files of `revision` mention one of `ids`.
fn contains_event(mirror: &MirrorRepo, revision: &str, ids: &[EventId]) -> bool {
    let mut args = vec!["grep", "--quiet", "--fixed-strings", "--ignore-case"];
    let patterns: Vec<String> = ids.iter().map(EventId::to_string).collect();
    for pattern in &patterns {
        args.extend(["-e", pattern]);
    }
    args.push(revision);
    mirror.get_git().run_for_text(args).is_ok()
}

/// Replaces the remote's branch by one commit with its newest files.
pub(crate) fn purge_remote_history(workspace: &Workspace) -> Result<()> {
    require_remote_to_purge(workspace)?;
    sync_and_replace_history(workspace).context("the remote's history was not purged").with_hint(
        "when the cause is fixed, run `director redact --purge`. The branch must allow a force push",
    )?;
    let message = "purged the remote's history. Its host keeps the old commits until it collects garbage";
    workspace
        .get_diagnostics()
        .add(Diagnostic::new(Level::Notice, Code::Sync, message).with_hint(ROTATION_HINT));
    Ok(())
}

fn sync_and_replace_history(workspace: &Workspace) -> Result<()> {
    let _lock = acquire_sync_lock(workspace)?;
    let store = workspace.get_sync_store();
    // A redaction by director 2.0.0 leaves some fields, which only a full comparison finds.
    let mut state = store.load_state();
    for project in state.projects.values_mut() {
        project.needs_full_comparison = true;
    }
    store.save_state(&state)?;

    let mirror = MirrorRepo::new(workspace, Interaction::Interactive);
    let mut attempt_count = 0;
    loop {
        attempt_count += 1;
        sync_and_record_result(workspace, Interaction::Interactive)?;
        let mut state = store.load_state();
        let Some(remote_head) = state.last_synced_commit else {
            return Ok(());
        };
        let root_commit = create_root_commit(workspace, &mirror, &remote_head)?;
        // The lease fails if another machine has pushed since. The next iteration includes what it pushed.
        if let Err(error) = mirror.push_commit(&root_commit, Some(&remote_head)) {
            let has_remote_moved = mirror.fetch_head(Some(&remote_head))?.as_ref() != Some(&remote_head);
            if has_remote_moved && attempt_count < MAX_PUSH_ATTEMPTS {
                continue;
            }
            return Err(error);
        }
        drop_mirror_history(workspace, &mirror, &root_commit)?;
        state.last_synced_commit = Some(root_commit);
        return store.save_state(&state);
    }
}

/// Creates a commit without parents that has the files of `commit`.
fn create_root_commit(workspace: &Workspace, mirror: &MirrorRepo, commit: &str) -> Result<String> {
    let git = mirror.get_git();
    let tree = git.run_for_text(["rev-parse", &format!("{commit}^{{tree}}")])?;
    let signature =
        format!("director <director@localhost> {} +0000", workspace.get_clock().get_unix_seconds());
    let object = format!("tree {tree}\nauthor {signature}\ncommitter {signature}\n\nPurge the history\n");
    let output = git.run_with_input(["hash-object", "-t", "commit", "-w", "--stdin"], object.as_bytes())?;
    Ok(str::from_utf8(&output)?.trim().to_owned())
}

/// Makes the mirror a shallow clone that has only `head`, which is all that the next sync needs.
pub(super) fn drop_mirror_history(workspace: &Workspace, mirror: &MirrorRepo, head: &str) -> Result<()> {
    mirror.get_git().run_for_text(["update-ref", TRACKING_REF, head])?;
    let shallow_path = workspace.get_sync_store().get_mirror_directory().join("shallow");
    write_atomic(&shallow_path, format!("{head}\n").as_bytes())?;
    remove_unreachable_objects(mirror)
}

fn remove_unreachable_objects(mirror: &MirrorRepo) -> Result<()> {
    let git = mirror.get_git();
    git.run_for_text(["update-ref", "-d", OUTGOING_REF])?;
    git.run_for_text(["reflog", "expire", "--expire=now", "--all"])?;
    git.run_for_text(["gc", "--quiet", "--prune=now"])?;
    Ok(())
}
