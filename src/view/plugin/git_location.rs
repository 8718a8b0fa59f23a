//! Parses `URL#PATH`. Any part of an invalid input can be a credential, so no error quotes it.

use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use crate::util::error::{Context, Error, Result};
use crate::view::plugin_files::is_plugin_file;

/// A file in a git repository.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct GitLocation {
    #[serde(rename = "url")]
    pub(super) url: String,
    /// Relative to the repository's root, with `/`.
    #[serde(rename = "path")]
    pub(super) path: String,
}

impl GitLocation {
    /// A URL that is a relative path is resolved against `working_directory`.
    pub(super) fn parse(input: &str, working_directory: &Path) -> Result<Self> {
        let Some((url, path)) = input.rsplit_once('#') else {
            return Err(create_syntax_error("the git source has no #PATH"));
        };
        validate_url(url)?;
        let path = normalize_path(path)?;
        if !is_local_path(url) {
            return Ok(Self { url: url.to_owned(), path });
        }
        let repo_path = working_directory
            .join(url)
            .canonicalize()
            .context("cannot open the source's local repository")?;
        Ok(Self { url: repo_path.to_string_lossy().into_owned(), path })
    }

    pub(super) fn without_credentials(&self) -> Self {
        Self { url: remove_credentials(&self.url), path: self.path.clone() }
    }
}

fn create_syntax_error(message: &str) -> Error {
    Error::new_usage(message).with_hint("a git source looks like git+https://HOST/REPO#views/NAME.j2")
}

fn validate_url(url: &str) -> Result<()> {
    if url.is_empty() || url.starts_with('-') || url.contains(char::is_control) {
        return Err(create_syntax_error("the git source's URL is invalid"));
    }
    // `TRANSPORT::ADDRESS` names a program, and `ext::` runs the address as a command.
    if let Some((transport, _)) = url.split_once("::")
        && !transport.contains(['/', '['])
    {
        return Err(create_syntax_error("the git source's URL must not name a remote helper"));
    }
    Ok(())
}

fn normalize_path(path: &str) -> Result<String> {
    let mut segments = Vec::new();
    for component in Path::new(path).components() {
        match component {
            Component::CurDir => {}
            Component::Normal(segment) => segments.push(segment.to_string_lossy()),
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => {
                return Err(create_syntax_error("the git source's PATH must be relative, without `..`"));
            }
        }
    }
    if !is_plugin_file(Path::new(path)) {
        return Err(create_syntax_error("the git source's PATH must name a .j2 or .wasm file"));
    }
    Ok(segments.join("/"))
}

/// Git reads `HOST:PATH` as an ssh address unless a slash precedes the colon.
fn is_local_path(url: &str) -> bool {
    match url.split_once(':') {
        Some((prefix, _)) => prefix.contains('/') || Path::new(url).is_absolute(),
        None => true,
    }
}

/// Removes the user information and the query. An ssh URL keeps its user name, which selects the account.
fn remove_credentials(url: &str) -> String {
    if is_local_path(url) || url.starts_with("file://") {
        return url.to_owned();
    }
    let Some((scheme, address)) = url.split_once("://") else {
        return remove_password(url);
    };
    if scheme.contains("ssh") {
        return format!("{scheme}://{}", remove_password(address));
    }
    let (_, location) = split_user_information(address);
    let location = location.split(['?', '#', ';']).next().unwrap_or_default();
    format!("{scheme}://{location}")
}

fn remove_password(address: &str) -> String {
    let (Some(user_information), location) = split_user_information(address) else {
        return address.to_owned();
    };
    let user_name = user_information.split(':').next().unwrap_or_default();
    format!("{user_name}@{location}")
}

/// Splits `address` at the last `@` before its path.
fn split_user_information(address: &str) -> (Option<&str>, &str) {
    let authority = address.split('/').next().unwrap_or_default();
    match authority.rfind('@') {
        Some(offset) => (Some(&address[..offset]), &address[offset + 1..]),
        None => (None, address),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remove_credentials_keeps_usable_url() {
        let cases = [
            ("https://user:VALUE@host/a.git", "https://host/a.git"),
            ("https://VALUE@host:8443/@acme/a", "https://host:8443/@acme/a"),
            ("https://user:VAL@UE@host/a?token=VALUE", "https://host/a"),
            ("ssh://git:VALUE@host/a", "ssh://git@host/a"),
            ("git@host:acme/a.git", "git@host:acme/a.git"),
            ("file:///srv/a@b;c", "file:///srv/a@b;c"),
        ];
        for (url, expected) in cases {
            assert_eq!(remove_credentials(url), expected);
        }
    }

    #[test]
    fn parse_normalizes_path() {
        let location = GitLocation::parse("ssh://[::1]/a#./views//a.j2", Path::new("/")).unwrap();
        assert_eq!((location.url.as_str(), location.path.as_str()), ("ssh://[::1]/a", "views/a.j2"));
    }
}
