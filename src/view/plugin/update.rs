//! `plugin update`: compares an installed plugin with its recorded source.

use std::collections::BTreeSet;
use std::path::Path;

use super::contents::PluginContents;
use super::diff::format_unified_diff;
use super::eviction::evict_unused_code;
use super::fixture::verify_with_sample_log;
use super::install::{InstalledPlugin, verify_fetched_plugin, write_plugin};
use super::origin::read_origin;
use super::source::FetchedPlugin;
use crate::service::workspace::Workspace;
use crate::util::error::{Context, Error, Result};
use crate::view::catalog::{View, find_installed_plugin};
use crate::view::plugin_files::is_template_file;

/// A verified version of a plugin that is not installed yet.
#[derive(Debug)]
pub(crate) struct PluginUpdate {
    plugin: FetchedPlugin,
    /// The source, both hashes, and a diff.
    pub(crate) description: String,
}

impl PluginUpdate {
    pub(crate) fn install(self, workspace: &Workspace) -> Result<InstalledPlugin> {
        write_plugin(workspace, &self.plugin)
    }

    pub(crate) fn discard(self, workspace: &Workspace) {
        evict_unused_code(workspace, &self.plugin.contents.sha256);
    }
}

/// Returns `None` if the installed plugin `name` is identical to its source.
pub(crate) fn prepare_update(
    workspace: &Workspace,
    name: &str,
    expected_sha256: Option<&str>,
) -> Result<Option<PluginUpdate>> {
    let installed_path = find_installed_plugin(workspace.get_directories(), name)?;
    let Some(origin) = read_origin(workspace.get_directories(), name)? else {
        let error = Error::new_usage(format!("plugin {name} has no recorded source"));
        return Err(error.with_hint("install it with `director plugin add --force SOURCE`"));
    };
    let plugin = origin
        .source
        .fetch_plugin(expected_sha256)
        .with_context(|| format!("cannot update {name} from {}", origin.source))?;
    let installed = PluginContents::read_from_disk(&installed_path)?;
    if installed.sha256 == plugin.contents.sha256 {
        return Ok(None);
    }
    let output = verify_fetched_plugin(workspace, &plugin)
        .with_context(|| format!("plugin {name} was not updated"))?;

    let mut description = format!(
        "source:    {}\ninstalled: sha256 {}\nnew:       sha256 {}\n",
        plugin.source, installed.sha256, plugin.contents.sha256
    );
    if installed.sha256 != origin.sha256 {
        description.push_str("The installed file was edited. The update discards those edits.\n");
    }
    if is_template_file(&installed_path) {
        description.push_str(&describe_template_change(&installed, &plugin.contents));
    } else {
        description.push_str(&describe_output_change(workspace, &installed_path, &output));
    }
    Ok(Some(PluginUpdate { plugin, description }))
}

fn describe_template_change(installed: &PluginContents, new: &PluginContents) -> String {
    let installed_text = String::from_utf8_lossy(&installed.bytes).replace("\r\n", "\n");
    let new_text = String::from_utf8_lossy(&new.bytes).replace("\r\n", "\n");
    let mut diff = format_unified_diff("installed", &installed_text, "new", &new_text);
    let names: BTreeSet<&String> = installed.included_files.keys().chain(new.included_files.keys()).collect();
    for name in names {
        let installed_text = installed.included_files.get(name).map_or("", String::as_str);
        let new_text = new.included_files.get(name).map_or("", String::as_str);
        diff += &format_unified_diff(
            &format!("installed/{name}"),
            installed_text,
            &format!("new/{name}"),
            new_text,
        );
    }
    diff
}

/// A component has no readable text, so its output for the sample log is compared.
fn describe_output_change(workspace: &Workspace, installed_path: &Path, new_output: &str) -> String {
    // An installed plugin that fails has no output, and must remain updatable.
    let result = render_sample_output(workspace, installed_path);
    let installed_output = workspace.get_diagnostics().ignore_failure(result).unwrap_or_default();
    if installed_output == new_output {
        return "The component's code differs. Its output for the sample log is the same.\n".to_owned();
    }
    format_unified_diff(
        "installed, on the sample log",
        &installed_output,
        "new, on the sample log",
        new_output,
    )
}

fn render_sample_output(workspace: &Workspace, path: &Path) -> Result<String> {
    verify_with_sample_log(workspace, &View::from_file(workspace, path)?)
}
