//! Finds the repo's files that a tool call reads or edits, or that a prompt names.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::payload::HookPayload;
use super::shell_words::{SimpleCommand, split_commands};
use crate::agent::client::tool_call::ToolCall;
use crate::store::identity::Checkout;

const PATCH_START: &str = "*** Begin Patch";
const PATCH_PATH_PREFIXES: [&str; 4] =
    ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];
const SHELL_NAMES: [&str; 3] = ["sh", "bash", "zsh"];
/// Their arguments are text, even if a file has that name.
const TEXT_PROGRAM_NAMES: [&str; 3] = ["director", "echo", "printf"];
const MAX_SHELL_DEPTH: usize = 2;
/// Each candidate costs a system call.
const MAX_CANDIDATE_COUNT: usize = 200;
const MAX_FILE_COUNT: usize = 40;

/// Each path is relative to the worktree's root, with `/`.
#[derive(Debug, Default, PartialEq)]
pub(super) struct TouchedFiles {
    /// Includes `edited_paths`.
    pub(super) paths: Vec<String>,
    pub(super) edited_paths: Vec<String>,
}

pub(super) fn find_tool_files(checkout: &Checkout, payload: &HookPayload) -> TouchedFiles {
    let Some(tool_call) = payload.parse_tool_call(&payload.parse_tool_input()) else {
        return TouchedFiles::default();
    };
    let mut files = create_collector(checkout, payload).collect_from_tool_call(&tool_call);
    // A command that fails can have edited its files before that.
    if payload.is_tool_failure() && !matches!(tool_call, ToolCall::Shell { .. }) {
        files.edited_paths.clear();
    }
    files
}

pub(super) fn find_prompt_files(checkout: &Checkout, payload: &HookPayload, prompt: &str) -> Vec<String> {
    create_collector(checkout, payload).collect_from_prompt(prompt)
}

/// The payload's working directory can be outside `checkout`, the session's own.
fn create_collector<'a>(checkout: &'a Checkout, payload: &HookPayload) -> FileCollector<'a> {
    FileCollector::new(&checkout.worktree.root, payload.resolve_working_directory().unwrap_or_default())
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Access {
    Read,
    Edit,
}

#[derive(Debug)]
struct FileCollector<'a> {
    worktree_root: &'a Path,
    /// The base of relative paths.
    directory: PathBuf,
    candidate_count: usize,
    files: TouchedFiles,
}

impl<'a> FileCollector<'a> {
    fn new(worktree_root: &'a Path, directory: PathBuf) -> Self {
        Self { worktree_root, directory, candidate_count: 0, files: TouchedFiles::default() }
    }

    fn collect_from_tool_call(mut self, tool_call: &ToolCall) -> TouchedFiles {
        match tool_call {
            ToolCall::Read { path } => self.add_path(path, Access::Read),
            ToolCall::Edit { path } => self.add_path(path, Access::Edit),
            ToolCall::Patch { text } => self.add_patch(text),
            ToolCall::Shell { command_line, directory } => {
                self.directory.push(directory);
                self.add_command_line(command_line, 0);
            }
            ToolCall::Subagent { .. } => {}
        }
        self.files
    }

    /// A client attaches a file that the prompt names as `@path`, and fires no tool event for it.
    fn collect_from_prompt(mut self, prompt: &str) -> Vec<String> {
        for word in
            prompt.split(|character: char| character.is_whitespace() || "`'\",:;#".contains(character))
        {
            let path = word.trim_start_matches(['(', '@']).trim_end_matches([')', '.', '?', '!']);
            if word.starts_with('@') || path.contains(['/', '.']) {
                self.add_existing_file(path, Access::Read);
            }
        }
        self.files.paths
    }

    fn add_patch(&mut self, patch: &str) {
        for line in patch.lines() {
            if let Some(path) = PATCH_PATH_PREFIXES.iter().find_map(|prefix| line.strip_prefix(prefix)) {
                self.add_path(path.trim(), Access::Edit);
            }
        }
    }

    /// `depth` is the number of enclosing `sh -c` commands.
    fn add_command_line(&mut self, command_line: &str, depth: usize) {
        for command in split_commands(command_line) {
            let program_name = get_program_name(&command);
            let arguments = command.words.get(1..).unwrap_or_default();
            match (program_name, arguments) {
                ("cd", [directory, ..]) => self.change_directory(directory),
                ("apply_patch", _) if command_line.contains(PATCH_START) => self.add_patch(command_line),
                (_, [flags, script, ..])
                    if is_inline_script(program_name, flags) && depth < MAX_SHELL_DEPTH =>
                {
                    self.add_command_line(script, depth + 1);
                }
                _ if TEXT_PROGRAM_NAMES.contains(&program_name) => {}
                _ => {
                    let access = get_argument_access(program_name, arguments);
                    for argument in arguments {
                        self.add_existing_file(argument, access);
                    }
                }
            }
            for path in &command.output_paths {
                self.add_existing_file(path, Access::Edit);
            }
        }
    }

    /// A client whose shell keeps its directory reports the one after the command, where `cd` has no target.
    fn change_directory(&mut self, directory: &str) {
        let path = self.directory.join(directory);
        if path.is_dir() {
            self.directory = path;
        }
    }

    fn add_existing_file(&mut self, path: &str, access: Access) {
        if path.starts_with('-') || self.candidate_count >= MAX_CANDIDATE_COUNT {
            return;
        }
        self.candidate_count += 1;
        if self.directory.join(path).is_file() {
            self.add_path(path, access);
        }
    }

    fn add_path(&mut self, path: &str, access: Access) {
        if self.files.paths.len() >= MAX_FILE_COUNT {
            return;
        }
        let Some(repo_path) = resolve_repo_path(self.worktree_root, &self.directory.join(path)) else {
            return;
        };
        if access == Access::Edit && !self.files.edited_paths.contains(&repo_path) {
            self.files.edited_paths.push(repo_path.clone());
        }
        if !self.files.paths.contains(&repo_path) {
            self.files.paths.push(repo_path);
        }
    }
}

fn get_program_name(command: &SimpleCommand) -> &str {
    match command.words.first() {
        Some(program) => program.rsplit('/').next().unwrap_or_default(),
        None => "",
    }
}

fn is_inline_script(program_name: &str, flags: &str) -> bool {
    SHELL_NAMES.contains(&program_name) && flags.starts_with('-') && flags.ends_with('c')
}

fn get_argument_access(program_name: &str, arguments: &[String]) -> Access {
    match program_name {
        "tee" => Access::Edit,
        "sed" | "perl" if arguments.iter().any(|argument| is_in_place_flag(argument)) => Access::Edit,
        _ => Access::Read,
    }
}

fn is_in_place_flag(argument: &str) -> bool {
    ["-i", "-pi", "-0pi", "-Ei", "--in-place"].iter().any(|flag| argument.starts_with(flag))
}

/// Returns `None` if `absolute_path` is outside the worktree or in `.git`. The file need not exist.
fn resolve_repo_path(worktree_root: &Path, absolute_path: &Path) -> Option<String> {
    let mut path = absolute_path.to_owned();
    if !path.starts_with(worktree_root)
        || path.components().any(|component| component == Component::ParentDir)
    {
        path = resolve_directory_symlinks(&path)?;
    }
    let mut names = Vec::new();
    for component in path.strip_prefix(worktree_root).ok()?.components() {
        match component {
            Component::Normal(name) if name != ".git" => names.push(name.to_str()?),
            _ => return None,
        }
    }
    if names.is_empty() {
        return None;
    }
    Some(names.join("/"))
}

/// Canonicalizes the nearest existing directory above `path`.
fn resolve_directory_symlinks(path: &Path) -> Option<PathBuf> {
    for directory in path.ancestors().skip(1) {
        if let Ok(real_directory) = fs::canonicalize(directory) {
            return Some(real_directory.join(path.strip_prefix(directory).ok()?));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    /// Returns a directory with the worktree `repo` and the file `outside.rs`, and the worktree's root.
    fn create_worktree() -> (TempDir, PathBuf) {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap().join("repo");
        for path in ["src/a.rs", "src/b c.rs", "Makefile", ".git/config", "../outside.rs"] {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), "").unwrap();
        }
        (directory, root)
    }

    #[test]
    fn command_line_yields_existing_repo_files() {
        let (_directory, root) = create_worktree();
        let cases: [(&str, &[&str], &[&str]); 10] = [
            ("sed -n '1,9p' ./src/a.rs|head", &["src/a.rs"], &[]),
            ("cd src && cat 'b c.rs' ../Makefile", &["src/b c.rs", "Makefile"], &[]),
            ("cd missing; cat Makefile", &["Makefile"], &[]),
            ("bash -lc 'rg x src/a.rs src'", &["src/a.rs"], &[]),
            ("sed -i s/a/b/ src/a.rs", &["src/a.rs"], &["src/a.rs"]),
            ("cat Makefile >src/a.rs 2>/dev/null", &["Makefile", "src/a.rs"], &["src/a.rs"]),
            ("apply_patch <<'E'\n*** Begin Patch\n*** Delete File: old.rs\nE", &["old.rs"], &["old.rs"]),
            ("cat missing.rs ../outside.rs .git/config", &[], &[]),
            ("director emit --path src/a.rs; echo Makefile", &[], &[]),
            ("python3 - <<E\nsrc/a.rs Makefile\nE", &[], &[]),
        ];
        for (command_line, expected_paths, expected_edits) in cases {
            let tool_call =
                ToolCall::Shell { command_line: command_line.to_owned(), directory: String::new() };
            let files = FileCollector::new(&root, root.clone()).collect_from_tool_call(&tool_call);
            assert_eq!(files.paths, expected_paths, "{command_line}");
            assert_eq!(files.edited_paths, expected_edits, "{command_line}");
        }
    }

    #[test]
    fn prompt_yields_named_files() {
        let (_directory, root) = create_worktree();
        let prompt = "Compare @Makefile with (`src/a.rs:12`), e.g. not src/missing.rs.";
        assert_eq!(
            FileCollector::new(&root, root.clone()).collect_from_prompt(prompt),
            ["Makefile", "src/a.rs"]
        );
    }

    #[cfg(unix)]
    #[test]
    fn path_through_symlink_to_worktree_is_resolved() {
        let (directory, root) = create_worktree();
        let link_path = directory.path().join("link");
        std::os::unix::fs::symlink(&root, &link_path).unwrap();
        assert_eq!(resolve_repo_path(&root, &link_path.join("new/d.rs")).as_deref(), Some("new/d.rs"));
        assert_eq!(resolve_repo_path(&root, &root.join("new/../../outside.rs")), None);
    }
}
