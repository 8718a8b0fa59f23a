//! The MCP server. `server` speaks the protocol, and a worker process runs the tools.

mod output;
mod project;
mod roots;
mod server;
mod tools;
mod worker;

pub(crate) use server::serve_stdio;
pub(crate) use worker::{WORKER_SUBCOMMAND, serve_worker_requests};
