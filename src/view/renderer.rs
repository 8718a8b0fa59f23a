//! Resolves the view for a request and runs it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use wasmtime::component::Component;

use super::catalog::{BuiltinView, View, ViewSource};
use super::composition::{CallContext, ViewComposer};
use super::repo_views::RepoViews;
use super::runtime::deadline::Deadline;
use super::runtime::error::ViewError;
pub(crate) use super::runtime::guest_log::GuestLog;
pub(crate) use super::runtime::retention::retain_builtin_components;
use super::runtime::session_api::SessionInputs;
use super::runtime::{CompilePolicy, LinkedComponent, OutputTarget, Pass, RunParameters, ViewRuntime};
pub(crate) use super::runtime::{RenderOutput, RunMode};
use super::session_start::SESSION_PLUGIN_TIMEOUT;
use super::trust::find_trusted_repo_views;
use crate::config::user::UserConfig;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::service::background::{BackgroundJob, spawn_job};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::util::diagnostics::Code;
use crate::util::error::{Error, ErrorKind, Result};
use crate::util::memo_cache::MemoCache;

#[derive(Clone, Debug)]
pub(crate) struct RenderRequest {
    pub(crate) scope: Scope,
    pub(crate) workstreams: WorkstreamFilter,
    /// The events that the interface's `recalled` returns.
    pub(crate) recalled_ids: Vec<EventId>,
    /// The view receives this as its `budget`, and fails if its output is longer.
    pub(crate) max_output_bytes: Option<usize>,
    pub(crate) run_mode: RunMode,
}

impl RenderRequest {
    /// Creates a command's request for `scope`, and for the caller's workstream if that is in `scope`.
    pub(crate) fn for_scope(workspace: &Workspace, scope: Scope) -> Self {
        Self {
            workstreams: workspace.get_workstream_filter(&scope),
            scope,
            recalled_ids: Vec::new(),
            max_output_bytes: None,
            run_mode: RunMode::Command,
        }
    }
}

#[derive(Debug)]
pub(crate) struct ViewRenderer<'a> {
    workspace: &'a Workspace,
    state: Arc<RendererState>,
    context: CallContext,
}

/// What the renderers of nested runs share with the outermost one.
#[derive(Debug)]
pub(super) struct RendererState {
    snapshot: Arc<HubSnapshot>,
    verification_snapshot: OnceLock<Arc<HubSnapshot>>,
    runtime: ViewRuntime,
    components_by_hash: MemoCache<String, Component>,
    linked_components_by_hash: MemoCache<String, LinkedComponent>,
    trusted_views_by_project: MemoCache<ProjectKey, Option<Arc<RepoViews>>>,
    /// Used without trust, and in place of every configured replacement. Only set for sample data.
    only_repo_views: Option<Arc<RepoViews>>,
    plugin_timer: Mutex<PluginTimer>,
}

#[derive(Debug)]
struct PluginTimer {
    timeout: Duration,
    /// Starts with the first plugin that runs for a hook, and applies to all later ones.
    deadline: Option<Deadline>,
}

impl<'a> ViewRenderer<'a> {
    pub(crate) fn new(workspace: &'a Workspace, snapshot: &Arc<HubSnapshot>) -> Result<Self> {
        let state = RendererState {
            snapshot: Arc::clone(snapshot),
            verification_snapshot: OnceLock::new(),
            runtime: ViewRuntime::new(workspace.get_directories(), workspace.get_diagnostics())?,
            components_by_hash: MemoCache::default(),
            linked_components_by_hash: MemoCache::default(),
            trusted_views_by_project: MemoCache::default(),
            only_repo_views: None,
            plugin_timer: Mutex::new(PluginTimer { timeout: SESSION_PLUGIN_TIMEOUT, deadline: None }),
        };
        Ok(Self::from_state(workspace, Arc::new(state), CallContext::default()))
    }

    fn get_state_mut(&mut self) -> &mut RendererState {
        Arc::get_mut(&mut self.state).expect("the state is shared only during a run")
    }

    pub(super) fn from_state(
        workspace: &'a Workspace,
        state: Arc<RendererState>,
        context: CallContext,
    ) -> Self {
        Self { workspace, state, context }
    }

    /// Returns a renderer with the same snapshot and plugin deadline, which collects its own nested errors.
    pub(super) fn create_sibling(&self) -> Self {
        Self::from_state(self.workspace, Arc::clone(&self.state), CallContext::default())
    }

    /// Returns the failures of the views that runs have rendered since the last call.
    pub(super) fn take_nested_errors(&self) -> Vec<Error> {
        self.context.take_errors()
    }

    pub(super) fn with_only_repo_views(mut self, repo_views: &Arc<RepoViews>) -> Self {
        self.get_state_mut().only_repo_views = Some(Arc::clone(repo_views));
        self
    }

    /// Gives the plugins that run for a hook from now on `timeout` in total.
    pub(crate) fn reset_plugin_timeout(&self, timeout: Duration) {
        *self.state.plugin_timer.lock().unwrap_or_else(PoisonError::into_inner) =
            PluginTimer { timeout, deadline: None };
    }

    /// A built-in view has no deadline, since it is the fallback. Nor has the verification pass, which is slower.
    fn start_deadline(&self, view: &View, request: &RenderRequest, pass: Pass) -> Option<Deadline> {
        if self.context.deadline.is_some() {
            return self.context.deadline;
        }
        if request.run_mode != RunMode::Hook || pass != Pass::Primary || view.source.is_builtin() {
            return None;
        }
        let mut timer = self.state.plugin_timer.lock().unwrap_or_else(PoisonError::into_inner);
        if timer.deadline.is_none() {
            timer.deadline = Some(Deadline::start(timer.timeout));
        }
        timer.deadline
    }

    /// Returns the project's views if they are trusted.
    pub(super) fn find_repo_views(&self, project_key: &ProjectKey) -> Result<Option<Arc<RepoViews>>> {
        if self.state.only_repo_views.is_some() {
            return Ok(self.state.only_repo_views.clone());
        }
        self.state.trusted_views_by_project.get_or_try_insert_with(project_key, || {
            Ok(find_trusted_repo_views(self.workspace, project_key)?.map(Arc::new))
        })
    }

    /// Returns the project's trusted view `name`, which replaces a built-in view or is the repo's own.
    pub(crate) fn find_repo_view(&self, name: &str, project_key: &ProjectKey) -> Result<Option<View>> {
        match self.find_repo_views(project_key)? {
            Some(repo_views) => Ok(repo_views.find_view(name).cloned()),
            None => Ok(None),
        }
    }

    /// Returns the view that the project's repo adds as `name`, or else the built-in view or installed plugin.
    pub(crate) fn find_named_view(&self, name: &str, project_key: Option<&ProjectKey>) -> Result<View> {
        if BuiltinView::parse(name).is_none()
            && let Some(project_key) = project_key
            && let Some(view) = self.find_repo_view(name, project_key)?
        {
            return Ok(view);
        }
        View::find_by_name(self.workspace, name)
    }

    /// As [`View::find_by_name_or_path`], but a name can be one of the project's trusted views.
    pub(crate) fn find_requested_view(&self, name_or_path: &str, scope: &Scope) -> Result<View> {
        if BuiltinView::parse(name_or_path).is_none()
            && let Some(project_key) = scope.get_project_key()
            && let Some(view) = self.find_repo_view(name_or_path, project_key)?
        {
            return Ok(view);
        }
        View::find_by_name_or_path(self.workspace, name_or_path)
    }

    /// Copies the error output of every later run to `guest_log`.
    pub(crate) fn set_guest_log(&mut self, guest_log: &GuestLog) {
        self.get_state_mut().runtime.guest_log = Some(guest_log.clone());
    }

    pub(super) fn get_workspace(&self) -> &'a Workspace {
        self.workspace
    }

    pub(super) fn get_snapshot(&self) -> &HubSnapshot {
        &self.state.snapshot
    }

    pub(super) fn get_pass_snapshot(&self, pass: Pass) -> &Arc<HubSnapshot> {
        let RendererState { snapshot, verification_snapshot, .. } = &*self.state;
        match pass {
            Pass::Primary => snapshot,
            Pass::Verification => {
                verification_snapshot.get_or_init(|| snapshot.create_verification_snapshot())
            }
        }
    }

    /// Makes the later runs of each pass share the entries that they read.
    pub(super) fn enable_entry_cache(&self) {
        self.state.runtime.enable_entry_cache();
    }

    /// Returns the project's trusted override of `builtin`, or else the user's override, or else `builtin`.
    pub(crate) fn resolve_view(
        &self,
        builtin: BuiltinView,
        project_key: Option<&ProjectKey>,
    ) -> Result<View> {
        if let Some(project_key) = project_key
            && let Some(view) = self.find_repo_view(builtin.as_str(), project_key)?
        {
            return Ok(view);
        }
        if self.state.only_repo_views.is_some() {
            return Ok(View::from_builtin(builtin));
        }
        let Some(override_name) = builtin.get_override_name(self.workspace.load_config()?) else {
            return Ok(View::from_builtin(builtin));
        };
        View::find_by_name(self.workspace, override_name).map_err(|error| {
            let config_path = UserConfig::get_path(self.workspace.get_directories());
            let location = format!("{}: [projections] {}", config_path.display(), builtin.as_str());
            // The invalid name is in a file and not in the request, so this is no usage error.
            error.with_context(location).with_kind(ErrorKind::Failure)
        })
    }

    /// Compiles `view`, unless the cache contains its compiled code.
    pub(crate) fn precompile_view(&self, view: &View) -> Result<()> {
        match self.load_component(view, CompilePolicy::Always) {
            Ok(_) => Ok(()),
            Err(error) => Err(self.add_error_context(view, error)),
        }
    }

    pub(crate) fn render_text(&self, view: &View, request: &RenderRequest) -> Result<String> {
        Ok(self.run_view(view, request)?.text)
    }

    pub(crate) fn run_view(&self, view: &View, request: &RenderRequest) -> Result<RenderOutput> {
        self.run_pass(view, request, Pass::Primary)
    }

    pub(super) fn run_pass(&self, view: &View, request: &RenderRequest, pass: Pass) -> Result<RenderOutput> {
        self.run_with_inputs(view, request, pass, None)
    }

    pub(super) fn run_with_inputs(
        &self,
        view: &View,
        request: &RenderRequest,
        pass: Pass,
        session_inputs: Option<&SessionInputs>,
    ) -> Result<RenderOutput> {
        let snapshot = self.get_pass_snapshot(pass);
        view.resolve_options()?;
        if let Scope::Project(project_key) = &request.scope {
            // Loaded first, so that an unreadable log is not reported as a failure of the view.
            snapshot.get_ledger(project_key)?;
        }
        let result = self.load_and_run(view, request, snapshot, pass, session_inputs);
        result.map_err(|error| self.add_error_context(view, error))
    }

    fn load_and_run(
        &self,
        view: &View,
        request: &RenderRequest,
        snapshot: &Arc<HubSnapshot>,
        pass: Pass,
        session_inputs: Option<&SessionInputs>,
    ) -> Result<RenderOutput> {
        // A hook falls back from a plugin to a built-in view, so only the built-in view must be compiled now.
        let deadline = self.start_deadline(view, request, pass);
        let mut policy = CompilePolicy::Always;
        if let Some(deadline) = deadline {
            deadline.ensure_not_expired()?;
            policy = CompilePolicy::SmallOnly(deadline);
        }
        let component = self.link_component(view, policy)?;
        let output_target = if request.max_output_bytes.is_some() && !view.source.is_builtin() {
            OutputTarget::ReplacementDigest
        } else {
            OutputTarget::Other
        };
        let composer = Arc::new(ViewComposer {
            workspace: self.workspace.clone(),
            renderer_state: Arc::clone(&self.state),
            context: self.context.clone(),
            view: Arc::new(view.clone()),
            request: request.clone(),
            pass,
            deadline,
        });
        let options =
            view.resolve_options()?.into_iter().map(|(name, value)| (name, value.to_string())).collect();
        let parameters = RunParameters {
            scope: &request.scope,
            workstreams: &request.workstreams,
            recalled_ids: &request.recalled_ids,
            max_output_bytes: request.max_output_bytes,
            options: &options,
            composer: &composer,
            limits: view.limits,
            deadline,
            should_vary_hash_keys: pass == Pass::Verification
                && !view.source.is_builtin()
                && view.get_template_source().is_none(),
            run_mode: request.run_mode,
            pass,
            output_target,
            session_inputs,
        };
        self.state.runtime.run_component(&component, snapshot, &parameters)
    }

    fn link_component(&self, view: &View, policy: CompilePolicy) -> Result<LinkedComponent> {
        let hash = view.component.get_hash().to_owned();
        self.state.linked_components_by_hash.get_or_try_insert_with(&hash, || {
            self.state.runtime.link_component(&self.load_component(view, policy)?)
        })
    }

    fn load_component(&self, view: &View, policy: CompilePolicy) -> Result<Component> {
        let hash = view.component.get_hash().to_owned();
        self.state.components_by_hash.get_or_try_insert_with(&hash, || {
            if let Some(component) = self.state.runtime.load_component(&view.component, &view.name, policy)? {
                return Ok(component);
            }
            spawn_job(self.workspace, BackgroundJob::Compile);
            Err(ViewError::CompilationPending.into())
        })
    }

    /// Names `view` in `error`, and adds the hint for the cause.
    fn add_error_context(&self, view: &View, mut error: Error) -> Error {
        if let Some(cause) = error.find_source::<ViewError>() {
            if let Some(config_key) = cause.get_limit_config_key() {
                error = error.with_hint(self.format_limit_hint(view, config_key));
            } else if let Some(hint) = cause.get_hint() {
                error = error.with_hint(hint);
            }
        }
        error.with_context(format!("{} failed", view.format_label())).with_kind(ErrorKind::Failure)
    }

    fn format_limit_hint(&self, view: &View, config_key: &str) -> String {
        match view.source {
            ViewSource::Builtin(_) => {
                "prune the ledger with `director resolve` and `director promote`".to_owned()
            }
            ViewSource::RepoView(_) => {
                "a repo view has fixed limits; install the file with `director plugin add` to set its limits"
                    .to_owned()
            }
            ViewSource::UserPlugin(_) | ViewSource::File(_) => format!(
                "unless the plugin has an infinite loop, raise {config_key} under [plugins.{}] in {}",
                view.name,
                UserConfig::get_path(self.workspace.get_directories()).display()
            ),
        }
    }

    /// Renders the brief of `scope`. In the hub's brief, a project's trusted repo view renders its section.
    pub(crate) fn render_brief(&self, scope: Scope) -> Result<String> {
        let default_view = self.resolve_view(BuiltinView::Brief, scope.get_project_key())?;
        let request = RenderRequest::for_scope(self.workspace, scope);
        // The user's replacement always gets the hub, whatever the repos configure.
        if request.scope != Scope::Hub || !default_view.source.is_builtin() {
            return self.render_text(&default_view, &request);
        }
        let project_keys = self.state.snapshot.list_projects(&Scope::Hub)?;
        let mut repo_views = BTreeMap::new();
        for project_key in &project_keys {
            if let Some(view) = self.find_repo_view(BuiltinView::Brief.as_str(), project_key)? {
                repo_views.insert(project_key, view);
            }
        }
        if repo_views.is_empty() {
            return self.render_text(&default_view, &request);
        }
        let mut hub_view = View::from_builtin(BuiltinView::Brief);
        for (project_key, section_view) in &repo_views {
            if let Some(section) = self.render_brief_section(section_view, project_key) {
                hub_view.add_fact("brief-section", Some(project_key.to_string()), section);
            }
        }
        self.render_text(&hub_view, &request)
    }

    /// Records a failure and returns `None`, so that one project's view cannot hide the other projects.
    fn render_brief_section(&self, view: &View, project_key: &ProjectKey) -> Option<String> {
        let request = RenderRequest::for_scope(self.workspace, Scope::Project(project_key.clone()));
        match self.render_text(view, &request) {
            Ok(text) => Some(format!("{}\n", text.trim_end())),
            Err(error) => {
                self.workspace.get_diagnostics().add_error(Code::View, &error);
                None
            }
        }
    }
}
