//! Where a plugin comes from: a file, an embedded example, or a git repository.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::contents::PluginContents;
use super::examples::find_example;
use super::git_location::GitLocation;
use crate::git::remote_file::RemoteFileReader;
use crate::util::error::{Error, Result};
use crate::util::fs::get_file_name;
use crate::view::plugin_files::{TEMPLATE_EXTENSION, get_plugin_name, is_plugin_file};

const GIT_PREFIX: &str = "git+";
const SHA256_HEX_LENGTH: usize = 64;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) enum PluginSource {
    /// The path is absolute.
    #[serde(rename = "file")]
    File(PathBuf),
    #[serde(rename = "example")]
    Example(String),
    #[serde(rename = "git")]
    Git(GitLocation),
}

#[derive(Debug)]
pub(super) struct FetchedPlugin {
    /// Contains no credential.
    pub(super) source: PluginSource,
    pub(super) contents: PluginContents,
    pub(super) commit_sha: Option<String>,
}

impl PluginSource {
    pub(crate) fn parse(input: &str, working_directory: &Path) -> Result<Self> {
        if let Some(location) = input.strip_prefix(GIT_PREFIX) {
            return Ok(Self::Git(GitLocation::parse(location, working_directory)?));
        }
        if input.contains("://") {
            let error = Error::new_usage("a URL source must start with git+");
            return Err(error.with_hint("use git+URL#PATH, or download the file and add it"));
        }
        if is_plugin_file(Path::new(input)) {
            return Ok(Self::File(std::path::absolute(working_directory.join(input))?));
        }
        if input.contains('.') || input.contains(std::path::is_separator) {
            let error = Error::new_usage(format!("{input} is not a plugin file"));
            return Err(error.with_hint("a plugin is a NAME.wasm component or a NAME.j2 template"));
        }
        Ok(Self::Example(find_example(input)?.name.to_owned()))
    }

    /// Returns the name of the file that installing this source creates.
    pub(super) fn get_file_name(&self) -> String {
        match self {
            Self::File(path) => get_file_name(path).to_owned(),
            Self::Example(name) => format!("{name}.{TEMPLATE_EXTENSION}"),
            Self::Git(location) => get_file_name(Path::new(&location.path)).to_owned(),
        }
    }

    pub(super) fn get_plugin_name(&self) -> String {
        get_plugin_name(Path::new(&self.get_file_name())).to_owned()
    }

    /// Reads the plugin, and fails unless it has `expected_sha256`.
    pub(super) fn fetch_plugin(&self, expected_sha256: Option<&str>) -> Result<FetchedPlugin> {
        if let Some(expected) = expected_sha256 {
            validate_sha256(expected)?;
        }
        let mut source = self.clone();
        let mut commit_sha = None;
        let contents = match self {
            Self::File(path) => PluginContents::read_from_disk(path)?,
            Self::Example(name) => PluginContents::from_bytes(find_example(name)?.template.into()),
            Self::Git(location) => {
                let reader = RemoteFileReader::clone_repo(&location.url)?;
                source = Self::Git(location.without_credentials());
                commit_sha = Some(reader.commit_sha.clone());
                PluginContents::read_from_repo(&reader, &location.path)?
            }
        };
        let sha256 = &contents.sha256;
        if let Some(expected) = expected_sha256
            && !expected.eq_ignore_ascii_case(sha256)
        {
            let message = format!(
                "the SHA-256 of {source} does not match, so nothing was installed\n  \
                 expected: {expected}\n  actual:   {sha256}"
            );
            return Err(Error::new(message).with_hint("confirm the hash with the plugin's author"));
        }
        Ok(FetchedPlugin { source, contents, commit_sha })
    }
}

/// Formats the source as `plugin add` accepts it, without credentials.
impl fmt::Display for PluginSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => write!(formatter, "{}", path.display()),
            Self::Example(name) => write!(formatter, "{name}"),
            Self::Git(location) => {
                write!(formatter, "{GIT_PREFIX}{}#{}", location.without_credentials().url, location.path)
            }
        }
    }
}

fn validate_sha256(hash: &str) -> Result<()> {
    if hash.len() != SHA256_HEX_LENGTH || hex::decode(hash).is_err() {
        let message = format!("expected {SHA256_HEX_LENGTH} hexadecimal digits");
        return Err(Error::new_invalid_parameter("sha256", message));
    }
    Ok(())
}
