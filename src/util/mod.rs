//! Code that uses no domain type.

pub(crate) mod checksum_cache;
pub(crate) mod clock;
pub(crate) mod diagnostics;
pub(crate) mod env;
pub(crate) mod error;
#[expect(unreachable_pub, reason = "the view-support crate includes this file and exports its items")]
pub(crate) mod escape;
pub(crate) mod fs;
pub(crate) mod hash;
pub(crate) mod huge_pages;
mod json_comments;
pub(crate) mod json_edit;
pub(crate) mod limits;
pub(crate) mod lock;
mod lookalike;
pub(crate) mod memo_cache;
pub(crate) mod process;
pub(crate) mod process_tree;
pub(crate) mod progress;
pub(crate) mod sanitize;
pub(crate) mod secrets;
pub(crate) mod stored_path;
pub(crate) mod suggestion;
#[expect(unreachable_pub, reason = "the view-support crate includes this file and exports its items")]
pub(crate) mod text;
pub(crate) mod threads;
pub(crate) mod time_range;
pub(crate) mod time_zone;
pub(crate) mod worker_process;
