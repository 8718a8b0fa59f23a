//! Joins the charters of a merge.

use crate::model::charter::is_unedited_template;
use crate::model::names::ProjectKey;
use crate::store::hub::Hub;
use crate::util::error::{Error, Result};
use crate::util::limits::MAX_CHARTER_BYTES;

/// Returns the target's new charter, or `None` if the source's adds nothing to it.
pub(super) fn build_merged_charter(
    hub: &Hub,
    source_key: &ProjectKey,
    target_key: &ProjectKey,
) -> Result<Option<String>> {
    let source_text = hub.read_charter(source_key)?.unwrap_or_default();
    let target_text = hub.read_charter(target_key)?.unwrap_or_default();
    if is_unedited_template(&source_text) || contains_lines(&target_text, &source_text) {
        return Ok(None);
    }
    if is_unedited_template(&target_text) {
        return Ok(Some(source_text));
    }
    let text =
        format!("{}\n\n## Merged from {source_key}\n\n{}\n", target_text.trim_end(), source_text.trim());
    if text.len() > MAX_CHARTER_BYTES {
        let message = format!(
            "the two charters have {} bytes together, over the limit of {MAX_CHARTER_BYTES}",
            text.len()
        );
        return Err(Error::new_usage(message).with_hint("shorten one of them; nothing was merged"));
    }
    Ok(Some(text))
}

/// A part of a line does not count, since the rest of that line can reverse its meaning.
fn contains_lines(text: &str, lines: &str) -> bool {
    format!("\n{}\n", text.trim()).contains(&format!("\n{}\n", lines.trim()))
}
