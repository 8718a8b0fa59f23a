//! The state of one request: its directories, hub, checkout, config, clock and diagnostics.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::config::dirs::AppDirectories;
use crate::config::user::UserConfig;
use crate::model::names::{ProjectKey, SessionId};
use crate::model::scope::{Scope, WorkstreamFilter};
use crate::store::fleet::roots::list_worktree_roots;
use crate::store::hub::Hub;
use crate::store::identity::Checkout;
use crate::store::log::writer::LogWriter;
use crate::store::outbox::Outbox;
use crate::store::sync_state::SyncStore;
use crate::util::clock::Clock;
use crate::util::diagnostics::Diagnostics;
use crate::util::error::{Context, Error, Result};

/// The worktrees to search for pending writes that have no copy in the temporary directory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OutboxScope {
    /// The worktrees of the current repo.
    Repo,
    /// Those, and every checkout that the fleet has recorded.
    Fleet,
}

#[derive(Clone, Debug)]
pub(crate) struct Workspace {
    directories: AppDirectories,
    hub: Hub,
    working_directory: PathBuf,
    checkout: Option<Arc<Checkout>>,
    lock_timeout: Duration,
    /// The agent session that makes the request. `None` for a person or a script.
    agent_session_id: Option<SessionId>,
    /// Parsed on first use, since most hook calls do not need it.
    config: Arc<OnceLock<UserConfig>>,
}

impl Workspace {
    /// `working_directory` must be absolute and free of symlinks, as a process's working directory is.
    pub(crate) fn open(
        directories: AppDirectories,
        working_directory: &Path,
        lock_timeout: Duration,
        clock: Clock,
        diagnostics: Diagnostics,
    ) -> Result<Self> {
        let hub = Hub::new(&directories.hub_directory, clock, diagnostics);
        let checkout = Checkout::discover(&hub, working_directory)?.map(Arc::new);
        let working_directory = working_directory.to_owned();
        Ok(Self {
            directories,
            hub,
            working_directory,
            checkout,
            lock_timeout,
            agent_session_id: None,
            config: Arc::default(),
        })
    }

    pub(crate) fn with_session_id(mut self, session_id: SessionId) -> Self {
        self.agent_session_id = if session_id.is_manual() { None } else { Some(session_id) };
        self
    }

    /// Replaces the checkout of the working directory.
    pub(super) fn with_checkout(mut self, checkout: Checkout) -> Self {
        self.checkout = Some(Arc::new(checkout));
        self
    }

    pub(crate) fn get_agent_session_id(&self) -> Option<&SessionId> {
        self.agent_session_id.as_ref()
    }

    /// Opens a workspace for the same request in another directory.
    pub(crate) fn open_at(&self, directory: &Path) -> Result<Self> {
        let path = self.working_directory.join(directory);
        let real_path =
            std::fs::canonicalize(path).with_context(|| format!("cannot enter {}", directory.display()))?;
        let diagnostics = self.get_diagnostics().clone();
        let directories = self.directories.clone();
        let workspace =
            Self::open(directories, &real_path, self.lock_timeout, self.get_clock(), diagnostics)?;
        Ok(Self { agent_session_id: self.agent_session_id.clone(), ..workspace })
    }

    pub(crate) fn get_directories(&self) -> &AppDirectories {
        &self.directories
    }

    pub(crate) fn get_hub(&self) -> &Hub {
        &self.hub
    }

    pub(crate) fn get_working_directory(&self) -> &Path {
        &self.working_directory
    }

    pub(crate) fn get_lock_timeout(&self) -> Duration {
        self.lock_timeout
    }

    pub(crate) fn get_clock(&self) -> Clock {
        self.hub.get_clock()
    }

    pub(crate) fn get_diagnostics(&self) -> &Diagnostics {
        self.hub.get_diagnostics()
    }

    pub(crate) fn get_sync_store(&self) -> SyncStore<'_> {
        SyncStore::new(&self.hub, &self.directories)
    }

    pub(crate) fn load_config(&self) -> Result<&UserConfig> {
        if let Some(config) = self.config.get() {
            return Ok(config);
        }
        let config = UserConfig::load(&self.directories)?;
        Ok(self.config.get_or_init(|| config))
    }

    pub(crate) fn get_checkout(&self) -> Option<&Checkout> {
        self.checkout.as_deref()
    }

    pub(crate) fn require_checkout(&self) -> Result<&Checkout> {
        match &self.checkout {
            Some(checkout) => Ok(checkout),
            None => Err(Error::new(format!("{} is not in a git repo", self.working_directory.display()))
                .with_hint("change to a repo, or run `git init` here")),
        }
    }

    /// Returns the checkout if its project is in the hub.
    pub(crate) fn get_adopted_checkout(&self) -> Option<&Checkout> {
        self.get_checkout().filter(|checkout| self.hub.has_project(&checkout.identity.project_key))
    }

    pub(crate) fn get_checkout_for_project(&self, project_key: &ProjectKey) -> Option<&Checkout> {
        self.get_checkout().filter(|checkout| checkout.identity.project_key == *project_key)
    }

    /// Selects the caller's workstream if `scope` is the caller's project, and all workstreams otherwise.
    pub(crate) fn get_workstream_filter(&self, scope: &Scope) -> WorkstreamFilter {
        if let Scope::Project(project_key) = scope
            && let Some(checkout) = self.get_checkout_for_project(project_key)
        {
            return WorkstreamFilter::Only(checkout.get_own_workstream_ids());
        }
        WorkstreamFilter::All
    }

    pub(crate) fn lock_log(&self, project_key: &ProjectKey) -> Result<LogWriter> {
        LogWriter::lock(self.hub.get_log_paths(project_key), self.lock_timeout, self.get_diagnostics())
    }

    pub(crate) fn get_outbox(&self) -> Outbox<'_> {
        Outbox::new(&self.hub, self.get_outbox_root(), &self.directories.temp_directories)
    }

    pub(crate) fn get_outbox_for_scope(&self, scope: OutboxScope) -> Outbox<'_> {
        let mut outbox = self.get_outbox();
        if let Some(checkout) = &self.checkout {
            for root in checkout.worktree.list_worktrees() {
                outbox.add_worktree(&root);
            }
        }
        if scope == OutboxScope::Fleet {
            for root in
                self.get_diagnostics().ignore_failure(list_worktree_roots(&self.hub)).unwrap_or_default()
            {
                outbox.add_worktree(&root);
            }
        }
        outbox
    }

    fn get_outbox_root(&self) -> &Path {
        match &self.checkout {
            Some(checkout) => &checkout.worktree.root,
            None => &self.working_directory,
        }
    }
}
