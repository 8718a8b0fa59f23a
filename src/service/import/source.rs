//! Locates a source, and decodes its files.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::Timestamp;

use super::record::to_plausible_seconds;
use crate::model::names::ProjectKey;
use crate::service::workspace::Workspace;
use crate::util::clock::Clock;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{format_read_error, get_parent_directory, open_regular_file, read_bounded};

#[derive(Debug)]
pub(super) struct ImportSource {
    /// As the user typed it.
    pub(super) display_path: PathBuf,
    /// Absolute, and free of symlinks.
    pub(super) real_path: PathBuf,
    /// The directory to which the source's files are named relative, so that each clone names them alike.
    base_directory: PathBuf,
    base: SourceBase,
}

#[derive(Debug)]
enum SourceBase {
    /// A checkout of the project that receives the import.
    OwnRepo,
    OtherRepo(ProjectKey),
    HomeDirectory,
    FileSystem,
}

impl ImportSource {
    pub(super) fn locate(workspace: &Workspace, project_key: &ProjectKey, path: &Path) -> Result<Self> {
        let real_path = fs::canonicalize(workspace.get_working_directory().join(path))
            .with_context(|| format_read_error(path))?;
        let (base, base_directory) = find_base(workspace, project_key, &real_path);
        Ok(Self { display_path: path.to_owned(), real_path, base_directory, base })
    }

    /// Returns a name of the file at `real_path` that does not depend on the checkout or on the spelling.
    pub(super) fn format_file_identity(&self, real_path: &Path) -> String {
        let relative_path = self.format_relative_path(real_path);
        match &self.base {
            SourceBase::OwnRepo => format!("repo:{relative_path}"),
            SourceBase::OtherRepo(project_key) => format!("project:{project_key}/{relative_path}"),
            SourceBase::HomeDirectory => format!("home:{relative_path}"),
            SourceBase::FileSystem => format!("file:{relative_path}"),
        }
    }

    /// Returns `real_path` relative to the root of the project's repo, if the source is in it.
    pub(super) fn get_repo_path(&self, real_path: &Path) -> Option<String> {
        match self.base {
            SourceBase::OwnRepo => Some(self.format_relative_path(real_path)),
            _ => None,
        }
    }

    /// Returns `false` if the source is not in the project's repo.
    pub(super) fn is_repo_path_missing(&self, repo_path: &str) -> bool {
        matches!(self.base, SourceBase::OwnRepo) && !self.base_directory.join(repo_path).exists()
    }

    fn format_relative_path(&self, real_path: &Path) -> String {
        let relative_path = real_path.strip_prefix(&self.base_directory).unwrap_or(real_path);
        relative_path.iter().map(|name| name.to_string_lossy()).join("/")
    }
}

fn find_base(workspace: &Workspace, project_key: &ProjectKey, real_path: &Path) -> (SourceBase, PathBuf) {
    let directory = if real_path.is_dir() { real_path } else { get_parent_directory(real_path) };
    let source_workspace = workspace.get_diagnostics().ignore_failure(workspace.open_at(directory));
    // The source's own checkout comes first, since a worktree can be nested in another.
    for candidate in source_workspace.iter().chain([workspace]) {
        if let Some(checkout) = candidate.get_checkout_for_project(project_key)
            && real_path.starts_with(&checkout.worktree.root)
        {
            return (SourceBase::OwnRepo, checkout.worktree.root.clone());
        }
    }
    if let Some(checkout) = source_workspace.as_ref().and_then(Workspace::get_checkout) {
        return (
            SourceBase::OtherRepo(checkout.identity.project_key.clone()),
            checkout.worktree.root.clone(),
        );
    }
    if let Ok(home_directory) = fs::canonicalize(&workspace.get_directories().home_directory)
        && real_path.starts_with(&home_directory)
    {
        return (SourceBase::HomeDirectory, home_directory);
    }
    (SourceBase::FileSystem, PathBuf::new())
}

/// The text of a file, with line feeds as line endings.
#[derive(Debug)]
pub(super) struct DecodedFile {
    pub(super) text: String,
    /// Set if the decoder replaced invalid bytes.
    invalid_encoding_name: Option<&'static str>,
}

impl DecodedFile {
    /// Reads UTF-8, or the encoding that a byte order mark names.
    pub(super) fn read(path: &Path, max_bytes: usize) -> Result<Self> {
        let Some(bytes) = read_bounded(path, max_bytes)? else {
            return Err(Error::new(format!("{} does not exist", path.display())));
        };
        let (text, encoding, has_errors) = encoding_rs::UTF_8.decode(&bytes);
        let text =
            if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() };
        Ok(Self { text, invalid_encoding_name: if has_errors { Some(encoding.name()) } else { None } })
    }

    /// Returns the cause if `line`, which is a line of this file, is not valid text.
    pub(super) fn find_encoding_error(&self, line: &str) -> Option<String> {
        if line.contains('\0') {
            let cause = "it contains NUL bytes, as UTF-16 without a byte order mark does";
            return Some(format!("{cause}; save the file as UTF-8"));
        }
        if let Some(encoding_name) = self.invalid_encoding_name
            && line.contains(char::REPLACEMENT_CHARACTER)
        {
            return Some(format!("it is not valid {encoding_name}; save the file as UTF-8"));
        }
        None
    }
}

/// Returns the modification time of `path` in Unix seconds, which dates a record that has no other date.
pub(super) fn read_modification_time(path: &Path, clock: Clock) -> i64 {
    if let Ok((_, metadata)) = open_regular_file(path)
        && let Ok(system_time) = metadata.modified()
        && let Ok(time) = Timestamp::try_from(system_time)
        && let Some(unix_seconds) = to_plausible_seconds(time, clock)
    {
        return unix_seconds;
    }
    clock.get_unix_seconds()
}
