//! The status of a decision record.

use crate::util::text::format_headline;

const MAX_LABEL_CHARS: usize = 40;
const ACCEPTED_WORDS: [&str; 8] =
    ["accepted", "approved", "adopted", "decided", "implemented", "active", "amended", "amends"];
const UNDECIDED_LABELS: [&str; 4] = ["proposed", "pending", "draft", "on hold"];
/// Each spelling, with its label.
const INACTIVE_LABELS: [(&str, &str); 9] = [
    ("rejected", "rejected"),
    ("declined", "rejected"),
    ("reverted", "reverted"),
    ("deprecated", "deprecated"),
    ("obsolete", "deprecated"),
    ("withdrawn", "withdrawn"),
    ("superseded", "superseded"),
    ("superceded", "superseded"),
    ("replaced", "superseded"),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum RecordStatus {
    #[default]
    Accepted,
    Undecided(&'static str),
    Inactive(&'static str),
    /// Active, with the record's own words.
    Other(String),
}

impl RecordStatus {
    /// Returns `None` if `text` has no status, or only names the records that this one supersedes.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let text = remove_strikethrough(text).to_lowercase();
        let text = text.trim_start_matches(|character: char| !character.is_alphabetic());
        let first_word = text.split(|character: char| !character.is_alphabetic()).next().unwrap_or_default();
        if matches!(first_word, "" | "supersedes" | "supercedes" | "replaces") {
            return None;
        }
        if ACCEPTED_WORDS.contains(&first_word) {
            return Some(Self::Accepted);
        }
        if let Some(label) = UNDECIDED_LABELS.iter().find(|label| text.replace('-', " ").starts_with(**label))
        {
            return Some(Self::Undecided(label));
        }
        if is_partial(text.split(';').next().unwrap_or_default()) {
            return Some(Self::Other(format!("partly {}", find_inactive_label(text).unwrap_or("accepted"))));
        }
        if let Some(label) = find_inactive_label(first_word) {
            return Some(Self::Inactive(label));
        }
        Some(Self::Other(format_headline(text, MAX_LABEL_CHARS)))
    }

    /// Returns what follows the title, which is nothing for an accepted record.
    pub(super) fn get_label(&self) -> Option<&str> {
        match self {
            Self::Accepted => None,
            Self::Undecided(label) | Self::Inactive(label) => Some(label),
            Self::Other(label) => Some(label),
        }
    }

    /// A record that was never in force supersedes nothing.
    pub(super) fn has_taken_effect(&self) -> bool {
        !matches!(self, Self::Undecided(_) | Self::Inactive("rejected" | "withdrawn" | "reverted"))
    }
}

fn find_inactive_label(text: &str) -> Option<&'static str> {
    let mut words = text.split(|character: char| !character.is_alphabetic());
    words.find_map(|word| Some(INACTIVE_LABELS.iter().find(|(spelling, _)| word == *spelling)?.1))
}

/// Returns whether `clause`, in lower case, applies to only a part of a record. The titles of links do not count.
pub(super) fn is_partial(clause: &str) -> bool {
    let mut fragments = clause.split('[').map(|fragment| fragment.rsplit(']').next().unwrap_or_default());
    fragments.any(|fragment| {
        let words: Vec<&str> = fragment.split([' ', ',', '(', ')', '.', '*', '_']).collect();
        words.contains(&"partly")
            || words.contains(&"partially")
            || words.windows(2).any(|pair| pair == ["in", "part"])
    })
}

fn remove_strikethrough(text: &str) -> String {
    text.split("~~").step_by(2).collect()
}
