use std::io;

use crate::cli::ui::write_stdout;
use crate::mcp::{serve_stdio, serve_worker_requests};
use crate::util::error::Result;

pub(super) fn run_mcp() -> Result<()> {
    serve_stdio()
}

pub(super) fn run_mcp_worker() -> Result<()> {
    serve_worker_requests(io::stdin().lock(), write_stdout)
}
