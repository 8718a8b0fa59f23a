//! The project and the workstream to which a directory belongs.

mod branch_match;
pub(crate) mod branch_records;
mod branch_state;
mod branches;
mod cache;
mod checkout;
mod detached;
mod location;
pub(crate) mod own_project;
pub(super) mod pins;
pub(crate) mod project_key;
mod workstream;

pub(crate) use branch_state::{ProjectRepo, is_permanent_branch};
pub(crate) use branches::{find_same_branch, refresh_branch};
pub(crate) use checkout::{Checkout, WorkstreamIdentity};
