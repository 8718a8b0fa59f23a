//! A request that failed, and its response: a page for a browser's navigation, and text for any other client.
//!
//! The page is not a view's, since it must appear when no worker can run, and before the client has signed in.

use hyper::StatusCode;
use hyper::header::{ALLOW, HeaderValue};

use super::access::TOKEN_PARAMETER;
use super::responses::{HTML_TYPE, Response, TEXT_TYPE, build_response};
use super::worker::Failure;
use crate::util::error::Error;

/// The only path that needs no token.
pub(super) const ERROR_STYLESHEET_PATH: &str = "/error.css";
pub(super) const ERROR_STYLESHEET: &str = include_str!("error_page.css");

#[derive(Debug)]
pub(super) struct HttpError {
    status: StatusCode,
    text: String,
    allowed_methods: Option<&'static str>,
}

impl HttpError {
    pub(super) fn new(status: StatusCode, text: impl Into<String>) -> Self {
        Self { status, text: text.into(), allowed_methods: None }
    }

    pub(super) fn for_method(allowed_methods: &'static str) -> Self {
        let text = format!("This path accepts only {allowed_methods}.");
        Self { allowed_methods: Some(allowed_methods), ..Self::new(StatusCode::METHOD_NOT_ALLOWED, text) }
    }

    pub(super) fn append_paragraph(&mut self, text: &str) {
        self.text.extend(["\n\n", text]);
    }

    pub(super) fn into_text_response(self) -> Response {
        self.build_response(TEXT_TYPE, format!("{}\n", self.text))
    }

    /// `return_path` is the page to open after signing in.
    pub(super) fn into_page_response(self, return_path: &str) -> Response {
        let mut heading = "The request failed";
        let mut footer_html = "<p><a href=\"/\">Go to the start page</a></p>".to_owned();
        if self.status == StatusCode::UNAUTHORIZED {
            heading = "Sign in";
            footer_html = render_sign_in_form(return_path);
        }
        let html = format!(
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
             <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
             <title>{heading} · Director</title>\n<link rel=icon href=\"data:,\">\n\
             <link rel=stylesheet href={ERROR_STYLESHEET_PATH}>\n\
             <main><h1>{heading}</h1><p class=message>{}</p>{footer_html}</main>\n</html>\n",
            escape_html(&self.text)
        );
        self.build_response(HTML_TYPE, html)
    }

    fn build_response(&self, content_type: &'static str, body: String) -> Response {
        let mut response = build_response(self.status, content_type, body);
        if let Some(methods) = self.allowed_methods {
            response.headers_mut().insert(ALLOW, HeaderValue::from_static(methods));
        }
        response
    }
}

impl From<Failure> for HttpError {
    fn from(failure: Failure) -> Self {
        if failure.is_refusal {
            return Self::new(StatusCode::UNPROCESSABLE_ENTITY, failure.text);
        }
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, failure.text)
    }
}

impl From<Error> for HttpError {
    fn from(error: Error) -> Self {
        Failure::from(error).into()
    }
}

fn render_sign_in_form(return_path: &str) -> String {
    format!(
        "<form action=\"{}\"><label for=token>URL or token</label>\
         <input id=token name={TOKEN_PARAMETER} required autofocus autocomplete=off autocapitalize=off \
         spellcheck=false><button>Sign in</button></form>",
        escape_html(return_path)
    )
}

fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
