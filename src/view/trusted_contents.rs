//! A copy of what the user last trusted in a project, to show what has changed. It grants nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use diffy::DiffOptions;

use crate::config::dirs::AppDirectories;
use crate::model::names::ProjectKey;
use crate::util::error::Result;
use crate::util::fs::{read_json, remove_file_if_exists, write_atomic};

/// A stored format: `trusted-views/<project key>.json`.
type TextByPath = BTreeMap<String, String>;

#[derive(Debug)]
pub(super) struct TrustedContentsFile {
    path: PathBuf,
}

impl TrustedContentsFile {
    pub(super) fn new(directories: &AppDirectories, project_key: &ProjectKey) -> Self {
        Self { path: directories.config_directory.join("trusted-views").join(format!("{project_key}.json")) }
    }

    pub(super) fn read_contents(&self) -> Result<Option<TextByPath>> {
        read_json(&self.path)
    }

    pub(super) fn write_contents(&self, contents: &TextByPath) -> Result<()> {
        write_atomic(&self.path, &serde_json::to_vec_pretty(contents)?)
    }

    pub(super) fn remove_contents(&self) -> Result<()> {
        remove_file_if_exists(&self.path)
    }
}

/// Returns a unified diff of each file that was added, changed or removed.
pub(super) fn format_changes(old_contents: &TextByPath, new_contents: &TextByPath) -> String {
    let paths: BTreeSet<&String> = old_contents.keys().chain(new_contents.keys()).collect();
    let mut diff = String::new();
    for path in paths {
        let old_text = old_contents.get(path).map_or("", String::as_str);
        let new_text = new_contents.get(path).map_or("", String::as_str);
        if old_text == new_text {
            continue;
        }
        let mut options = DiffOptions::new();
        options.set_original_filename(format!("a/{path}")).set_modified_filename(format!("b/{path}"));
        diff.push_str(&options.create_patch(old_text, new_text).to_string());
    }
    diff
}
