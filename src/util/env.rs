//! Environment variables, and the name of this machine.

use std::env;
use std::path::{self, Path, PathBuf};

use super::text::to_single_line;

/// Returns the variable's value, unless it is unset or empty.
pub(crate) fn get_env_string(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub(crate) fn is_env_flag_set(name: &str) -> bool {
    get_env_string(name).is_some_and(|value| is_flag_value_true(&value))
}

pub(crate) fn is_flag_value_true(value: &str) -> bool {
    !matches!(value, "" | "0" | "false")
}

/// Returns the variable as an absolute path. Expands `~/`, which a client's JSON settings pass on as typed.
pub(crate) fn get_env_path(name: &str) -> Option<PathBuf> {
    expand_path(Path::new(&env::var_os(name)?))
}

/// Expands `~/` and makes `path` absolute. Returns `None` if it is empty.
pub(crate) fn expand_path(path: &Path) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(relative_path) => Some(env::home_dir()?.join(relative_path)),
        Err(_) => path::absolute(path).ok(),
    }
}

/// Returns one line, since the name is written into commit messages and conflict markers.
pub(crate) fn get_machine_name() -> String {
    let name = to_single_line(&get_env_string("DIRECTOR_MACHINE").unwrap_or_default());
    if name.is_empty() {
        return to_single_line(&gethostname::gethostname().to_string_lossy());
    }
    name
}
