//! Sets a project's short name. Its key never changes.

use super::{ProjectChange, require_adopted_project};
use crate::model::field;
use crate::model::names::ProjectKey;
use crate::service::workspace::Workspace;
use crate::service::write::project_note::{ProjectNote, append_project_note};
use crate::store::hub::Hub;
use crate::store::origin::short_name::{MAX_SHORT_NAME_CHARS, list_projects_named, read_short_name};
use crate::store::project::merges::has_same_ledger;
use crate::util::error::{Error, Result};
use crate::util::secrets::{SecretPolicy, detect_secret_in_text, ensure_no_secret};
use crate::util::text::is_unsafe_character;

pub(crate) fn rename_project(
    workspace: &Workspace,
    project: Option<&str>,
    name: &str,
) -> Result<ProjectChange> {
    let hub = workspace.get_hub();
    let project_key = require_adopted_project(workspace, project)?;
    let name = name.trim();
    validate_name(name)?;
    if read_short_name(hub, &project_key) == name {
        return Ok(ProjectChange::new_unchanged(project_key));
    }
    for other_key in list_name_users(hub, name)? {
        if !has_same_ledger(hub, &other_key, &project_key) {
            return Err(Error::new_usage(format!("{name} is already the name or key of {other_key}"))
                .with_hint("choose another name; `director project list` shows those in use"));
        }
    }
    let note = ProjectNote {
        body: format!("renamed the project to {name}"),
        field_name: field::PROJECT_NAME,
        value: name.into(),
    };
    Ok(ProjectChange::from_write_result(append_project_note(workspace, &project_key, &note, |_| Ok(()))?))
}

/// Lists the projects that have `name` as their short name or key, in any letter case.
pub(super) fn list_name_users(hub: &Hub, name: &str) -> Result<Vec<ProjectKey>> {
    let mut project_keys = hub.list_projects()?;
    project_keys.retain(|project_key| project_key.as_str().eq_ignore_ascii_case(name));
    project_keys.extend(list_projects_named(hub, name)?);
    Ok(project_keys)
}

fn validate_name(name: &str) -> Result<()> {
    // The other messages can quote the name.
    ensure_no_secret(detect_secret_in_text(name), SecretPolicy::Reject)?;
    let char_count = name.chars().count();
    if char_count > MAX_SHORT_NAME_CHARS {
        let message =
            format!("the name has {char_count} characters, over the limit of {MAX_SHORT_NAME_CHARS}");
        return Err(Error::new_usage(message));
    }
    if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_name_character) {
        return Err(Error::new_usage("the name is invalid").with_hint(
            "start with a letter or a digit, and use no whitespace and no punctuation but `.`, `_` and `-`",
        ));
    }
    Ok(())
}

/// A name is typed in commands, so it needs no quoting. Combining marks are part of letters in many scripts.
fn is_name_character(character: char) -> bool {
    let is_letter = character.is_alphanumeric() || unicode_normalization::char::is_combining_mark(character);
    (is_letter && !is_unsafe_character(character)) || matches!(character, '.' | '_' | '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_in_any_script_are_valid() {
        for name in ["shop", "shop-v2.1_old", "商店", "cafe\u{301}", "हिन्दी", "2048"] {
            assert!(validate_name(name).is_ok(), "{name}");
        }
    }

    #[test]
    fn names_that_need_quoting_are_invalid() {
        for name in ["", "-shop", ".", "a b", "a/b", "a\nb", "a\u{202e}b", "$(id)", &"a".repeat(101)] {
            assert!(validate_name(name).is_err(), "{name:?}");
        }
    }
}
