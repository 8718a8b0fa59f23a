//! What the host knows about a session besides the ledger's events. `wit/projection.wit` lists the names.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::display::{TextForm, to_display_event, to_display_name, to_display_text};
use super::merged::partition_resume_points;
use super::stage::find_project_stage;
use super::unrecorded::describe_unrecorded_commits;
use super::workstream_status::{IDLE_AFTER_SECONDS, Liveness, compute_workstream_statuses};
use crate::git::head_commit::{count_gained_commits, read_head_sha};
use crate::model::charter::is_unedited_template;
use crate::model::event::Event;
use crate::model::field;
use crate::model::lifecycle::LiveSet;
use crate::model::names::{ProjectKey, SessionId, WorkstreamId};
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::commit_count_cache::CommitCountEntry;
use crate::store::fleet::scan::{FleetState, scan_fleet};
use crate::store::identity::Checkout;
use crate::store::ledger::Ledger;
use crate::store::project::settings::read_settings;
use crate::util::diagnostics::Code;
use crate::util::env::get_machine_name;
use crate::util::error::{Context, Result};
use crate::util::process::{find_executable, quote_shell_path};

const MAX_DESCRIBED_RESUME_POINT_COUNT: usize = 3;
/// As many as the built-in `session` view lists.
const MAX_UNMERGED_RESUME_POINT_COUNT: usize = 32;
/// Checking whether a workstream is gone inspects its worktree, and deleted workstreams accumulate.
const MAX_INSPECTED_WORKSTREAM_COUNT: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct SessionFact {
    pub(crate) name: &'static str,
    /// The id of the event, workstream or commit that the fact is about.
    pub(crate) subject: Option<String>,
    /// Masked and escaped.
    pub(crate) value: String,
}

impl SessionFact {
    pub(crate) fn new(name: &'static str, value: impl ToString) -> Self {
        Self { name, subject: None, value: value.to_string() }
    }

    fn with_subject(self, subject: impl ToString) -> Self {
        Self { subject: Some(to_display_name(subject.to_string())), ..self }
    }
}

/// Returns `None` if the charter has text to show.
pub(crate) fn describe_charter(snapshot: &HubSnapshot, project_key: &ProjectKey) -> Option<SessionFact> {
    match snapshot.read_charter(project_key) {
        Ok(Some(charter)) if !is_unedited_template(&charter) => None,
        Ok(_) => Some(SessionFact::new("charter-unwritten", "")),
        Err(error) => {
            snapshot.get_hub().get_diagnostics().add_error(Code::Read, &error);
            Some(SessionFact::new("charter-error", to_display_text(error.format_with_hints())))
        }
    }
}

/// Lists the facts that depend on the checkout, the fleet or the environment.
pub(crate) fn list_session_facts(
    workspace: &Workspace,
    snapshot: &HubSnapshot,
    checkout: &Checkout,
    session_id: &SessionId,
) -> Result<Vec<SessionFact>> {
    let ledger = snapshot.get_ledger(&checkout.identity.project_key)?;
    let mut collector = FactCollector {
        workspace,
        snapshot,
        checkout,
        session_id,
        ledger: &ledger,
        own_ids: checkout.get_own_workstream_ids(),
        facts: Vec::new(),
    };
    collector.add_ledger_facts()?;
    collector.add_resume_point_facts()?;
    // The session needs the ledger's state even if these fail.
    let results = [
        collector.add_fleet_facts(),
        collector.add_unmerged_resume_points(),
        collector.add_unrecorded_commits(),
        collector.add_binary_path(),
    ];
    for result in results {
        if let Err(error) = result {
            workspace.get_diagnostics().add_warning(Code::Hook, &error);
        }
    }
    Ok(collector.facts)
}

/// Lists a fact for each resume point of another workstream that is merged.
pub(crate) fn list_merged_resume_point_facts(
    snapshot: &HubSnapshot,
    checkout: &Checkout,
) -> Result<Vec<SessionFact>> {
    let project_key = &checkout.identity.project_key;
    let ledger = snapshot.get_ledger(project_key)?;
    let own_ids = checkout.get_own_workstream_ids();
    let mut facts = Vec::new();
    for row in partition_resume_points(snapshot, project_key)?.merged_rows {
        if !own_ids.contains(ledger.get_workstream_id(&row)) {
            facts.push(SessionFact::new("merged-resume-point", "").with_subject(row.id));
        }
    }
    Ok(facts)
}

struct FactCollector<'a> {
    workspace: &'a Workspace,
    snapshot: &'a HubSnapshot,
    checkout: &'a Checkout,
    session_id: &'a SessionId,
    ledger: &'a Ledger,
    own_ids: Vec<WorkstreamId>,
    facts: Vec<SessionFact>,
}

impl FactCollector<'_> {
    fn add_ledger_facts(&mut self) -> Result<()> {
        let project_key = &self.checkout.identity.project_key;
        if let Some(stage) = find_project_stage(self.snapshot, project_key, TextForm::Display)? {
            self.facts.push(SessionFact::new("stage", stage));
        }
        if read_settings(self.snapshot.get_hub(), project_key).is_archived {
            self.facts.push(SessionFact::new("project-archived", ""));
        }
        let skipped_line_count = self.ledger.get_summary().skipped_line_count;
        if skipped_line_count > 0 {
            self.facts.push(SessionFact::new("skipped-lines", skipped_line_count));
        }
        Ok(())
    }

    fn add_resume_point_facts(&mut self) -> Result<()> {
        let rows = self.ledger.get_live_rows_for_workstreams(LiveSet::ResumePoints, &self.own_ids);
        if rows.is_empty() {
            return Ok(());
        }
        let head_sha = read_head_sha(&self.checkout.worktree);
        let local_machine_name = to_display_text(get_machine_name());
        for row in rows.iter().rev().take(MAX_DESCRIBED_RESUME_POINT_COUNT) {
            let handoff = to_display_event(self.ledger.read_event(row)?.event);
            if let Some(next_action) = handoff.get_text_field(field::NEXT) {
                self.facts.push(SessionFact::new("next-action", next_action).with_subject(row.id));
            }
            if let Some(machine_name) = handoff.get_text_field(field::MACHINE)
                && machine_name != local_machine_name
            {
                self.facts.push(SessionFact::new("machine", machine_name).with_subject(row.id));
            }
            if let Some(head_sha) = &head_sha {
                let result = self.count_commits_since(&handoff, head_sha);
                if let Some(count) = self.workspace.get_diagnostics().ignore_failure(result) {
                    self.facts.push(SessionFact::new("commits-since", count).with_subject(row.id));
                }
            }
        }
        Ok(())
    }

    /// Starts git only if `head_sha` is neither the handoff's commit nor that of the last count.
    fn count_commits_since(&self, handoff: &Event, head_sha: &str) -> Result<usize> {
        let base_sha = handoff.get_text_field(field::HEAD);
        if base_sha == Some(head_sha) {
            return Ok(0);
        }
        let entry = CommitCountEntry::for_head(
            &self.workspace.get_directories().cache_directory,
            handoff.id,
            head_sha,
        );
        if let Some(count) = entry.read_count() {
            return Ok(count);
        }
        let count =
            count_gained_commits(&self.checkout.worktree, head_sha, base_sha, handoff.get_unix_seconds())?;
        self.workspace.get_diagnostics().ignore_failure(entry.write_count(count));
        Ok(count)
    }

    fn add_fleet_facts(&mut self) -> Result<()> {
        let mut workstream_ids = self.select_open_item_writers();
        workstream_ids.extend_from_slice(&self.own_ids);
        let fleet = scan_fleet(self.snapshot.get_hub(), &WorkstreamFilter::Only(workstream_ids))?;
        let session_count = self.count_concurrent_sessions(&fleet);
        if session_count > 0 {
            self.facts.push(SessionFact::new("concurrent-sessions", session_count));
        }
        if fleet.gone_workstream_ids.is_empty() {
            return Ok(());
        }
        let ledgers =
            self.snapshot.get_ledgers(&Scope::Project(self.checkout.identity.project_key.clone()))?;
        for status in compute_workstream_statuses(&fleet, &ledgers, self.snapshot.get_unix_seconds()) {
            let is_gone = status.is_visible && status.liveness == Liveness::Gone;
            if is_gone && status.open_item_count > 0 && !self.own_ids.contains(&status.id) {
                self.facts.push(
                    SessionFact::new("gone-workstream", status.open_item_count).with_subject(status.id),
                );
            }
        }
        Ok(())
    }

    /// Selects the most recently active of the other workstreams that have open items.
    fn select_open_item_writers(&self) -> Vec<WorkstreamId> {
        let rows = self.ledger.get_live_rows(LiveSet::OpenItems);
        let writer_ids: BTreeSet<&WorkstreamId> =
            rows.iter().map(|row| self.ledger.get_workstream_id(row)).collect();
        let mut writers: Vec<_> = self.ledger.get_summary().iter_nonempty_workstreams().collect();
        writers.retain(|writer| writer_ids.contains(&writer.id) && !self.own_ids.contains(&writer.id));
        writers.sort_by_key(|writer| Reverse(writer.last_event_id));
        writers.iter().take(MAX_INSPECTED_WORKSTREAM_COUNT).map(|writer| writer.id.clone()).collect()
    }

    fn count_concurrent_sessions(&self, fleet: &FleetState) -> usize {
        let mut session_count = 0;
        for session in &fleet.sessions {
            let idle_seconds = self.snapshot.get_unix_seconds() - session.last_heartbeat.as_second();
            if session.session_id != *self.session_id
                && self.own_ids.contains(&session.workstream_id)
                && idle_seconds < IDLE_AFTER_SECONDS
            {
                session_count += 1;
            }
        }
        session_count
    }

    /// Merged resume points accumulate, so this names the others, which spares the view reading them all.
    fn add_unmerged_resume_points(&mut self) -> Result<()> {
        let own_rows = self.ledger.get_live_rows_for_workstreams(LiveSet::ResumePoints, &self.own_ids);
        if self.ledger.count_live_rows(LiveSet::ResumePoints) == own_rows.len() {
            return Ok(());
        }
        let mut resume_points = partition_resume_points(self.snapshot, &self.checkout.identity.project_key)?;
        if resume_points.merged_rows.is_empty() {
            return Ok(());
        }
        let rows = &mut resume_points.unmerged_rows;
        rows.retain(|row| !self.own_ids.contains(self.ledger.get_workstream_id(row)));
        self.facts.push(SessionFact::new("unmerged-resume-point-count", rows.len()));
        for row in rows.iter().rev().take(MAX_UNMERGED_RESUME_POINT_COUNT) {
            self.facts.push(SessionFact::new("unmerged-resume-point", "").with_subject(row.id));
        }
        Ok(())
    }

    fn add_unrecorded_commits(&mut self) -> Result<()> {
        if let Some(commits) = describe_unrecorded_commits(self.snapshot, self.checkout, self.session_id)? {
            let fact = SessionFact::new("unrecorded-commits", commits.commit_count);
            self.facts.push(fact.with_subject(commits.newest_sha));
        }
        Ok(())
    }

    fn add_binary_path(&mut self) -> Result<()> {
        if find_executable("director").is_none() {
            let path = std::env::current_exe().context("cannot find the path of the director binary")?;
            self.facts.push(SessionFact::new("binary-path", to_display_name(quote_shell_path(&path))));
        }
        Ok(())
    }
}
