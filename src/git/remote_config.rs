//! Reads a repo's remotes from git's config.

use gix_config::Source;
use gix_config::file::{Metadata, includes, init};

use super::remote_alias::canonicalize_remote;
use super::remote_url::normalize_remote_url;
use super::repo::GitWorktree;
use crate::util::error::{Error, Result};

/// One value of a key such as `remote.<subsection>.url`.
struct ConfigEntry {
    subsection: String,
    value: String,
}

/// The remotes that identify a repo, each as `host/path` after `insteadOf`.
#[derive(Debug, Default)]
pub(crate) struct Remotes {
    /// `upstream`, or else `origin`. The default project key derives from it.
    pub(crate) primary: Option<String>,
    /// `origin`, or else the first remote by name that is not `upstream`.
    pub(crate) origin: Option<String>,
    pub(crate) canonical_origins: Vec<String>,
    pub(crate) canonical_upstreams: Vec<String>,
}

pub(crate) fn read_remotes(worktree: &GitWorktree) -> Result<Remotes> {
    let config = load_git_config(worktree)?;
    let rules = list_entries(&config, "url", "insteadOf");
    let entries = list_entries(&config, "remote", "url");
    let mut remotes = Remotes::default();
    let other_entries = entries.iter().filter(|entry| entry.subsection != "upstream");
    if let Some(entry) = other_entries.min_by_key(|entry| (entry.subsection != "origin", &entry.subsection)) {
        let origin = resolve_remote(worktree, &entry.value, &rules);
        remotes.canonical_origins = list_canonical_forms(&entry.value, &origin);
        remotes.primary = Some(origin.clone());
        remotes.origin = Some(origin);
    }
    if let Some(entry) = entries.iter().find(|entry| entry.subsection == "upstream") {
        let upstream = resolve_remote(worktree, &entry.value, &rules);
        remotes.canonical_upstreams = list_canonical_forms(&entry.value, &upstream);
        remotes.primary = Some(upstream);
    }
    Ok(remotes)
}

fn resolve_remote(worktree: &GitWorktree, url: &str, rules: &[ConfigEntry]) -> String {
    let remote = normalize_remote_url(&rewrite_url(url, rules));
    if remote.starts_with("/.") {
        // A relative path refers to a different repo in every directory.
        return format!("{}{remote}", worktree.root.display());
    }
    remote
}

/// Includes `configured_url` if it has a domain name, since `insteadOf` can map that to a local host alias.
fn list_canonical_forms(configured_url: &str, resolved_remote: &str) -> Vec<String> {
    let mut forms = vec![canonicalize_remote(resolved_remote)];
    let configured_form = canonicalize_remote(&normalize_remote_url(configured_url));
    let has_domain_name = configured_form.split('/').next().is_some_and(|host| host.contains('.'));
    if has_domain_name && !forms.contains(&configured_form) {
        forms.push(configured_form);
    }
    forms
}

/// Applies the `insteadOf` rule with the longest matching prefix.
fn rewrite_url(url: &str, rules: &[ConfigEntry]) -> String {
    let matching_rules = rules.iter().filter(|rule| url.starts_with(&rule.value));
    match matching_rules.min_by_key(|rule| url.len() - rule.value.len()) {
        Some(rule) => format!("{}{}", rule.subsection, &url[rule.value.len()..]),
        None => url.to_owned(),
    }
}

fn list_entries(config: &gix_config::File, section_name: &str, key: &str) -> Vec<ConfigEntry> {
    let mut entries = Vec::new();
    for section in config.sections_by_name(section_name).into_iter().flatten() {
        let subsection = section.header().subsection_name().map(ToString::to_string).unwrap_or_default();
        for value in section.values(key) {
            if !value.is_empty() {
                entries.push(ConfigEntry { subsection: subsection.clone(), value: value.to_string() });
            }
        }
    }
    entries
}

pub(super) fn load_git_config(worktree: &GitWorktree) -> Result<gix_config::File> {
    // The config of git's installation is omitted, because finding it requires starting git.
    let mut candidates = Vec::new();
    for source in [Source::System, Source::Git, Source::User] {
        if let Some(path) = source.storage_location(&mut |name| std::env::var_os(name)) {
            candidates.push((source, path));
        }
    }
    candidates.push((Source::Local, worktree.common_directory.join("config")));
    candidates.retain(|(_, path)| path.is_file());
    let files = candidates.into_iter().map(|(source, path)| Metadata::from(source).at(path));

    let home_directory = std::env::home_dir();
    let mut includes = includes::Options::follow_without_conditional(home_directory.as_deref());
    includes.conditional.git_dir = Some(&worktree.git_directory);
    includes.conditional.current_dir = Some(&worktree.root);
    let options = init::Options { includes, ignore_io_errors: true, ..Default::default() };
    match gix_config::File::from_paths_metadata(files, options) {
        Ok(config) => Ok(config.unwrap_or_default()),
        // The library's message can quote a config line that contains a token.
        Err(_) => Err(Error::new(format!("cannot read git's config for {}", worktree.root.display()))
            .with_hint("`git config --list` reports the cause")),
    }
}
