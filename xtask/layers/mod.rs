//! Checks that each directory of `src/` imports only from itself and from lower layers.

mod imports;

use std::path::Path;

use anyhow::{Context, Result};

use self::imports::{Import, find_imports};
use crate::files::{list_files, read_text};

/// From top to bottom. Directories in the same row must not import each other.
const LAYERS: [&[&str]; 9] = [
    &["cli"],
    &["mcp", "dashboard", "doctor"],
    &["agent"],
    &["view"],
    &["service"],
    &["store"],
    &["git", "config"],
    &["model"],
    &["util"],
];
const CRATE_ROOT_FILES: [&str; 2] = ["main.rs", "lib.rs"];

/// Returns one message for each violation under `source_directory`.
fn find_violations(source_directory: &Path) -> Result<Vec<String>> {
    let mut violations = Vec::new();
    for path in list_files(source_directory)? {
        let Some((directory, _)) = path.split_once('/') else {
            if !CRATE_ROOT_FILES.contains(&path.as_str()) {
                violations.push(format!("{path}: only main.rs and lib.rs may be outside a layer directory"));
            }
            continue;
        };
        let Some(row_index) = find_row_index(directory) else {
            violations.push(format!("{path}: directory `{directory}` is not assigned to a layer"));
            continue;
        };
        let Some(module_depth) = get_module_depth(&path) else {
            continue;
        };

        let source = read_text(&source_directory.join(&path))?;
        let imports = find_imports(&source, module_depth).with_context(|| format!("cannot parse {path}"))?;
        for Import { root_name, line_number } in imports {
            if root_name != directory
                && let Some(reason) = check_import(row_index, &root_name)
            {
                violations
                    .push(format!("{path}:{line_number}: `{directory}` imports `{root_name}`, {reason}"));
            }
        }
    }
    Ok(violations)
}

/// Returns the reason why the layer in row `importer_row_index` must not import `root_name`, if any.
fn check_import(importer_row_index: usize, root_name: &str) -> Option<&'static str> {
    match find_row_index(root_name) {
        // A re-export or a glob at the crate root could refer to any layer.
        None => Some("which is not a layer"),
        Some(row_index) if row_index < importer_row_index => Some("which is in a higher layer"),
        Some(row_index) if row_index == importer_row_index => Some("which is in the same row"),
        Some(_) => None,
    }
}

fn find_row_index(directory: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&directory))
}

/// Returns 2 for `store/hub.rs` and `store/log/mod.rs`, and `None` if `file_path` is not Rust source.
fn get_module_depth(file_path: &str) -> Option<usize> {
    let stem = file_path.strip_suffix(".rs")?;
    let stem = stem.strip_suffix("/mod").unwrap_or(stem);
    Some(stem.split('/').count())
}

mod tests {
    use std::fs;

    use tempfile::TempDir;

    use super::*;
    use crate::workspace::get_workspace_root;

    fn check_file(relative_path: &str, source: &str) -> Vec<String> {
        let directory = TempDir::new().unwrap();
        let path = directory.path().join(relative_path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, source).unwrap();
        find_violations(directory.path()).unwrap()
    }

    #[test]
    fn source_tree_respects_layers() {
        let violations = find_violations(&get_workspace_root().join("src")).unwrap();
        assert!(violations.is_empty(), "layer violations in src/:\n{}", violations.join("\n"));
    }

    #[test]
    fn accepts_imports_from_own_directory_and_lower_layers() {
        let violations = check_file("store/hub.rs", "use crate::{store::log, git, config, model, util};");
        assert!(violations.is_empty(), "{violations:?}");
    }

    #[test]
    fn rejects_upward_import() {
        assert_eq!(
            check_file("util/fs.rs", "use std::fs;\nuse crate::model::Event;"),
            ["util/fs.rs:2: `util` imports `model`, which is in a higher layer"]
        );
    }

    #[test]
    fn rejects_sideways_import() {
        assert_eq!(
            check_file("git/repo.rs", "use crate::config::Config;"),
            ["git/repo.rs:1: `git` imports `config`, which is in the same row"]
        );
    }

    #[test]
    fn rejects_import_of_crate_root_item() {
        assert_eq!(
            check_file("store/hub.rs", "use crate::Workspace;"),
            ["store/hub.rs:1: `store` imports `Workspace`, which is not a layer"]
        );
    }

    #[test]
    fn super_leaves_layer_from_mod_file_but_not_from_its_sibling() {
        assert_eq!(
            check_file("store/mod.rs", "use super::cli;"),
            ["store/mod.rs:1: `store` imports `cli`, which is in a higher layer"]
        );
        let violations = check_file("store/hub.rs", "use super::cli;");
        assert!(violations.is_empty(), "{violations:?}");
    }

    #[test]
    fn rejects_loose_file() {
        assert_eq!(
            check_file("context.rs", ""),
            ["context.rs: only main.rs and lib.rs may be outside a layer directory"]
        );
    }

    #[test]
    fn rejects_directory_without_layer() {
        assert_eq!(
            check_file("engine/mod.rs", ""),
            ["engine/mod.rs: directory `engine` is not assigned to a layer"]
        );
    }

    #[test]
    fn skips_crate_roots_and_files_that_are_not_rust() {
        for path in ["main.rs", "lib.rs", "util/snapshots/output.snap"] {
            let violations = check_file(path, "use crate::cli;");
            assert!(violations.is_empty(), "{violations:?}");
        }
    }
}
