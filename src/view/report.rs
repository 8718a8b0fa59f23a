//! The HTML report.

use super::catalog::{BuiltinView, View};
use super::renderer::{RenderRequest, ViewRenderer};
use crate::model::scope::Scope;
use crate::util::clock::clamp_to_u32;
use crate::util::error::{Error, ErrorKind, Result};
use crate::util::time_range::parse_time_range;

#[derive(Debug)]
pub(crate) struct ReportRequest<'a> {
    pub(crate) scope: Scope,
    /// A date or a duration, as users type it.
    pub(crate) since: Option<&'a str>,
    pub(crate) until: Option<&'a str>,
    pub(crate) is_unlimited: bool,
}

pub(crate) fn render_report_page(renderer: &ViewRenderer, request: ReportRequest) -> Result<String> {
    let workspace = renderer.get_workspace();
    let mut view = View::from_builtin(BuiltinView::Report);
    let mut start_time = i64::MIN;
    if let Some(text) = request.since {
        let range = parse_time_range(text, workspace.get_clock())
            .map_err(|error| error.with_kind(ErrorKind::InvalidParameter("since")))?;
        start_time = *range.start();
        view.add_fact("since", None, clamp_to_u32(start_time).to_string());
    }
    if let Some(text) = request.until {
        let range = parse_time_range(text, workspace.get_clock())
            .map_err(|error| error.with_kind(ErrorKind::InvalidParameter("until")))?;
        if *range.end() < start_time {
            return Err(Error::new_invalid_parameter("until", "the time range ends before it starts"));
        }
        view.add_fact("until", None, clamp_to_u32(*range.end()).to_string());
    }
    if request.is_unlimited {
        view.add_fact("unlimited", None, "");
    }
    renderer.render_text(&view, &RenderRequest::for_scope(workspace, request.scope))
}
