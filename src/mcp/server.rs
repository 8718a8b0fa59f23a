//! The protocol: the handshake, the list of tools, and the dispatch of calls to the worker.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, serve_server};
use tokio::sync::Mutex;

use super::output::ToolOutput;
use super::roots::{RootsResponse, request_roots};
use super::tools::{ToolCall, describe_tools};
use super::worker::Worker;
use crate::agent::client::get_session_id;
use crate::model::event_id::EventId;
use crate::model::names::SessionId;
use crate::util::clock::Clock;
use crate::util::error::{Context, Error, Result};
use crate::util::limits::MIB;

/// Allows for a body and a list of refs at their limits, with every character escaped.
const MAX_MESSAGE_BYTES: usize = 4 * MIB;
/// One client passes only the first 250 characters to the model.
const INSTRUCTIONS: &str = "director is this project's ledger, shared by all agent sessions. \
    Call `open` first, unless a hook gave you its digest. Record decisions, open items and handoffs with \
    `emit` as they happen. `search` before you decide.";

struct DirectorServer {
    /// Calls run one at a time.
    worker: Arc<Mutex<Worker>>,
    /// Applies to each call that has no session id in its metadata.
    default_session_id: String,
}

/// Serves one client on standard input and standard output, until it disconnects.
pub(crate) fn serve_stdio() -> Result<()> {
    let server = DirectorServer {
        worker: Arc::new(Mutex::new(Worker::new()?)),
        default_session_id: create_default_session_id(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let result = runtime.block_on(serve_client(server));
    // A pending read of standard input would block a normal shutdown.
    runtime.shutdown_background();
    result
}

async fn serve_client(server: DirectorServer) -> Result<()> {
    let (stdin, stdout) = rmcp::transport::stdio();
    let transport = AsyncRwTransport::new_server(stdin, stdout).with_max_line_length(MAX_MESSAGE_BYTES);
    let service = match serve_server(server, transport).await {
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        result => result.context("the MCP handshake failed")?,
    };
    service.waiting().await?;
    Ok(())
}

/// Never returns the manual id, since a caller is an agent even if its client has no session ids.
fn create_default_session_id() -> String {
    let session_id = get_session_id();
    if session_id.is_manual() {
        return EventId::generate(Clock::System.get_time()).to_string();
    }
    session_id.as_str().to_owned()
}

impl DirectorServer {
    fn get_call_session_id(&self, context: &RequestContext<RoleServer>) -> String {
        if let Some(value) = context.meta.get("sessionId")
            && let Some(text) = value.as_str()
            && !text.is_empty()
            && !SessionId::new(text).is_manual()
        {
            return text.to_owned();
        }
        self.default_session_id.clone()
    }

    async fn run_in_worker(&self, call: ToolCall) -> ToolOutput {
        let mut worker = Arc::clone(&self.worker).lock_owned().await;
        match tokio::task::spawn_blocking(move || worker.run_call(&call)).await {
            Ok(Ok(output)) => output,
            Ok(Err(error)) => ToolOutput::from_error(error),
            Err(join_error) => ToolOutput::from_error(Error::from(join_error)),
        }
    }
}

impl ServerHandler for DirectorServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("director", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _request: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(describe_tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let roots = match request_roots(&request, &context).await {
            RootsResponse::Complete(roots) => roots,
            RootsResponse::InputRequired(result) => return Ok(result.into()),
        };
        let call = ToolCall {
            tool_name: request.name.into_owned(),
            arguments: request.arguments.unwrap_or_default(),
            session_id: self.get_call_session_id(&context),
            roots,
        };
        let output = self.run_in_worker(call).await;
        let content = vec![ContentBlock::text(output.text)];
        if output.is_error {
            return Ok(CallToolResult::error(content).into());
        }
        Ok(CallToolResult::success(content).into())
    }
}
