//! Finds credentials in the user information and the path of URLs, and in DSNs without a scheme.

use super::entropy::is_random;
use super::placeholders::{is_example, is_placeholder};
use super::tokens::MIN_TOKEN_LENGTH;
use super::values::SAMPLE_BYTES;
use super::words::{SecretMatch, Word, count_prefix, is_word_byte, starts_with_any, truncate_text};

const MIN_DSN_PASSWORD_LENGTH: usize = 10;
/// The last path segment of such a URL authorizes its use.
const WEBHOOK_PREFIXES: &[&str] = &[
    "hooks.slack.com/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "open.feishu.cn/open-apis/bot/",
];

/// `scheme` must be followed by `://`.
pub(super) fn find_url_credential(scheme: Word) -> Option<SecretMatch> {
    let url_start = scheme.end + "://".len();
    let url = read_url(&scheme.text[url_start..]);
    let mut secret = find_user_information(url).or_else(|| find_webhook_token(url))?;
    secret.range = url_start + secret.range.start..url_start + secret.range.end;
    Some(secret)
}

/// Stops at the next URL, so that a scan takes linear time.
fn read_url(text: &str) -> &str {
    let bytes = text.as_bytes();
    for (offset, &byte) in bytes.iter().enumerate() {
        let is_end = match byte {
            b'"' | b'`' | b'\\' => true,
            b':' => bytes[offset..].starts_with(b"://"),
            b']' => bytes[offset..].starts_with(b"]("),
            _ => byte <= b' ',
        };
        if is_end {
            return &text[..offset];
        }
    }
    text
}

fn find_user_information(url: &str) -> Option<SecretMatch> {
    let authority = url.split(['/', '?', '#']).next().unwrap_or_default();
    let Some((user_information, host)) = authority.rsplit_once('@') else {
        return find_unescaped_password(url, authority);
    };
    // The digest of a container image, or the public key of a Sentry project.
    if host.starts_with("sha256:") || host.ends_with("sentry.io") {
        return None;
    }
    let (user, password) = user_information.split_once(':').unwrap_or((user_information, ""));
    if is_token(user) {
        return Some(SecretMatch { range: 0..user_information.len(), description: "a token in a URL" });
    }
    if password == user || starts_with_port(password) || is_password_placeholder(password) {
        return None;
    }
    Some(create_password_match(user, password))
}

/// Finds a password that contains `/`, `?` or `#`, and therefore seems to end `authority`.
fn find_unescaped_password(url: &str, authority: &str) -> Option<SecretMatch> {
    let (user, port) = authority.split_once(':')?;
    let (password, _) = url[user.len() + 1..].split_once('@')?;
    if user.contains('[') || password.ends_with('/') || password.trim_end_matches('=').contains('=') {
        return None;
    }
    let is_port = port.parse::<u16>().is_ok() || port.eq_ignore_ascii_case("port") || starts_with_port(port);
    let path = &password[port.len() + 1..];
    if is_port && (path.contains(['/', ':', '.']) || !is_random(path)) {
        return None;
    }
    if is_password_placeholder(password) {
        return None;
    }
    Some(create_password_match(user, password))
}

fn create_password_match(user: &str, password: &str) -> SecretMatch {
    let start = user.len() + ":".len();
    SecretMatch { range: start..start + password.len(), description: "a password in a URL" }
}

/// Returns whether `text` is a port, then punctuation that ends the URL.
fn starts_with_port(text: &str) -> bool {
    let digit_count = count_prefix(text.as_bytes(), |byte| byte.is_ascii_digit());
    (2..=5).contains(&digit_count) && text[digit_count..].starts_with([',', ';', ')', '>', '|', '\''])
}

fn is_password_placeholder(password: &str) -> bool {
    let is_variable_name = password.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    (is_variable_name && !is_random(password)) || is_placeholder(password)
}

fn is_token(text: &str) -> bool {
    text.len() >= MIN_TOKEN_LENGTH
        && text.bytes().all(is_word_byte)
        && is_random(text)
        && !is_placeholder(text)
}

fn find_webhook_token(url: &str) -> Option<SecretMatch> {
    if !starts_with_any(url, WEBHOOK_PREFIXES) {
        return None;
    }
    let path_length = count_prefix(url.as_bytes(), |byte| is_word_byte(byte) || byte == b'/');
    let (parent_path, token) = url[..path_length].trim_end_matches(['.', '/']).rsplit_once('/')?;
    if token.len() < MIN_TOKEN_LENGTH || !is_random(token) || is_example(token) {
        return None;
    }
    let start = parent_path.len() + "/".len();
    Some(SecretMatch { range: start..start + token.len(), description: "a webhook URL" })
}

/// Finds the password in `USER:PASSWORD@tcp(HOST)` or `USER:PASSWORD@HOST:PORT`. `user` must be followed by `:`.
pub(super) fn find_dsn_password(user: Word) -> Option<SecretMatch> {
    let start = user.end + ":".len();
    let sample = truncate_text(&user.text[start..], SAMPLE_BYTES);
    let length =
        count_prefix(sample.as_bytes(), |byte| byte.is_ascii_graphic() && !b"\"`:\\".contains(&byte));
    let (password, _) = sample[..length].rsplit_once('@')?;
    let address = &sample[password.len() + "@".len()..];
    let is_credential = if starts_with_any(address, &["tcp(", "unix("]) {
        password != user.as_str()
    } else {
        password.len() >= MIN_DSN_PASSWORD_LENGTH && has_port_or_path(address) && is_random(password)
    };
    if !is_credential || is_password_placeholder(password) {
        return None;
    }
    Some(SecretMatch { range: start..start + password.len(), description: "a password in a DSN" })
}

/// An email address, a package version and an image digest have neither.
fn has_port_or_path(address: &str) -> bool {
    let (host, remainder) = address.split_at(count_prefix(address.as_bytes(), is_word_byte));
    host != "sha256" && matches!(remainder.as_bytes(), [b'/', ..] | [b':', b'0'..=b'9', ..])
}
