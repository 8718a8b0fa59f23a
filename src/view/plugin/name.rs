//! The rules for a plugin's name, which also names a file, a directory, a crate and a TOML table.

use crate::util::error::{Error, Result};
use crate::view::catalog::BuiltinView;

const MAX_PLUGIN_NAME_BYTES: usize = 64;

pub(in crate::view) fn validate_plugin_name(name: &str) -> Result<()> {
    let starts_with_letter = name.starts_with(|character: char| character.is_ascii_alphabetic());
    let has_valid_characters =
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
    if !starts_with_letter || !has_valid_characters || name.len() > MAX_PLUGIN_NAME_BYTES {
        let hint =
            format!("start with a letter, and use at most {MAX_PLUGIN_NAME_BYTES} letters, digits, - and _");
        return Err(Error::new_usage(format!("\"{name}\" is not a valid plugin name")).with_hint(hint));
    }
    if BuiltinView::parse(name).is_some() {
        let hint =
            format!("use another name, and map {name} to that name under [projections] in config.toml");
        return Err(Error::new_usage(format!("{name} is the name of a built-in view")).with_hint(hint));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn validate_plugin_name_accepts_identifiers() {
        for name in ["a", "Stand-up_2", &"a".repeat(64)] {
            assert!(validate_plugin_name(name).is_ok(), "{name}");
        }
    }

    #[test]
    fn validate_plugin_name_rejects_paths_and_builtin_names() {
        for name in ["", "../up", "a.b", "2nd", "é", "open-items", &"a".repeat(65)] {
            assert!(validate_plugin_name(name).is_err(), "{name}");
        }
    }
}
