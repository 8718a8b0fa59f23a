//! The locations of the workspace and its build output.

use std::env;
use std::path::{Path, PathBuf};

pub(crate) fn get_workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a subdirectory of the workspace")
}

pub(crate) fn get_target_directory() -> PathBuf {
    let directory = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    get_workspace_root().join(directory)
}
