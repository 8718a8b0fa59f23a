//! The shims and the binary symlink, which all clients share, and the command lines that call them.

use std::path::{Path, PathBuf};

use super::plan::ManagedFile;
use crate::agent::hook::HOOK_SUBCOMMAND;
use crate::agent::hook::event::Hook;
use crate::config::dirs::AppDirectories;
use crate::util::env::get_env_path;
use crate::util::process::quote_shell_path;

const SHIM_TEMPLATE: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/shim.sh"));
/// Relative to the home directory. Go Director uses this path for every client.
const DEFAULT_SHIM_DIRECTORY: &str = ".claude/director/hooks";

#[derive(Clone, Debug)]
pub(crate) struct InstallPaths {
    pub(crate) directories: AppDirectories,
    shim_directory: PathBuf,
}

impl InstallPaths {
    pub(crate) fn from_env(directories: &AppDirectories) -> Self {
        let shim_directory = get_env_path("DIRECTOR_HOOKS_DIR")
            .unwrap_or_else(|| directories.home_directory.join(DEFAULT_SHIM_DIRECTORY));
        // Normalized, so that a trailing slash does not change the installed command lines.
        Self { directories: directories.clone(), shim_directory: shim_directory.components().collect() }
    }

    #[cfg(test)]
    pub(super) fn for_home_directory(home_directory: &Path) -> Self {
        let directories = AppDirectories {
            home_directory: home_directory.to_owned(),
            hub_directory: home_directory.join("hub"),
            config_directory: home_directory.join("config"),
            cache_directory: home_directory.join("cache"),
            data_directory: home_directory.join("data"),
            temp_directories: Vec::new(),
        };
        Self { directories, shim_directory: home_directory.join(DEFAULT_SHIM_DIRECTORY) }
    }

    /// Returns the symlink to the binary, whose path stays the same when the binary is upgraded.
    pub(crate) fn get_binary_symlink_path(&self) -> PathBuf {
        self.shim_directory.with_file_name("bin").join("director")
    }

    pub(super) fn generate_shims(&self) -> Vec<ManagedFile> {
        let mut shims = Vec::new();
        for hook in Hook::ALL {
            let text = SHIM_TEMPLATE.replace("@EVENT@", hook.as_str());
            shims.push(ManagedFile { path: self.get_shim_path(hook), text });
        }
        shims
    }

    /// The symlink avoids starting a second shell. The shim takes over if the binary has moved.
    ///
    /// This text must not change, since a client may tie the user's trust to it.
    pub(super) fn format_hook_command(&self, hook: Hook) -> String {
        let symlink = quote_shell_path(&self.get_binary_symlink_path());
        let shim = quote_shell_path(&self.get_shim_path(hook));
        let name = hook.as_str();
        format!(
            "[ -x {symlink} ] && exec {symlink} {HOOK_SUBCOMMAND} {name}; [ -x {shim} ] && exec {shim}; exit 0"
        )
    }

    /// As [`Self::format_hook_command`], with the client's id and process id as arguments.
    ///
    /// Such a client can take a failure as a denial, with the hook's standard error as the reason.
    pub(super) fn format_dialect_hook_command(&self, hook: Hook, client_id: &str) -> String {
        let symlink = quote_shell_path(&self.get_binary_symlink_path());
        let shim = quote_shell_path(&self.get_shim_path(hook));
        let name = hook.as_str();
        let arguments = format!("{client_id} $PPID 2>/dev/null");
        // Before a tool call, the shell remains, so that the exit status is 0 even after a crash.
        if hook == Hook::PreToolUse {
            return format!(
                "[ -x {symlink} ] && {{ {symlink} {HOOK_SUBCOMMAND} {name} {arguments}; exit 0; }}; \
                [ -x {shim} ] && {shim} {arguments}; exit 0"
            );
        }
        format!(
            "[ -x {symlink} ] && exec {symlink} {HOOK_SUBCOMMAND} {name} {arguments}; \
            [ -x {shim} ] && exec {shim} {arguments}; exit 0"
        )
    }

    /// Returns whether director or Go Director installed `command_line` for `hook`.
    pub(super) fn is_managed_command(&self, command_line: &str, hook: Hook) -> bool {
        let shim_path = self.get_shim_path(hook);
        // Go Director does not quote a path that contains spaces.
        if Path::new(command_line) == shim_path {
            return true;
        }
        match shlex::split(command_line).as_deref() {
            Some([program]) => {
                let program = Path::new(program);
                program == shim_path || program.ends_with(format!("director/hooks/{}.sh", hook.as_str()))
            }
            // The arguments of `[ -x SYMLINK ] && exec SYMLINK _hook`.
            Some([program, _, symlink, _, _, _, _, subcommand, ..]) => {
                program == "[" && subcommand == HOOK_SUBCOMMAND && symlink.ends_with("bin/director")
            }
            _ => false,
        }
    }

    fn get_shim_path(&self, hook: Hook) -> PathBuf {
        self.shim_directory.join(format!("{}.sh", hook.as_str()))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn hook_command_has_released_format() {
        let expected = "[ -x /u/.claude/director/bin/director ] && exec /u/.claude/director/bin/director _hook stop; \
            [ -x /u/.claude/director/hooks/stop.sh ] && exec /u/.claude/director/hooks/stop.sh; exit 0";
        assert_eq!(
            InstallPaths::for_home_directory(Path::new("/u")).format_hook_command(Hook::Stop),
            expected
        );
    }

    #[test]
    fn managed_commands_include_go_director_and_other_home_directories() {
        let paths = InstallPaths::for_home_directory(Path::new("/a b"));
        let other_paths = InstallPaths::for_home_directory(Path::new("/other"));
        assert!(paths.is_managed_command(&paths.format_hook_command(Hook::Stop), Hook::Stop));
        assert!(paths.is_managed_command(&other_paths.format_hook_command(Hook::Stop), Hook::Stop));
        assert!(paths.is_managed_command("/a b/.claude/director/hooks/stop.sh", Hook::Stop));
        assert!(paths.is_managed_command("/other/director/hooks/stop.sh", Hook::Stop));
    }

    #[test]
    fn user_commands_are_not_managed() {
        let paths = InstallPaths::for_home_directory(Path::new("/u"));
        for command_line in ["", "'", "director status", "/u/hooks/stop.sh", "log /u/director/hooks/stop.sh"]
        {
            assert!(!paths.is_managed_command(command_line, Hook::Stop), "{command_line}");
        }
    }
}
