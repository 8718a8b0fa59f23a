//! Maps a repo to its project.

use super::cache::IdentityCache;
use super::location::{RepoLocation, find_copy_source, is_at_stored_location};
use super::pins::{Pin, PinFile};
use super::{Checkout, WorkstreamIdentity};
use crate::git::remote_config::read_remotes;
use crate::git::repo::GitWorktree;
use crate::model::event_id::EventId;
use crate::model::names::{ProjectKey, is_valid_name, slugify};
use crate::store::hub::Hub;
use crate::store::origin::matching::{RepoMatcher, add_repo_evidence};
use crate::store::origin::observation::{add_root_commits, observe_repo};
use crate::store::origin::{
    KeyReference, RepoOrigin, find_project_with_common_origin, is_same_repo, merge_origin, read_origin,
};
use crate::store::project::merges::{has_same_ledger, resolve_merges};
use crate::store::project::settings::read_settings;
use crate::util::error::Result;
use crate::util::fs::create_private_directory;
use crate::util::hash::{SHORT_HASH_LENGTH, compute_short_hash};

/// Leaves space in a file name for the prefixes and suffixes of derived files.
pub(super) const MAX_PROJECT_KEY_BYTES: usize = 200;

#[derive(Debug)]
pub(super) struct ProjectResolution {
    pub(super) project_key: ProjectKey,
    /// Whether the worktree's pins were written for another repo, so that they must be disregarded.
    pub(super) has_foreign_pins: bool,
}

/// Returns the pinned key, else the cached key, else a key that is derived from the repo's origin.
///
/// Resets `cache` if it was copied from a repo of another project.
pub(super) fn resolve_project_key(
    hub: &Hub,
    worktree: &GitWorktree,
    cache: &mut IdentityCache,
    pin: &Pin,
) -> Result<ProjectResolution> {
    let Some(cached_key) = cache.project_key.clone() else {
        return resolve_uncached_key(hub, worktree, cache, pin);
    };
    if !is_at_stored_location(worktree, cache) && !verify_relocated_repo(hub, worktree, cache, &cached_key)? {
        let project_key = allocate_key(hub, &mut RepoMatcher::for_worktree(hub, worktree)?)?;
        if project_key != cached_key {
            *cache = IdentityCache::default();
            cache_project_key(worktree, cache, &project_key);
            return Ok(ProjectResolution { project_key, has_foreign_pins: true });
        }
    }
    let pinned_key = pin.get_value().and_then(ProjectKey::parse);
    // After a merge, the pin has the target's key.
    if pinned_key.as_ref().is_some_and(|pinned_key| has_same_ledger(hub, pinned_key, &cached_key)) {
        return Ok(ProjectResolution { project_key: cached_key, has_foreign_pins: false });
    }
    // Any other pin of a detached repo leads back to the project that it left.
    if read_settings(hub, &cached_key).is_detached {
        return Ok(ProjectResolution { project_key: cached_key, has_foreign_pins: true });
    }
    if let Some(pinned_key) = pinned_key
        && overrides_cached_key(hub, &pinned_key, &derive_default_key(&observe_repo(worktree)?)?)
        && pin.check_trust(worktree, cache)
    {
        return Ok(ProjectResolution { project_key: pinned_key, has_foreign_pins: false });
    }
    Ok(ProjectResolution { project_key: cached_key, has_foreign_pins: false })
}

fn resolve_uncached_key(
    hub: &Hub,
    worktree: &GitWorktree,
    cache: &mut IdentityCache,
    pin: &Pin,
) -> Result<ProjectResolution> {
    let mut matcher = RepoMatcher::for_worktree(hub, worktree)?;
    let mut has_foreign_pins = false;
    if let Some(pinned_key) = pin.get_value().and_then(ProjectKey::parse)
        && pin.check_trust(worktree, cache)
    {
        if matcher.matches(&read_origin(hub, &pinned_key), KeyReference::Pinned) {
            cache_project_key(worktree, cache, &pinned_key);
            return Ok(ProjectResolution { project_key: pinned_key, has_foreign_pins });
        }
        has_foreign_pins = true;
    }
    let project_key = allocate_key(hub, &mut matcher)?;
    cache_project_key(worktree, cache, &project_key);
    Ok(ProjectResolution { project_key, has_foreign_pins })
}

pub(super) fn cache_project_key(worktree: &GitWorktree, cache: &mut IdentityCache, project_key: &ProjectKey) {
    cache.project_key = Some(project_key.clone());
    cache.location = Some(RepoLocation::read(worktree));
}

/// Returns whether a repo that was moved or copied still belongs to `cached_key`.
///
/// A copy keeps the location of its source until it writes an event, so that a new remote still detaches it.
fn verify_relocated_repo(
    hub: &Hub,
    worktree: &GitWorktree,
    cache: &mut IdentityCache,
    cached_key: &ProjectKey,
) -> Result<bool> {
    let mut project = read_origin(hub, cached_key);
    let mut reference = KeyReference::Stored;
    if let Some(source) = find_copy_source(hub, worktree, cache, cached_key)? {
        add_repo_evidence(hub, &source, &mut project);
        reference = KeyReference::Copied;
    } else {
        cache.location = Some(RepoLocation::read(worktree));
    }
    Ok(RepoMatcher::for_worktree(hub, worktree)?.matches(&project, reference))
}

/// After `git clean`, Go Director pins `default_key` even if the history is under another key.
/// Such a pin counts only once Go Director has written to that project.
fn overrides_cached_key(hub: &Hub, pinned_key: &ProjectKey, default_key: &ProjectKey) -> bool {
    pinned_key != default_key || is_go_director_project(hub, pinned_key)
}

fn is_go_director_project(hub: &Hub, project_key: &ProjectKey) -> bool {
    hub.has_project(project_key) && read_origin(hub, project_key).is_unknown()
}

fn allocate_key(hub: &Hub, matcher: &mut RepoMatcher) -> Result<ProjectKey> {
    let repo = matcher.get_repo();
    let default_key = derive_default_key(repo)?;
    let path_key = derive_default_key(&RepoOrigin { remotes: Vec::new(), ..repo.clone() })?;
    // Go Director records no evidence, so only the key shows that the project began here without a remote.
    if is_go_director_project(hub, &path_key) && !hub.has_project(&default_key) {
        return Ok(path_key);
    }
    matcher.allocate_project_key(default_key)
}

fn derive_default_key(origin: &RepoOrigin) -> Result<ProjectKey> {
    let location = origin.get_primary_location().unwrap_or_default();
    let mut key = slugify(location);
    if origin.remotes.is_empty() {
        key.insert_str(0, "path-");
    }
    if key.len() > MAX_PROJECT_KEY_BYTES {
        key.truncate(MAX_PROJECT_KEY_BYTES - SHORT_HASH_LENGTH - 1);
        key = format!("{key}-{}", compute_short_hash(&[location]));
    } else if !is_valid_name(&key) {
        key = format!("repo-{}", compute_short_hash(&[location]));
    }
    Ok(ProjectKey::try_from(key)?)
}

/// Returns whether the repo has stored `project_key`. A recorded directory may since contain another repo.
pub(crate) fn has_project_key(hub: &Hub, worktree: &GitWorktree, project_key: &ProjectKey) -> bool {
    read_stored_key(hub, worktree) == Some(resolve_merges(hub, project_key))
}

/// Returns the cached or else the pinned key, without verifying it. For a merged project, returns the target's.
pub(crate) fn read_stored_key(hub: &Hub, worktree: &GitWorktree) -> Option<ProjectKey> {
    let stored_key = match IdentityCache::load(hub, worktree).project_key {
        Some(cached_key) => cached_key,
        None => ProjectKey::parse(Pin::read(worktree, PinFile::ProjectKey).get_value()?)?,
    };
    Some(resolve_merges(hub, &stored_key))
}

/// Returns [`Checkout::repo_key`] for a repo that has the ledger of `project_key`.
pub(crate) fn find_repo_key(
    hub: &Hub,
    worktree: &GitWorktree,
    project_key: &ProjectKey,
) -> Result<ProjectKey> {
    if read_settings(hub, project_key).has_merge_notes()
        && let Some(checkout) = Checkout::discover(hub, &worktree.root)?
        && has_same_ledger(hub, &checkout.repo_key, project_key)
    {
        return Ok(checkout.repo_key);
    }
    Ok(project_key.clone())
}

/// Adds the current evidence about the repo, which must belong to the project, to the project's origin.
pub(crate) fn record_origin(hub: &Hub, project_key: &ProjectKey, worktree: &GitWorktree) -> Result<()> {
    // The evidence would match the other clones of a detached repo.
    if read_settings(hub, project_key).is_detached {
        return Ok(());
    }
    let stored = read_origin(hub, project_key);
    let mut observed = observe_repo(worktree)?;
    let has_new_origin = observed.has_origin() && !stored.has_common_origin(&observed);
    // Pointing a checkout at another project's remote does not merge the two projects.
    if has_new_origin
        && !stored.remotes.is_empty()
        && !is_same_repo(&stored, &observed, KeyReference::None)
        && find_project_with_common_origin(hub, &observed, project_key)?.is_some()
    {
        return Ok(());
    }
    if has_new_origin || stored.root_commits.is_empty() {
        add_root_commits(hub, worktree, &mut observed);
    }
    // The first of `remotes` names and locates the project, so it is not an `upstream` that another one has.
    if !observed.upstreams.is_empty() && derive_default_key(&observed)? != *project_key {
        observed.remotes = Vec::from_iter(read_remotes(worktree)?.origin);
    }
    if observed.has_origin() || !stored.directory_ids.is_empty() {
        observed.directory_ids.clear();
    } else if observed.directory_ids.is_empty() {
        // Sync needs some id by which to recognize this project's directory in the remote.
        observed.directory_ids.push(EventId::generate(hub.get_clock().get_time()).to_string());
    }
    merge_origin(hub, project_key, &observed)
}

/// Creates the project of `identity` if it is new, and records its remote.
pub(crate) fn register_project(hub: &Hub, identity: &WorkstreamIdentity) -> Result<()> {
    match GitWorktree::discover(&identity.worktree_root) {
        // If the worktree was removed while a write was pending, discovery finds an enclosing repo.
        Some(worktree) if worktree.root == identity.worktree_root => {
            record_origin(hub, &find_repo_key(hub, &worktree, &identity.project_key)?, &worktree)
        }
        _ => create_private_directory(&hub.get_project_directory(&identity.project_key)),
    }
}
