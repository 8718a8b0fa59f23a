//! Ends sessions and completes workstreams.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use jiff::Timestamp;

use super::machines::list_machines;
use super::sanitize_file_name;
use super::sessions::{SessionFile, SessionRecord, archive_session, get_session_path, list_sessions};
use super::workstreams::{WorkstreamCompletion, WorkstreamRecord, read_workstream, save_workstream};
use crate::model::event_id::EventId;
use crate::model::names::{ProjectKey, SessionId, WorkstreamId};
use crate::store::hub::Hub;
use crate::util::error::Result;

/// Archives the session's record on each branch that it used, and returns their number.
///
/// All workstreams share the manual session id, so for that id only the record of `workstream_id` is archived.
pub(crate) fn end_session(
    hub: &Hub,
    session_id: &SessionId,
    workstream_id: Option<&WorkstreamId>,
) -> Result<usize> {
    let file_name_part = format!("--{}-", sanitize_file_name(session_id.as_str()));
    let mut archived_count = 0;
    for session in list_sessions(hub, |file_name| file_name.contains(&file_name_part))? {
        let is_other_workstream = Some(&session.record.workstream_id) != workstream_id;
        if session.record.session_id != *session_id || (session_id.is_manual() && is_other_workstream) {
            continue;
        }
        archive_ended_session(hub, session)?;
        archived_count += 1;
    }
    Ok(archived_count)
}

/// Archives `session`, and keeps its last heartbeat in its workstream's record.
pub(super) fn archive_ended_session(hub: &Hub, session: SessionFile) -> Result<()> {
    let old_workstream = read_workstream(hub, &session.record.workstream_id);
    let mut workstream = old_workstream.clone().unwrap_or_else(|| session.record.to_workstream_record());
    workstream.last_heartbeat = workstream.last_heartbeat.max(session.record.last_heartbeat);
    if old_workstream.as_ref() != Some(&workstream) {
        save_workstream(hub, &workstream)?;
    }
    archive_session(hub, session)
}

/// Completes any number of workstreams after one scan of the sessions and of the other machines.
#[derive(Debug)]
pub(crate) struct WorkstreamCompleter<'a> {
    hub: &'a Hub,
    sessions_by_workstream: HashMap<WorkstreamId, Vec<SessionFile>>,
    remote_records_by_workstream: HashMap<WorkstreamId, Vec<WorkstreamRecord>>,
}

impl<'a> WorkstreamCompleter<'a> {
    pub(crate) fn new(hub: &'a Hub) -> Result<Self> {
        let sessions = list_sessions(hub, |_| true)?.into_iter();
        let remote_records = list_machines(hub)?.into_iter().flat_map(|machine| machine.workstreams);
        Ok(Self {
            hub,
            sessions_by_workstream: sessions
                .into_group_map_by(|session| session.record.workstream_id.clone()),
            remote_records_by_workstream: remote_records
                .into_group_map_by(|record| record.workstream_id.clone()),
        })
    }

    /// Removes the workstream from `status`, archives its sessions, and returns their number.
    pub(crate) fn complete_workstream(
        &mut self,
        workstream_id: &WorkstreamId,
        project_key: Option<&ProjectKey>,
        last_event_id: EventId,
    ) -> Result<usize> {
        let hub = self.hub;
        let mut sessions = self.sessions_by_workstream.remove(workstream_id).unwrap_or_default();
        let mut manual_session = SessionRecord {
            workstream_id: workstream_id.clone(),
            session_id: SessionId::new_manual(),
            project_key: project_key.cloned(),
            ..SessionRecord::default()
        };
        let mut workstream = match sessions.first() {
            Some(session) => read_or_create_workstream(hub, &session.record),
            None => read_or_create_workstream(hub, &manual_session),
        };
        if sessions.is_empty() && workstream.completion.is_none() {
            // A workstream has no session record between sessions, but the archive should still show its end.
            manual_session.last_heartbeat = workstream.last_heartbeat;
            let path = get_session_path(hub, workstream_id, &manual_session.session_id);
            sessions.push(SessionFile { path, record: manual_session });
        }

        let mut session_ids = workstream.completion.take().unwrap_or_default().session_ids;
        for session in &sessions {
            session_ids.push(session.record.session_id.clone());
            workstream.last_heartbeat = workstream.last_heartbeat.max(session.record.last_heartbeat);
        }
        let completed_at = hub.get_clock().get_time().max(workstream.last_heartbeat);
        let mut seen_heartbeats = self.list_remote_heartbeats(&workstream);
        seen_heartbeats.retain(|heartbeat| *heartbeat > completed_at);
        workstream.completion =
            Some(WorkstreamCompletion { completed_at, last_event_id, session_ids, seen_heartbeats });
        save_workstream(hub, &workstream)?;

        let archived_count = sessions.len();
        for session in sessions {
            archive_session(hub, session)?;
        }
        Ok(archived_count)
    }

    /// Lists the last heartbeat of `workstream` on each other machine, under its id or an alias.
    fn list_remote_heartbeats(&self, workstream: &WorkstreamRecord) -> Vec<Timestamp> {
        let mut ids = BTreeSet::from([&workstream.workstream_id]);
        ids.extend(&workstream.aliases);
        for record in self.get_remote_records(&workstream.workstream_id) {
            ids.extend(&record.aliases);
        }
        ids.into_iter()
            .flat_map(|id| self.get_remote_records(id))
            .map(|record| record.last_heartbeat)
            .collect()
    }

    fn get_remote_records(&self, workstream_id: &WorkstreamId) -> &[WorkstreamRecord] {
        self.remote_records_by_workstream.get(workstream_id).map_or(&[], Vec::as_slice)
    }
}

fn read_or_create_workstream(hub: &Hub, session: &SessionRecord) -> WorkstreamRecord {
    read_workstream(hub, &session.workstream_id).unwrap_or_else(|| session.to_workstream_record())
}
