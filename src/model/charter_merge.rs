//! Merges two edits of one charter, without discarding either.

use diffy::{ConflictStyle, MergeOptions};

use super::charter::is_unedited_template;

pub(crate) fn has_conflict_markers(charter: &str) -> bool {
    charter.lines().any(|line| line.starts_with("<<<<<<< "))
}

/// Merges `current_text` and `new_text`, which both replaced `base_text`.
///
/// Where both changed the same lines, the result has both versions between git's conflict markers.
pub(crate) fn merge_charter_edits(base_text: &str, current_text: &str, new_text: &str) -> String {
    if current_text == base_text || current_text == new_text || is_unedited_template(current_text) {
        return new_text.to_owned();
    }
    let [base_text, current_text, new_text] = [base_text, current_text, new_text].map(terminate_last_line);
    let mut options = MergeOptions::new();
    options.set_conflict_style(ConflictStyle::Merge);
    match options.merge(&base_text, &current_text, &new_text) {
        Ok(merged_text) | Err(merged_text) => merged_text,
    }
}

/// A missing line feed must not count as an edit, or join a line with a conflict marker.
fn terminate_last_line(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::charter::CHARTER_TEMPLATE;

    #[test]
    fn new_text_replaces_unchanged_text_and_template() {
        assert_eq!(merge_charter_edits("old\n", "old\n", "new"), "new");
        assert_eq!(merge_charter_edits("", CHARTER_TEMPLATE, "new"), "new");
    }

    #[test]
    fn edits_of_different_lines_are_merged() {
        let merged_text = merge_charter_edits("goal\n\nrisk", "goal\n\nnew risk\n", "new goal\n\nrisk");
        assert_eq!(merged_text, "new goal\n\nnew risk\n");
        assert!(!has_conflict_markers(&merged_text));
    }

    #[test]
    fn edits_of_one_line_are_both_kept() {
        for base_text in ["", "goal"] {
            let merged_text = merge_charter_edits(base_text, "owner", "agent");
            assert_eq!(merged_text, "<<<<<<< ours\nowner\n=======\nagent\n>>>>>>> theirs\n");
            assert!(has_conflict_markers(&merged_text));
        }
    }
}
