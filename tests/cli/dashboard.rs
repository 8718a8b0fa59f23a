//! The server of `director ui`. `dashboard_pages` tests what its pages show.

mod access;
mod actions;
mod changes;
mod links;
mod server;
