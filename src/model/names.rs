//! The names of projects, workstreams and sessions.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::util::hash::compute_short_hash;

const MAX_NAME_BYTES: usize = 255;

/// Defines a string newtype that is stored as a plain JSON string.
macro_rules! define_name {
    ($(#[$attribute:meta])* $name:ident) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        $(#[$attribute])*
        pub(crate) struct $name(String);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl From<$name> for String {
            fn from(name: $name) -> Self {
                name.0
            }
        }
    };
}

define_name! {
    /// The name of a project's directory in the hub. It is valid by construction, so it cannot escape the hub.
    #[serde(try_from = "String")]
    ProjectKey
}

define_name! {
    /// Any string, since another tool may have written it to the log. It is never used as a path unescaped.
    #[derive(Default)]
    WorkstreamId
}

define_name! {
    /// Any string that an agent client chose. It is never used as a path unescaped.
    #[derive(Default)]
    SessionId
}

#[derive(Debug, thiserror::Error)]
#[error("invalid project key")]
pub(crate) struct InvalidProjectKeyError;

impl ProjectKey {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::try_from(text.to_owned()).ok()
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ProjectKey {
    type Error = InvalidProjectKeyError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if is_valid_name(&text) { Ok(Self(text)) } else { Err(InvalidProjectKeyError) }
    }
}

impl WorkstreamId {
    const HOUSE: &str = "house";
    const IMPORTED: &str = "imported";

    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The writer of events that come from outside the hub's repos.
    pub(crate) fn new_house() -> Self {
        Self::new(Self::HOUSE)
    }

    /// The writer of imported events, which belong to the project and to none of its branches.
    pub(crate) fn new_imported() -> Self {
        Self::new(Self::IMPORTED)
    }

    pub(crate) fn is_imported(&self) -> bool {
        self.0 == Self::IMPORTED
    }

    pub(crate) fn is_house(&self) -> bool {
        self.0 == Self::HOUSE
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl SessionId {
    const MANUAL: &str = "manual";

    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The session of commands that run outside an agent client.
    pub(crate) fn new_manual() -> Self {
        Self::new(Self::MANUAL)
    }

    pub(crate) fn is_manual(&self) -> bool {
        self.0 == Self::MANUAL
    }

    /// The log is synced, so it gets this hash instead of the client's session id.
    pub(crate) fn compute_hash(&self) -> String {
        compute_short_hash(&[self.as_str()])
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

/// Stores an `Option<ProjectKey>` as a string that is empty for `None`, as Go Director does.
pub(crate) mod optional_project_key {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::ProjectKey;

    pub(crate) fn serialize<S: Serializer>(
        key: &Option<ProjectKey>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(key.as_ref().map_or("", ProjectKey::as_str))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<ProjectKey>, D::Error> {
        Ok(ProjectKey::try_from(String::deserialize(deserializer)?).ok())
    }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '.' | '_' | '-')
}

/// Returns whether `name` is safe as one component of a path.
pub(crate) fn is_valid_name(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES
        && name.chars().all(is_name_character)
        && name.bytes().any(|byte| byte != b'.')
}

/// Keeps `A-Za-z0-9._-`. Any other run of characters becomes one `-`, or nothing directly after a `-`.
pub(crate) fn slugify(text: &str) -> String {
    let mut slug = String::new();
    for character in text.chars() {
        if is_name_character(character) {
            slug.push(character);
        } else if !slug.ends_with('-') {
            slug.push('-');
        }
    }
    slug.trim_matches('-').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn project_key_rejects_text_that_could_escape_directory() {
        for text in ["", ".", "..", "a/b", "a\\b", "a b", "é", &"a".repeat(256)] {
            assert_eq!(ProjectKey::parse(text), None, "{text}");
            assert!(serde_json::from_value::<ProjectKey>(text.into()).is_err(), "{text}");
        }
    }

    #[test]
    fn project_key_round_trips_as_json_string() {
        let key: ProjectKey = serde_json::from_str("\"example.com-acme_api\"").unwrap();
        assert_eq!(serde_json::to_string(&key).unwrap(), "\"example.com-acme_api\"");
    }

    #[test]
    fn slugify_collapses_runs_and_trims_hyphens() {
        for (text, expected) in [("feat/a b", "feat-a-b"), ("a-/b", "a-b"), ("a/-b", "a--b"), ("/日本/", "")]
        {
            assert_eq!(slugify(text), expected);
        }
    }
}
