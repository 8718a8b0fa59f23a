//! The URLs of the pages. They still need HTML escaping. No host calls.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED_CHARACTERS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub(crate) fn encode_component(text: &str) -> String {
    utf8_percent_encode(text, RESERVED_CHARACTERS).to_string()
}

/// `suffix` is empty or starts with a slash.
pub(crate) fn format_project_url(project_key: &str, suffix: &str) -> String {
    format!("/projects/{}{suffix}", encode_component(project_key))
}

pub(crate) fn format_event_url(project_key: &str, id: &str) -> String {
    format_project_url(project_key, &format!("/events/{}", encode_component(id)))
}

/// An empty `area` selects the decisions that have none.
pub(crate) fn format_area_url(project_key: &str, area: &str) -> String {
    add_parameter(&format_project_url(project_key, "/decisions"), "area", area)
}

pub(crate) fn format_session_url(project_key: &str, workstream_id: &str) -> String {
    add_parameter(&format_project_url(project_key, "/session"), "workstream", workstream_id)
}

pub(crate) fn add_parameter(url: &str, name: &str, value: &str) -> String {
    let separator = if url.contains('?') { '&' } else { '?' };
    format!("{url}{separator}{name}={}", encode_component(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameter_value_cannot_end_its_parameter() {
        let url = add_parameter(&format_area_url("a.b-c", "x&page=2#é \"/"), "page", "3");
        assert_eq!(url, "/projects/a.b-c/decisions?area=x%26page%3D2%23%C3%A9%20%22%2F&page=3");
    }
}
