//! A template and the files that it includes. All are read before the run, so that one hash covers them.

use std::collections::BTreeMap;
use std::path::Path;

use super::plugin_files::{is_template_file, resolve_include_directory};
use crate::util::error::{Error, Result};
use crate::util::fs::read_text;
use crate::util::hash::compute_sha256_hex;
use crate::util::limits::MAX_CONFIG_BYTES;

const INCLUDING_TAGS: [&str; 4] = ["include", "import", "from", "extends"];
const MAX_INCLUDED_FILE_COUNT: usize = 100;

#[derive(Debug)]
pub(super) struct TemplateFiles {
    pub(super) source: String,
    /// The text of each file, by its path relative to the template's directory.
    pub(super) included_files: BTreeMap<String, String>,
}

impl TemplateFiles {
    /// Omits a file that is missing or outside the directory of `path`. Including it fails during the run.
    pub(super) fn load(path: &Path, source: String) -> Result<Self> {
        Self::load_with_reader(path, source, |name| {
            read_included_file(&resolve_include_directory(path), name)
        })
    }

    /// Calls `read_file` with the relative path of each included file.
    pub(super) fn load_with_reader(
        path: &Path,
        source: String,
        read_file: impl Fn(&str) -> Result<Option<String>>,
    ) -> Result<Self> {
        let mut included_files = BTreeMap::new();
        let mut pending_names = list_included_names(&source);
        while let Some(name) = pending_names.pop() {
            if included_files.contains_key(&name) || !is_plain_relative_path(&name) {
                continue;
            }
            let Some(text) = read_file(&name)? else {
                continue;
            };
            if included_files.len() == MAX_INCLUDED_FILE_COUNT {
                return Err(Error::new(format!(
                    "{} includes more than {MAX_INCLUDED_FILE_COUNT} files",
                    path.display()
                )));
            }
            pending_names.extend(list_included_names(&text));
            included_files.insert(name, text);
        }
        Ok(Self { source, included_files })
    }

    pub(super) fn compute_hash(&self) -> Result<String> {
        Ok(compute_sha256_hex(serde_json::to_vec(&(&self.source, &self.included_files))?))
    }
}

fn list_included_names(source: &str) -> Vec<String> {
    let mut names = Vec::new();
    for text in source.split("{%").skip(1) {
        let tag = text.split("%}").next().unwrap_or_default().trim_start_matches(['-', '+']).trim_start();
        if !INCLUDING_TAGS.iter().any(|keyword| tag.starts_with(keyword)) {
            continue;
        }
        for literal in tag.split(['"', '\'']).skip(1).step_by(2) {
            names.push(literal.to_owned());
        }
    }
    names
}

fn is_plain_relative_path(name: &str) -> bool {
    !name.contains(['\\', ':']) && name.split('/').all(|part| !matches!(part, "" | ".."))
}

fn read_included_file(directory: &Path, name: &str) -> Result<Option<String>> {
    // A symlink may not lead out of the directory.
    if let Ok(path) = directory.join(name).canonicalize()
        && is_template_file(&path)
        && path.starts_with(directory.canonicalize()?)
    {
        return read_text(&path, MAX_CONFIG_BYTES);
    }
    Ok(None)
}
