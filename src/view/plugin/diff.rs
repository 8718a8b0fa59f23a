//! Unified diffs for people to read.

use diffy::DiffOptions;

/// Returns an empty string if the texts are equal.
pub(super) fn format_unified_diff(
    old_label: &str,
    old_text: &str,
    new_label: &str,
    new_text: &str,
) -> String {
    if old_text == new_text {
        return String::new();
    }
    let mut options = DiffOptions::new();
    options.set_original_filename(old_label.to_owned());
    options.set_modified_filename(new_label.to_owned());
    options.create_patch(old_text, new_text).to_string()
}
