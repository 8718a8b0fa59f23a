//! The available views: built in, installed in the user's plugin directory, or at a path.

mod builtin;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::tz::TimeZone;

pub(crate) use self::builtin::BuiltinView;
pub(super) use self::builtin::get_template_engine;
use super::manifest::{OptionValue, ViewManifest};
use super::plugin_files::{get_plugin_name, is_plugin_file, is_template_file, list_installed_plugins};
use super::runtime::component::ComponentSource;
use super::runtime::metering::ResourceLimits;
use super::template_files::TemplateFiles;
use crate::config::dirs::AppDirectories;
use crate::config::user::PluginConfig;
use crate::model::scope::Scope;
use crate::service::query::session_facts::SessionFact;
use crate::service::workspace::Workspace;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{decode_text, read_bounded};
use crate::util::hash::compute_sha256_hex;
use crate::util::limits::{MAX_CONFIG_BYTES, MIB};
use crate::util::suggestion::format_suggestion;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ViewSource {
    Builtin(BuiltinView),
    /// A file in the user's plugin directory.
    UserPlugin(PathBuf),
    /// A file that a repo's `.director.toml` names.
    RepoView(PathBuf),
    /// A file that the request names.
    File(PathBuf),
}

impl ViewSource {
    pub(crate) fn get_path(&self) -> Option<&Path> {
        match self {
            Self::Builtin(_) => None,
            Self::UserPlugin(path) | Self::RepoView(path) | Self::File(path) => Some(path),
        }
    }

    pub(crate) fn is_builtin(&self) -> bool {
        matches!(self, Self::Builtin(_))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct View {
    pub(crate) name: String,
    pub(crate) source: ViewSource,
    pub(crate) options: BTreeMap<String, String>,
    pub(crate) manifest: ViewManifest,
    /// What the host passes to this view besides the ledger.
    pub(super) facts: Vec<SessionFact>,
    /// The projects about which the run gets the facts `daily-activity` and `skipped-lines`.
    pub(super) activity_scope: Option<Scope>,
    /// Replaces the user's time zone.
    pub(super) time_zone: Option<TimeZone>,
    pub(super) template_files: Option<Arc<TemplateFiles>>,
    pub(super) component: ComponentSource,
    pub(super) limits: ResourceLimits,
    template_hash: Option<String>,
}

impl View {
    pub(crate) fn from_builtin(builtin: BuiltinView) -> Self {
        Self {
            name: builtin.as_str().to_owned(),
            source: ViewSource::Builtin(builtin),
            options: BTreeMap::new(),
            manifest: ViewManifest::for_builtin(builtin.get_description()),
            facts: Vec::new(),
            activity_scope: if builtin == BuiltinView::Report { Some(Scope::Hub) } else { None },
            time_zone: None,
            template_files: None,
            component: builtin.get_component(),
            limits: ResourceLimits::BUILTIN,
            template_hash: None,
        }
    }

    /// Returns the built-in view `name`, or else the installed plugin.
    pub(crate) fn find_by_name(workspace: &Workspace, name: &str) -> Result<Self> {
        if let Some(builtin) = BuiltinView::parse(name) {
            return Ok(Self::from_builtin(builtin));
        }
        let path = find_installed_plugin(workspace.get_directories(), name)?;
        Self::from_installed_plugin(workspace, &path)
    }

    /// Reads `input` as a path if it has a plugin's extension or a path separator, and as a name otherwise.
    pub(crate) fn find_by_name_or_path(workspace: &Workspace, input: &str) -> Result<Self> {
        // An invalid config is an error for a built-in view too.
        workspace.load_config()?;
        let path = Path::new(input);
        if is_plugin_file(path) || input.contains(std::path::is_separator) {
            return Self::from_file(workspace, path);
        }
        Self::find_by_name(workspace, input)
    }

    /// Loads the plugin at `path`, with the user's settings for its name.
    pub(crate) fn from_file(workspace: &Workspace, path: &Path) -> Result<Self> {
        let config = workspace.load_config()?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut view = Self::from_file_with_defaults(workspace, path, name)?;
        if let Some(plugin_config) = config.plugins.get(&view.name) {
            view.apply_config(plugin_config);
        }
        Ok(view)
    }

    pub(super) fn from_installed_plugin(workspace: &Workspace, path: &Path) -> Result<Self> {
        let view = Self::from_file(workspace, path)?;
        Ok(Self { source: ViewSource::UserPlugin(path.to_owned()), ..view })
    }

    /// The user's settings for `name` do not apply, since the repo chooses that name.
    pub(super) fn from_repo_file(workspace: &Workspace, path: &Path, name: String) -> Result<Self> {
        let view = Self::from_file_with_defaults(workspace, path, name)?;
        Ok(Self { source: ViewSource::RepoView(path.to_owned()), ..view })
    }

    fn from_file_with_defaults(workspace: &Workspace, path: &Path, name: String) -> Result<Self> {
        if !path.exists() {
            return Err(Error::new_usage(format_missing_file(path)));
        }
        let mut view = Self {
            name,
            source: ViewSource::File(path.to_owned()),
            options: BTreeMap::new(),
            manifest: ViewManifest::default(),
            facts: Vec::new(),
            activity_scope: None,
            time_zone: None,
            template_files: None,
            component: get_template_engine(),
            limits: ResourceLimits::PLUGIN_DEFAULT,
            template_hash: None,
        };
        if is_template_file(path) {
            let bytes = read_bounded(path, MAX_CONFIG_BYTES)?.with_context(|| format_missing_file(path))?;
            view.template_hash = Some(compute_sha256_hex(&bytes));
            view.load_template_files(path, decode_text(&bytes, path)?)?;
        } else {
            let cache_directory = &workspace.get_directories().cache_directory;
            view.component = ComponentSource::from_file(path, cache_directory, workspace.get_diagnostics())?;
            view.manifest = ViewManifest::from_component(path)?;
        }
        Ok(view)
    }

    /// Extends the hash of a template that includes files, so that trust covers those too.
    fn load_template_files(&mut self, path: &Path, source: String) -> Result<()> {
        self.manifest = ViewManifest::from_template(&source, path)?;
        let files = TemplateFiles::load(path, source)?;
        if !files.included_files.is_empty() {
            self.template_hash = Some(files.compute_hash()?);
        }
        self.template_files = Some(Arc::new(files));
        Ok(())
    }

    /// Returns the text of each file that a template includes, by its path relative to the template's directory.
    pub(crate) fn get_included_files(&self) -> impl Iterator<Item = (&String, &String)> {
        self.template_files.iter().flat_map(|files| &files.included_files)
    }

    pub(crate) fn add_fact(&mut self, name: &'static str, subject: Option<String>, value: impl Into<String>) {
        self.facts.push(SessionFact { name, subject, value: value.into() });
    }

    /// Returns the options with their declared types and defaults. Fails if the manifest does not allow one.
    pub(super) fn resolve_options(&self) -> Result<BTreeMap<String, OptionValue>> {
        self.manifest.resolve_options(&self.options).map_err(|error| error.with_context(self.format_label()))
    }

    pub(super) fn apply_config(&mut self, config: &PluginConfig) {
        if let Some(fuel) = config.fuel {
            self.limits.fuel = fuel;
        }
        if let Some(memory_mb) = config.memory_mb {
            self.limits.memory_bytes = MIB.saturating_mul(memory_mb as usize);
        }
        if let Some(output_mb) = config.output_mb {
            self.limits.output_bytes = MIB.saturating_mul(output_mb as usize);
        }
        for (name, value) in &config.options {
            let text = match value.as_str() {
                Some(text) => text.to_owned(),
                None => value.to_string(),
            };
            self.options.insert(name.clone(), text);
        }
    }

    /// Returns the SHA-256 of the view's own file, which for a template is not the component.
    pub(crate) fn get_hash(&self) -> &str {
        self.template_hash.as_deref().unwrap_or(self.component.get_hash())
    }

    /// Returns `None` for a component.
    pub(super) fn get_template_source(&self) -> Option<&str> {
        Some(&self.template_files.as_ref()?.source)
    }

    /// Describes the view as the subject of a message.
    pub(super) fn format_label(&self) -> String {
        match self.source.get_path() {
            Some(path) => format!("plugin {} ({})", self.name, path.display()),
            None => format!("built-in view {}", self.name),
        }
    }
}

fn format_missing_file(path: &Path) -> String {
    format!("file {} does not exist", path.display())
}

/// Returns the path of the only installed plugin with `name`.
pub(super) fn find_installed_plugin(directories: &AppDirectories, name: &str) -> Result<PathBuf> {
    let plugin_directory = directories.get_plugin_directory();
    let installed_paths = list_installed_plugins(directories)?;
    let mut matching_paths = installed_paths.iter().filter(|path| get_plugin_name(path) == name);
    let Some(path) = matching_paths.next() else {
        let mut known_names: Vec<&str> = installed_paths.iter().map(|path| get_plugin_name(path)).collect();
        for builtin in BuiltinView::ALL {
            known_names.push(builtin.as_str());
        }
        let message = format!("plugin {name} is not installed in {}", plugin_directory.display());
        let hint = format_suggestion(name, known_names, "run `director plugin list`");
        return Err(Error::new_usage(message).with_hint(hint));
    };
    if matching_paths.next().is_some() {
        let message = format!("{} contains both {name}.wasm and {name}.j2", plugin_directory.display());
        return Err(Error::new_usage(message).with_hint("remove one of the two files"));
    }
    Ok(path.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn builtin_view_name_round_trips() {
        for builtin in BuiltinView::ALL {
            assert_eq!(BuiltinView::parse(builtin.as_str()), Some(builtin));
        }
        assert_eq!(BuiltinView::parse("template"), None);
    }

    #[test]
    fn embedded_hash_matches_embedded_bytes() {
        let mut components = Vec::from(BuiltinView::ALL.map(BuiltinView::get_component));
        components.push(get_template_engine());
        components.push(BuiltinView::Triage.get_component());
        components.push(BuiltinView::Dashboard.get_component());
        for component in components {
            assert_eq!(compute_sha256_hex(component.read_bytes().unwrap()), component.get_hash());
        }
    }

    #[test]
    fn apply_config_sets_given_limits_and_formats_options() {
        let config = toml::from_str("memory_mb = 3\noptions = { days = 7, title = 'Week' }").unwrap();
        let mut view = View::from_builtin(BuiltinView::Board);
        view.apply_config(&config);
        assert_eq!(view.limits, ResourceLimits { memory_bytes: 3 * MIB, ..ResourceLimits::BUILTIN });
        assert_eq!(view.options["days"], "7");
        assert_eq!(view.options["title"], "Week");
    }
}
