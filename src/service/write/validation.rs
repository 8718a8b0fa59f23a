//! Checks of a request's text and targets.

use crate::model::event_values::EventKind;
use crate::model::row::{EventRow, RowFlags};
use crate::util::error::{Error, ErrorKind, Result};
use crate::util::limits::{MAX_BODY_BYTES, MAX_FIELD_BYTES};

const LONG_TEXT_HINT: &str = "put long text in the repo's docs, and refer to it";
const PLACEHOLDER_HINT: &str = "replace the placeholder with your own text";

/// Returns the trimmed `body`, which must be neither empty nor a placeholder.
pub(super) fn validate_body(body: &str) -> Result<String> {
    let body = body.trim();
    if body.is_empty() {
        return Err(Error::new("the body is empty").with_kind(ErrorKind::BodyRequired));
    }
    if is_placeholder(body) {
        return Err(
            Error::new_usage(format!("the body is only the placeholder {body}")).with_hint(PLACEHOLDER_HINT)
        );
    }
    check_body_length(body)?;
    Ok(body.to_owned())
}

/// Returns whether `value` is what a printed command has in place of the text, as after an unedited paste.
fn is_placeholder(value: &str) -> bool {
    let text =
        value.trim_matches(|character: char| character.is_whitespace() || ".…\"'“”<>[]".contains(character));
    let is_ellipsis = text.is_empty() && (value.contains('…') || value.contains("..."));
    is_ellipsis || text == "TEXT"
}

pub(super) fn check_body_length(body: &str) -> Result<()> {
    if body.len() > MAX_BODY_BYTES {
        let message = format!("the body has {} bytes, over the limit of {MAX_BODY_BYTES}", body.len());
        return Err(Error::new_usage(message).with_hint(LONG_TEXT_HINT));
    }
    Ok(())
}

/// Returns the trimmed `value` of `parameter`, or `None` if it is absent or blank.
pub(super) fn validate_field(parameter: &'static str, value: Option<&str>) -> Result<Option<String>> {
    let value = value.unwrap_or_default().trim();
    if value.len() > MAX_FIELD_BYTES {
        let message = format!("the value has {} bytes, over the limit of {MAX_FIELD_BYTES}", value.len());
        return Err(Error::new_invalid_parameter(parameter, message).with_hint(LONG_TEXT_HINT));
    }
    if is_placeholder(value) {
        let message = format!("the value is only the placeholder {value}");
        return Err(Error::new_invalid_parameter(parameter, message).with_hint(PLACEHOLDER_HINT));
    }
    if value.is_empty() { Ok(None) } else { Ok(Some(value.to_owned())) }
}

/// Returns a usage error with `hint` unless `row` has `expected_kind` and is not a close marker.
pub(super) fn require_kind(row: &EventRow, expected_kind: EventKind, hint: &str) -> Result<()> {
    if row.has_flag(RowFlags::IS_CLOSE_MARKER) {
        return Err(Error::new_usage(format!("{} is a close marker", row.id)).with_hint(hint));
    }
    if row.get_kind() != expected_kind {
        let message =
            format!("{} has the type {}, not {}", row.id, row.get_kind().as_str(), expected_kind.as_str());
        return Err(Error::new_usage(message).with_hint(hint));
    }
    Ok(())
}
