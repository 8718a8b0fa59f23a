//! Finds a git worktree and its head by reading git's files, which is faster than starting git.

use std::fs;
use std::path::{Path, PathBuf};

use super::command::GitRunner;
use super::jj::{JjWorkspace, detect_jj_workspace, find_backing_git_directory, format_workspace_name};
use crate::util::error::{Context, Result};
use crate::util::fs::{format_read_error, get_file_name, list_directory, read_bounded};
use crate::util::stored_path::decode_path;

/// Part of stored workstream ids.
pub(crate) const DETACHED_PREFIX: &str = "detached-";
pub(crate) const BRANCH_REF_PREFIX: &str = "refs/heads/";
pub(super) const REMOTE_REF_PREFIX: &str = "refs/remotes/";
const SHORT_SHA_LENGTH: usize = 7;
const SHA1_HEX_LENGTH: usize = 40;
/// The content of the `HEAD` file in a repo that uses the reftable format.
const REFTABLE_HEAD: &str = "ref: refs/heads/.invalid";

#[derive(Clone, Debug)]
pub(crate) struct GitWorktree {
    pub(crate) root: PathBuf,
    /// Contains this worktree's `HEAD`.
    pub(crate) git_directory: PathBuf,
    /// Contains what all worktrees of the repo share.
    pub(crate) common_directory: PathBuf,
    pub(crate) jj_workspace: Option<JjWorkspace>,
    /// False in a jj workspace that is not colocated, where git has no worktree and no index.
    pub(crate) has_dot_git: bool,
}

#[derive(Debug)]
pub(crate) enum Head {
    Branch { name: String },
    Detached { sha: String },
}

impl Head {
    fn from_ref_name(ref_name: &str) -> Self {
        Self::Branch { name: ref_name.strip_prefix(BRANCH_REF_PREFIX).unwrap_or(ref_name).to_owned() }
    }

    /// Returns the branch name, or `detached-<short sha>`.
    pub(crate) fn get_name(&self) -> String {
        match self {
            Self::Branch { name } => name.clone(),
            Self::Detached { sha } => format_detached_name(sha),
        }
    }
}

pub(super) fn format_detached_name(sha: &str) -> String {
    format!("{DETACHED_PREFIX}{}", sha.get(..SHORT_SHA_LENGTH).unwrap_or(sha))
}

impl GitWorktree {
    /// Finds the worktree that contains `directory`, which must be absolute and free of symlinks.
    pub(crate) fn discover(directory: &Path) -> Option<Self> {
        directory.ancestors().find_map(Self::open_at)
    }

    fn open_at(root: &Path) -> Option<Self> {
        if let Some(worktree) = Self::open_git_worktree(root) {
            return Some(worktree);
        }
        let git_directory = find_backing_git_directory(root)?;
        Some(Self {
            root: root.to_owned(),
            common_directory: read_common_directory(&git_directory).unwrap_or_else(|| git_directory.clone()),
            git_directory,
            jj_workspace: detect_jj_workspace(root),
            has_dot_git: false,
        })
    }

    fn open_git_worktree(root: &Path) -> Option<Self> {
        let dot_git_path = root.join(".git");
        let mut git_directory = dot_git_path.clone();
        let mut common_directory = dot_git_path.clone();
        if !fs::metadata(&dot_git_path).ok()?.is_dir() {
            git_directory = fs::canonicalize(root.join(read_path_file(&dot_git_path, "gitdir: ")?)).ok()?;
            common_directory = read_common_directory(&git_directory).unwrap_or_else(|| git_directory.clone());
        }
        if !git_directory.join("HEAD").exists() {
            return None;
        }
        let jj_workspace = detect_jj_workspace(root);
        Some(Self { root: root.to_owned(), git_directory, common_directory, jj_workspace, has_dot_git: true })
    }

    /// Returns whether `git worktree add` created this worktree.
    pub(crate) fn is_linked(&self) -> bool {
        self.git_directory != self.common_directory
    }

    pub(super) fn uses_reftable(&self) -> bool {
        self.common_directory.join("reftable").is_dir()
    }

    /// Lists the roots of all worktrees that git has recorded for this repo.
    pub(crate) fn list_worktrees(&self) -> Vec<PathBuf> {
        let mut dot_git_paths = Vec::new();
        for directory in list_directory(&self.common_directory.join("worktrees")).unwrap_or_default() {
            if let Some(dot_git_path) = read_path_file(&directory.join("gitdir"), "") {
                dot_git_paths.push(directory.join(dot_git_path));
            }
        }
        dot_git_paths.push(self.common_directory.clone());
        let mut roots = Vec::new();
        for mut path in dot_git_paths {
            if path.ends_with(".git") && path.pop() {
                roots.push(path);
            }
        }
        roots
    }

    pub(crate) fn create_git_runner(&self) -> GitRunner {
        if !self.has_dot_git {
            return GitRunner::for_bare_repo(&self.git_directory);
        }
        GitRunner::for_worktree(&self.root)
    }

    /// Returns the name of the directory that contains `.git`, or the name of a bare repo or submodule.
    pub(crate) fn get_repo_name(&self) -> String {
        let mut directory = self.common_directory.as_path();
        // Jj keeps the git repo here unless it is colocated.
        if directory.ends_with(".jj/repo/store/git") {
            directory = directory.ancestors().find(|path| get_file_name(path) == ".jj").unwrap_or(directory);
        }
        let mut names = directory.ancestors().filter_map(Path::file_name);
        let name = names.next().unwrap_or_default().to_string_lossy();
        if !name.starts_with('.') {
            return name.trim_end_matches(".git").to_owned();
        }
        names.next().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// During a rebase or a bisect, returns the head on which it started.
    ///
    /// A secondary jj workspace has no head in git, and is reported as an unborn branch.
    pub(crate) fn read_head(&self) -> Result<Head> {
        if self.jj_workspace == Some(JjWorkspace::Secondary) {
            return Ok(Head::Branch { name: format_workspace_name(&self.root) });
        }
        let mut sha = match self.read_current_head()? {
            Head::Detached { sha } => sha,
            branch @ Head::Branch { .. } => return Ok(branch),
        };
        for rebase_directory in ["rebase-merge", "rebase-apply"] {
            let directory = self.git_directory.join(rebase_directory);
            let Some(head_name) = read_trimmed_file(&directory.join("head-name")) else {
                continue;
            };
            if head_name.starts_with("refs/") {
                return Ok(Head::from_ref_name(&head_name));
            }
            if let Some(original_sha) = read_trimmed_file(&directory.join("orig-head")) {
                sha = original_sha;
            }
        }
        match read_trimmed_file(&self.git_directory.join("BISECT_START")) {
            Some(start) if is_sha(&start) => Ok(Head::Detached { sha: start }),
            Some(start) => Ok(Head::from_ref_name(&start)),
            None => Ok(Head::Detached { sha }),
        }
    }

    fn read_current_head(&self) -> Result<Head> {
        let path = self.git_directory.join("HEAD");
        let text = read_trimmed_file(&path).with_context(|| format_read_error(&path))?;
        if text == REFTABLE_HEAD {
            let git = self.create_git_runner();
            return match git.run_for_text(["symbolic-ref", "-q", "HEAD"]) {
                Ok(ref_name) => Ok(Head::from_ref_name(&ref_name)),
                Err(_) => Ok(Head::Detached { sha: git.run_for_text(["rev-parse", "HEAD"])? }),
            };
        }
        match text.strip_prefix("ref: ") {
            Some(ref_name) => Ok(Head::from_ref_name(ref_name)),
            None => Ok(Head::Detached { sha: text }),
        }
    }
}

pub(super) fn is_sha(text: &str) -> bool {
    text.len() >= SHA1_HEX_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Reads a file that consists of `prefix` and a path, which need not be UTF-8.
pub(super) fn read_path_file(file_path: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = read_bounded(file_path, usize::MAX).ok()??;
    Some(decode_path(bytes.trim_ascii_end().strip_prefix(prefix.as_bytes())?))
}

fn read_common_directory(git_directory: &Path) -> Option<PathBuf> {
    let relative_path = read_path_file(&git_directory.join("commondir"), "")?;
    fs::canonicalize(git_directory.join(relative_path)).ok()
}

pub(super) fn read_trimmed_file(path: &Path) -> Option<String> {
    let bytes = read_bounded(path, usize::MAX).ok()??;
    Some(String::from_utf8_lossy(&bytes).trim_end().to_owned())
}
