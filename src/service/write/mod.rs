//! The use cases that change the hub. If a sandbox denies a write, it waits in the worktree's outbox.

pub(crate) mod activity;
pub(crate) mod charter;
pub(crate) mod complete;
pub(super) mod copies;
pub(super) mod delivery;
mod duplicates;
pub(crate) mod emit;
pub(super) mod erase;
mod handoff;
mod human_review;
mod lineage;
pub(crate) mod mail;
mod new_project;
pub(crate) mod open_items;
pub(crate) mod operation;
mod path_mentions;
pub(crate) mod paths;
pub(super) mod pending_charter;
pub(crate) mod pin;
pub(crate) mod promote;
pub(super) mod reconcile;
pub(crate) mod redact;
pub(crate) mod reply;
pub(crate) mod session;
pub(crate) mod transaction;
mod validation;
