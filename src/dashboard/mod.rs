//! The web app of `director ui`. The server speaks HTTP, and a worker process renders each page or runs each action.

mod access;
mod actions;
mod changes;
mod form;
mod http_error;
mod listen_address;
mod listener;
mod ref_watcher;
mod responses;
mod routes;
mod server;
mod submissions;
mod worker;

pub(crate) use listen_address::ListenAddress;
pub(crate) use listener::DEFAULT_PORT;
pub(crate) use server::{DashboardServer, ServerOptions};
pub(crate) use worker::{DASHBOARD_WORKER_SUBCOMMAND, serve_worker_request};
