//! A hash of the components' build inputs, which detects stale components without a WASM toolchain.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use toml::{Table, Value};

use crate::components::{GUEST_PROFILE, create_guest_command};
use crate::files::{compute_sha256_hex, list_files, read_text};
use crate::process::capture_stdout;
use crate::workspace::get_workspace_root;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Package {
    name: String,
    version: String,
}

pub(crate) fn compute_sources_hash() -> Result<String> {
    // Cargo.lock also lists optional dependencies that only the host enables; `cargo tree` does not.
    let mut command = create_guest_command("tree");
    command.args(["--edges", "no-dev", "--prefix", "none", "--format", "{p}", "--color", "never"]);
    let packages = parse_dependency_tree(&capture_stdout(&mut command)?);
    hash_inputs(get_workspace_root(), &packages)
}

/// Keeps only the name and version of each line, since the remainder can contain a local path.
fn parse_dependency_tree(tree_output: &str) -> BTreeSet<Package> {
    let mut packages = BTreeSet::new();
    for line in tree_output.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        if let [name, version, ..] = words[..] {
            packages.insert(Package { name: name.to_owned(), version: version.to_owned() });
        }
    }
    packages
}

fn hash_inputs(workspace_root: &Path, packages: &BTreeSet<Package>) -> Result<String> {
    let mut inputs = String::new();
    for path in list_source_files(workspace_root)? {
        let checksum = compute_sha256_hex(read_text(&workspace_root.join(&path))?);
        inputs.push_str(&format!("file {path} {checksum}\n"));
    }
    for package in packages {
        inputs.push_str(&format!("package {} {}\n", package.name, package.version));
    }

    let manifest: Table = read_text(&workspace_root.join("Cargo.toml"))?.parse()?;
    let edition = find_edition(&manifest).context("Cargo.toml has no workspace.package.edition")?;
    inputs.push_str(&format!("edition {edition}\n"));
    for setting in list_profile_settings(&manifest, packages) {
        inputs.push_str(&format!("profile {setting}\n"));
    }
    Ok(compute_sha256_hex(inputs))
}

/// The host's files that `view-support` includes.
const SHARED_HOST_FILES: [&str; 3] = ["src/util/escape.rs", "src/util/lookalike.rs", "src/util/text.rs"];

fn list_source_files(workspace_root: &Path) -> Result<Vec<String>> {
    let mut paths = Vec::from(SHARED_HOST_FILES.map(str::to_owned));
    for directory in ["projections", "wit"] {
        for path in list_files(&workspace_root.join(directory))? {
            paths.push(format!("{directory}/{path}"));
        }
    }
    paths.retain(|path| !path.starts_with("projections/built/"));
    Ok(paths)
}

fn find_edition(manifest: &Table) -> Option<&Value> {
    manifest.get("workspace")?.get("package")?.get("edition")
}

/// Returns the guest profile's effective settings, without overrides for packages outside `packages`.
fn list_profile_settings(manifest: &Table, packages: &BTreeSet<Package>) -> BTreeSet<String> {
    let mut profile = resolve_profile(manifest, GUEST_PROFILE);
    let mut settings = BTreeSet::new();
    if let Some(Value::Table(package_overrides)) = profile.remove("package") {
        for (specifier, overrides) in package_overrides {
            // A specifier is `*`, `name`, `name@version` or `name:version`.
            let name = specifier.split(['@', ':']).next().unwrap_or_default();
            if name == "*" || packages.iter().any(|package| package.name == name) {
                insert_settings(&mut settings, &format!("package.{specifier}"), &overrides);
            }
        }
    }
    for (key, value) in &profile {
        insert_settings(&mut settings, key, value);
    }
    settings
}

/// Flattens tables, because their key order depends on which features of `toml` are enabled.
fn insert_settings(settings: &mut BTreeSet<String>, key: &str, value: &Value) {
    let Value::Table(table) = value else {
        settings.insert(format!("{key} = {value}"));
        return;
    };
    for (nested_key, nested_value) in table {
        insert_settings(settings, &format!("{key}.{nested_key}"), nested_value);
    }
}

/// Returns the table of profile `name`, merged over the profiles that it inherits from.
fn resolve_profile(manifest: &Table, name: &str) -> Table {
    let Some(profile) = find_profile(manifest, name) else {
        return Table::new();
    };
    let mut resolved = match profile.get("inherits") {
        Some(Value::String(parent_name)) => resolve_profile(manifest, parent_name),
        _ => Table::new(),
    };
    merge_tables(&mut resolved, profile);
    resolved
}

fn find_profile<'a>(manifest: &'a Table, name: &str) -> Option<&'a Table> {
    manifest.get("profile")?.get(name)?.as_table()
}

fn merge_tables(base: &mut Table, overrides: &Table) {
    for (key, value) in overrides {
        if let Value::Table(nested_overrides) = value
            && let Some(Value::Table(nested_base)) = base.get_mut(key)
        {
            merge_tables(nested_base, nested_overrides);
        } else {
            base.insert(key.clone(), value.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::TempDir;

    use super::*;

    const MANIFEST: &str = r#"
        [workspace.package]
        edition = "2024"

        [profile.release]
        lto = true
        strip = "debuginfo"
        package.director.codegen-units = 2
        package.minijinja.opt-level = 2

        [profile.guest]
        inherits = "release"
        strip = true
        package.jiff.debug = false

        [dependencies]
        clap = "4"
    "#;
    const TREE_OUTPUT: &str = "view-board v0.0.0 (/checkout/projections/board)\nminijinja v3.1.0\n\n";

    struct TestWorkspace {
        directory: TempDir,
        tree_output: String,
    }

    impl TestWorkspace {
        fn new() -> Self {
            let workspace = Self { directory: TempDir::new().unwrap(), tree_output: TREE_OUTPUT.to_owned() };
            workspace.write_file("Cargo.toml", MANIFEST);
            for path in
                ["projections/board/src/lib.rs", "wit/projection.wit"].iter().chain(&SHARED_HOST_FILES)
            {
                workspace.write_file(path, "original\n");
            }
            workspace
        }

        fn write_file(&self, relative_path: &str, text: &str) {
            let path = self.directory.path().join(relative_path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }

        fn edit_manifest(&self, old_text: &str, new_text: &str) {
            assert!(MANIFEST.contains(old_text), "{old_text}");
            self.write_file("Cargo.toml", &MANIFEST.replace(old_text, new_text));
        }

        fn compute_hash(&self) -> String {
            hash_inputs(self.directory.path(), &parse_dependency_tree(&self.tree_output)).unwrap()
        }

        fn is_stale(&self) -> bool {
            self.compute_hash() != Self::new().compute_hash()
        }
    }

    #[test]
    fn hash_covers_source_contents() {
        for path in ["projections/board/src/lib.rs", "wit/projection.wit"].iter().chain(&SHARED_HOST_FILES) {
            let workspace = TestWorkspace::new();
            workspace.write_file(path, "edited\n");
            assert!(workspace.is_stale(), "{path}");
        }
    }

    #[test]
    fn hash_covers_file_names() {
        let workspace = TestWorkspace::new();
        let source_directory = workspace.directory.path().join("projections/board/src");
        fs::rename(source_directory.join("lib.rs"), source_directory.join("main.rs")).unwrap();
        assert!(workspace.is_stale());
    }

    #[test]
    fn hash_covers_dependency_versions() {
        let mut workspace = TestWorkspace::new();
        workspace.tree_output = TREE_OUTPUT.replace("v3.1.0", "v3.1.1");
        assert!(workspace.is_stale());
    }

    #[test]
    fn hash_covers_edition_and_effective_guest_profile() {
        let edits = [
            ("\"2024\"", "\"2021\""),
            ("strip = true", "strip = false"),
            ("lto = true", "lto = \"thin\""),
            ("opt-level = 2", "opt-level = 3"),
            ("package.director", "package.\"*\""),
        ];
        for (old_text, new_text) in edits {
            let workspace = TestWorkspace::new();
            workspace.edit_manifest(old_text, new_text);
            assert!(workspace.is_stale(), "{new_text}");
        }
    }

    #[test]
    fn hash_ignores_host_only_settings() {
        let edits = [
            ("clap = \"4\"", "clap = \"5\""),
            ("codegen-units = 2", "codegen-units = 1"),
            ("strip = \"debuginfo\"", "strip = \"none\""),
        ];
        for (old_text, new_text) in edits {
            let workspace = TestWorkspace::new();
            workspace.edit_manifest(old_text, new_text);
            assert!(!workspace.is_stale(), "{new_text}");
        }
    }

    #[test]
    fn hash_ignores_files_that_are_not_inputs() {
        for path in ["projections/built/board.wasm", "projections/board/.lib.rs.swp", "src/util/fs.rs"] {
            let workspace = TestWorkspace::new();
            workspace.write_file(path, "added\n");
            assert!(!workspace.is_stale(), "{path}");
        }
    }

    #[test]
    fn hash_ignores_checkout_path_and_line_endings() {
        let mut workspace = TestWorkspace::new();
        workspace.tree_output = TREE_OUTPUT.replace("/checkout", "/other");
        workspace.write_file("wit/projection.wit", "original\r\n");
        assert!(!workspace.is_stale());
    }
}
