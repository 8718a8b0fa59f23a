//! The bare repository that mirrors the remote's branch. Nothing in it is ever checked out.

mod reader;
mod transfer_progress;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use self::transfer_progress::run_with_progress;
use super::recovery::remove_lock_files;
use crate::git::command::{GitRunner, create_git_error};
use crate::git::error::GitError;
use crate::service::workspace::Workspace;
use crate::util::env::get_machine_name;
use crate::util::error::{Context, Result, WithHint};
use crate::util::fs::{create_private_directory, get_parent_directory, remove_directory_if_exists};
use crate::util::limits::MIB;
use crate::util::process::run_with_timeout;
use crate::util::secrets::mask_secrets;

/// A separate branch, so that the remote can also contain other things.
pub(super) const SYNC_BRANCH_REF: &str = "refs/heads/director-sync";
pub(super) const TRACKING_REF: &str = "refs/remotes/origin/director-sync";
pub(super) const OUTGOING_REF: &str = "refs/outgoing";
/// The remote that `define_remote` defines. The user's config can have settings for `origin`.
const REMOTE_NAME: &str = "director-sync-remote";
/// These override the user's config. Credentials, transport settings and `insteadOf` still apply.
const CONFIG_OVERRIDES: [(&str, &str); 12] = [
    ("color.ui", "false"),
    ("core.compression", "1"),
    // Long segments share no lines, and searching them for deltas would dominate a first push.
    ("core.bigFileThreshold", "128k"),
    ("core.ignoreCase", "false"),
    // A reflog would keep redacted text reachable.
    ("core.logAllRefUpdates", "false"),
    ("fetch.writeCommitGraph", "false"),
    ("gc.writeCommitGraph", "false"),
    // No git process may outlive the sync lock.
    ("gc.autoDetach", "false"),
    ("maintenance.autoDetach", "false"),
    ("init.defaultBranch", "main"),
    ("merge.conflictStyle", "merge"),
    // An empty value clears the list.
    ("push.pushOption", ""),
];
const BACKGROUND_GIT_TIMEOUT: Duration = Duration::from_mins(2);
const NON_INTERACTIVE_ENV: [(&str, &str); 4] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
];
const FETCH_ARGS: [&str; 5] =
    ["fetch", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
/// Serves loose objects without a search for deltas, which takes longer than copying them on one machine.
const LOCAL_UPLOAD_PACK_COMMAND: &str = "git -c pack.window=0 -c pack.compression=1 upload-pack";
/// A smaller commit takes no noticeable time, so a spinner would only flicker.
const MIN_SPINNER_BYTES: usize = 8 * MIB;
/// Up to this exit status, `git merge-file` reports the number of conflicts.
const MAX_CONFLICT_EXIT_CODE: i32 = 127;

pub(super) type FileContentsByPath = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Interaction {
    Interactive,
    /// No user can answer a prompt, so network commands have none, and have a timeout.
    Background,
}

/// The hash algorithm of a repository. The mirror's must equal the remote's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ObjectFormat {
    Sha1,
    Sha256,
}

impl ObjectFormat {
    fn as_str(self) -> &'static str {
        match self {
            Self::Sha1 => "sha1",
            Self::Sha256 => "sha256",
        }
    }

    pub(super) fn get_other(self) -> Self {
        match self {
            Self::Sha1 => Self::Sha256,
            Self::Sha256 => Self::Sha1,
        }
    }
}

#[derive(Debug)]
pub(super) struct MirrorRepo<'a> {
    workspace: &'a Workspace,
    directory: PathBuf,
    git: GitRunner,
    interaction: Interaction,
}

impl<'a> MirrorRepo<'a> {
    pub(super) fn new(workspace: &'a Workspace, interaction: Interaction) -> Self {
        Self::in_directory(workspace, workspace.get_sync_store().get_mirror_directory(), interaction)
    }

    fn in_directory(workspace: &'a Workspace, directory: PathBuf, interaction: Interaction) -> Self {
        // The user's global hooks are meant for source code.
        let mut git =
            GitRunner::for_bare_repo(&directory).with_config("core.hooksPath", directory.join("hooks"));
        for (name, value) in CONFIG_OVERRIDES {
            git = git.with_config(name, value);
        }
        Self { workspace, directory, git, interaction }
    }

    /// Changes nothing unless git can read `url`.
    pub(super) fn connect_remote(&self, url: &str) -> Result<()> {
        // The current mirror may be damaged, and must remain if this fails.
        let parent_directory = get_parent_directory(&self.directory);
        create_private_directory(parent_directory)?;
        let temp_directory = tempfile::tempdir_in(parent_directory)?;
        let probe = Self::in_directory(self.workspace, temp_directory.path().to_owned(), self.interaction);
        probe.initialize_repository(url, ObjectFormat::Sha1)?;
        probe.run_network_command(&probe.define_remote(url), &["ls-remote", REMOTE_NAME, SYNC_BRANCH_REF])?;

        self.workspace.get_sync_store().save_remote_url(url)?;
        self.recreate_repository(ObjectFormat::Sha1)
    }

    /// Replaces the mirror by an empty one.
    pub(super) fn recreate_repository(&self, object_format: ObjectFormat) -> Result<()> {
        let url = self.load_remote_url()?;
        remove_directory_if_exists(&self.directory)?;
        create_private_directory(&self.directory)?;
        self.initialize_repository(&url, object_format)
    }

    fn initialize_repository(&self, url: &str, object_format: ObjectFormat) -> Result<()> {
        let format_option = format!("--object-format={}", object_format.as_str());
        self.git.run_for_text(["init", "--quiet", "--bare", "--template=", &format_option])?;
        self.git.run_for_text(["config", "--local", "--", "remote.origin.url", url])?;
        self.git.run_for_text(["config", "--local", "--", "remote.origin.fetch", &format_fetch_refspec()])?;
        Ok(())
    }

    /// The mirror's config has a second copy of the URL, which in format version 1 is the only one.
    fn load_remote_url(&self) -> Result<String> {
        let store = self.workspace.get_sync_store();
        if let Some(url) = store.load_remote_url() {
            return Ok(url);
        }
        // Unlike `--local`, `--file` also works in a damaged repository.
        let config_path = self.directory.join("config");
        let url = self
            .git
            .run_for_text(["config", "--file", &config_path.to_string_lossy(), "--get", "remote.origin.url"])
            .with_context(|| format!("cannot read the remote's URL from {}", self.directory.display()))
            .with_hint("run `director sync init REMOTE`")?;
        store.save_remote_url(&url)?;
        Ok(url)
    }

    pub(super) fn read_object_format(&self) -> Result<ObjectFormat> {
        if self.git.run_for_text(["rev-parse", "--show-object-format"])? == ObjectFormat::Sha256.as_str() {
            return Ok(ObjectFormat::Sha256);
        }
        Ok(ObjectFormat::Sha1)
    }

    /// Reads every object, so it is for use after a failure only.
    pub(super) fn is_damaged(&self) -> bool {
        match self.git.run_for_text(["fsck", "--no-dangling", "--no-progress"]) {
            Ok(_) => false,
            // Any other error means that git did not run.
            Err(error) => error.find_source::<GitError>().is_some(),
        }
    }

    pub(super) fn get_git(&self) -> &GitRunner {
        &self.git
    }

    /// Returns a runner for which [`REMOTE_NAME`] is `url`.
    fn define_remote(&self, url: &str) -> GitRunner {
        self.git
            .clone()
            .with_config(&format!("remote.{REMOTE_NAME}.url"), url)
            .with_config(&format!("remote.{REMOTE_NAME}.fetch"), format_fetch_refspec())
    }

    /// `git` is from `define_remote`.
    fn run_network_command(&self, git: &GitRunner, args: &[&str]) -> Result<()> {
        if self.interaction == Interaction::Interactive {
            return run_with_progress(git.build_command(args), self.workspace.get_diagnostics());
        }
        let mut command = git.build_command(args);
        command.envs(NON_INTERACTIVE_ENV);
        let output =
            run_with_timeout(&mut command, b"", BACKGROUND_GIT_TIMEOUT).context("git did not finish")?;
        if !output.status.success() {
            return Err(create_git_error(&command, &output.stderr));
        }
        Ok(())
    }

    /// Only the holder of the sync lock runs git here, so any lock file of git is from a killed process.
    pub(super) fn remove_stale_locks(&self) {
        self.workspace.get_diagnostics().ignore_failure(remove_lock_files(&self.directory));
    }

    /// Fetches, and returns the remote's newest commit. `known_head` is the last one that the caller saw.
    pub(super) fn fetch_head(&self, known_head: Option<&str>) -> Result<Option<String>> {
        let url = self.load_remote_url()?;
        let mut git = self.define_remote(&url);
        if known_head.is_none() {
            git = configure_first_fetch(git, &url)?;
        }
        let args = [&FETCH_ARGS[..], &[self.get_verbosity_option(), REMOTE_NAME]].concat();
        if let Err(error) = self.run_network_command(&git, &args) {
            // The git process of a killed sync can still move the tracking ref, which fails this fetch.
            if self.get_head_commit()?.as_deref() == known_head {
                return Err(error);
            }
            self.run_network_command(&git, &args)?;
        }
        self.get_head_commit()
    }

    fn get_verbosity_option(&self) -> &'static str {
        match self.interaction {
            Interaction::Interactive => "--progress",
            Interaction::Background => "--quiet",
        }
    }

    fn get_head_commit(&self) -> Result<Option<String>> {
        let commit = self.git.run_for_text(["for-each-ref", "--format=%(objectname)", TRACKING_REF])?;
        if commit.is_empty() { Ok(None) } else { Ok(Some(commit)) }
    }

    pub(super) fn is_descendant(&self, commit: &str, ancestor: &str) -> bool {
        commit == ancestor || self.git.run_for_text(["merge-base", "--is-ancestor", ancestor, commit]).is_ok()
    }

    /// Commits `files` on top of `parent_commit`, and returns the commit.
    pub(super) fn commit_files(
        &self,
        parent_commit: Option<&str>,
        files: &FileContentsByPath,
    ) -> Result<String> {
        let message = format!("Sync from {}", mask_secrets(&get_machine_name()));
        let unix_seconds = self.workspace.get_clock().get_unix_seconds();
        let mut stream = Vec::with_capacity(files.values().map(|content| content.len() + 512).sum());
        writeln!(stream, "reset {OUTGOING_REF}\ncommit {OUTGOING_REF}\nmark :1")?;
        writeln!(stream, "committer director <director@localhost> {unix_seconds} +0000")?;
        writeln!(stream, "data {}\n{message}", message.len())?;
        if let Some(parent_commit) = parent_commit {
            writeln!(stream, "from {parent_commit}")?;
        }
        for (path, content) in files {
            writeln!(stream, "M 644 inline {path}\ndata {}", content.len())?;
            stream.extend_from_slice(content);
        }
        writeln!(stream, "\nget-mark :1\ndone")?;
        let mut _spinner = None;
        if stream.len() >= MIN_SPINNER_BYTES {
            _spinner = Some(self.workspace.get_diagnostics().start_progress("compressing the events", None));
        }
        let output =
            self.git.run_with_input(["fast-import", "--quiet", "--force", "--done", "--depth=0"], &stream)?;
        Ok(str::from_utf8(&output)?.trim().to_owned())
    }

    /// Fails unless the remote's branch is at `expected_head`. `commit` need not descend from that.
    pub(super) fn push_commit(&self, commit: &str, expected_head: Option<&str>) -> Result<()> {
        let lease = format!("--force-with-lease={SYNC_BRANCH_REF}:{}", expected_head.unwrap_or_default());
        // Pushes the commit id, since the git process of a killed sync can still move the ref.
        let refspec = format!("{commit}:{SYNC_BRANCH_REF}");
        let git = self.define_remote(&self.load_remote_url()?);
        self.run_network_command(
            &git,
            &[
                "push",
                self.get_verbosity_option(),
                "--no-verify",
                "--no-signed",
                &lease,
                "--recurse-submodules=no",
                REMOTE_NAME,
                &refspec,
            ],
        )
    }

    /// Does a three-way merge. A conflict keeps both texts, between markers.
    pub(super) fn merge_text(&self, local_text: &str, base_text: &str, remote_text: &str) -> Result<String> {
        let temp_directory = tempfile::tempdir_in(&self.directory)?;
        let mut command = self.git.build_command(["merge-file", "--stdout"]);
        command.args(["-L", &get_machine_name(), "-L", "base", "-L", "synced earlier"]);
        for (name, text) in [("local", local_text), ("base", base_text), ("remote", remote_text)] {
            let path = temp_directory.path().join(name);
            std::fs::write(&path, text)?;
            command.arg(path);
        }
        let output = command.output()?;
        if output.status.code().is_none_or(|code| code > MAX_CONFLICT_EXIT_CODE) {
            return Err(create_git_error(&command, &output.stderr));
        }
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// With a pattern, a fetch also succeeds while the branch does not exist.
fn format_fetch_refspec() -> String {
    format!("+{SYNC_BRANCH_REF}*:{TRACKING_REF}*")
}

/// Adds the settings for a fetch of the whole history from `url`.
fn configure_first_fetch(git: GitRunner, url: &str) -> Result<GitRunner> {
    // Unpacking would compress each object again.
    let git = git.with_config("fetch.unpackLimit", "1");
    // A server would refuse the command, and `insteadOf` can turn a path into a server's URL.
    if is_local_url(url) && is_local_url(&git.run_for_text(["ls-remote", "--get-url", REMOTE_NAME])?) {
        return Ok(git.with_config(&format!("remote.{REMOTE_NAME}.uploadpack"), LOCAL_UPLOAD_PACK_COMMAND));
    }
    Ok(git)
}

fn is_local_url(url: &str) -> bool {
    url.starts_with("file://") || Path::new(url).is_absolute()
}
