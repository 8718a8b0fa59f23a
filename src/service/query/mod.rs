//! The use cases that only read.

pub(crate) mod areas;
pub(crate) mod child_repos;
pub(crate) mod completion_targets;
pub(crate) mod display;
pub(crate) mod history;
pub(crate) mod mail;
pub(crate) mod matcher;
mod merge_check;
mod merge_repo;
pub(crate) mod merged;
pub(crate) mod names;
pub(crate) mod open_items;
pub(crate) mod pins;
pub(crate) mod project_state;
pub(crate) mod project_status;
pub(crate) mod related;
pub(crate) mod relevance;
pub(crate) mod resolve;
pub(crate) mod response;
pub(crate) mod search;
pub(crate) mod selection;
pub(crate) mod session_facts;
pub(crate) mod stage;
pub(crate) mod unrecorded;
pub(crate) mod workstream_status;
pub(crate) mod workstreams;
