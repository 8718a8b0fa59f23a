//! Creating, building, testing and installing plugins.

pub(crate) mod build;
mod contents;
mod diff;
mod eviction;
mod examples;
mod fixture;
mod git_location;
pub(crate) mod install;
pub(super) mod name;
mod origin;
pub(crate) mod registry;
pub(crate) mod scaffold;
mod sdk;
pub(crate) mod source;
pub(crate) mod test;
pub(crate) mod test_case;
pub(crate) mod update;
