//! A ledger for people who run coding agents across many repos. `ARCHITECTURE.md` describes the layers.
//!
//! The supported interfaces are the command line, the hub's files and `wit/`. This library is not one of them.

mod agent;
mod cli;
mod config;
mod dashboard;
mod doctor;
mod git;
mod mcp;
mod model;
mod service;
mod store;
mod util;
mod view;

pub use cli::run_cli;
