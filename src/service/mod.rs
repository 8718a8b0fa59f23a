//! The use cases: a request in, data out. Nothing here prints or knows a front end's flags.

pub(crate) mod adopt;
pub(crate) mod background;
pub(crate) mod format;
pub(crate) mod gate;
pub(crate) mod import;
pub(crate) mod maintenance;
pub(crate) mod notify;
mod notify_message;
pub(crate) mod project;
pub(crate) mod query;
pub(crate) mod repair;
pub(crate) mod server_links;
pub(crate) mod session_project;
pub(crate) mod snapshot;
pub(crate) mod sync;
pub(crate) mod workspace;
pub(crate) mod write;
