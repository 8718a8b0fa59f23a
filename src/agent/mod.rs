//! The agent clients, the hooks that they call, and the installation of those hooks.

pub(crate) mod client;
pub(crate) mod hook;
pub(crate) mod install;
pub(crate) mod session_start;
