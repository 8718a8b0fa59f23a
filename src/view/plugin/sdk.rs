//! The Rust SDK: the source files of `view-support`, which the built-in views compile.

/// Each file's path in the crate's `src/`, and its text. `build.rs` lists them.
static SDK_SOURCES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/sdk_sources.rs"));

const SDK_SOURCE_DIRECTORY: &str = "sdk/src";
/// Paths that leave the crate, and their equivalents in a plugin's directory.
const PATH_REPLACEMENTS: [(&str, &str); 2] =
    [("\"../../../src/util/", "\""), ("\"../../wit\"", "\"../wit\"")];

/// Returns the path of each source file, relative to the plugin's directory, and its text.
pub(super) fn list_sdk_sources() -> Vec<(String, String)> {
    let mut files = Vec::new();
    for &(path, text) in SDK_SOURCES {
        let mut text = text.to_owned();
        for (workspace_path, plugin_path) in PATH_REPLACEMENTS {
            text = text.replace(workspace_path, plugin_path);
        }
        files.push((format!("{SDK_SOURCE_DIRECTORY}/{path}"), text));
    }
    files
}
