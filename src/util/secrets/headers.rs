//! The syntax of the HTTP headers `Authorization` and `Cookie`. Other headers are ordinary assignments.

use super::words::{Word, count_prefix};

const MAX_SCHEME_LENGTH: usize = 12;
const AUTHORIZATION_SCHEMES: &[&str] = &[
    "apikey",
    "api-key",
    "basic",
    "bearer",
    "bot",
    "key",
    "negotiate",
    "ntlm",
    "oauth",
    "splunk",
    "ssws",
    "token",
];

/// Returns `header_value` without a leading scheme such as `Basic`.
pub(super) fn skip_authorization_scheme(header_value: &str) -> &str {
    let bytes = &header_value.as_bytes()[..header_value.len().min(MAX_SCHEME_LENGTH)];
    let scheme_length = count_prefix(bytes, |byte| byte.is_ascii_alphabetic() || byte == b'-');
    let (scheme, remainder) = header_value.split_at(scheme_length);
    if AUTHORIZATION_SCHEMES.iter().any(|known_scheme| known_scheme.eq_ignore_ascii_case(scheme))
        && let Some(credentials) = remainder.strip_prefix(' ')
    {
        return credentials;
    }
    header_value
}

/// Outside a cookie, a session id is usually that of an agent's session, which is not a credential.
pub(super) fn is_in_cookie_header(name: Word) -> bool {
    name.get_following_text().starts_with('=')
        && name.get_line_prefix().to_ascii_lowercase().contains("cookie")
}
