//! The file that `report --open` writes. It is among the user's own files, so only a report is ever replaced.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::config::dirs::AppDirectories;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{
    create_temp_file_for, format_read_error, format_write_error, has_directory_entry, ignore_not_found,
    open_regular_file, remove_file_if_exists,
};

/// The start of the output of the view `report`.
const REPORT_SIGNATURE: &[u8] = b"<!doctype html>\n<!-- director report -->\n";

/// Writes `page`, readable by its owner only, and returns its path.
pub(crate) fn write_report_file(directories: &AppDirectories, page: &str) -> Result<PathBuf> {
    remove_report_files(directories)?;
    let path = directories.get_report_path();
    if has_directory_entry(&path) {
        return Err(Error::new(format!("{} exists and is not a report file", path.display()))
            .with_hint("move it, or redirect the output of `director report` to another file"));
    }
    let mut temp_file = create_temp_file_for(&path)?;
    temp_file.write_all(page.as_bytes()).with_context(|| format_write_error(&path))?;
    temp_file.persist_noclobber(&path).map_err(io::Error::from).with_context(|| format_write_error(&path))?;
    Ok(path)
}

/// Removes the last report, and the one that earlier releases wrote to the cache directory.
pub(crate) fn remove_report_files(directories: &AppDirectories) -> Result<()> {
    let path = directories.get_report_path();
    if is_report_file(&path).with_context(|| format_read_error(&path))? {
        remove_file_if_exists(&path)?;
    }
    remove_file_if_exists(&directories.cache_directory.join("report.html"))
}

/// Returns `false` for a symlink.
fn is_report_file(path: &Path) -> io::Result<bool> {
    let metadata = ignore_not_found(fs::symlink_metadata(path))?;
    if !metadata.is_some_and(|metadata| metadata.is_file()) {
        return Ok(false);
    }
    let (file, _) = open_regular_file(path)?;
    let mut prefix = Vec::new();
    file.take(REPORT_SIGNATURE.len() as u64).read_to_end(&mut prefix)?;
    Ok(prefix == REPORT_SIGNATURE)
}
