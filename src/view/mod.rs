//! Views: their catalog, their WebAssembly runtime, trust, verification, and the plugin author's commands.

pub(crate) mod catalog;
mod composition;
pub(crate) mod dashboard;
pub(crate) mod digest;
pub(crate) mod manifest;
pub(crate) mod period;
pub(crate) mod plugin;
mod plugin_files;
pub(crate) mod precompile;
pub(crate) mod renderer;
mod repo_views;
pub(crate) mod report;
mod runtime;
mod session;
pub(crate) mod session_estimate;
pub(crate) mod session_start;
pub(crate) mod statusline;
mod template_files;
mod text_difference;
pub(crate) mod triage;
pub(crate) mod trust;
mod trusted_contents;
pub(crate) mod verify;
mod verify_all;
mod verify_usage;
pub(crate) mod watch;
