//! Checks that Claude Code and the clients that read `AGENTS.md` get the same instructions.

use std::path::{Path, PathBuf};

use crate::util::error::{Error, Result};
use crate::util::fs::{get_parent_directory, is_same_file, read_text};
use crate::util::limits::MAX_CHARTER_BYTES;

pub(crate) const AGENTS_FILE: &str = "AGENTS.md";
pub(crate) const CLAUDE_FILE: &str = "CLAUDE.md";
/// Claude Code loads this file too.
const NESTED_CLAUDE_FILE: &str = ".claude/CLAUDE.md";
/// Bounds the search, since imports can form a cycle.
const MAX_IMPORTED_FILES: usize = 100;

/// Returns an error if `CLAUDE.md` differs from `AGENTS.md`, and neither includes the other.
pub(crate) fn check_instruction_files_match(worktree_root: &Path) -> Result<()> {
    let agents_path = worktree_root.join(AGENTS_FILE);
    let claude_path = worktree_root.join(CLAUDE_FILE);
    let (Some(agents_text), Some(claude_text)) =
        (read_instructions(&agents_path), read_instructions(&claude_path))
    else {
        return Ok(());
    };
    if agents_text.split_whitespace().eq(claude_text.split_whitespace())
        || includes_file(&claude_path, &agents_path)
        || includes_file(&worktree_root.join(NESTED_CLAUDE_FILE), &agents_path)
        || includes_file(&agents_path, &claude_path)
    {
        return Ok(());
    }
    let message =
        "CLAUDE.md is a copy that differs from AGENTS.md, so the two clients follow different rules";
    Err(Error::new(message).with_hint("merge it into AGENTS.md, then run `ln -sf AGENTS.md CLAUDE.md`"))
}

fn read_instructions(path: &Path) -> Option<String> {
    read_text(path, MAX_CHARTER_BYTES).ok()?
}

/// Returns whether `source_path` is `target_path`, or imports it directly or through other files.
fn includes_file(source_path: &Path, target_path: &Path) -> bool {
    let mut paths = vec![source_path.to_owned()];
    for index in 0..MAX_IMPORTED_FILES {
        let Some(path) = paths.get(index).cloned() else {
            break;
        };
        let text = read_instructions(&path).unwrap_or_default();
        for import in parse_imports(&text) {
            let imported_path = resolve_import(&path, import);
            if imported_path.is_file()
                && !paths.iter().any(|known_path| is_same_file(known_path, &imported_path))
            {
                paths.push(imported_path);
            }
        }
    }
    paths.iter().any(|path| is_same_file(path, target_path))
}

fn resolve_import(source_path: &Path, import: &str) -> PathBuf {
    if let Some(relative_path) = import.strip_prefix("~/")
        && let Some(home_directory) = std::env::home_dir()
    {
        return home_directory.join(relative_path);
    }
    get_parent_directory(source_path).join(import)
}

/// Returns the path of each `@path` outside code blocks and code spans.
fn parse_imports(text: &str) -> Vec<&str> {
    // With `core.symlinks=false`, git checks out a symlink as a file that contains its target.
    if !text.contains(char::is_whitespace) && !text.contains('@') {
        return vec![text];
    }
    let mut imports = Vec::new();
    let mut is_in_code_block = false;
    for line in text.lines() {
        if line.trim_start().starts_with("```") {
            is_in_code_block = !is_in_code_block;
        }
        if is_in_code_block {
            continue;
        }
        for word in line.split('`').step_by(2).flat_map(str::split_whitespace) {
            if let Some(import) = word.trim_start_matches(['(', '[', '*', '_']).strip_prefix('@') {
                let path = import.split(['#', ']']).next().unwrap_or_default();
                imports.push(path.trim_end_matches(['.', ',', ';', ':', ')', '*', '_']));
            }
        }
    }
    imports
}
