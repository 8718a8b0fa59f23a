//! The rules under `permissions` in a settings file, which let an agent run director without approval.

use serde_json::json;

use super::receipts::InstallRecord;
use super::settings_file::{SettingsFile, get_elements};
use crate::util::error::Result;

const ALLOW_LIST_POINTER: &str = "/permissions/allow";

pub(super) fn validate_permissions(file: &SettingsFile) -> Result<()> {
    file.validate_containers("/permissions", &[ALLOW_LIST_POINTER.to_owned()])
}

pub(crate) fn add_permission_rules(
    file: &mut SettingsFile,
    rules: &[String],
    record: &mut InstallRecord,
) -> Result<()> {
    let is_first_install = record.client_name.is_empty();
    for rule in rules {
        if find_rule_index(file, rule)?.is_none() {
            file.append_to_array(ALLOW_LIST_POINTER, json!(rule), record)?;
        } else if is_first_install {
            record.preexisting_rules.push(rule.clone());
        }
    }
    Ok(())
}

pub(crate) fn remove_permission_rules(
    file: &mut SettingsFile,
    rules: &[String],
    record: &InstallRecord,
) -> Result<()> {
    for rule in rules {
        if !record.preexisting_rules.contains(rule)
            && let Some(index) = find_rule_index(file, rule)?
        {
            file.remove_value(&format!("{ALLOW_LIST_POINTER}/{index}"))?;
            file.remove_empty_containers(ALLOW_LIST_POINTER, Some(record))?;
        }
    }
    Ok(())
}

fn find_rule_index(file: &SettingsFile, rule: &str) -> Result<Option<usize>> {
    let root = file.parse_value()?;
    let allowed_rules = get_elements(root.pointer(ALLOW_LIST_POINTER).unwrap_or_default());
    Ok(allowed_rules.iter().rposition(|allowed_rule| allowed_rule == rule))
}
