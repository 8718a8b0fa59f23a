//! Builds the built-in views, which are committed in `projections/built/` so that `cargo install`
//! needs no WASM target.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use wit_component::ComponentEncoder;

use crate::compiler::GuestCompiler;
use crate::files::{compute_sha256_hex, read_bytes, write_file};
use crate::process::{create_cargo_command, run_command};
use crate::sources_hash::compute_sources_hash;
use crate::workspace::{get_target_directory, get_workspace_root};

pub(crate) const GUEST_PROFILE: &str = "guest";
const GUEST_TARGET: &str = "wasm32-unknown-unknown";
const VIEW_NAMES: [&str; 13] = [
    "render",
    "brief",
    "status",
    "open-items",
    "board",
    "inbox",
    "report",
    "session",
    "template",
    "recall",
    "statusline",
    "dashboard",
    "triage",
];
const SOURCES_HASH_FILE_NAME: &str = "sources.sha256";

/// A file of `projections/built/`.
struct Artifact {
    file_name: String,
    contents: Vec<u8>,
}

pub(crate) fn rebuild_components() -> Result<()> {
    let compiler = GuestCompiler::detect()?;
    if let Some(message) = compiler.find_version_mismatch()? {
        eprintln!("warning: `cargo xtask projections --check` will reject this build: {message}");
    }
    for artifact in build_artifacts(&compiler)? {
        write_file(&get_built_directory().join(artifact.file_name), artifact.contents)?;
    }
    Ok(())
}

/// Fails unless a rebuild is identical to `projections/built/`, which it does not modify.
pub(crate) fn check_components() -> Result<()> {
    let compiler = GuestCompiler::detect()?;
    if let Some(message) = compiler.find_version_mismatch()? {
        bail!(message);
    }
    let mut differing_file_names = Vec::new();
    for artifact in build_artifacts(&compiler)? {
        if read_bytes(&get_built_directory().join(&artifact.file_name))? != artifact.contents {
            differing_file_names.push(artifact.file_name);
        }
    }
    ensure!(
        differing_file_names.is_empty(),
        "a rebuild differs from projections/built/ in {}; run `cargo xtask projections`",
        differing_file_names.join(", ")
    );
    Ok(())
}

/// Creates a cargo command that selects the views' packages and the WASM target.
pub(crate) fn create_guest_command(subcommand: &str) -> Command {
    let mut command = create_cargo_command();
    command.args([subcommand, "--locked", "--target", GUEST_TARGET]);
    for view_name in VIEW_NAMES {
        command.arg(format!("--package=view-{view_name}"));
    }
    command
}

fn get_built_directory() -> PathBuf {
    get_workspace_root().join("projections/built")
}

fn build_artifacts(compiler: &GuestCompiler) -> Result<Vec<Artifact>> {
    let sources_hash = compute_sources_hash()?;
    compile_modules(compiler)?;

    let mut artifacts = Vec::new();
    for view_name in VIEW_NAMES {
        let component = encode_component(view_name)?;
        let checksum = compute_sha256_hex(&component);
        artifacts.push(Artifact { file_name: format!("{view_name}.wasm"), contents: component });
        artifacts
            .push(Artifact { file_name: format!("{view_name}.sha256"), contents: checksum.into_bytes() });
    }
    // Last, so that an interrupted rebuild is still detected as stale.
    artifacts
        .push(Artifact { file_name: SOURCES_HASH_FILE_NAME.to_owned(), contents: sources_hash.into_bytes() });
    Ok(artifacts)
}

fn compile_modules(compiler: &GuestCompiler) -> Result<()> {
    let mut command = create_guest_command("build");
    // The pinned compiler may be older than the workspace's `rust-version`.
    command.args(["--profile", GUEST_PROFILE, "--ignore-rust-version"]);
    command.env("RUSTC", &compiler.program);
    command.env("CARGO_ENCODED_RUSTFLAGS", compiler.get_path_remap_flags()?.join("\x1f"));
    run_command(&mut command).with_context(|| {
        format!("cannot compile the views; if the target is missing, run `rustup target add {GUEST_TARGET}`")
    })
}

fn encode_component(view_name: &str) -> Result<Vec<u8>> {
    let module_name = format!("view_{}.wasm", view_name.replace('-', "_"));
    let module =
        read_bytes(&get_target_directory().join(GUEST_TARGET).join(GUEST_PROFILE).join(module_name))?;
    ComponentEncoder::default().module(&module)?.validate(true).encode()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::read_text;

    #[test]
    fn committed_components_are_up_to_date() {
        let recorded_hash = read_text(&get_built_directory().join(SOURCES_HASH_FILE_NAME)).unwrap();
        assert_eq!(recorded_hash, compute_sources_hash().unwrap(), "run `cargo xtask projections`");
    }

    #[test]
    fn committed_components_match_their_checksums() {
        for view_name in VIEW_NAMES {
            let component_path = get_built_directory().join(format!("{view_name}.wasm"));
            let expected = read_text(&component_path.with_extension("sha256")).unwrap();
            let actual = compute_sha256_hex(read_bytes(&component_path).unwrap());
            assert_eq!(actual, expected, "{view_name}");
        }
    }
}
