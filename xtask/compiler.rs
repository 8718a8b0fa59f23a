//! The Rust compiler that builds the components.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::files::{list_directory, read_text};
use crate::process::capture_stdout;
use crate::workspace::get_workspace_root;

pub(crate) struct GuestCompiler {
    pub(crate) program: OsString,
    version: String,
    commit_hash: String,
    sysroot: String,
}

impl GuestCompiler {
    /// Uses `WASM_RUSTC` if it is set, and the default compiler otherwise.
    pub(crate) fn detect() -> Result<Self> {
        let program = env::var_os("WASM_RUSTC").or_else(|| env::var_os("RUSTC"));
        let program = program.unwrap_or_else(|| "rustc".into());
        let version_output = capture_stdout(Command::new(&program).args(["--version", "--verbose"]))?;
        let sysroot_output = capture_stdout(Command::new(&program).args(["--print", "sysroot"]))?;
        Ok(Self {
            program,
            version: find_version_field(&version_output, "release")?,
            commit_hash: find_version_field(&version_output, "commit-hash")?,
            sysroot: sysroot_output.trim().to_owned(),
        })
    }

    /// Returns a message if this is not the pinned compiler, which alone reproduces the components.
    pub(crate) fn find_version_mismatch(&self) -> Result<Option<String>> {
        let pinned_version = read_text(&get_workspace_root().join("projections/compiler-version"))?;
        let pinned_version = pinned_version.trim();
        if self.version == pinned_version {
            return Ok(None);
        }
        Ok(Some(format!(
            "the compiler is Rust {}, but projections/compiler-version pins {pinned_version}; \
             set WASM_RUSTC to the path of that rustc",
            self.version
        )))
    }

    /// Panic messages contain source paths, which must be the same on every machine.
    pub(crate) fn get_path_remap_flags(&self) -> Result<Vec<String>> {
        // With the rust-src component installed, rustc uses local paths for the standard library.
        let library_sources = Path::new(&self.sysroot).join("lib/rustlib/src/rust");
        let mut flags =
            vec![format!("--remap-path-prefix={}=/rustc/{}", library_sources.display(), self.commit_hash)];

        let cargo_home = env::var_os("CARGO_HOME").context("CARGO_HOME is not set; use `cargo xtask`")?;
        let registries_directory = Path::new(&cargo_home).join("registry/src");
        if registries_directory.exists() {
            for registry in list_directory(&registries_directory)? {
                flags.push(format!("--remap-path-prefix={}=deps", registry.display()));
            }
        }
        Ok(flags)
    }
}

fn find_version_field(version_output: &str, name: &str) -> Result<String> {
    let prefix = format!("{name}: ");
    let value = version_output
        .lines()
        .find_map(|line| line.strip_prefix(&prefix))
        .with_context(|| format!("the output of `rustc --version --verbose` has no `{name}` field"))?;
    Ok(value.to_owned())
}
