//! The client's roots. They are requested for each call, so that they are never stale.
#![expect(deprecated, reason = "roots are the only way in which some clients name their directories")]

use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, InputRequest, InputRequests, InputRequiredResult, ListRootsRequest,
    ListRootsResult, ProtocolVersion,
};
use rmcp::service::RequestContext;
use serde::{Deserialize, Serialize};

const ROOTS_TIMEOUT: Duration = Duration::from_secs(5);
const INPUT_REQUEST_KEY: &str = "roots";

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum ClientRoots {
    /// The client has no roots, so the working directory applies.
    #[serde(rename = "none")]
    None,
    /// The client has roots, but did not list them.
    #[serde(rename = "unavailable")]
    Unavailable,
    #[serde(rename = "uris")]
    Uris(Vec<String>),
}

pub(super) enum RootsResponse {
    Complete(ClientRoots),
    /// The client must repeat the call with its roots.
    InputRequired(InputRequiredResult),
}

pub(super) async fn request_roots(
    request: &CallToolRequestParams,
    context: &RequestContext<RoleServer>,
) -> RootsResponse {
    if context.client_capabilities().is_none_or(|capabilities| capabilities.roots.is_none()) {
        return RootsResponse::Complete(ClientRoots::None);
    }
    // From this version on, a server cannot send requests.
    if context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28) {
        return read_input_response(request);
    }
    let roots = match tokio::time::timeout(ROOTS_TIMEOUT, context.peer.list_roots()).await {
        Ok(Ok(result)) => convert_roots(result),
        Ok(Err(_)) | Err(_) => ClientRoots::Unavailable,
    };
    RootsResponse::Complete(roots)
}

fn read_input_response(request: &CallToolRequestParams) -> RootsResponse {
    let Some(responses) = &request.input_responses else {
        let roots_request = InputRequest::ListRoots(ListRootsRequest::default());
        let requests = InputRequests::from([(INPUT_REQUEST_KEY.to_owned(), roots_request)]);
        return RootsResponse::InputRequired(InputRequiredResult::from_input_requests(requests));
    };
    if let Some(response) = responses.get(INPUT_REQUEST_KEY)
        && let Ok(result) = ListRootsResult::deserialize(response)
    {
        return RootsResponse::Complete(convert_roots(result));
    }
    RootsResponse::Complete(ClientRoots::Unavailable)
}

fn convert_roots(result: ListRootsResult) -> ClientRoots {
    if result.roots.is_empty() {
        return ClientRoots::None;
    }
    ClientRoots::Uris(result.roots.into_iter().map(|root| root.uri).collect())
}

/// Returns `None` unless `uri` names a path on this machine.
pub(super) fn parse_file_uri(uri: &str) -> Option<PathBuf> {
    let location = uri.strip_prefix("file://")?;
    let encoded_path = location.strip_prefix("localhost").unwrap_or(location);
    let path = percent_decode_str(encoded_path).decode_utf8().ok()?;
    let relative_path = path.strip_prefix('/')?;
    // A Windows path starts with its drive.
    Some(PathBuf::from(if cfg!(windows) { relative_path } else { &path }))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn parse_file_uri_accepts_only_local_paths() {
        assert_eq!(parse_file_uri("file:///a%20b/%C3%A9"), Some(PathBuf::from("/a b/é")));
        assert_eq!(parse_file_uri("file://localhost/a"), Some(PathBuf::from("/a")));
        assert_eq!(parse_file_uri("file://server/a"), None);
        assert_eq!(parse_file_uri("vscode-remote://ssh/a"), None);
    }
}
