//! The directories that director uses. Only the hub is shared with agents and other machines.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

use crate::util::env::get_env_path;
use crate::util::error::{Context, Result, WithHint};

const APP_NAME: &str = "director";
const DEFAULT_HUB_NAME: &str = ".director";

#[derive(Clone, Debug)]
pub(crate) struct AppDirectories {
    pub(crate) home_directory: PathBuf,
    pub(crate) hub_directory: PathBuf,
    /// Contains settings, plugins and trust.
    pub(crate) config_directory: PathBuf,
    /// Contains compiled components.
    pub(crate) cache_directory: PathBuf,
    /// Contains sync repositories and install records.
    pub(crate) data_directory: PathBuf,
    /// Where a sandboxed process can leave a pending write for any other process, in order of preference.
    pub(crate) temp_directories: Vec<PathBuf>,
}

impl AppDirectories {
    pub(crate) fn from_env() -> Result<Self> {
        let base = Xdg::new().context("cannot find your home directory").with_hint("set HOME")?;
        let home_directory = base.home_dir().to_owned();
        Ok(Self {
            hub_directory: get_env_path("DIRECTOR_HUB")
                .unwrap_or_else(|| home_directory.join(DEFAULT_HUB_NAME)),
            config_directory: base.config_dir().join(APP_NAME),
            cache_directory: base.cache_dir().join(APP_NAME),
            data_directory: base.data_dir().join(APP_NAME),
            temp_directories: list_temp_directories(),
            home_directory,
        })
    }

    pub(crate) fn get_default_hub_directory(&self) -> PathBuf {
        self.home_directory.join(DEFAULT_HUB_NAME)
    }

    /// The page that `report --open` writes. A snap browser cannot read a hidden directory or `/tmp`.
    pub(crate) fn get_report_path(&self) -> PathBuf {
        self.home_directory.join("director-report.html")
    }

    pub(crate) fn get_plugin_directory(&self) -> PathBuf {
        self.config_directory.join("plugins")
    }
}

/// `/tmp` is first because `TMPDIR` can differ between an agent's shell and its hooks. Some sandboxes allow only `TMPDIR`.
fn list_temp_directories() -> Vec<PathBuf> {
    let default_directory = cfg_select! {
        unix => PathBuf::from("/tmp"),
        _ => std::env::temp_dir(),
    };
    let mut directories = vec![get_env_path("DIRECTOR_TMPDIR").unwrap_or(default_directory)];
    directories.extend(get_env_path("TMPDIR"));
    directories.dedup();
    directories
}
