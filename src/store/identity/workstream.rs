//! Resolves and stores the workstream of a worktree's current head.

use super::branch_state::{ProjectRepo, is_permanent_branch};
use super::branches::resolve_branch_workstream;
use super::cache::{IdentityCache, derive_workstream_id};
use super::detached::{DetachedHead, is_branchless, resolve_detached_head};
use super::pins::Pin;
use crate::model::names::WorkstreamId;
use crate::util::error::Result;

#[derive(Debug)]
pub(super) struct HeadWorkstream {
    /// The branch, or the name that a worktree without one has.
    pub(super) name: String,
    pub(super) workstream_id: WorkstreamId,
    /// `None` on a branch.
    detached_head: Option<DetachedHead>,
    stored_detached_head: Option<DetachedHead>,
}

impl HeadWorkstream {
    /// Updates `cache`, and writes nothing. `pin` is `None` if it was written for another repo.
    pub(super) fn resolve(repo: ProjectRepo, cache: &mut IdentityCache, pin: Option<&Pin>) -> Result<Self> {
        let head = repo.worktree.read_head()?;
        let stored_detached_head = DetachedHead::load(repo);
        let mut pinned_id = pin.and_then(Pin::get_value).map(WorkstreamId::new);
        if stored_detached_head.as_ref().is_some_and(|head| Some(&head.workstream_id) == pinned_id.as_ref()) {
            pinned_id = None;
        }
        if is_branchless(repo.worktree, &head) {
            if pinned_id.is_some() && !pin.is_some_and(|pin| pin.check_trust(repo.worktree, cache)) {
                pinned_id = None;
            }
            let head = resolve_detached_head(repo, cache, &head, stored_detached_head.as_ref(), pinned_id);
            return Ok(Self {
                name: head.name.clone(),
                workstream_id: head.workstream_id.clone(),
                detached_head: Some(head),
                stored_detached_head,
            });
        }

        let name = cache.resolve_branch_name(repo.worktree, &head);
        let workstream_id;
        if let Some(pinned_id) = &pinned_id
            && is_pinned_by_go_director(repo, cache, &name, pinned_id)
            && pin.is_some_and(|pin| pin.check_trust(repo.worktree, cache))
        {
            cache.workstream_by_branch.insert(name.clone(), pinned_id.clone());
            workstream_id = pinned_id.clone();
        } else {
            // If the pin has a branch's id, the worktree has been on that branch since it was detached.
            let was_on_branch = pinned_id.is_some_and(|id| cache.contains_workstream(&id));
            let detached_head = if was_on_branch { None } else { stored_detached_head.as_ref() };
            workstream_id = resolve_branch_workstream(repo, cache, &name, detached_head);
        }
        Ok(Self { name, workstream_id, detached_head: None, stored_detached_head })
    }

    /// Stores what the next `resolve` needs besides the cache and the pin.
    pub(super) fn save(&self, repo: ProjectRepo) -> Result<()> {
        if self.detached_head.is_none() || is_permanent_branch(&self.name) {
            repo.hub.get_diagnostics().ignore_failure(repo.record_branch(&self.name, &self.workstream_id));
        }
        if let Some(head) = &self.detached_head
            && self.detached_head != self.stored_detached_head
        {
            head.save(repo.worktree)?;
        }
        Ok(())
    }

    /// Call it after the pin has changed, since until then the stored head explains the pin's id.
    pub(super) fn remove_obsolete_detached_head(&self, repo: ProjectRepo) -> Result<()> {
        let Some(stored_head) = &self.stored_detached_head else {
            return Ok(());
        };
        // A linked worktree that visits an existing branch resumes its own workstream when it detaches again.
        if self.detached_head.is_none()
            && (stored_head.workstream_id == self.workstream_id || !repo.worktree.is_linked())
        {
            DetachedHead::remove(repo.worktree)?;
        }
        Ok(())
    }
}

fn is_pinned_by_go_director(
    repo: ProjectRepo,
    cache: &IdentityCache,
    branch: &str,
    pinned_id: &WorkstreamId,
) -> bool {
    if cache.contains_workstream(pinned_id) || repo.has_state(pinned_id) {
        return false;
    }
    // After `git clean`, Go Director pins the derived id again, which is no reason to change ours.
    !cache.workstream_by_branch.contains_key(branch)
        || *pinned_id != derive_workstream_id(repo.worktree, repo.project_key, branch)
}
