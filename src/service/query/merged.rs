//! Finds the workstreams whose branch is merged, and that have had no handoff since and have no live session.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::merge_check::MergeChecker;
use super::workstream_status::IDLE_AFTER_SECONDS;
use crate::model::event_id::EventId;
use crate::model::lifecycle::LiveSet;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::row::EventRow;
use crate::model::scope::Scope;
use crate::service::snapshot::HubSnapshot;
use crate::store::fleet::scan::{FleetState, list_newest_sessions};
use crate::store::fleet::workstreams::{WorkstreamRecord, find_workstream};
use crate::store::hub::Hub;
use crate::store::ledger::Ledger;
use crate::store::merge_cache::{MergeCache, MergeVerdict};
use crate::util::error::Result;

/// A quick check covers the newest resume points: this many that are merged, and this many that are not.
const QUICK_CHECK_WORKSTREAM_COUNT: usize = 8;
const QUICK_CHECK_TIMEOUT: Duration = Duration::from_millis(500);

/// When the merged branches of a project were merged.
#[derive(Debug)]
pub(crate) struct MergeTimes {
    cache: MergeCache,
    /// Whether a quick check stopped waiting for git, so that some verdicts are outdated.
    pub(crate) is_timed_out: bool,
}

impl MergeTimes {
    fn from_checker(checker: MergeChecker) -> Self {
        let is_timed_out = checker.is_timed_out;
        Self { cache: checker.into_cache(), is_timed_out }
    }

    /// Returns the time in Unix milliseconds, if the workstream's branch is merged.
    pub(crate) fn find_merge_time(&self, id_or_alias: &WorkstreamId) -> Option<i64> {
        self.cache.find_merge_time(id_or_alias)
    }

    pub(super) fn is_merged_after(
        &self,
        id_or_alias: &WorkstreamId,
        last_handoff_id: Option<EventId>,
    ) -> bool {
        let Some(merge_time) = self.find_merge_time(id_or_alias) else {
            return false;
        };
        last_handoff_id.is_none_or(|id| id.get_unix_milliseconds() <= merge_time)
    }
}

/// A project's resume points, sorted by id.
#[derive(Debug, Default)]
pub(crate) struct ResumePointRows {
    pub(crate) merged_rows: Vec<EventRow>,
    pub(crate) unmerged_rows: Vec<EventRow>,
}

/// Divides the project's resume points by whether their workstream is merged.
///
/// It is fast enough for a hook. The caller's own workstream can be merged until its session has a record.
pub(crate) fn partition_resume_points(
    snapshot: &HubSnapshot,
    project_key: &ProjectKey,
) -> Result<ResumePointRows> {
    let merge_times = get_merge_times(snapshot, project_key)?;
    let ledger = snapshot.get_ledger(project_key)?;
    let mut merged_rows = ledger.get_live_rows(LiveSet::ResumePoints);
    let mut unmerged_rows: Vec<EventRow> = merged_rows
        .extract_if(.., |row| !merge_times.is_merged_after(ledger.get_workstream_id(row), Some(row.id)))
        .collect();
    if merged_rows.is_empty() {
        return Ok(ResumePointRows { merged_rows, unmerged_rows });
    }

    let cache = &merge_times.cache;
    let mut continued_hashes = HashSet::new();
    for row in &unmerged_rows {
        continued_hashes.insert(cache.get_current_hash(ledger.get_workstream_id(row)));
    }
    for session in list_newest_sessions(snapshot.get_hub())? {
        if snapshot.get_unix_seconds() - session.last_heartbeat.as_second() < IDLE_AFTER_SECONDS {
            continued_hashes.insert(cache.get_current_hash(&session.workstream_id));
        }
    }
    unmerged_rows.extend(merged_rows.extract_if(.., |row| {
        continued_hashes.contains(&cache.get_current_hash(ledger.get_workstream_id(row)))
    }));
    unmerged_rows.sort_by_key(|row| row.id);
    Ok(ResumePointRows { merged_rows, unmerged_rows })
}

/// Returns the result of [`check_all_merges`] if the snapshot has one, and of a quick check otherwise.
pub(crate) fn get_merge_times(snapshot: &HubSnapshot, project_key: &ProjectKey) -> Result<Arc<MergeTimes>> {
    snapshot.get_merge_time_cache().get_or_try_insert_with(project_key, || {
        let ledger = snapshot.get_ledger(project_key)?;
        Ok(Arc::new(check_newest_workstreams(snapshot.get_hub(), project_key, &ledger)))
    })
}

/// Checks every workstream in `scope`, without a timeout. Call it before any other query of `snapshot`.
pub(crate) fn check_all_merges(snapshot: &HubSnapshot, scope: &Scope) -> Result<()> {
    let fleet = snapshot.get_fleet_state()?;
    for project in snapshot.get_ledgers(scope)? {
        snapshot.get_merge_time_cache().get_or_try_insert_with(&project.project_key, || {
            Ok(Arc::new(check_project(snapshot.get_hub(), fleet, &project.project_key, &project.ledger)))
        })?;
    }
    Ok(())
}

fn check_newest_workstreams(hub: &Hub, project_key: &ProjectKey, ledger: &Ledger) -> MergeTimes {
    let deadline = Instant::now() + QUICK_CHECK_TIMEOUT;
    let mut checker = MergeChecker::new(hub, project_key, Some(deadline));
    let resume_points = ledger.get_live_rows(LiveSet::ResumePoints);
    let mut unchecked_ids = resume_points.iter().rev().map(|row| ledger.get_workstream_id(row));
    let mut merged_count = 0;
    loop {
        let mut records = Vec::new();
        let mut unmerged_ids = Vec::new();
        while unmerged_ids.len() < QUICK_CHECK_WORKSTREAM_COUNT
            && let Some(workstream_id) = unchecked_ids.next()
        {
            if checker.is_merged(workstream_id) {
                merged_count += 1;
                if merged_count > QUICK_CHECK_WORKSTREAM_COUNT {
                    continue;
                }
            } else {
                unmerged_ids.push(workstream_id);
            }
            records.extend(find_workstream(hub, workstream_id));
        }
        checker.check_workstreams(&records.iter().collect::<Vec<_>>());
        // Older resume points take the place of those that turned out to be merged.
        if !unmerged_ids.iter().any(|workstream_id| checker.is_merged(workstream_id)) {
            return MergeTimes::from_checker(checker);
        }
        if Instant::now() >= deadline {
            checker.is_timed_out = true;
            return MergeTimes::from_checker(checker);
        }
    }
}

fn check_project(hub: &Hub, fleet: &FleetState, project_key: &ProjectKey, ledger: &Ledger) -> MergeTimes {
    let resume_points = ledger.get_live_rows(LiveSet::ResumePoints);
    let resumable_ids: HashSet<&WorkstreamId> =
        resume_points.iter().map(|row| ledger.get_workstream_id(row)).collect();
    let mut checker = MergeChecker::new(hub, project_key, None);
    let mut records: Vec<&WorkstreamRecord> = fleet.local_workstreams.values().collect();
    records.retain(|record| needs_verdict(record, project_key, &resumable_ids));
    checker.check_workstreams(&records);

    // A branch that only another machine has gets that machine's verdict.
    for record in fleet.remote_machines.iter().flat_map(|machine| &machine.workstreams) {
        if record.merge_time.is_some()
            && needs_verdict(record, project_key, &resumable_ids)
            && !fleet.local_workstreams.contains_key(&record.workstream_id)
        {
            let aliases = record.aliases.clone();
            let verdict = MergeVerdict { aliases, merge_time: record.merge_time, ..MergeVerdict::default() };
            checker.cache.set_verdict(&record.workstream_id, verdict);
            records.push(record);
        }
    }
    let checked_ids: Vec<&WorkstreamId> = records.iter().map(|record| &record.workstream_id).collect();
    checker.cache.retain_verdicts(&checked_ids);
    MergeTimes::from_checker(checker)
}

/// Completed workstreams accumulate over the years, so they need none unless they have a resume point.
fn needs_verdict(
    record: &WorkstreamRecord,
    project_key: &ProjectKey,
    resumable_ids: &HashSet<&WorkstreamId>,
) -> bool {
    record.project_key.as_ref() == Some(project_key)
        && (!record.is_completed() || resumable_ids.contains(&record.workstream_id))
}
