//! The views that a repo's `.director.toml` names.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde_json::json;

use super::catalog::{BuiltinView, View};
use super::plugin::name::validate_plugin_name;
use crate::config::repo::RepoConfig;
use crate::config::user::PluginConfig;
use crate::service::workspace::Workspace;
use crate::util::error::{Context, Error, Result};
use crate::util::hash::compute_sha256_hex;

#[derive(Debug)]
pub(crate) struct RepoViewOverride {
    /// The view that `view` replaces.
    pub(crate) builtin: BuiltinView,
    pub(crate) view: View,
}

#[derive(Debug)]
pub(crate) struct RepoViews {
    pub(super) worktree_root: PathBuf,
    /// Sorted by the name of the built-in view.
    pub(crate) overrides: Vec<RepoViewOverride>,
    /// The views that the repo adds, sorted by name.
    pub(crate) named_views: Vec<View>,
    /// The part of `.director.toml` that configures views, without its comments and formatting.
    settings_text: String,
    /// Covers `settings_text` and the content of each file that it names.
    pub(super) fingerprint: String,
    /// Covers the whole of `.director.toml` and the exact bytes of each file. Stored grants can have this form.
    pub(super) exact_fingerprint: String,
}

impl RepoViews {
    /// Returns `None` if the repo has no views.
    pub(super) fn load(workspace: &Workspace, worktree_root: &Path) -> Result<Option<Self>> {
        let config = RepoConfig::load(worktree_root)?;
        let loader = RepoViewLoader { workspace, worktree_root, config: &config };
        let mut overrides = loader.load_overrides()?;
        let named_views = loader.load_named_views()?;
        if overrides.is_empty() && named_views.is_empty() {
            return Ok(None);
        }
        let mut content_hashes = Vec::new();
        let mut file_hashes = Vec::new();
        for view in overrides.iter().map(|view_override| &view_override.view).chain(&named_views) {
            content_hashes.push(compute_content_hash(view));
            file_hashes.push(view.get_hash().to_owned());
        }
        overrides.sort_by_key(|view_override| view_override.builtin.as_str());
        let settings_text = format_view_settings(&config);
        Ok(Some(Self {
            worktree_root: worktree_root.to_owned(),
            overrides,
            named_views,
            fingerprint: compute_fingerprint(&settings_text, &content_hashes),
            exact_fingerprint: compute_fingerprint(&config.source_text, &file_hashes),
            settings_text,
        }))
    }

    /// Returns the replacement of the built-in view `name`, or the view that the repo adds as `name`.
    pub(super) fn find_view(&self, name: &str) -> Option<&View> {
        for view_override in &self.overrides {
            if view_override.builtin.as_str() == name {
                return Some(&view_override.view);
            }
        }
        self.named_views.iter().find(|view| view.name == name)
    }

    pub(super) fn iter_views(&self) -> impl Iterator<Item = &View> {
        self.overrides.iter().map(|view_override| &view_override.view).chain(&self.named_views)
    }

    /// Returns the text of everything that `fingerprint` covers, by relative path. A component's text is its hash.
    pub(super) fn collect_contents(&self) -> BTreeMap<String, String> {
        let mut contents = BTreeMap::from([(RepoConfig::FILE_NAME.to_owned(), self.settings_text.clone())]);
        for view in self.iter_views() {
            let Some(path) = view.source.get_path() else {
                continue;
            };
            let relative_path = path.strip_prefix(&self.worktree_root).unwrap_or(path);
            let text = match view.get_template_source() {
                Some(text) => text.to_owned(),
                None => format!("component with sha256 {}\n", view.get_hash()),
            };
            contents.insert(relative_path.display().to_string(), text);
            for (name, included_text) in view.get_included_files() {
                contents
                    .insert(relative_path.with_file_name(name).display().to_string(), included_text.clone());
            }
        }
        contents
    }
}

struct RepoViewLoader<'a> {
    workspace: &'a Workspace,
    worktree_root: &'a Path,
    config: &'a RepoConfig,
}

impl RepoViewLoader<'_> {
    fn load_overrides(&self) -> Result<Vec<RepoViewOverride>> {
        let mut overrides = Vec::new();
        for (builtin, configured_path) in list_override_paths(self.config) {
            let view = self.load_view(builtin.as_str(), configured_path).with_context(|| {
                format!("{}: {}", RepoConfig::get_path(self.worktree_root).display(), builtin.as_str())
            })?;
            overrides.push(RepoViewOverride { builtin, view });
        }
        Ok(overrides)
    }

    fn load_named_views(&self) -> Result<Vec<View>> {
        let override_paths = list_override_paths(self.config);
        let mut views = Vec::new();
        for (name, view_config) in &self.config.views {
            let is_override = override_paths.iter().any(|(builtin, _)| builtin.as_str() == name);
            if is_override && view_config.path.is_none() {
                continue;
            }
            let view = self.load_named_view(name, view_config.path.as_deref()).with_context(|| {
                format!("{}: [views.{name}]", RepoConfig::get_path(self.worktree_root).display())
            })?;
            views.push(view);
        }
        Ok(views)
    }

    fn load_named_view(&self, name: &str, configured_path: Option<&str>) -> Result<View> {
        if BuiltinView::parse(name).is_some() {
            let hint = "name the replacement of render, brief or session under [projections], and only its options here";
            return Err(Error::new(format!("{name} is the name of a built-in view")).with_hint(hint));
        }
        validate_plugin_name(name)?;
        let mut view = self.load_view(name, configured_path.context("the key `path` is missing")?)?;
        name.clone_into(&mut view.name);
        Ok(view)
    }

    /// Loads the file at `configured_path`, with the options under `[views.<name>]`.
    fn load_view(&self, name: &str, configured_path: &str) -> Result<View> {
        let relative_path: PathBuf = Path::new(configured_path)
            .components()
            .filter(|component| *component != Component::CurDir)
            .collect();
        let real_path = std::fs::canonicalize(self.worktree_root.join(&relative_path))
            .with_context(|| format!("cannot find {configured_path}"))?;
        if !relative_path.is_relative() || !real_path.starts_with(self.worktree_root) {
            let error = Error::new(format!("{configured_path} is outside the repo"));
            return Err(error.with_hint("use a relative path to a file inside the repo"));
        }
        let mut view = View::from_repo_file(self.workspace, &real_path, relative_path.display().to_string())?;
        if let Some(view_config) = self.config.views.get(name) {
            view.apply_config(&PluginConfig {
                options: view_config.options.clone(),
                ..PluginConfig::default()
            });
        }
        Ok(view)
    }
}

/// `trust.json` stores the fingerprint, which depends on this order.
fn list_override_paths(config: &RepoConfig) -> Vec<(BuiltinView, &str)> {
    let configured_paths = [
        (BuiltinView::Render, &config.view_overrides.render),
        (BuiltinView::Brief, &config.view_overrides.brief),
        (BuiltinView::Session, &config.view_overrides.session),
    ];
    let mut override_paths = Vec::new();
    for (builtin, configured_path) in configured_paths {
        if let Some(configured_path) = configured_path {
            override_paths.push((builtin, configured_path.as_str()));
        }
    }
    override_paths
}

/// Part of a stored format, so it does not depend on a TOML serializer's layout.
fn format_view_settings(config: &RepoConfig) -> String {
    let mut text = "[projections]\n".to_owned();
    for (builtin, configured_path) in list_override_paths(config) {
        text.push_str(&format!("{} = {}\n", builtin.as_str(), json!(configured_path)));
    }
    for (name, view_config) in &config.views {
        text.push_str(&format!("[views.{name}]\n"));
        if let Some(path) = &view_config.path {
            text.push_str(&format!("path = {}\n", json!(path)));
        }
        for (option_name, value) in &view_config.options {
            text.push_str(&format!("options.{} = {}\n", json!(option_name), json!(value)));
        }
    }
    text
}

/// Hashes a template as it runs, so that its line endings in a checkout do not matter.
fn compute_content_hash(view: &View) -> String {
    match view.get_template_source() {
        // The view's own hash covers the decoded text of each file if there are several.
        Some(text) if view.get_included_files().next().is_none() => compute_sha256_hex(text),
        _ => view.get_hash().to_owned(),
    }
}

fn compute_fingerprint(config_text: &str, view_hashes: &[String]) -> String {
    let mut fingerprint_input = config_text.to_owned();
    for view_hash in view_hashes {
        fingerprint_input.push('\0');
        fingerprint_input.push_str(view_hash);
    }
    compute_sha256_hex(fingerprint_input)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(in crate::view) fn create_repo_views(worktree_root: &str, fingerprint: &str) -> RepoViews {
        RepoViews {
            worktree_root: worktree_root.into(),
            overrides: Vec::new(),
            named_views: Vec::new(),
            settings_text: String::new(),
            fingerprint: fingerprint.into(),
            exact_fingerprint: format!("exact-{fingerprint}"),
        }
    }

    #[test]
    fn compute_fingerprint_hashes_config_and_view_hashes_joined_by_nul() {
        let view_hashes = ["aa".to_owned(), "bb".to_owned()];
        assert_eq!(compute_fingerprint("config", &view_hashes), compute_sha256_hex("config\0aa\0bb"));
    }

    #[test]
    fn format_view_settings_produces_stored_format() {
        let source_text = "gate.paths = ['src']\nviews.week = { path = 'w.j2', options = { days = 7, a = 'x' } }\n\
            projections = { brief = 'b.j2', render = 'r.j2' } # comment";
        assert_eq!(
            format_view_settings(&toml::from_str(source_text).unwrap()),
            "[projections]\nrender = \"r.j2\"\nbrief = \"b.j2\"\n\
            [views.week]\npath = \"w.j2\"\noptions.\"a\" = \"x\"\noptions.\"days\" = 7\n"
        );
    }
}
