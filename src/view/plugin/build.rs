//! `plugin build`: runs the toolchain of the plugin's language on its directory.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use wit_component::ComponentEncoder;

use super::eviction::{evict_unused_code, find_component_hash};
use super::scaffold::{Language, MANIFEST_FILE, WIT_FILE};
use crate::service::workspace::Workspace;
use crate::util::error::{Context, Error, Result, WithHint};
use crate::util::fs::{format_read_error, format_write_error, get_file_name, read_text, write_atomic};
use crate::util::limits::MAX_CONFIG_BYTES;
use crate::util::process::find_executable;
use crate::view::manifest::embed_manifest;
use crate::view::plugin_files::COMPONENT_EXTENSION;

const RUST_TARGET: &str = "wasm32-unknown-unknown";
const BUNDLER_CONFIG_NAME: &str = "rolldown.config.js";
const VENV_BINARY_DIRECTORY: &str = if cfg!(windows) { ".venv/Scripts" } else { ".venv/bin" };
/// The file that identifies each compiled language, in order of precedence.
const LANGUAGE_MARKERS: [(Language, &str); 4] = [
    (Language::Rust, "Cargo.toml"),
    (Language::JavaScript, "plugin.js"),
    (Language::TypeScript, "plugin.ts"),
    (Language::Python, "plugin.py"),
];

/// Builds the plugin in the working directory, and returns the path of the file to install.
pub(crate) fn build_plugin(workspace: &Workspace) -> Result<PathBuf> {
    let directory = workspace.get_working_directory();
    let language = detect_language(directory).ok_or_else(|| create_missing_plugin_error(directory))?;
    let artifact_path = get_artifact_path(directory, language);
    let wit_path = directory.join(WIT_FILE.path);
    if language != Language::Template && !wit_path.exists() {
        write_atomic(&wit_path, WIT_FILE.text.as_bytes())?;
    }
    let previous_hash = find_component_hash(workspace, &artifact_path);
    match language {
        Language::Template => {}
        Language::Rust => build_rust_plugin(directory, &artifact_path)?,
        Language::JavaScript => build_script_plugin(directory, "plugin.js", &artifact_path)?,
        Language::TypeScript => build_typescript_plugin(directory, &artifact_path)?,
        Language::Python => build_python_plugin(directory, &artifact_path)?,
    }
    if language != Language::Template {
        add_manifest(directory, &artifact_path)?;
    }
    if let Some(previous_hash) = previous_hash
        && find_component_hash(workspace, &artifact_path).as_ref() != Some(&previous_hash)
    {
        evict_unused_code(workspace, &previous_hash);
    }
    Ok(artifact_path)
}

fn add_manifest(directory: &Path, artifact_path: &Path) -> Result<()> {
    let manifest_path = directory.join(MANIFEST_FILE.path);
    let Some(text) = read_text(&manifest_path, MAX_CONFIG_BYTES)? else {
        return Ok(());
    };
    let mut component = std::fs::read(artifact_path).with_context(|| format_read_error(artifact_path))?;
    embed_manifest(&mut component, &text, &manifest_path)?;
    std::fs::write(artifact_path, component).with_context(|| format_write_error(artifact_path))
}

/// As [`build_plugin`], but accepts a component that another toolchain built.
pub(super) fn rebuild_artifact(workspace: &Workspace) -> Result<PathBuf> {
    let directory = workspace.get_working_directory();
    if detect_language(directory).is_none() {
        return find_artifact(directory);
    }
    build_plugin(workspace)
}

/// Returns the path of the built plugin in `directory`, even if another toolchain built it.
pub(super) fn find_artifact(directory: &Path) -> Result<PathBuf> {
    let Some(language) = detect_language(directory) else {
        let prebuilt_path = directory.join(format!("{}.{COMPONENT_EXTENSION}", get_file_name(directory)));
        if !prebuilt_path.exists() {
            return Err(create_missing_plugin_error(directory));
        }
        return Ok(prebuilt_path);
    };
    let artifact_path = get_artifact_path(directory, language);
    if !artifact_path.exists() {
        let error = Error::new_usage(format!("{} has not been built", get_file_name(&artifact_path)));
        return Err(error.with_hint("run `director plugin build`"));
    }
    Ok(artifact_path)
}

fn detect_language(directory: &Path) -> Option<Language> {
    if get_artifact_path(directory, Language::Template).exists() {
        return Some(Language::Template);
    }
    for (language, marker_name) in LANGUAGE_MARKERS {
        if directory.join(marker_name).exists() {
            return Some(language);
        }
    }
    None
}

/// A plugin has the name of its directory.
fn get_artifact_path(directory: &Path, language: Language) -> PathBuf {
    directory.join(language.format_artifact_name(get_file_name(directory)))
}

fn create_missing_plugin_error(directory: &Path) -> Error {
    let message = format!(
        "{} contains no plugin: expected {}.j2, Cargo.toml, plugin.js, plugin.ts or plugin.py",
        directory.display(),
        get_file_name(directory)
    );
    Error::new_usage(message).with_hint("create a plugin with `director plugin new NAME`")
}

fn build_rust_plugin(directory: &Path, artifact_path: &Path) -> Result<()> {
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--target", RUST_TARGET, "--message-format=json-render-diagnostics"]);
    let cargo_messages = run_toolchain(&mut cargo, directory)
        .context("the build failed")
        .with_hint(&format!("a Rust plugin requires `rustup target add {RUST_TARGET}`"))?;
    let module_path = find_module_path(&cargo_messages)
        .context("cargo produced no .wasm file")
        .with_hint("set crate-type = [\"cdylib\"] in Cargo.toml")?;
    let module = std::fs::read(&module_path).with_context(|| format_read_error(&module_path))?;
    let component = encode_component(&module).context("the module does not export the plugin interface")?;
    std::fs::write(artifact_path, component).with_context(|| format_write_error(artifact_path))
}

/// Returns the last `.wasm` file that `cargo_messages` report, since dependencies are built first.
fn find_module_path(cargo_messages: &[u8]) -> Option<PathBuf> {
    let mut module_path = None;
    for message in serde_json::Deserializer::from_slice(cargo_messages).into_iter::<Value>().flatten() {
        if let Some(path) = message["filenames"][0].as_str()
            && path.ends_with(".wasm")
        {
            module_path = Some(PathBuf::from(path));
        }
    }
    module_path
}

fn encode_component(module: &[u8]) -> Result<Vec<u8>> {
    Ok(ComponentEncoder::default().module(module)?.validate(true).encode()?)
}

/// Jco removes types without checking them.
fn build_typescript_plugin(directory: &Path, artifact_path: &Path) -> Result<()> {
    let mut tsc = Command::new(install_node_tool(directory, "tsc")?);
    // Tsc prints its errors to standard output.
    tsc.arg("--noEmit").stdout(std::io::stderr());
    run_toolchain(&mut tsc, directory)?;
    build_script_plugin(directory, "plugin.ts", artifact_path)
}

/// Returns the path of the executable `name`, after running `npm install` if it is missing.
fn install_node_tool(directory: &Path, name: &str) -> Result<PathBuf> {
    let local_path = directory.join("node_modules/.bin").join(name);
    if let Some(path) = find_tool(&local_path) {
        return Ok(path);
    }
    run_toolchain(Command::new("npm").args(["install", "--no-audit", "--no-fund"]), directory)?;
    Ok(local_path)
}

fn build_script_plugin(directory: &Path, source_name: &str, artifact_path: &Path) -> Result<()> {
    let jco_path = install_node_tool(directory, "jco")?;
    let mut jco = Command::new(jco_path);
    // With its clocks, random numbers or standard error disabled, the runtime would freeze `Date` and
    // `Math.random`, which hides them from verification, and would discard `console.error`.
    jco.args(["componentize", source_name, "--wit", "wit", "--disable", "http", "fetch-event", "--out"]);
    jco.arg(artifact_path);
    if directory.join(BUNDLER_CONFIG_NAME).exists() {
        jco.args(["--bundle", "--bundle-config", BUNDLER_CONFIG_NAME]);
    }
    run_toolchain(&mut jco, directory)?;
    Ok(())
}

fn build_python_plugin(directory: &Path, artifact_path: &Path) -> Result<()> {
    let binary_directory = directory.join(VENV_BINARY_DIRECTORY);
    let local_path = binary_directory.join("componentize-py");
    let componentize_path = match find_tool(&local_path) {
        Some(path) => path,
        None => {
            run_toolchain(Command::new("python3").args(["-m", "venv", ".venv"]), directory)?;
            let mut pip = Command::new(binary_directory.join("pip"));
            pip.args(["install", "--quiet", "--requirement", "requirements.txt"]);
            run_toolchain(&mut pip, directory)?;
            local_path
        }
    };
    let mut componentize = Command::new(componentize_path);
    componentize.args(["--wit-path", "wit", "--world", "projection", "componentize", "plugin", "--output"]);
    componentize.arg(artifact_path);
    run_toolchain(&mut componentize, directory)?;
    Ok(())
}

/// Returns `local_path` if it exists, or else the executable of the same name on `PATH`.
fn find_tool(local_path: &Path) -> Option<PathBuf> {
    if local_path.exists() {
        return Some(local_path.to_owned());
    }
    find_executable(get_file_name(local_path))
}

/// Runs `command` in `directory` and returns its standard output. Its standard error is inherited.
fn run_toolchain(command: &mut Command, directory: &Path) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command
        .current_dir(directory)
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {program}"))
        .with_hint(&format!("install {program}, or add its directory to PATH"))?;
    if !output.status.success() {
        let error = Error::new(format!("{program} failed ({})", output.status));
        return Err(error.with_hint(format!("see the output of {program} above")));
    }
    Ok(output.stdout)
}

#[cfg(test)]
mod tests {
    use super::super::scaffold::create_plugin_project;
    use super::*;

    #[test]
    fn detect_language_recognizes_each_scaffold() {
        for language in
            [Language::Template, Language::Rust, Language::JavaScript, Language::TypeScript, Language::Python]
        {
            let parent_directory = tempfile::tempdir().unwrap();
            create_plugin_project(parent_directory.path(), "mine", language).unwrap();
            assert_eq!(detect_language(&parent_directory.path().join("mine")), Some(language));
        }
    }

    #[test]
    fn find_module_path_returns_last_wasm_file() {
        let cargo_messages = br#"{"filenames":["dependency.wasm"]}
            {"filenames":["mine.wasm"]}
            {"filenames":["other.rlib"]}
            {"reason":"build-finished"}"#;
        assert_eq!(find_module_path(cargo_messages), Some(PathBuf::from("mine.wasm")));
    }
}
