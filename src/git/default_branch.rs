//! Finds a repo's default branch. Only a repo in the reftable format needs the `git` program for this.

use std::collections::BTreeMap;

use gix_ref::packed;

use super::refs::open_packed_refs;
use super::remote_config::load_git_config;
use super::repo::{BRANCH_REF_PREFIX, GitWorktree, REMOTE_REF_PREFIX, read_trimmed_file};
use crate::util::fs::list_directory;

/// In order of precedence.
const CONVENTIONAL_NAMES: [&str; 4] = ["main", "master", "develop", "trunk"];
/// In order of precedence. Other remotes follow by name.
const CONVENTIONAL_REMOTES: [&str; 2] = ["origin", "upstream"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DefaultBranch {
    /// Without a prefix, such as `main`.
    pub(crate) name: String,
    /// The full names of its existing refs: the local one first, then the remote-tracking ones. Never empty.
    pub(crate) ref_names: Vec<String>,
}

/// Returns the first existing branch among: a remote's `HEAD`, `init.defaultBranch`, the conventional names.
pub(crate) fn find_default_branch(worktree: &GitWorktree) -> Option<DefaultBranch> {
    let ref_store = RefStore::open(worktree);
    let remotes = ref_store.list_remotes();
    for remote in &remotes {
        if let Some(name) = ref_store.read_remote_head(remote)
            && let Some(branch) = ref_store.find_branch(&name, &remotes)
        {
            return Some(branch);
        }
    }
    if let Ok(config) = load_git_config(worktree)
        && let Some(name) = config.string("init.defaultBranch")
        && let Some(branch) = ref_store.find_branch(&name.to_string(), &remotes)
    {
        return Some(branch);
    }
    CONVENTIONAL_NAMES.iter().find_map(|name| ref_store.find_branch(name, &remotes))
}

/// Returns whether repos commonly have `branch` as their default branch. It reads no file.
pub(crate) fn is_conventional_default_branch(branch: &str) -> bool {
    CONVENTIONAL_NAMES.contains(&branch)
}

enum RefStore<'a> {
    Files {
        worktree: &'a GitWorktree,
        packed_refs: Option<packed::Buffer>,
    },
    /// The target of each ref, which is empty unless the ref is symbolic.
    Reftable {
        targets: BTreeMap<String, String>,
    },
}

impl<'a> RefStore<'a> {
    fn open(worktree: &'a GitWorktree) -> Self {
        if !worktree.uses_reftable() {
            return Self::Files { worktree, packed_refs: open_packed_refs(worktree) };
        }
        let args = ["for-each-ref", "--format=%(refname) %(symref)", BRANCH_REF_PREFIX, REMOTE_REF_PREFIX];
        let mut targets = BTreeMap::new();
        for line in worktree.create_git_runner().run_for_text(args).unwrap_or_default().lines() {
            let (ref_name, target) = line.split_once(' ').unwrap_or((line, ""));
            targets.insert(ref_name.to_owned(), target.to_owned());
        }
        Self::Reftable { targets }
    }

    fn list_remotes(&self) -> Vec<String> {
        let mut names = Vec::new();
        match self {
            Self::Files { worktree, .. } => {
                let directory = worktree.common_directory.join(REMOTE_REF_PREFIX);
                for path in list_directory(&directory).unwrap_or_default() {
                    names.push(path.file_name().unwrap_or_default().to_string_lossy().into_owned());
                }
            }
            Self::Reftable { targets } => {
                for ref_name in targets.keys() {
                    if let Some(short_name) = ref_name.strip_prefix(REMOTE_REF_PREFIX)
                        && let Some((remote, _)) = short_name.split_once('/')
                    {
                        names.push(remote.to_owned());
                    }
                }
            }
        }
        let mut remotes = Vec::from(CONVENTIONAL_REMOTES.map(str::to_owned));
        for name in names {
            if !remotes.contains(&name) {
                remotes.push(name);
            }
        }
        remotes
    }

    /// Returns the name of the branch that the `HEAD` of `remote` points to.
    fn read_remote_head(&self, remote: &str) -> Option<String> {
        let prefix = format!("{REMOTE_REF_PREFIX}{remote}/");
        let ref_name = format!("{prefix}HEAD");
        let target = match self {
            // Git never packs a symbolic ref.
            Self::Files { worktree, .. } => {
                let text = read_trimmed_file(&worktree.common_directory.join(ref_name))?;
                text.strip_prefix("ref: ")?.to_owned()
            }
            Self::Reftable { targets } => targets.get(&ref_name)?.clone(),
        };
        Some(target.strip_prefix(&prefix)?.to_owned())
    }

    fn find_branch(&self, name: &str, remotes: &[String]) -> Option<DefaultBranch> {
        let mut ref_names = vec![format!("{BRANCH_REF_PREFIX}{name}")];
        for remote in remotes {
            ref_names.push(format!("{REMOTE_REF_PREFIX}{remote}/{name}"));
        }
        ref_names.retain(|ref_name| self.has_ref(ref_name));
        if ref_names.is_empty() {
            return None;
        }
        Some(DefaultBranch { name: name.to_owned(), ref_names })
    }

    fn has_ref(&self, ref_name: &str) -> bool {
        match self {
            Self::Files { worktree, packed_refs } => {
                worktree.common_directory.join(ref_name).is_file()
                    || packed_refs.as_ref().is_some_and(|refs| matches!(refs.try_find(ref_name), Ok(Some(_))))
            }
            Self::Reftable { targets } => targets.contains_key(ref_name),
        }
    }
}
