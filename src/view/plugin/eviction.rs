//! Deletes the compiled code of components that were removed or replaced.

use std::path::Path;

use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::view::catalog::{BuiltinView, get_template_engine};
use crate::view::plugin_files::{is_template_file, list_installed_plugins};
use crate::view::runtime::compile_cache::remove_compiled_code;
use crate::view::runtime::component::ComponentSource;

/// Returns `None` for an unreadable file, and for a template, which has no compiled code of its own.
pub(super) fn find_component_hash(workspace: &Workspace, path: &Path) -> Option<String> {
    if is_template_file(path) {
        return None;
    }
    let cache_directory = &workspace.get_directories().cache_directory;
    let component = ComponentSource::from_file(path, cache_directory, workspace.get_diagnostics()).ok()?;
    Some(component.get_hash().to_owned())
}

/// Keeps code that a built-in view or an installed plugin uses. A failure only wastes disk space.
pub(super) fn evict_unused_code(workspace: &Workspace, component_hash: &str) {
    let diagnostics = workspace.get_diagnostics();
    if let Some(used_hashes) = diagnostics.ignore_failure(list_used_hashes(workspace))
        && !used_hashes.iter().any(|hash| hash == component_hash)
    {
        let cache_directory = &workspace.get_directories().cache_directory;
        diagnostics.ignore_failure(remove_compiled_code(cache_directory, component_hash));
    }
}

fn list_used_hashes(workspace: &Workspace) -> Result<Vec<String>> {
    let mut hashes = vec![get_template_engine().get_hash().to_owned()];
    for builtin in BuiltinView::ALL {
        hashes.push(builtin.get_component().get_hash().to_owned());
    }
    for path in list_installed_plugins(workspace.get_directories())? {
        hashes.extend(find_component_hash(workspace, &path));
    }
    Ok(hashes)
}
