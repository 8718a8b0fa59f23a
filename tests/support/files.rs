//! Recursive directory listings and searches. An I/O error panics instead of reading as "no match".

use std::fs;
use std::path::{Path, PathBuf};

/// Lists everything under `directory` except directories, sorted by path. Does not follow symlinks.
#[track_caller]
pub(crate) fn list_files(directory: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let entry = entry.unwrap();
        if entry.file_type().unwrap().is_dir() {
            paths.extend(list_files(&entry.path()));
        } else {
            paths.push(entry.path());
        }
    }
    paths.sort();
    paths
}

#[track_caller]
pub(crate) fn list_files_with_extension(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let mut paths = list_files(directory);
    paths.retain(|path| path.extension() == Some(extension.as_ref()));
    paths
}

/// Returns the files under `directory` that have `text` in their content or their relative path.
#[track_caller]
pub(crate) fn find_files_containing(directory: &Path, text: &str) -> Vec<PathBuf> {
    let paths = list_files(directory);
    assert!(!paths.is_empty(), "{} has no files to search", directory.display());
    let mut matching_paths = Vec::new();
    for path in paths {
        let relative_path = path.strip_prefix(directory).unwrap().to_string_lossy();
        let content = fs::read(&path).unwrap();
        if relative_path.contains(text) || String::from_utf8_lossy(&content).contains(text) {
            matching_paths.push(path);
        }
    }
    matching_paths
}

#[track_caller]
pub(crate) fn assert_no_file_contains(directory: &Path, text: &str) {
    let matching_paths = find_files_containing(directory, text);
    assert!(matching_paths.is_empty(), "unexpected {text:?} in {matching_paths:#?}");
}
