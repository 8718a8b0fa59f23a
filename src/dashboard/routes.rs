//! Checks each request's access, and dispatches it by its method and path.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::header::{ACCEPT, SET_COOKIE};
use hyper::{Method, StatusCode};
use tokio::sync::Semaphore;

use super::access::{AccessControl, TOKEN_PARAMETER, get_header_text, has_allowed_host, has_same_origin};
use super::actions::{ActionRequest, ActionResult};
use super::changes::open_change_stream;
use super::form::Form;
use super::http_error::{ERROR_STYLESHEET, ERROR_STYLESHEET_PATH, HttpError};
use super::responses::{
    CSS_TYPE, HTML_TYPE, JAVASCRIPT_TYPE, JSON_TYPE, Response, build_redirect, build_response, to_local_url,
};
use super::submissions::RecentSubmissions;
use super::worker::{Document, Failure, WorkerLauncher, WorkerRequest, open_hub_workspace};
use crate::config::dirs::AppDirectories;
use crate::util::error::{Error, Result};
use crate::util::limits::MIB;

type Request = hyper::Request<Incoming>;
type HttpResult<T = Response> = Result<T, HttpError>;

const ACTION_PATH_PREFIX: &str = "/actions/";
/// Allows for a body and its original at their limit, with every byte percent-encoded.
const MAX_FORM_BYTES: usize = MIB;
const FORM_READ_TIMEOUT: Duration = Duration::from_secs(30);
/// Bounds the memory when many tabs refresh at once.
const MAX_PAGE_WORKERS: usize = 3;
/// Actions have their own limit, since one that waits for a lock must not delay a page.
const MAX_ACTION_WORKERS: usize = 16;

const SCRIPTS: [(&str, &str); 8] = [
    ("/app.js", include_str!("app.js")),
    ("/app/actions.js", include_str!("app/actions.js")),
    ("/app/changes.js", include_str!("app/changes.js")),
    ("/app/drafts.js", include_str!("app/drafts.js")),
    ("/app/merge.js", include_str!("app/merge.js")),
    ("/app/notices.js", include_str!("app/notices.js")),
    ("/app/refresh.js", include_str!("app/refresh.js")),
    ("/app/times.js", include_str!("app/times.js")),
];

const UNAUTHORIZED_TEXT: &str = "This browser is not signed in. \
    Use the URL that `director ui` printed in its terminal. \
    Its token changes each time `director ui` starts.";
const INVALID_TOKEN_TEXT: &str = "That token is not valid. \
    Use the URL that `director ui` printed in its terminal when it last started.";
const FORBIDDEN_HOST_TEXT: &str = "This host name is not allowed. Open the URL that `director ui` printed.";
const FORBIDDEN_ORIGIN_TEXT: &str = "The request's Origin header does not name this server.";

#[derive(Debug)]
pub(super) struct Router {
    access: Arc<AccessControl>,
    launcher: WorkerLauncher,
    directories: AppDirectories,
    page_permits: Arc<Semaphore>,
    action_permits: Arc<Semaphore>,
    submissions: RecentSubmissions,
}

impl Router {
    pub(super) fn new(
        access: Arc<AccessControl>,
        launcher: WorkerLauncher,
        directories: AppDirectories,
    ) -> Self {
        Self {
            access,
            launcher,
            directories,
            page_permits: Arc::new(Semaphore::new(MAX_PAGE_WORKERS)),
            action_permits: Arc::new(Semaphore::new(MAX_ACTION_WORKERS)),
            submissions: RecentSubmissions::default(),
        }
    }

    /// `local_address` is the address that the client connected to.
    pub(super) async fn handle_request(self: Arc<Self>, request: Request, local_address: IpAddr) -> Response {
        let is_navigation =
            get_header_text(request.headers(), &ACCEPT).is_some_and(|types| types.contains("text/html"));
        let mut return_path = "/".to_owned();
        if request.method() == Method::GET {
            return_path = to_local_url(request.uri().path());
        }
        match self.dispatch_request(request, local_address).await {
            Ok(response) => response,
            Err(error) if is_navigation => error.into_page_response(&return_path),
            Err(error) => error.into_text_response(),
        }
    }

    async fn dispatch_request(self: Arc<Self>, request: Request, local_address: IpAddr) -> HttpResult {
        if !has_allowed_host(request.headers(), local_address) {
            return Err(HttpError::new(StatusCode::FORBIDDEN, FORBIDDEN_HOST_TEXT));
        }
        let is_action = request.uri().path().starts_with(ACTION_PATH_PREFIX);
        match *request.method() {
            Method::POST if is_action => self.handle_post(request).await,
            Method::GET | Method::HEAD if !is_action => self.handle_get(request).await,
            _ if is_action => Err(HttpError::for_method("POST")),
            _ => Err(HttpError::for_method("GET, HEAD")),
        }
    }

    async fn handle_get(self: Arc<Self>, request: Request) -> HttpResult {
        let path = request.uri().path();
        if path == ERROR_STYLESHEET_PATH {
            return Ok(build_response(StatusCode::OK, CSS_TYPE, ERROR_STYLESHEET));
        }
        let query_text = request.uri().query().unwrap_or_default();
        let (tokens, query): (Vec<_>, Vec<_>) = form_urlencoded::parse(query_text.as_bytes())
            .into_owned()
            .partition(|(name, _)| name == TOKEN_PARAMETER);
        let has_valid_token = tokens.first().is_some_and(|(_, token)| self.access.redeem_token(token));
        if !has_valid_token && !self.access.has_valid_cookie(request.headers()) {
            let text = if tokens.is_empty() { UNAUTHORIZED_TEXT } else { INVALID_TOKEN_TEXT };
            return Err(HttpError::new(StatusCode::UNAUTHORIZED, text));
        }
        if !tokens.is_empty() {
            return Ok(self.build_sign_in_redirect(path, &query)?);
        }
        if let Some((_, script)) = SCRIPTS.iter().find(|(script_path, _)| *script_path == path) {
            return Ok(build_response(StatusCode::OK, JAVASCRIPT_TYPE, *script));
        }
        match path {
            "/changes" => Ok(open_change_stream(open_hub_workspace(self.directories.clone())?)?),
            "/style.css" => self.render_document(WorkerRequest::Stylesheet, CSS_TYPE).await,
            _ => self.render_document(WorkerRequest::Page { path: path.to_owned(), query }, HTML_TYPE).await,
        }
    }

    /// Sets the cookie, and removes the token from the address bar.
    fn build_sign_in_redirect(&self, path: &str, query: &[(String, String)]) -> Result<Response> {
        let mut location = path.to_owned();
        if !query.is_empty() {
            location.push('?');
            location.push_str(&form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish());
        }
        let mut response = build_redirect(&location)?;
        response.headers_mut().insert(SET_COOKIE, self.access.format_cookie().try_into()?);
        Ok(response)
    }

    async fn render_document(
        self: Arc<Self>,
        request: WorkerRequest,
        content_type: &'static str,
    ) -> HttpResult {
        let permits = Arc::clone(&self.page_permits);
        let document: Document = run_blocking(permits, move || self.launcher.run_request(&request)).await??;
        let status = if document.is_found { StatusCode::OK } else { StatusCode::NOT_FOUND };
        Ok(build_response(status, content_type, document.text))
    }

    async fn handle_post(self: Arc<Self>, request: Request) -> HttpResult {
        let (head, body) = request.into_parts();
        if !self.access.has_valid_cookie(&head.headers) {
            return Err(HttpError::new(StatusCode::UNAUTHORIZED, UNAUTHORIZED_TEXT));
        }
        if !has_same_origin(&head.headers) {
            return Err(HttpError::new(StatusCode::FORBIDDEN, FORBIDDEN_ORIGIN_TEXT));
        }
        let form = read_form(body).await?;
        let name = head.uri.path()[ACTION_PATH_PREFIX.len()..].to_owned();
        let action = ActionRequest { name, form: form.clone() };
        let result = run_blocking(Arc::clone(&self.action_permits), move || self.run_action(&action)).await?;

        if get_header_text(&head.headers, &ACCEPT) == Some(JSON_TYPE) {
            let json = serde_json::to_vec(&result?).map_err(Error::from)?;
            return Ok(build_response(StatusCode::OK, JSON_TYPE, json));
        }
        match result {
            Ok(result) => Ok(build_redirect(&result.page_path)?),
            Err(failure) => Err(append_submitted_text(failure.into(), &form)),
        }
    }

    fn run_action(&self, action: &ActionRequest) -> Result<ActionResult, Failure> {
        let request = WorkerRequest::Action(action.clone());
        self.submissions.run_once(action, || self.launcher.run_request(&request))
    }
}

/// Runs `task` on another thread, with one of `permits`. Once started, it finishes even if the client disconnects.
async fn run_blocking<T: Send + 'static>(
    permits: Arc<Semaphore>,
    task: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let permit = permits.acquire_owned().await?;
    let handle = tokio::task::spawn_blocking(move || {
        let _permit = permit;
        task()
    });
    Ok(handle.await?)
}

async fn read_form(body: Incoming) -> HttpResult<Form> {
    match tokio::time::timeout(FORM_READ_TIMEOUT, Limited::new(body, MAX_FORM_BYTES).collect()).await {
        Ok(Ok(collected)) => Ok(Form::parse(&collected.to_bytes())),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(HttpError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the form exceeds the limit of {MAX_FORM_BYTES} bytes"),
        )),
        Ok(Err(error)) => {
            Err(HttpError::new(StatusCode::BAD_REQUEST, format!("cannot read the form: {error}")))
        }
        Err(_) => Err(HttpError::new(
            StatusCode::REQUEST_TIMEOUT,
            format!("the form did not arrive within {FORM_READ_TIMEOUT:?}"),
        )),
    }
}

/// Without the script, the browser has left the page that has the text.
fn append_submitted_text(mut error: HttpError, form: &Form) -> HttpError {
    for name in ["body", "why"] {
        if let Some(text) = form.get_nonblank_field(name) {
            error.append_paragraph("Your text:");
            error.append_paragraph(text);
        }
    }
    error
}
