//! Finds the events that a text for the model lists. A plugin can choose the text's layout.

use crate::model::event_id::EventIdPrefix;

/// Returns the first id or id prefix of each line. A later one, or one in a quoted line, is only a mention.
pub(super) fn find_listed_ids(text: &str) -> Vec<&str> {
    let mut ids = Vec::new();
    for line in text.lines() {
        if !is_quoted_line(line) {
            ids.extend(line.split(is_word_separator).find(|word| is_id_prefix(word)));
        }
    }
    ids
}

/// Also matches the prefixes `Q>` and `A>` of the inbox.
fn is_quoted_line(line: &str) -> bool {
    line.trim_start().trim_start_matches(['Q', 'A']).starts_with('>')
}

/// A hyphen is no separator, since a workstream id ends in a hash that can look like an id prefix.
fn is_word_separator(character: char) -> bool {
    !character.is_ascii_alphanumeric() && character != '-'
}

fn is_id_prefix(word: &str) -> bool {
    // Every id starts with 0 until the year 3084.
    word.starts_with('0') && !word.contains(char::is_lowercase) && EventIdPrefix::parse(word).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_id_of_each_unquoted_line_is_listed() {
        let text = "- 01KE3V8Q2M replaces 01KE3V8Q2N\n  > 01KE3V8Q2P\n  A> 01KE3V8Q2Q\n\
            [api-main-01234567] 20260320 `01KE3V8Q2M7Z4T9XW5BCDEFGHJ`: text\n01KE3V8 0123abcd";
        assert_eq!(find_listed_ids(text), ["01KE3V8Q2M", "01KE3V8Q2M7Z4T9XW5BCDEFGHJ"]);
    }
}
