//! Reads files of a remote repository. Nothing is checked out, so no hook, filter or symlink takes effect.

use std::ffi::OsStr;

use tempfile::TempDir;

use super::command::GitRunner;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::create_private_directory;

const REGULAR_FILE_MODES: [&str; 2] = ["100644", "100755"];

/// A temporary clone of the last commit of a repository's default branch.
#[derive(Debug)]
pub(crate) struct RemoteFileReader {
    pub(crate) commit_sha: String,
    git: GitRunner,
    _temp_directory: TempDir,
}

impl RemoteFileReader {
    /// No error contains a credential of `url`.
    pub(crate) fn clone_repo(url: &str) -> Result<Self> {
        let temp_directory = tempfile::tempdir().context("cannot create a temporary directory")?;
        // The clone's config contains `url`, so other users must not read it.
        let clone_directory = temp_directory.path().join("clone");
        create_private_directory(&clone_directory)?;
        let clone_args = ["clone", "--quiet", "--bare", "--no-local", "--depth=1", "--template=", "--", url];
        let clone_args = clone_args.map(OsStr::new).into_iter().chain([clone_directory.as_os_str()]);
        GitRunner::for_worktree(temp_directory.path()).run_for_text(clone_args)?;

        let git = GitRunner::for_bare_repo(&clone_directory).without_network();
        let commit_sha = git
            .run_for_text(["rev-parse", "--verify", "HEAD"])
            .context("the default branch has no commit")?;
        Ok(Self { commit_sha, git, _temp_directory: temp_directory })
    }

    /// Returns `None` if `path`, which is relative to the repository's root, does not exist.
    pub(crate) fn read_file(&self, path: &str, max_bytes: usize) -> Result<Option<Vec<u8>>> {
        let entry =
            self.git.run_for_text(["ls-tree", "--long", "HEAD", "--", &format!(":(literal){path}")])?;
        let fields: Vec<&str> = entry.split_whitespace().collect();
        let [mode, _, blob_sha, size, ..] = fields[..] else {
            return Ok(None);
        };
        if !REGULAR_FILE_MODES.contains(&mode) {
            return Err(Error::new_usage(format!("{path} is not a regular file in the repository")));
        }
        let byte_count: usize = size.parse()?;
        if byte_count > max_bytes {
            return Err(Error::new(format!("{path} has {byte_count} bytes, over the limit of {max_bytes}")));
        }
        Ok(Some(self.git.run_with_input(["cat-file", "blob", blob_sha], b"")?))
    }
}
