//! Reads the fleet's records, and checks them against the worktrees.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::gone::list_gone_workstreams;
use super::machines::{MachineActivity, list_machines};
use super::sessions::{SessionRecord, format_file_name_prefix, list_sessions};
use super::workstreams::{WorkstreamRecord, find_workstream, list_workstreams};
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::scope::WorkstreamFilter;
use crate::store::hub::Hub;
use crate::store::project::merges::resolve_merges;
use crate::util::error::Result;

/// Go Director's `adopt` writes a session record with this id.
const GO_ADOPT_SESSION_ID: &str = "adopt";

type WorkstreamRecords = BTreeMap<WorkstreamId, WorkstreamRecord>;

#[derive(Debug)]
pub(crate) struct FleetState {
    /// The newest record of each session.
    pub(crate) sessions: Vec<SessionRecord>,
    /// Updated from the session records.
    pub(crate) local_workstreams: WorkstreamRecords,
    pub(crate) gone_workstream_ids: BTreeSet<WorkstreamId>,
    pub(crate) remote_machines: Vec<MachineActivity>,
    /// The ids and aliases that the scan covers, unless it covers all.
    selected_ids: Option<HashSet<WorkstreamId>>,
}

impl FleetState {
    pub(crate) fn covers_workstream(&self, workstream_id: &WorkstreamId) -> bool {
        self.selected_ids.as_ref().is_none_or(|ids| ids.contains(workstream_id))
    }
}

/// Reads the records of the workstreams that match `filter`.
pub(crate) fn scan_fleet(hub: &Hub, filter: &WorkstreamFilter) -> Result<FleetState> {
    let records;
    let mut selected_ids = None;
    if let WorkstreamFilter::Only(ids) = filter {
        records = ids.iter().filter_map(|id| find_workstream(hub, id)).collect::<Vec<_>>();
        add_ids_and_aliases(selected_ids.insert(ids.iter().cloned().collect()), &records);
    } else {
        records = list_workstreams(hub)?;
    }
    let sessions = read_sessions_oldest_first(hub, selected_ids.as_ref())?;
    let mut local_workstreams = WorkstreamRecords::new();
    for record in records {
        local_workstreams.insert(record.workstream_id.clone(), record);
    }
    for session in &sessions {
        let entry = local_workstreams.entry(session.workstream_id.clone());
        update_from_session(entry.or_insert_with(|| session.to_workstream_record()), session);
    }
    let mut remote_machines = list_machines(hub)?;
    if let Some(ids) = &mut selected_ids {
        for machine in &mut remote_machines {
            machine.workstreams.retain(|record| {
                ids.contains(&record.workstream_id) || record.aliases.iter().any(|alias| ids.contains(alias))
            });
            add_ids_and_aliases(ids, &machine.workstreams);
        }
    }
    let remote_records = remote_machines.iter_mut().flat_map(|machine| &mut machine.workstreams);
    follow_merges(hub, local_workstreams.values_mut().chain(remote_records));
    Ok(FleetState {
        sessions: select_newest_sessions(sessions),
        gone_workstream_ids: list_gone_workstreams(&local_workstreams),
        local_workstreams,
        remote_machines,
        selected_ids,
    })
}

/// A record that was written before its project was merged, or by an older release, has the source's key.
fn follow_merges<'a>(hub: &Hub, records: impl Iterator<Item = &'a mut WorkstreamRecord>) {
    let mut target_by_key: BTreeMap<ProjectKey, ProjectKey> = BTreeMap::new();
    for project_key in records.filter_map(|record| record.project_key.as_mut()) {
        let entry = target_by_key.entry(project_key.clone());
        project_key.clone_from(entry.or_insert_with_key(|key| resolve_merges(hub, key)));
    }
}

fn add_ids_and_aliases(ids: &mut HashSet<WorkstreamId>, records: &[WorkstreamRecord]) {
    for record in records {
        ids.insert(record.workstream_id.clone());
        ids.extend(record.aliases.iter().cloned());
    }
}

/// Lists the newest record of each session that has not ended.
pub(crate) fn list_newest_sessions(hub: &Hub) -> Result<Vec<SessionRecord>> {
    Ok(select_newest_sessions(read_sessions_oldest_first(hub, None)?))
}

fn read_sessions_oldest_first(
    hub: &Hub,
    selected_ids: Option<&HashSet<WorkstreamId>>,
) -> Result<Vec<SessionRecord>> {
    let prefixes = match selected_ids {
        None => vec![String::new()],
        Some(ids) => ids.iter().map(format_file_name_prefix).collect(),
    };
    let files = list_sessions(hub, |file_name| prefixes.iter().any(|prefix| file_name.starts_with(prefix)))?;
    let mut sessions: Vec<SessionRecord> = files.into_iter().map(|file| file.record).collect();
    sessions.sort_by_key(|session| session.last_heartbeat);
    Ok(sessions)
}

fn update_from_session(record: &mut WorkstreamRecord, session: &SessionRecord) {
    if session.last_heartbeat < record.last_heartbeat {
        return;
    }
    record.last_heartbeat = session.last_heartbeat;
    if session.project_key.is_some() {
        record.project_key.clone_from(&session.project_key);
    }
    if !session.branch.is_empty() {
        record.branch.clone_from(&session.branch);
    }
    if !session.worktree_root.is_empty() {
        record.worktree_root.clone_from(&session.worktree_root);
    }
}

/// A session that switched branches is live only on its last one.
fn select_newest_sessions(sessions_oldest_first: Vec<SessionRecord>) -> Vec<SessionRecord> {
    let mut seen_sessions = BTreeSet::new();
    let mut newest_sessions = Vec::new();
    for session in sessions_oldest_first.into_iter().rev() {
        if session.session_id.as_str() == GO_ADOPT_SESSION_ID {
            continue;
        }
        let is_newest = seen_sessions.insert((session.session_id.clone(), session.worktree_root.clone()));
        if is_newest || session.session_id.is_manual() {
            newest_sessions.push(session);
        }
    }
    newest_sessions
}
