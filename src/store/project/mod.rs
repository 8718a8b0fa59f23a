//! What the project notes of the hub's logs say: names, archiving and merges.

pub(crate) mod forwarding;
pub(crate) mod merges;
pub(crate) mod settings;
