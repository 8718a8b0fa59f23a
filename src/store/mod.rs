//! Every file format. Each stored key has an explicit `rename`, so renaming a field cannot change a file.

pub(crate) mod commit_count_cache;
pub(crate) mod fleet;
pub(crate) mod health;
pub(crate) mod hub;
pub(crate) mod identity;
pub(crate) mod last_sync;
pub(crate) mod ledger;
pub(crate) mod log;
pub(crate) mod manifest;
pub(crate) mod merge_cache;
pub(crate) mod notifications;
pub(crate) mod origin;
pub(crate) mod outbox;
pub(crate) mod project;
pub(crate) mod receive_marker;
pub(crate) mod report_file;
pub(crate) mod search;
pub(crate) mod secret_scan;
pub(crate) mod server_records;
pub(crate) mod sync_state;
