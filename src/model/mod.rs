//! Events and the fold. Nothing here does I/O or reads a clock.

pub(crate) mod charter;
pub(crate) mod charter_merge;
pub(crate) mod event;
pub(crate) mod event_id;
pub(crate) mod event_outline;
pub(crate) mod event_parser;
pub(crate) mod event_text;
pub(crate) mod event_values;
pub(crate) mod field;
pub(crate) mod fold;
pub(crate) mod lifecycle;
pub(crate) mod names;
pub(crate) mod project_settings;
pub(crate) mod row;
pub(crate) mod scope;
mod timestamp;
