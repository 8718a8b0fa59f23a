//! The text forms that the command line and the MCP server share.

pub(crate) mod event;
pub(crate) mod event_line;
pub(crate) mod write_result;

use super::query::matcher::MatchFinder;

/// The parts of a line that depend on the output device. The defaults produce plain text.
pub(crate) trait LineStyle {
    fn has_aligned_columns(&self) -> bool {
        false
    }

    fn style_id(&self, id: String) -> String {
        id
    }

    fn highlight_matches(&self, _matcher: &dyn MatchFinder, excerpt: String) -> String {
        excerpt
    }
}

#[derive(Debug)]
pub(crate) struct PlainStyle;

impl LineStyle for PlainStyle {}
