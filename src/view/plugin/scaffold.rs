//! `plugin new`: creates a directory with a working plugin and its test.

use std::fs;
use std::path::{Path, PathBuf};

use super::examples::find_example;
use super::name::validate_plugin_name;
use super::sdk::list_sdk_sources;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{format_write_error, get_parent_directory, has_directory_entry};
use crate::view::plugin_files::{COMPONENT_EXTENSION, TEMPLATE_EXTENSION};

/// Stands for the plugin's name in the path and the text of a [`ScaffoldFile`].
const NAME_PLACEHOLDER: &str = "@NAME@";

#[derive(Clone, Copy, Debug)]
pub(super) struct ScaffoldFile {
    /// Relative to the plugin's directory.
    pub(super) path: &'static str,
    pub(super) text: &'static str,
}

macro_rules! embed_file {
    ($path:literal, $source_path:literal) => {
        ScaffoldFile {
            path: $path,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $source_path)),
        }
    };
}

pub(super) static WIT_FILE: ScaffoldFile = embed_file!("wit/projection.wit", "wit/projection.wit");
pub(super) static MANIFEST_FILE: ScaffoldFile = embed_file!("plugin.toml", "scaffolds/plugin.toml");
pub(super) static SAMPLE_LOG: ScaffoldFile = embed_file!("test/log.ndjson", "scaffolds/test/log.ndjson");
static SAMPLE_EXPECTED_OUTPUT: ScaffoldFile = embed_file!("test/expected.txt", "scaffolds/test/expected.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Template,
    Rust,
    JavaScript,
    TypeScript,
    Python,
}

impl Language {
    /// Returns the name of the file that `plugin add` installs.
    pub(super) fn format_artifact_name(self, plugin_name: &str) -> String {
        match self {
            Self::Template => format!("{plugin_name}.{TEMPLATE_EXTENSION}"),
            Self::Rust | Self::JavaScript | Self::TypeScript | Self::Python => {
                format!("{plugin_name}.{COMPONENT_EXTENSION}")
            }
        }
    }
}

/// Creates the directory `name` in `parent_directory`, and returns the name of the file to install.
pub(crate) fn create_plugin_project(
    parent_directory: &Path,
    name: &str,
    language: Language,
) -> Result<String> {
    let directory = validate_project_directory(parent_directory, name)?;
    for file in list_scaffold_files(language) {
        let path = directory.join(file.path.replace(NAME_PLACEHOLDER, name));
        write_source_file(&path, &file.text.replace(NAME_PLACEHOLDER, name))?;
    }
    if language == Language::Rust {
        for (path, text) in list_sdk_sources() {
            write_source_file(&directory.join(path), &text)?;
        }
    }
    Ok(language.format_artifact_name(name))
}

/// As [`create_plugin_project`], with the template and the expected output of an example.
pub(crate) fn copy_example_project(
    parent_directory: &Path,
    name: &str,
    example_name: &str,
) -> Result<String> {
    let example = find_example(example_name)?;
    let directory = validate_project_directory(parent_directory, name)?;
    let artifact_name = Language::Template.format_artifact_name(name);
    write_source_file(&directory.join(&artifact_name), example.template)?;
    write_source_file(&directory.join(SAMPLE_LOG.path), SAMPLE_LOG.text)?;
    write_source_file(&directory.join(SAMPLE_EXPECTED_OUTPUT.path), example.expected_output)?;
    Ok(artifact_name)
}

/// Returns the path of the new plugin's directory, which must not exist.
fn validate_project_directory(parent_directory: &Path, name: &str) -> Result<PathBuf> {
    validate_plugin_name(name)?;
    let directory = parent_directory.join(name);
    if has_directory_entry(&directory) {
        let error = Error::new_usage(format!("{} already exists", directory.display()));
        return Err(error.with_hint("choose another name"));
    }
    Ok(directory)
}

/// A source file gets the default permissions instead of private ones.
fn write_source_file(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(get_parent_directory(path)).with_context(|| format_write_error(path))?;
    fs::write(path, text).with_context(|| format_write_error(path))
}

fn list_scaffold_files(language: Language) -> Vec<ScaffoldFile> {
    let mut files = match language {
        Language::Template => vec![embed_file!("@NAME@.j2", "scaffolds/template/plugin.j2")],
        Language::Rust => vec![
            // `cargo package` omits a directory that contains a `Cargo.toml`.
            embed_file!("Cargo.toml", "scaffolds/rust/Cargo.toml.in"),
            embed_file!("src/lib.rs", "scaffolds/rust/lib.rs"),
            embed_file!("sdk/Cargo.toml", "scaffolds/rust/sdk-Cargo.toml.in"),
        ],
        Language::JavaScript => vec![
            embed_file!("package.json", "scaffolds/js/package.json"),
            embed_file!("plugin.js", "scaffolds/js/plugin.js"),
        ],
        Language::TypeScript => vec![
            embed_file!("package.json", "scaffolds/ts/package.json"),
            embed_file!("tsconfig.json", "scaffolds/ts/tsconfig.json"),
            embed_file!("rolldown.config.js", "scaffolds/ts/rolldown.config.js"),
            embed_file!("director.d.ts", "scaffolds/ts/director.d.ts"),
            embed_file!("plugin.ts", "scaffolds/ts/plugin.ts"),
        ],
        Language::Python => vec![
            embed_file!("requirements.txt", "scaffolds/python/requirements.txt"),
            embed_file!("plugin.py", "scaffolds/python/plugin.py"),
        ],
    };
    if language != Language::Template {
        files.push(WIT_FILE);
        files.push(MANIFEST_FILE);
        files.push(embed_file!(".gitignore", "scaffolds/gitignore"));
    }
    files.push(SAMPLE_LOG);
    files.push(SAMPLE_EXPECTED_OUTPUT);
    files
}
