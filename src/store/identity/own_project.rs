//! Gives one repo a project that no other repo matches.

use super::cache::IdentityCache;
use super::checkout::Checkout;
use super::project_key::{MAX_PROJECT_KEY_BYTES, cache_project_key};
use crate::git::repo::GitWorktree;
use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::store::hub::Hub;
use crate::store::origin::matching::derive_unused_key;
use crate::store::origin::{RepoOrigin, merge_origin};
use crate::util::error::Result;
use crate::util::hash::{SHORT_HASH_LENGTH, compute_short_hash};

/// Creates a project whose key derives from that of `checkout`.
///
/// Its origin has a random id in place of the repo's remotes and root commits, which other clones share.
pub(crate) fn create_own_project(hub: &Hub, checkout: &Checkout, short_name: &str) -> Result<ProjectKey> {
    // If git's directory is read-only, this fails before a project exists.
    IdentityCache::load(hub, &checkout.worktree).save(&checkout.worktree)?;

    let random_id = EventId::generate(hub.get_clock().get_time()).to_string();
    let mut key_text = checkout.repo_key.to_string();
    key_text.truncate(MAX_PROJECT_KEY_BYTES - SHORT_HASH_LENGTH - 1);
    let base_key = ProjectKey::try_from(key_text)?;
    let project_key =
        derive_unused_key(&base_key, &random_id, |key| *key == base_key || hub.has_project(key))?;
    let origin = RepoOrigin {
        path_hash: Some(compute_short_hash(&[&random_id])),
        directory_ids: vec![random_id],
        short_name: Some(short_name.to_owned()),
        ..RepoOrigin::default()
    };
    merge_origin(hub, &project_key, &origin)?;
    Ok(project_key)
}

/// Moves the repo of `worktree` to `project_key`. Each branch gets a new workstream, since clones share the old.
pub(crate) fn assign_project(hub: &Hub, worktree: &GitWorktree, project_key: &ProjectKey) -> Result<()> {
    let mut cache = IdentityCache::default();
    cache_project_key(worktree, &mut cache, project_key);
    cache.save(worktree)?;
    // Go Director reads only the pins of its own worktree.
    let mut roots = worktree.list_worktrees();
    roots.push(worktree.root.clone());
    for root in roots {
        if let Some(Some(checkout)) = hub.get_diagnostics().ignore_failure(Checkout::discover(hub, &root))
            && checkout.repo_key == *project_key
        {
            checkout.persist_identity(hub);
        }
    }
    Ok(())
}
