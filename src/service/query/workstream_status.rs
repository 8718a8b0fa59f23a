//! Combines the fleet's records with the logs into one status for each workstream.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::model::event_id::EventId;
use crate::model::lifecycle::LiveSet;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::service::snapshot::ProjectLedger;
use crate::store::fleet::scan::FleetState;
use crate::store::fleet::workstreams::{WorkstreamCompletion, WorkstreamRecord};
use crate::util::clock::{SECONDS_PER_DAY, SECONDS_PER_HOUR};
use crate::util::env::get_machine_name;

pub(crate) const IDLE_AFTER_SECONDS: i64 = 4 * SECONDS_PER_HOUR;
const DORMANT_AFTER_SECONDS: i64 = 2 * SECONDS_PER_DAY;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Liveness {
    #[default]
    Active,
    Idle,
    Dormant,
    Gone,
    Merged,
}

impl Liveness {
    fn from_age(age_seconds: i64) -> Self {
        match age_seconds {
            ..IDLE_AFTER_SECONDS => Self::Active,
            IDLE_AFTER_SECONDS..DORMANT_AFTER_SECONDS => Self::Idle,
            DORMANT_AFTER_SECONDS.. => Self::Dormant,
        }
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Idle => "idle",
            Self::Dormant => "dormant",
            Self::Gone => "gone",
            Self::Merged => "merged",
        }
    }
}

impl Serialize for Liveness {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct WorkstreamStatus {
    pub(crate) id: WorkstreamId,
    pub(crate) aliases: Vec<WorkstreamId>,
    /// `None` if only an incomplete record of Go Director mentions the workstream.
    pub(crate) project_key: Option<ProjectKey>,
    pub(crate) liveness: Liveness,
    pub(crate) session_count: u32,
    /// In Unix seconds.
    pub(crate) last_activity_time: i64,
    pub(crate) last_event_id: EventId,
    pub(crate) last_handoff_id: Option<EventId>,
    pub(crate) open_item_count: u32,
    /// Where the workstream was last active. `None` unless the hub is synced with other machines.
    pub(crate) machine_name: Option<String>,
    /// Whether `status` lists the workstream.
    pub(crate) is_visible: bool,
    /// Whether the workstream was completed, and has not been active since.
    pub(crate) is_completed: bool,
}

impl WorkstreamStatus {
    pub(in crate::service) fn has_id(&self, workstream_id: &WorkstreamId) -> bool {
        self.id == *workstream_id || self.aliases.contains(workstream_id)
    }

    pub(in crate::service) fn get_id_and_aliases(&self) -> Vec<WorkstreamId> {
        let mut ids = vec![self.id.clone()];
        ids.extend(self.aliases.iter().cloned());
        ids
    }
}

/// A workstream's record on this or another machine.
struct CheckoutRecord<'a> {
    record: &'a WorkstreamRecord,
    machine_name: Option<&'a str>,
    is_gone: bool,
}

/// Returns the status of every workstream that `fleet` covers, sorted by id. `now` is in Unix seconds.
///
/// No workstream is `Merged` yet, since finding that out can start git.
pub(crate) fn compute_workstream_statuses(
    fleet: &FleetState,
    ledgers: &[ProjectLedger],
    now: i64,
) -> Vec<WorkstreamStatus> {
    let local_machine_name = if fleet.remote_machines.is_empty() { None } else { Some(get_machine_name()) };
    let checkouts = list_checkout_records(fleet, local_machine_name.as_deref());
    let mut table = BuilderTable::default();
    for checkout in &checkouts {
        for alias in &checkout.record.aliases {
            table.current_id_by_alias.insert(alias, &checkout.record.workstream_id);
        }
    }
    for checkout in &checkouts {
        table.get_builder(&checkout.record.workstream_id).add_checkout(checkout);
    }
    for session in &fleet.sessions {
        if now - session.last_heartbeat.as_second() < IDLE_AFTER_SECONDS {
            table.get_builder(&session.workstream_id).status.session_count += 1;
        }
    }
    for project in ledgers {
        table.add_ledger(project, fleet);
    }
    for (alias, current_id) in table.current_id_by_alias {
        table.builders.entry(current_id).or_default().status.aliases.push(alias.clone());
    }
    table.builders.into_iter().map(|(id, builder)| builder.build(id.clone(), now)).collect()
}

fn list_checkout_records<'a>(
    fleet: &'a FleetState,
    local_machine_name: Option<&'a str>,
) -> Vec<CheckoutRecord<'a>> {
    let mut checkouts = Vec::new();
    for (workstream_id, record) in &fleet.local_workstreams {
        let is_gone = fleet.gone_workstream_ids.contains(workstream_id);
        checkouts.push(CheckoutRecord { record, machine_name: local_machine_name, is_gone });
    }
    for machine in &fleet.remote_machines {
        for record in &machine.workstreams {
            checkouts.push(CheckoutRecord {
                record,
                machine_name: Some(&machine.name),
                is_gone: record.is_gone,
            });
        }
    }
    checkouts
}

#[derive(Default)]
struct BuilderTable<'a> {
    current_id_by_alias: BTreeMap<&'a WorkstreamId, &'a WorkstreamId>,
    builders: BTreeMap<&'a WorkstreamId, WorkstreamStatusBuilder<'a>>,
}

impl<'a> BuilderTable<'a> {
    fn get_builder(&mut self, id_or_alias: &'a WorkstreamId) -> &mut WorkstreamStatusBuilder<'a> {
        let current_id = self.current_id_by_alias.get(id_or_alias).copied().unwrap_or(id_or_alias);
        self.builders.entry(current_id).or_default()
    }

    fn add_ledger(&mut self, project: &'a ProjectLedger, fleet: &FleetState) {
        let ledger = &project.ledger;
        for summary in ledger.get_summary().iter_nonempty_workstreams() {
            if !fleet.covers_workstream(&summary.id) {
                continue;
            }
            let status = &mut self.get_builder(&summary.id).status;
            status.last_activity_time = status.last_activity_time.max(summary.last_event_time);
            status.last_event_id = status.last_event_id.max(summary.last_event_id);
            status.last_handoff_id = status.last_handoff_id.max(summary.last_handoff_id);
            status.project_key.get_or_insert_with(|| project.project_key.clone());
        }
        for row in ledger.get_live_rows(LiveSet::OpenItems) {
            let workstream_id = ledger.get_workstream_id(&row);
            if fleet.covers_workstream(workstream_id) {
                let builder = self.get_builder(workstream_id);
                builder.status.open_item_count += 1;
                builder.has_escalation |= row.is_in_set(LiveSet::OpenEscalations);
            }
        }
        for row in ledger.get_live_rows(LiveSet::ResumePoints) {
            let workstream_id = ledger.get_workstream_id(&row);
            if fleet.covers_workstream(workstream_id) {
                self.get_builder(workstream_id).has_resume_point = true;
            }
        }
    }
}

#[derive(Default)]
struct WorkstreamStatusBuilder<'a> {
    status: WorkstreamStatus,
    checkout_count: u32,
    gone_checkout_count: u32,
    last_heartbeat: Timestamp,
    heartbeats: Vec<Timestamp>,
    completions: Vec<&'a WorkstreamCompletion>,
    has_escalation: bool,
    has_resume_point: bool,
}

impl<'a> WorkstreamStatusBuilder<'a> {
    fn add_checkout(&mut self, checkout: &CheckoutRecord<'a>) {
        let record = checkout.record;
        self.checkout_count += 1;
        self.gone_checkout_count += u32::from(checkout.is_gone);
        if record.last_heartbeat >= self.last_heartbeat {
            self.last_heartbeat = record.last_heartbeat;
            self.status.machine_name = checkout.machine_name.map(str::to_owned);
        }
        if self.status.project_key.is_none() {
            self.status.project_key.clone_from(&record.project_key);
        }
        self.heartbeats.push(record.last_heartbeat);
        self.completions.extend(&record.completion);
    }

    fn build(self, id: WorkstreamId, now: i64) -> WorkstreamStatus {
        let last_activity_time = self.status.last_activity_time.max(self.last_heartbeat.as_second());
        let is_gone = self.checkout_count > 0 && self.gone_checkout_count == self.checkout_count;
        let liveness = if is_gone { Liveness::Gone } else { Liveness::from_age(now - last_activity_time) };
        let is_completed = self.completions.iter().any(|completion| {
            self.heartbeats.iter().all(|heartbeat| completion.is_after_heartbeat(*heartbeat))
                && completion.last_event_id >= self.status.last_event_id
        });
        // Go Director keeps no record of a workstream between turns, so the log also counts as evidence.
        let is_in_progress = self.checkout_count > 0
            || self.status.open_item_count > 0
            || self.has_resume_point
            || (liveness != Liveness::Dormant && !id.is_house());
        let is_visible = self.has_escalation || (is_in_progress && !is_completed && !id.is_imported());
        WorkstreamStatus { id, liveness, last_activity_time, is_visible, is_completed, ..self.status }
    }
}
