//! Decides who gets in: the token, its cookie, and the `Host` and `Origin` headers.

use std::net::IpAddr;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use constant_time_eq::constant_time_eq;
use cookie::{Cookie, SameSite};
use hyper::HeaderMap;
use hyper::header::{COOKIE, HOST, HeaderName, ORIGIN};
use hyper::http::uri::Authority;

use crate::util::error::{Context, Result};

pub(super) const TOKEN_PARAMETER: &str = "token";

const TOKEN_BYTES: usize = 16;
const SINGLE_USE_TOKEN_LIFETIME: Duration = Duration::from_mins(2);
/// A phone's browser drops a session cookie whenever it restarts. The token ends with the server anyway.
const COOKIE_LIFETIME: cookie::time::Duration = cookie::time::Duration::days(90);

pub(super) struct AccessControl {
    token: String,
    /// Contains the port, since a browser shares cookies among the ports of a host.
    cookie_name: String,
    single_use_token: Mutex<Option<SingleUseToken>>,
}

struct SingleUseToken {
    value: String,
    expiry_time: Instant,
}

/// Omits the tokens.
impl std::fmt::Debug for AccessControl {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("AccessControl").finish_non_exhaustive()
    }
}

impl AccessControl {
    pub(super) fn new(port: u16) -> Result<Self> {
        Ok(Self {
            token: generate_token()?,
            cookie_name: format!("director-{port}"),
            single_use_token: Mutex::new(None),
        })
    }

    pub(super) fn get_token(&self) -> &str {
        &self.token
    }

    pub(super) fn create_single_use_token(&self) -> Result<String> {
        let value = generate_token()?;
        let expiry_time = Instant::now() + SINGLE_USE_TOKEN_LIFETIME;
        *self.single_use_token.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(SingleUseToken { value: value.clone(), expiry_time });
        Ok(value)
    }

    /// Returns whether `candidate` grants a cookie. This invalidates a single-use token.
    pub(super) fn redeem_token(&self, candidate: &str) -> bool {
        // The sign-in form also accepts the whole URL, which ends in `token=TOKEN`.
        let candidate = candidate.rsplit('=').next().unwrap_or(candidate).trim();
        if is_same_token(candidate, &self.token) {
            return true;
        }
        let mut single_use_token = self.single_use_token.lock().unwrap_or_else(PoisonError::into_inner);
        let redeemed_token = single_use_token.take_if(|token| is_same_token(candidate, &token.value));
        redeemed_token.is_some_and(|token| Instant::now() < token.expiry_time)
    }

    /// Returns the value of `Set-Cookie`. With `SameSite=Strict`, a link in a notification would not get in.
    pub(super) fn format_cookie(&self) -> String {
        Cookie::build((&self.cookie_name, &self.token))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .max_age(COOKIE_LIFETIME)
            .to_string()
    }

    pub(super) fn has_valid_cookie(&self, headers: &HeaderMap) -> bool {
        for header in headers.get_all(COOKIE) {
            // Another server's cookie can contain any bytes.
            for cookie in Cookie::split_parse(String::from_utf8_lossy(header.as_bytes())).flatten() {
                if cookie.name() == self.cookie_name && is_same_token(cookie.value(), &self.token) {
                    return true;
                }
            }
        }
        false
    }
}

fn generate_token() -> Result<String> {
    let mut bytes = [0; TOKEN_BYTES];
    getrandom::fill(&mut bytes).context("cannot generate a random token")?;
    Ok(hex::encode(bytes))
}

fn is_same_token(left: &str, right: &str) -> bool {
    constant_time_eq(left.as_bytes(), right.as_bytes())
}

/// Refuses every name that a DNS server could point at this machine. Any port is allowed, for `ssh -L`.
pub(super) fn has_allowed_host(headers: &HeaderMap, local_address: IpAddr) -> bool {
    let Some(host) = get_header_text(headers, &HOST) else {
        return false;
    };
    let Ok(authority) = host.parse::<Authority>() else {
        return false;
    };
    if host.contains('@') {
        return false;
    }
    match authority.host().trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address == local_address || address.is_loopback(),
        Err(_) => authority.host().eq_ignore_ascii_case("localhost"),
    }
}

/// Returns whether a page of this server sent the request.
pub(super) fn has_same_origin(headers: &HeaderMap) -> bool {
    let (Some(origin), Some(host)) = (get_header_text(headers, &ORIGIN), get_header_text(headers, &HOST))
    else {
        return false;
    };
    origin.strip_prefix("http://") == Some(host)
}

pub(super) fn get_header_text<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
