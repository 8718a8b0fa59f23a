//! Notifies the user of each new escalation, through the command that they configured.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::background::{BackgroundJob, spawn_job};
use super::notify_message::{format_message, summarize_stderr};
use super::server_links::find_event_url;
use super::snapshot::HubSnapshot;
use super::workspace::Workspace;
use crate::model::event::Event;
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::ProjectKey;
use crate::store::notifications::{
    PendingNotification, get_queue_lock_path, list_pending_notifications, remove_notification,
    save_notification,
};
use crate::util::error::{Context, Error, Result};
use crate::util::lock::FileLock;
use crate::util::process::run_with_timeout;

const URL_VARIABLE: &str = "DIRECTOR_URL";
const DEFAULT_TIMEOUT_SECONDS: u32 = 30;
const QUEUE_LOCK_TIMEOUT: Duration = Duration::from_mins(2);
/// Indexed by the number of failures. Any later hook or command starts the retry.
const RETRY_DELAYS_SECONDS: [i64; 7] = [0, 0, 0, 10, 60, 300, 900];
/// An event that has not reached the log this long after it was enqueued never will.
const EXPIRY_SECONDS: i64 = 60;

/// Enqueues the escalations among `events`, and returns their number.
pub(super) fn enqueue_escalations(
    workspace: &Workspace,
    project_key: &ProjectKey,
    events: &[Event],
) -> usize {
    let mut enqueued_count = 0;
    for event in events {
        if !event.is_escalation()
            || event.get_field(field::DUPLICATE_OF).is_some()
            || is_notification_disabled(workspace)
        {
            continue;
        }
        let notification = PendingNotification {
            project_key: project_key.clone(),
            event_id: event.id,
            last_attempt_time: workspace.get_clock().get_unix_seconds(),
            failure_count: 0,
            last_error: String::new(),
        };
        let result = save_notification(workspace.get_hub(), &notification);
        if workspace.get_diagnostics().ignore_failure(result).is_some() {
            enqueued_count += 1;
        }
    }
    enqueued_count
}

/// With an invalid config, escalations are enqueued and wait until it is corrected.
fn is_notification_disabled(workspace: &Workspace) -> bool {
    workspace.load_config().is_ok_and(|config| config.notify.command.is_empty())
}

/// Starts a worker if a notification is due and no worker is running.
pub(super) fn spawn_worker_if_due(workspace: &Workspace) {
    if list_due_notifications(workspace).is_empty() {
        return;
    }
    let is_idle = matches!(FileLock::try_acquire(&get_queue_lock_path(workspace.get_hub())), Ok(Some(_)));
    if is_idle {
        spawn_job(workspace, BackgroundJob::Notify);
    }
}

fn list_due_notifications(workspace: &Workspace) -> Vec<PendingNotification> {
    let now = workspace.get_clock().get_unix_seconds();
    let mut notifications = list_pending_notifications(workspace.get_hub());
    notifications.retain(|notification| {
        let delay_index = notification.failure_count.min(RETRY_DELAYS_SECONDS.len() - 1);
        now >= notification.last_attempt_time + RETRY_DELAYS_SECONDS[delay_index]
    });
    notifications
}

/// The worker: runs the user's command for each notification that is due.
pub(crate) fn deliver_notifications(workspace: &Workspace) -> Result<()> {
    let hub = workspace.get_hub();
    let _lock = FileLock::acquire(&get_queue_lock_path(hub), QUEUE_LOCK_TIMEOUT)?;
    for mut notification in list_due_notifications(workspace) {
        if let Err(error) = deliver_notification(workspace, &notification) {
            notification.failure_count += 1;
            notification.last_attempt_time = workspace.get_clock().get_unix_seconds();
            notification.last_error = error.format_with_hints();
            save_notification(hub, &notification)?;
        }
    }
    Ok(())
}

fn deliver_notification(workspace: &Workspace, notification: &PendingNotification) -> Result<()> {
    let PendingNotification { project_key, event_id, .. } = notification;
    let ledger = HubSnapshot::open(workspace).get_ledger(project_key)?;
    if let Some(escalation) = ledger.find_event(*event_id)? {
        // It can have been answered or closed while the command was failing.
        if escalation.row.is_in_set(LiveSet::OpenEscalations) {
            let url = find_event_url(workspace, project_key, *event_id);
            let message = format_message(project_key, &escalation.event, url.as_deref());
            run_notify_command(workspace, &message, url.as_deref())?;
        }
    } else if workspace.get_clock().get_unix_seconds() - notification.last_attempt_time < EXPIRY_SECONDS {
        return Ok(());
    }
    remove_notification(workspace.get_hub(), *event_id)
}

fn run_notify_command(workspace: &Workspace, message: &str, url: Option<&str>) -> Result<()> {
    let config = &workspace.load_config()?.notify;
    let Some((program, args)) = config.command.split_first() else {
        return Ok(());
    };
    let home_directory = &workspace.get_directories().home_directory;
    let program_path = match program.strip_prefix("~/") {
        Some(relative_path) => home_directory.join(relative_path),
        None => PathBuf::from(program),
    };
    let mut command = Command::new(program_path);
    // In the home directory, a relative path cannot select a program from a repo.
    command.args(args).current_dir(home_directory);
    match url {
        Some(url) => command.env(URL_VARIABLE, url),
        // The writer of the escalation, which is an agent, can have set it.
        None => command.env_remove(URL_VARIABLE),
    };
    let timeout = Duration::from_secs(config.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into());
    let output = run_with_timeout(&mut command, message.as_bytes(), timeout)
        .with_context(|| format!("cannot run {program}"))?;
    if !output.status.success() {
        let stderr = summarize_stderr(&String::from_utf8_lossy(&output.stderr), message);
        return Err(Error::new(format!("{program} ended with {}: {stderr}", output.status)));
    }
    Ok(())
}
