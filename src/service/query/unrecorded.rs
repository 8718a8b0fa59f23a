//! Whether a session has recorded its work, and the commits of sessions that have not.

use crate::model::event::Event;
use crate::model::field;
use crate::model::names::{SessionId, WorkstreamId};
use crate::service::snapshot::HubSnapshot;
use crate::store::fleet::activity::{UnrecordedCommitsRecord, list_unrecorded_commits};
use crate::store::hub::Hub;
use crate::store::identity::{Checkout, WorkstreamIdentity};
use crate::store::log::tail::{read_log_length, visit_events_in_range};
use crate::util::error::Result;

/// The commits that earlier sessions of a workstream made without writing any event.
#[derive(Debug)]
pub(crate) struct UnrecordedCommits {
    /// At least 1.
    pub(crate) commit_count: u32,
    /// The full id of the newest commit.
    pub(crate) newest_sha: String,
}

/// Returns the unrecorded commits of which `session_id` is to be told, as the workstream's next session.
///
/// The result stays the same for that session until it writes an event.
pub(crate) fn describe_unrecorded_commits(
    snapshot: &HubSnapshot,
    checkout: &Checkout,
    session_id: &SessionId,
) -> Result<Option<UnrecordedCommits>> {
    let mut records = Vec::new();
    for record in list_unrecorded_commits(snapshot.get_hub(), &checkout.identity.workstream_id)? {
        if is_notice_due(snapshot.get_hub(), &checkout.identity, &record, session_id)? {
            records.push(record);
        }
    }
    let commit_count = records.iter().map(|record| record.commit_count).fold(0, u32::saturating_add);
    let Some(newest) = records.into_iter().max_by_key(|record| record.newest_time) else {
        return Ok(None);
    };
    Ok(Some(UnrecordedCommits { commit_count, newest_sha: newest.newest_sha }))
}

/// Returns whether `session_id` is the next session after that of `record`, and neither has written an event since.
pub(in crate::service) fn is_notice_due(
    hub: &Hub,
    identity: &WorkstreamIdentity,
    record: &UnrecordedCommitsRecord,
    session_id: &SessionId,
) -> Result<bool> {
    if record.notified_session_id.as_ref().is_some_and(|notified_id| notified_id != session_id) {
        return Ok(false);
    }
    // Agents can write the hub, and the text of a session includes this value.
    if record.commit_count == 0 || !record.newest_sha.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(false);
    }
    let hashes = [record.session_id.compute_hash(), session_id.compute_hash()];
    let keywords = [hashes[0].as_str(), hashes[1].as_str(), identity.workstream_id.as_str()];
    let log_path = hub.get_log_paths(&identity.project_key).log_path;
    let mut is_recorded = false;
    visit_events_in_range(&log_path, record.log_length..read_log_length(&log_path)?, &keywords, |event| {
        is_recorded = hashes.iter().any(|hash| is_recorded_by_session(event, hash, &identity.workstream_id));
        !is_recorded
    })?;
    Ok(!is_recorded)
}

/// Returns whether `event` names the session with `session_hash` as its writer, and is no acknowledgment.
pub(crate) fn is_attributed_to_session(event: &Event, session_hash: &str) -> bool {
    event.get_text_field(field::SESSION) == Some(session_hash) && event.get_acknowledged_id().is_none()
}

/// Returns whether `event` counts as a record of the session's work.
///
/// A command can run without the session id in its environment, so an event that names no session counts for
/// all sessions of `workstream_id`, unless it is of a kind that people write to them.
pub(in crate::service) fn is_recorded_by_session(
    event: &Event,
    session_hash: &str,
    workstream_id: &WorkstreamId,
) -> bool {
    if event.get_field(field::SESSION).is_some() {
        return is_attributed_to_session(event, session_hash);
    }
    event.workstream_id == *workstream_id
        && !event.is_mail()
        && !event.is_close_marker()
        && event.get_acknowledged_id().is_none()
}
