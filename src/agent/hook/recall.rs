//! Pushes the events that relate to a prompt or a file, each once per context, and gives a subagent its rules.

use std::sync::Arc;

use super::listed_ids::find_listed_ids;
use super::payload::HookPayload;
use super::transcript::read_subagent_task;
use crate::model::charter::is_unedited_template;
use crate::model::event_id::{EventId, EventIdPrefix};
use crate::model::names::ProjectKey;
use crate::model::scope::Scope;
use crate::service::query::pins::list_pinned_decisions;
use crate::service::query::relevance::{RelevanceQuery, find_relevant_events};
use crate::service::query::unrecorded::is_attributed_to_session;
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::fleet::memory::{LockedMemory, Memory, MemoryFile, MemoryItem};
use crate::store::ledger::{FoldedEvent, SortOrder};
use crate::util::diagnostics::Code;
use crate::util::error::Result;
use crate::util::limits::MAX_SESSION_CONTEXT_BYTES;
use crate::view::catalog::{BuiltinView, View};
use crate::view::renderer::{RenderRequest, RunMode, ViewRenderer};

/// The option that selects the view's layout.
const OCCASION_FACT: &str = "occasion";
const SUBAGENT_START_OCCASION: &str = "subagent-start";
/// Bounds the cost of a push in a session that is resumed after many writes.
const MAX_OWN_EVENT_SCAN_ROWS: usize = 500;

/// What an agent has just been told, or has just touched.
#[derive(Debug)]
pub(super) struct PushTrigger<'a> {
    pub(super) prompt: &'a str,
    pub(super) paths: &'a [String],
    /// The space that is left in the hook's response.
    pub(super) max_bytes: usize,
}

/// The pushes of the session or subagent that a payload comes from.
#[derive(Debug)]
pub(super) struct Recall<'a> {
    workspace: &'a Workspace,
    project_key: &'a ProjectKey,
    payload: &'a HookPayload,
    memory_file: MemoryFile,
}

impl<'a> Recall<'a> {
    pub(super) fn new(
        workspace: &'a Workspace,
        project_key: &'a ProjectKey,
        payload: &'a HookPayload,
    ) -> Self {
        let memory_file = MemoryFile::new(workspace.get_hub(), &payload.session_id, payload.get_agent_id());
        Self { workspace, project_key, payload, memory_file }
    }

    /// Records the events that `text` lists, which the agent receives by other means than a push.
    pub(super) fn record_given_text(&self, text: &str) -> Result<()> {
        if find_listed_ids(text).is_empty() {
            return Ok(());
        }
        record_listed_events(&mut self.memory_file.lock_memory()?, text)
    }

    /// As `record_given_text`, for the text that a context starts with. A resumed context keeps its memory.
    pub(super) fn record_start_text(&self, text: &str) -> Result<()> {
        let mut memory = self.memory_file.lock_memory()?;
        if self.payload.is_context_reset() {
            memory.clear_items()?;
            // A subagent's task is no longer in its context.
            memory.add_items(&[MemoryItem::Task])?;
        }
        if memory.get_memory().get_start_id().is_none() {
            memory
                .add_items(&[MemoryItem::Start(EventId::generate(self.workspace.get_clock().get_time()))])?;
        }
        record_listed_events(&mut memory, text)
    }

    /// Returns the related events that the context lacks, or an empty string.
    ///
    /// Without a prompt, it reads the log only if the agent has not touched one of the files before.
    pub(super) fn build_push(&self, trigger: &PushTrigger) -> Result<String> {
        if trigger.prompt.is_empty() && trigger.paths.is_empty() {
            return Ok(String::new());
        }
        let mut memory = self.memory_file.read_memory()?;
        let mut new_paths = trigger.paths.to_vec();
        new_paths.retain(|path| !memory.contains(MemoryItem::File(self.project_key, path)));
        if (trigger.prompt.is_empty() && new_paths.is_empty()) || !self.are_pushes_enabled()? {
            return Ok(String::new());
        }
        if self.payload.is_from_subagent() && !memory.contains(MemoryItem::Task) {
            self.record_subagent_task()?;
            memory = self.memory_file.read_memory()?;
        }

        // Ranking and loading the view take most of the time, so they precede the lock.
        let snapshot = HubSnapshot::open(self.workspace);
        let mut known_events = KnownEvents::new(&memory);
        known_events.ids = self.list_own_event_ids(&snapshot, &memory)?;
        let event_ids = self.find_event_ids(&snapshot, trigger.prompt, &new_paths, &known_events)?;
        let text = self.claim_events(&snapshot, event_ids, trigger.max_bytes)?;
        if !new_paths.is_empty() {
            let items: Vec<_> =
                new_paths.iter().map(|path| MemoryItem::File(self.project_key, path)).collect();
            self.memory_file.lock_memory()?.add_items(&items)?;
        }
        Ok(text)
    }

    /// Returns the events that relate to the task of a subagent that has no id yet, or an empty string.
    pub(super) fn build_task_push(&self, trigger: &PushTrigger) -> Result<String> {
        if !self.are_pushes_enabled()? {
            return Ok(String::new());
        }
        let snapshot = HubSnapshot::open(self.workspace);
        // The subagent gets these at its start.
        let known_events = KnownEvents { prefixes: Vec::new(), ids: self.list_pinned_ids(&snapshot)? };
        let event_ids = self.find_event_ids(&snapshot, trigger.prompt, trigger.paths, &known_events)?;
        if event_ids.is_empty() {
            return Ok(String::new());
        }
        let request = self.create_request(event_ids, trigger.max_bytes);
        ViewRenderer::new(self.workspace, &snapshot)?
            .render_text(&View::from_builtin(BuiltinView::Recall), &request)
    }

    /// Returns the charter's risk line and the pinned decisions, or an empty string if there are none.
    pub(super) fn build_subagent_rules(&self) -> Result<String> {
        let snapshot = HubSnapshot::open(self.workspace);
        let pinned_ids = self.list_pinned_ids(&snapshot)?;
        let charter = snapshot.get_charter(self.project_key).unwrap_or_default();
        let mut text = String::new();
        if !pinned_ids.is_empty() || !is_unedited_template(&charter) {
            let mut view = View::from_builtin(BuiltinView::Recall);
            view.add_fact(OCCASION_FACT, None, SUBAGENT_START_OCCASION);
            let request = self.create_request(pinned_ids, MAX_SESSION_CONTEXT_BYTES);
            text = ViewRenderer::new(self.workspace, &snapshot)?.render_text(&view, &request)?;
        }
        if let Err(error) = self.record_start_text(&text) {
            self.workspace.get_diagnostics().add_warning(Code::Hook, &error);
        }
        Ok(text)
    }

    fn are_pushes_enabled(&self) -> Result<bool> {
        Ok(self.workspace.load_config()?.recall.push != Some(false))
    }

    /// The hook that added events to the task could not record them, since the subagent had no id.
    fn record_subagent_task(&self) -> Result<()> {
        let task = read_subagent_task(&self.payload.transcript_path, self.payload.get_agent_id())
            .unwrap_or_default();
        let mut memory = self.memory_file.lock_memory()?;
        record_listed_events(&mut memory, &task)?;
        memory.add_items(&[MemoryItem::Task])
    }

    /// Lists the events that the session has written since its context started.
    fn list_own_event_ids(&self, snapshot: &HubSnapshot, memory: &Memory) -> Result<Vec<EventId>> {
        // An event does not name the subagent that wrote it.
        if self.payload.is_from_subagent() {
            return Ok(Vec::new());
        }
        let ledger = snapshot.get_ledger(self.project_key)?;
        let start_id = memory.get_start_id().unwrap_or_default();
        let mut rows = ledger.read_page(None, SortOrder::NewestFirst, MAX_OWN_EVENT_SCAN_ROWS)?;
        rows.retain(|row| row.id > start_id);
        let session_hash = self.payload.session_id.compute_hash();
        let hash_finder = memchr::memmem::Finder::new(&session_hash);
        ledger.filter_map_events(
            &rows,
            |_, line| hash_finder.find(line).is_some(),
            |FoldedEvent { row, event }| {
                if is_attributed_to_session(&event, &session_hash) { Ok(Some(row.id)) } else { Ok(None) }
            },
        )
    }

    fn list_pinned_ids(&self, snapshot: &HubSnapshot) -> Result<Vec<EventId>> {
        let ledger = snapshot.get_ledger(self.project_key)?;
        Ok(list_pinned_decisions(&ledger)?.iter().map(|row| row.id).collect())
    }

    fn find_event_ids(
        &self,
        snapshot: &Arc<HubSnapshot>,
        prompt: &str,
        paths: &[String],
        known_events: &KnownEvents,
    ) -> Result<Vec<EventId>> {
        let query = RelevanceQuery { prompt, paths, is_known: &|id| known_events.contains(id) };
        let events = find_relevant_events(self.workspace, snapshot, self.project_key, &query)?;
        Ok(events.iter().map(|event| event.row.id).collect())
    }

    /// Renders and records those of `event_ids` that no parallel hook has pushed in the meantime.
    fn claim_events(
        &self,
        snapshot: &Arc<HubSnapshot>,
        mut event_ids: Vec<EventId>,
        max_bytes: usize,
    ) -> Result<String> {
        if event_ids.is_empty() {
            return Ok(String::new());
        }
        let view = View::from_builtin(BuiltinView::Recall);
        let renderer = ViewRenderer::new(self.workspace, snapshot)?;
        renderer.precompile_view(&view)?;

        let mut memory = self.memory_file.lock_memory()?;
        let known_events = KnownEvents::new(memory.get_memory());
        event_ids.retain(|&id| !known_events.contains(id));
        let text = renderer.render_text(&view, &self.create_request(event_ids, max_bytes))?;
        record_listed_events(&mut memory, &text)?;
        Ok(text)
    }

    fn create_request(&self, recalled_ids: Vec<EventId>, max_bytes: usize) -> RenderRequest {
        RenderRequest {
            recalled_ids,
            max_output_bytes: Some(max_bytes),
            run_mode: RunMode::Hook,
            ..RenderRequest::for_scope(self.workspace, Scope::Project(self.project_key.clone()))
        }
    }
}

#[derive(Debug)]
struct KnownEvents {
    prefixes: Vec<EventIdPrefix>,
    ids: Vec<EventId>,
}

impl KnownEvents {
    fn new(memory: &Memory) -> Self {
        Self { prefixes: memory.list_event_prefixes(), ids: Vec::new() }
    }

    fn contains(&self, id: EventId) -> bool {
        self.ids.contains(&id) || self.prefixes.iter().any(|prefix| prefix.range.contains(&id))
    }
}

fn record_listed_events(memory: &mut LockedMemory, text: &str) -> Result<()> {
    let items: Vec<MemoryItem> = find_listed_ids(text).into_iter().map(MemoryItem::Event).collect();
    memory.add_items(&items)
}
