//! Keeps a session's record up to date with the log and the reflog. If neither has grown, that costs two `stat` calls.

use crate::git::head_log::{HeadChanges, read_head_changes};
use crate::model::field;
use crate::model::names::SessionId;
use crate::model::row::collect_ids;
use crate::model::scope::WorkstreamFilter;
use crate::service::query::mail::list_unacknowledged_mail;
use crate::service::query::unrecorded::{is_attributed_to_session, is_notice_due, is_recorded_by_session};
use crate::service::snapshot::HubSnapshot;
use crate::store::fleet::activity::{
    SessionActivity, find_newest_session_record, list_unrecorded_commits, read_unrecorded_commits,
    remove_unrecorded_commits, save_unrecorded_commits,
};
use crate::store::fleet::sessions::SessionRecord;
use crate::store::hub::Hub;
use crate::store::identity::Checkout;
use crate::store::log::tail::{read_log_length, visit_events_in_range};
use crate::util::error::Result;
use crate::util::limits::KIB;

/// How far back to look for the events of a session whose start was not recorded.
const INITIAL_SCAN_BYTES: u64 = 64 * KIB as u64;

/// The point of a session at which a hook runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SessionPhase {
    Start,
    Prompt,
    ToolCall,
    TurnEnd,
    End,
}

/// The methods take a record that the caller has locked, and will save.
#[derive(Debug)]
pub(crate) struct ActivityTracker<'a> {
    pub(crate) hub: &'a Hub,
    pub(crate) checkout: &'a Checkout,
    pub(crate) session_id: &'a SessionId,
}

impl ActivityTracker<'_> {
    /// Accounts for the events and commits since the session's previous hook.
    pub(crate) fn update_activity(&self, record: &mut SessionRecord, phase: SessionPhase) -> Result<()> {
        let worktree = &self.checkout.worktree;
        let (mut changes, mut cursor) = read_head_changes(worktree, record.activity.head_log_cursor)?;
        let can_have_switched_branch = changes.has_checkout || record.activity.head_log_cursor.is_none();
        if can_have_switched_branch && let Some(previous_record) = self.find_record_of_previous_branch()? {
            record.activity = SessionActivity { is_mail_check_due: true, ..previous_record.activity };
            record.reminder_state = previous_record.reminder_state;
            (changes, cursor) = read_head_changes(worktree, record.activity.head_log_cursor)?;
        }
        let activity = &mut record.activity;
        self.scan_appended_events(activity, phase)?;
        activity.head_log_cursor = Some(cursor);

        // While the agent waits for a prompt, a person or another session makes the commits.
        let was_agent_working = match phase {
            SessionPhase::ToolCall | SessionPhase::TurnEnd => true,
            SessionPhase::End => !activity.is_between_turns,
            SessionPhase::Start | SessionPhase::Prompt => false,
        };
        if phase != SessionPhase::Start {
            activity.is_between_turns = phase == SessionPhase::TurnEnd;
        }
        if was_agent_working {
            self.add_commits(activity, changes)?;
        }
        Ok(())
    }

    /// A session has a record on each branch, and its activity moves with it.
    fn find_record_of_previous_branch(&self) -> Result<Option<SessionRecord>> {
        let identity = &self.checkout.identity;
        match find_newest_session_record(self.hub, identity, self.session_id)? {
            Some(record) if record.workstream_id != identity.workstream_id => Ok(Some(record)),
            _ => Ok(None),
        }
    }

    /// Pending writes count too, since every hook first moves them into the log.
    fn scan_appended_events(&self, activity: &mut SessionActivity, phase: SessionPhase) -> Result<()> {
        let identity = &self.checkout.identity;
        let log_path = self.hub.get_log_paths(&identity.project_key).log_path;
        let log_length = read_log_length(&log_path)?;
        let start_offset = match activity.log_length {
            Some(offset) if offset == log_length => return Ok(()),
            Some(offset) if offset < log_length => offset,
            // The record is new, or the log has been replaced by a shorter one.
            _ => {
                activity.is_mail_check_due = true;
                match phase {
                    SessionPhase::Start | SessionPhase::Prompt => log_length,
                    _ => log_length.saturating_sub(INITIAL_SCAN_BYTES),
                }
            }
        };
        let session_hash = self.session_id.compute_hash();
        let keywords = [session_hash.as_str(), identity.workstream_id.as_str(), field::MAIL];
        let end_offset = visit_events_in_range(&log_path, start_offset..log_length, &keywords, |event| {
            if event.is_mail() {
                activity.is_mail_check_due = true;
            }
            if is_recorded_by_session(event, &session_hash, &identity.workstream_id) {
                activity.event_count = activity.event_count.saturating_add(1);
            }
            if is_attributed_to_session(event, &session_hash) {
                activity.edited_paths.clear();
            }
            true
        })?;
        activity.log_length = Some(end_offset);
        Ok(())
    }

    /// Saves unrecorded commits at once, since a session can end without a hook.
    fn add_commits(&self, activity: &mut SessionActivity, changes: HeadChanges) -> Result<()> {
        let Some(newest_sha) = changes.newest_sha else {
            return Ok(());
        };
        // An amendment counts only if it is the session's first commit.
        activity.commit_count = activity.commit_count.saturating_add(changes.commit_count).max(1);
        if activity.event_count > 0 {
            return Ok(());
        }
        let workstream_id = &self.checkout.identity.workstream_id;
        let mut commits =
            read_unrecorded_commits(self.hub, workstream_id, self.session_id).unwrap_or_default();
        commits.session_id.clone_from(self.session_id);
        commits.commit_count = commits.commit_count.saturating_add(changes.commit_count).max(1);
        commits.newest_sha = newest_sha;
        commits.newest_time = self.hub.get_clock().get_unix_seconds();
        commits.log_length = activity.log_length.unwrap_or_default();
        commits.notified_session_id = None;
        save_unrecorded_commits(self.hub, workstream_id, &commits)
    }

    /// Records that the session has been given the mail and the unrecorded commits of `snapshot`.
    pub(crate) fn record_given_context(
        &self,
        record: &mut SessionRecord,
        snapshot: &HubSnapshot,
    ) -> Result<()> {
        self.update_activity(record, SessionPhase::Start)?;
        let project_key = &self.checkout.identity.project_key;
        let recipients = WorkstreamFilter::Only(self.checkout.get_own_workstream_ids());
        let activity = &mut record.activity;
        activity.given_mail_ids = collect_ids(&list_unacknowledged_mail(snapshot, project_key, &recipients)?);
        // Mail can have arrived after the snapshot was read.
        let snapshot_length = snapshot.get_ledger(project_key)?.get_summary().checkpoint.byte_count;
        activity.is_mail_check_due = activity.log_length != Some(snapshot_length);
        self.claim_commit_notices()
    }

    /// Only one session is told of each record, so the session after it removes the record.
    fn claim_commit_notices(&self) -> Result<()> {
        let identity = &self.checkout.identity;
        for mut commits in list_unrecorded_commits(self.hub, &identity.workstream_id)? {
            if !is_notice_due(self.hub, identity, &commits, self.session_id)? {
                remove_unrecorded_commits(self.hub, &identity.workstream_id, &commits.session_id)?;
            } else if commits.session_id != *self.session_id && commits.notified_session_id.is_none() {
                commits.notified_session_id = Some(self.session_id.clone());
                save_unrecorded_commits(self.hub, &identity.workstream_id, &commits)?;
            }
        }
        Ok(())
    }
}
