//! Detects and masks credentials in text.
//!
//! Compiling regular expressions would double the run time of `emit`, so every table here is a constant.

mod assignments;
mod entropy;
mod headers;
mod masking;
mod names;
mod options;
mod placeholders;
mod private_keys;
mod scanner;
#[cfg(test)]
mod tests;
mod tokens;
mod urls;
mod values;
mod words;

pub(crate) use self::masking::mask_secrets;
use self::scanner::find_secret;
use super::error::{Error, ErrorKind, Result};

/// Whether a request may contain text that looks like a credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SecretPolicy {
    Reject,
    Allow,
}

/// Returns an error if `detected_secret` describes a secret and `policy` rejects secrets.
pub(crate) fn ensure_no_secret(detected_secret: Option<&str>, policy: SecretPolicy) -> Result<()> {
    if let Some(description) = detected_secret
        && policy == SecretPolicy::Reject
    {
        return Err(Error::new(format!("nothing was recorded: the text contains {description}"))
            .with_kind(ErrorKind::SecretDetected)
            .with_hint("remove it from the text"));
    }
    Ok(())
}

/// Returns a description of the first credential that `text` contains.
pub(crate) fn detect_secret_in_text(text: &str) -> Option<&'static str> {
    Some(find_secret(text, 0)?.description)
}
