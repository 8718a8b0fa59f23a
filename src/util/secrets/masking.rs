//! Replaces credentials by a placeholder.

use std::borrow::Cow;

use super::scanner::find_secret;

const MASK: &str = "[masked]";
const MAX_PASS_COUNT: usize = 4;

/// Returns `text` with each credential replaced by a placeholder. The result contains no detectable credential.
pub(crate) fn mask_secrets(text: &str) -> Cow<'_, str> {
    let mut masked_text = Cow::Borrowed(text);
    // A replacement changes the context of the adjacent text, which can then match.
    for _ in 0..MAX_PASS_COUNT {
        match replace_secrets(&masked_text) {
            Some(replaced_text) => masked_text = Cow::Owned(replaced_text),
            None => return masked_text,
        }
    }
    Cow::Borrowed(MASK)
}

/// Returns `None` if `text` contains no credential.
fn replace_secrets(text: &str) -> Option<String> {
    let mut replaced_text = String::new();
    let mut offset = 0;
    while let Some(secret) = find_secret(text, offset) {
        replaced_text.push_str(&text[offset..secret.range.start]);
        replaced_text.push_str(MASK);
        offset = secret.range.end;
    }
    if replaced_text.is_empty() {
        return None;
    }
    replaced_text.push_str(&text[offset..]);
    Some(replaced_text)
}
