//! Builds HTTP responses, each with the security headers.

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue, LOCATION};

use crate::util::error::Result;

pub(super) type ResponseBody = BoxBody<Bytes, std::convert::Infallible>;
pub(super) type Response = hyper::Response<ResponseBody>;

pub(super) const CSS_TYPE: &str = "text/css; charset=utf-8";
pub(super) const EVENT_STREAM_TYPE: &str = "text/event-stream";
pub(super) const HTML_TYPE: &str = "text/html; charset=utf-8";
pub(super) const JAVASCRIPT_TYPE: &str = "text/javascript; charset=utf-8";
pub(super) const JSON_TYPE: &str = "application/json";
pub(super) const TEXT_TYPE: &str = "text/plain; charset=utf-8";

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const SECURITY_HEADERS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("cross-origin-resource-policy", "same-origin"),
    // With `no-referrer`, a form would post `Origin: null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub(super) fn build_streaming_response(content_type: &'static str, body: ResponseBody) -> Response {
    let mut response = Response::new(body);
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    for (name, value) in SECURITY_HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}

pub(super) fn build_response(
    status: StatusCode,
    content_type: &'static str,
    body: impl Into<Bytes>,
) -> Response {
    let mut response = build_streaming_response(content_type, Full::new(body.into()).boxed());
    *response.status_mut() = status;
    response
}

/// Redirects to `path_and_query` on this server.
pub(super) fn build_redirect(path_and_query: &str) -> Result<Response> {
    let mut response = build_response(StatusCode::SEE_OTHER, TEXT_TYPE, "");
    response.headers_mut().insert(LOCATION, to_local_url(path_and_query).try_into()?);
    Ok(response)
}

/// A browser reads `//host` and `/\host` as another origin.
pub(super) fn to_local_url(path_and_query: &str) -> String {
    format!("/{}", path_and_query.trim_start_matches(['/', '\\']))
}
