//! The naming rules for plugin files.

use std::path::{Path, PathBuf};

use crate::config::dirs::AppDirectories;
use crate::util::error::Result;
use crate::util::fs::{get_file_name, get_parent_directory, list_directory};

pub(super) const COMPONENT_EXTENSION: &str = "wasm";
pub(super) const TEMPLATE_EXTENSION: &str = "j2";

fn has_extension(path: &Path, expected: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(expected))
}

pub(super) fn is_template_file(path: &Path) -> bool {
    has_extension(path, TEMPLATE_EXTENSION)
}

pub(super) fn is_plugin_file(path: &Path) -> bool {
    // An editor's lock or backup file starts with a dot.
    if get_file_name(path).starts_with('.') {
        return false;
    }
    has_extension(path, COMPONENT_EXTENSION) || is_template_file(path)
}

pub(super) fn get_plugin_name(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

/// Returns the directory into which `plugin add` copies the files that the template at `path` includes.
pub(super) fn get_installed_include_directory(path: &Path) -> PathBuf {
    path.with_extension("includes")
}

/// Returns the directory that the include paths of the template at `path` are relative to.
pub(super) fn resolve_include_directory(path: &Path) -> PathBuf {
    let installed_directory = get_installed_include_directory(path);
    // A symlink could lead out of a repo.
    if installed_directory.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        return installed_directory;
    }
    // The parent of a bare file name is empty, which is not a valid directory.
    Path::new(".").join(get_parent_directory(path))
}

/// Returns the plugin files in the user's plugin directory, sorted by name.
pub(super) fn list_installed_plugins(directories: &AppDirectories) -> Result<Vec<PathBuf>> {
    let mut paths = list_directory(&directories.get_plugin_directory())?;
    paths.retain(|path| is_plugin_file(path));
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_plugin_file_requires_known_extension_and_visible_name() {
        for path in ["mine.wasm", "tools/mine.j2", "MINE.J2"] {
            assert!(is_plugin_file(Path::new(path)), "{path}");
        }
        for path in ["mine", "mine.j2~", "tools/.#mine.j2", "mine.txt"] {
            assert!(!is_plugin_file(Path::new(path)), "{path}");
        }
    }
}
