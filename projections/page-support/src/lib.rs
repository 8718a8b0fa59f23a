//! The markup and styles that the static report and the web app share.
//!
//! A `render_*` function takes plain text and returns HTML, which has no inline style or script.

pub mod activity;
pub mod entry;
pub mod html;
pub mod number;
pub mod time;
pub mod timeline;
pub mod warning;

/// The color variables for light and dark mode, and the rules for this crate's markup.
pub const BASE_STYLESHEET: &str = include_str!("base.css");
