//! The short name of a project, which people read and type in place of its key. It need not be unique.

use unicode_normalization::UnicodeNormalization;

use super::evidence::{RepoOrigin, get_last_segment};
use super::read_origin;
use crate::model::names::ProjectKey;
use crate::store::hub::Hub;
use crate::store::project::settings::read_settings;
use crate::util::error::Result;
use crate::util::text::format_headline;

pub(crate) const MAX_SHORT_NAME_CHARS: usize = 100;

/// Returns the name that was set or stored, or else the last part of the project's remote or path, or else its key.
pub(crate) fn read_short_name(hub: &Hub, project_key: &ProjectKey) -> String {
    let name = match &read_settings(hub, project_key).name {
        Some(name) => format_headline(name, MAX_SHORT_NAME_CHARS),
        None => format_headline(get_name(&read_origin(hub, project_key)), MAX_SHORT_NAME_CHARS),
    };
    if name.is_empty() { project_key.to_string() } else { name }
}

fn get_name(origin: &RepoOrigin) -> &str {
    if let Some(name) = &origin.short_name {
        return name;
    }
    let location = origin.get_primary_location().unwrap_or_default();
    get_last_segment(location.trim_end_matches(".git").trim_end_matches('/'))
}

/// Lists the projects whose short name is `input`, disregarding letter case and Unicode normalization.
pub(crate) fn list_projects_named(hub: &Hub, input: &str) -> Result<Vec<ProjectKey>> {
    let normalized_input = normalize_name(input);
    let mut project_keys = hub.list_projects()?;
    project_keys.retain(|project_key| normalize_name(&read_short_name(hub, project_key)) == normalized_input);
    Ok(project_keys)
}

fn normalize_name(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_defaults_to_last_part_of_remote_or_path() {
        let cases = [
            (r#"{"remotes":["h/a/shop"],"name":"store"}"#, "store"),
            (r#"{"remotes":["h/a/shop","h/a/renamed"]}"#, "shop"),
            (r#"{"path":"/src/商店/.git"}"#, "商店"),
            (r#"{"path":"/src/shop.git"}"#, "shop"),
            ("{}", ""),
        ];
        for (json, expected) in cases {
            assert_eq!(get_name(&serde_json::from_str(json).unwrap()), expected);
        }
    }

    #[test]
    fn names_are_compared_without_case_and_composition() {
        assert_eq!(normalize_name("CAFE\u{301}"), normalize_name("caf\u{e9}"));
    }
}
