//! Installs the gate as a repo's pre-push hook, and checks that git still runs it.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::git::repo::GitWorktree;
use crate::service::workspace::Workspace;
use crate::util::diagnostics::Code;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{
    get_parent_directory, has_directory_entry, is_executable, make_executable, read_bounded,
    write_atomic_durable,
};
use crate::util::limits::MIB;
use crate::util::process::{find_executable, find_stable_binary_path};

const HOOK_NAME: &str = "pre-push";
/// Installed hooks are recognized by this text.
const PRE_PUSH_MARKER: &str = "gate --pre-push";
const BLOCK_START_MARKER: &str = "# >>> director gate";
const BLOCK_END_MARKER: &str = "# <<< director gate";
/// The key in the repo's git config that enables the block. Its value is the path of the binary.
const BINARY_CONFIG_KEY: &str = "director.gateBinary";
const GATE_BLOCK: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/pre-push.sh"));
const DEFAULT_SHEBANG: &str = "#!/bin/sh";
const RUN_MOVED_HOOK: &str = "[ ! -x \"$0.local\" ] || exec \"$0.local\" \"$@\"\n";
const LEFTHOOK_MARKER: &str = "call_lefthook";
/// An existing hook can be a compiled program.
const MAX_HOOK_BYTES: usize = 64 * MIB;

/// The pre-push script that the user maintains.
struct HookScript {
    path: PathBuf,
    /// Empty if the file is missing or is not text.
    text: String,
    /// Husky runs the script with `sh`, so it needs no shebang and no execute permission.
    is_run_by_husky: bool,
}

impl HookScript {
    fn read(worktree: &GitWorktree) -> Result<Self> {
        let relative_directory =
            worktree.create_git_runner().run_for_text(["rev-parse", "--git-path", "hooks"])?;
        let hook_directory = worktree.root.join(relative_directory);
        // Husky regenerates its directory `_` on each install. The hooks there run the scripts in its parent.
        let is_run_by_husky = hook_directory.ends_with("_") && hook_directory.join("h").is_file();
        let directory = if is_run_by_husky { get_parent_directory(&hook_directory) } else { &hook_directory };
        let path = directory.join(HOOK_NAME);
        Ok(Self { text: read_script(&path)?, path, is_run_by_husky })
    }

    fn is_runnable(&self) -> bool {
        self.is_run_by_husky || is_executable(&self.path)
    }
}

fn read_script(path: &Path) -> Result<String> {
    let bytes = read_bounded(path, MAX_HOOK_BYTES)?.unwrap_or_default();
    Ok(String::from_utf8(bytes).unwrap_or_default())
}

/// Returns the hook's path.
pub(crate) fn install_pre_push_hook(workspace: &Workspace) -> Result<PathBuf> {
    let worktree = &workspace.require_checkout()?.worktree;
    let hook = HookScript::read(worktree)?;
    let new_text = add_gate_block(&hook)?;
    let binary_path = find_stable_binary_path()?;
    let config_args = ["config", "--local", "--replace-all", BINARY_CONFIG_KEY].map(OsStr::new);
    worktree.create_git_runner().run_for_text(config_args.into_iter().chain([binary_path.as_os_str()]))?;
    if new_text != hook.text {
        write_atomic_durable(&hook.path, new_text.as_bytes())?;
    }
    if !hook.is_run_by_husky {
        make_executable(&hook.path)?;
    }

    let diagnostics = workspace.get_diagnostics();
    if hook.text.contains(LEFTHOOK_MARKER) {
        let warning =
            Error::new("lefthook owns this hook, and removes the gate each time that it regenerates it")
                .with_hint("`director doctor` reports that; then run `director gate --install` again");
        diagnostics.add_warning(Code::Gate, &warning);
    }
    let was_unconditional = hook.text.contains(BLOCK_START_MARKER) && !hook.text.contains(BINARY_CONFIG_KEY);
    if was_unconditional && !hook.path.starts_with(&worktree.common_directory) {
        let warning = Error::new("other repos or clones that share this hook no longer run the gate")
            .with_hint("run `director gate --install` in each one that needs it");
        diagnostics.add_warning(Code::Gate, &warning);
    }
    Ok(hook.path)
}

/// Returns the new text of `hook`.
///
/// A shell script gets the gate after its first line, since hook managers depend on the script's name and
/// directory. Any other hook is renamed, and runs after the gate.
fn add_gate_block(hook: &HookScript) -> Result<String> {
    let mut text = hook.text.clone();
    if let Some(range) = find_gate_block(&text) {
        text.replace_range(range, GATE_BLOCK.trim_end());
        return Ok(text);
    }
    if text.contains(PRE_PUSH_MARKER) {
        return Ok(text);
    }
    if !has_directory_entry(&hook.path) {
        return Ok(format!("{DEFAULT_SHEBANG}\n{GATE_BLOCK}"));
    }
    if let Some((shebang, body)) = text.split_once('\n')
        && is_shell_shebang(shebang)
        && hook.is_runnable()
        && !hook.path.is_symlink()
    {
        return Ok(format!("{shebang}\n{GATE_BLOCK}{body}"));
    }
    if hook.is_run_by_husky && !text.is_empty() {
        return Ok(format!("{GATE_BLOCK}{text}"));
    }
    move_existing_hook(&hook.path)?;
    Ok(format!("{DEFAULT_SHEBANG}\n{GATE_BLOCK}{RUN_MOVED_HOOK}"))
}

fn find_gate_block(script: &str) -> Option<Range<usize>> {
    let start_offset = script.find(BLOCK_START_MARKER)?;
    let length = script[start_offset..].find(BLOCK_END_MARKER)? + BLOCK_END_MARKER.len();
    Some(start_offset..start_offset + length)
}

fn is_shell_shebang(line: &str) -> bool {
    line.starts_with("#!")
        && line.split(['/', ' ']).any(|word| matches!(word, "sh" | "bash" | "dash" | "zsh"))
}

fn move_existing_hook(hook_path: &Path) -> Result<()> {
    let new_path = hook_path.with_added_extension("local");
    if new_path.exists() {
        let message = format!("cannot keep your pre-push hook, because {} exists", new_path.display());
        return Err(Error::new(message).with_hint("rename that file"));
    }
    std::fs::rename(hook_path, new_path).with_context(|| format!("cannot move {}", hook_path.display()))
}

/// Returns an error if the gate was installed in this repo, but a push does not run it.
pub(crate) fn check_pre_push_hook(worktree: &GitWorktree) -> Result<()> {
    let config_args = ["config", "--local", "--get", BINARY_CONFIG_KEY];
    let Ok(binary_path) = worktree.create_git_runner().run_for_text(config_args) else {
        return check_displaced_hook(worktree);
    };
    let hook = HookScript::read(worktree)?;
    if !hook.text.contains(PRE_PUSH_MARKER) || !hook.is_runnable() {
        return Err(create_missing_gate_error(&hook)
            .with_hint(format!("if you removed it, run `git config --unset {BINARY_CONFIG_KEY}`")));
    }
    if !is_executable(Path::new(&binary_path)) && find_executable("director").is_none() {
        return Err(Error::new(format!("pushes skip the gate, because {binary_path} is missing"))
            .with_hint("run `director gate --install`"));
    }
    Ok(())
}

/// In format version 1, the hook is the only record of an installation. Husky bypasses it, and lefthook renames it.
fn check_displaced_hook(worktree: &GitWorktree) -> Result<()> {
    let default_path = worktree.common_directory.join("hooks").join(HOOK_NAME);
    for path in [default_path.with_added_extension("old"), default_path] {
        let text = read_script(&path)?;
        if !text.contains(PRE_PUSH_MARKER) || text.contains(BINARY_CONFIG_KEY) {
            continue;
        }
        let hook = HookScript::read(worktree)?;
        if !hook.text.contains(PRE_PUSH_MARKER) {
            return Err(create_missing_gate_error(&hook).with_hint(format!("or delete {}", path.display())));
        }
    }
    Ok(())
}

fn create_missing_gate_error(hook: &HookScript) -> Error {
    Error::new(format!("the gate was installed, but is gone: {} does not run it", hook.path.display()))
        .with_hint("run `director gate --install`")
}
