//! Passes each word to the detectors.
//!
//! A detector reads a bounded number of bytes beyond its word unless it matches, so a scan takes linear time.

use super::assignments::find_assigned_secret;
use super::options::find_option_password;
use super::private_keys::find_private_key;
use super::tokens::{MIN_TOKEN_LENGTH, find_telegram_token, find_token};
use super::urls::{find_dsn_password, find_url_credential};
use super::words::{SecretMatch, Word, find_word};

/// Returns the first credential that is introduced at or after `offset`.
pub(super) fn find_secret(text: &str, mut offset: usize) -> Option<SecretMatch> {
    while let Some(word) = find_word(text, offset) {
        if let Some(secret) = find_secret_by_shape(word) {
            return Some(secret);
        }
        if let Some(secret) = find_secret_by_context(word) {
            return Some(refine_match(text, secret));
        }
        offset = word.end;
    }
    None
}

/// Finds a credential that starts in `word`.
#[inline]
fn find_secret_by_shape(word: Word) -> Option<SecretMatch> {
    if word.as_bytes().ends_with(b"---BEGIN") {
        return find_private_key(word);
    }
    if word.end - word.start < MIN_TOKEN_LENGTH {
        return None;
    }
    find_token(word)
}

/// Finds a credential that `word` introduces.
#[inline]
fn find_secret_by_context(word: Word) -> Option<SecretMatch> {
    let following_bytes = &word.text.as_bytes()[word.end..];
    if following_bytes.starts_with(b"://") {
        return find_url_credential(word);
    }
    if following_bytes.starts_with(b":") {
        if let Some(secret) = find_dsn_password(word) {
            return Some(secret);
        }
        if let Some(secret) = find_telegram_token(word) {
            return Some(secret);
        }
    }
    if word.as_bytes().starts_with(b"-")
        && let Some(secret) = find_option_password(word)
    {
        return Some(secret);
    }
    find_assigned_secret(word)
}

/// If the value of `secret` has a known shape, uses its description, and its extent where that is greater.
fn refine_match(text: &str, mut secret: SecretMatch) -> SecretMatch {
    if let Some(word) = find_word(text, secret.range.start)
        && word.start < secret.range.end
        && let Some(shaped_secret) = find_secret_by_shape(word)
    {
        secret.description = shaped_secret.description;
        secret.range.end = secret.range.end.max(shaped_secret.range.end);
    }
    secret
}
