//! Parses the path and the query of a URL. No I/O.

use crate::model::event_id::EventIdPrefix;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::model::scope::Scope;

/// Keeps the offset of a page within the interface's `u32`.
const MAX_PAGE_NUMBER: usize = 1_000_000;

#[derive(Debug)]
pub(super) struct Route {
    pub(super) page: Page,
    /// Starts at 1.
    pub(super) page_number: usize,
}

#[derive(Debug)]
pub(super) enum Page {
    Home,
    Search { text: String, scope: Scope },
    ViewList { scope: Scope },
    ViewOutput { name: String, scope: Scope },
    Project { project_key: ProjectKey, page: ProjectPage },
}

#[derive(Debug)]
pub(super) enum ProjectPage {
    Overview,
    OpenItems,
    /// An empty `area` selects the decisions that have none.
    Decisions {
        area: Option<String>,
    },
    Workstreams,
    ResumePoints,
    Mail,
    History,
    Triage,
    Event {
        id_prefix: EventIdPrefix,
    },
    Session {
        workstream_id: Option<WorkstreamId>,
    },
}

impl Route {
    /// Returns `None` if no page has such a URL.
    pub(super) fn parse(path: &str, query: &[(String, String)]) -> Option<Self> {
        let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let page = match segments.as_slice() {
            [] => Page::Home,
            ["search"] => parse_search_page(query)?,
            ["views", remaining_segments @ ..] => parse_view_page(remaining_segments, Scope::Hub)?,
            ["projects", key, "views", remaining_segments @ ..] => {
                parse_view_page(remaining_segments, Scope::Project(ProjectKey::parse(key)?))?
            }
            ["projects", key, remaining_segments @ ..] => Page::Project {
                project_key: ProjectKey::parse(key)?,
                page: parse_project_page(remaining_segments, query)?,
            },
            _ => return None,
        };
        let page_number = find_parameter(query, "page").unwrap_or("1").parse().ok()?;
        if !(1..=MAX_PAGE_NUMBER).contains(&page_number) {
            return None;
        }
        Some(Self { page, page_number })
    }
}

impl Page {
    /// Returns the value of the view's option `page`.
    pub(super) fn get_name(&self) -> &'static str {
        match self {
            Self::Home => "home",
            Self::Search { .. } => "search",
            Self::ViewList { .. } => "views",
            Self::ViewOutput { .. } => "view",
            Self::Project { page, .. } => page.get_name(),
        }
    }

    pub(super) fn get_project_key(&self) -> Option<&ProjectKey> {
        match self {
            Self::Home => None,
            Self::Search { scope, .. } | Self::ViewList { scope } | Self::ViewOutput { scope, .. } => {
                scope.get_project_key()
            }
            Self::Project { project_key, .. } => Some(project_key),
        }
    }
}

impl ProjectPage {
    fn get_name(&self) -> &'static str {
        match self {
            Self::Overview => "project",
            Self::OpenItems => "open-items",
            Self::Decisions { .. } => "decisions",
            Self::Workstreams => "workstreams",
            Self::ResumePoints => "resume-points",
            Self::Mail => "mail",
            Self::History => "history",
            Self::Triage => "triage",
            Self::Event { .. } => "event",
            Self::Session { .. } => "session",
        }
    }
}

fn find_parameter<'a>(query: &'a [(String, String)], name: &str) -> Option<&'a str> {
    let (_, value) = query.iter().find(|(key, _)| key == name)?;
    Some(value)
}

fn parse_search_page(query: &[(String, String)]) -> Option<Page> {
    let scope = match find_parameter(query, "project") {
        None | Some("") => Scope::Hub,
        Some(key) => Scope::Project(ProjectKey::parse(key)?),
    };
    let text = find_parameter(query, "q").unwrap_or_default().trim().to_owned();
    Some(Page::Search { text, scope })
}

fn parse_view_page(segments: &[&str], scope: Scope) -> Option<Page> {
    match segments {
        [] => Some(Page::ViewList { scope }),
        [segment] => {
            let name = percent_encoding::percent_decode_str(segment).decode_utf8().ok()?;
            Some(Page::ViewOutput { name: name.into_owned(), scope })
        }
        _ => None,
    }
}

fn parse_project_page(segments: &[&str], query: &[(String, String)]) -> Option<ProjectPage> {
    let page = match segments {
        [] => ProjectPage::Overview,
        ["open-items"] => ProjectPage::OpenItems,
        ["decisions"] => ProjectPage::Decisions { area: find_parameter(query, "area").map(str::to_owned) },
        ["workstreams"] => ProjectPage::Workstreams,
        ["resume-points"] => ProjectPage::ResumePoints,
        ["mail"] => ProjectPage::Mail,
        ["history"] => ProjectPage::History,
        ["triage"] => ProjectPage::Triage,
        ["events", id] => ProjectPage::Event { id_prefix: EventIdPrefix::parse(id).ok()? },
        ["session"] => {
            let workstream = find_parameter(query, "workstream").filter(|id| !id.is_empty());
            ProjectPage::Session { workstream_id: workstream.map(WorkstreamId::new) }
        }
        _ => return None,
    };
    Some(page)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_page_name(path: &str) -> Option<&'static str> {
        Some(Route::parse(path, &[])?.page.get_name())
    }

    #[test]
    fn path_selects_page() {
        for (path, expected) in [
            ("/", "home"),
            ("/search", "search"),
            ("/views", "views"),
            ("/views/weekly", "view"),
            ("/projects/api/", "project"),
            ("/projects/api/views/weekly", "view"),
            ("/projects/api/events/01ke3v8q2m", "event"),
        ] {
            assert_eq!(parse_page_name(path), Some(expected), "{path}");
        }
    }

    #[test]
    fn invalid_path_has_no_page() {
        for path in ["/projects", "/projects/..", "/projects/api/x", "/projects/api/events/1", "/views/a/b"] {
            assert_eq!(parse_page_name(path), None, "{path}");
        }
    }

    #[test]
    fn page_number_must_be_in_range() {
        for (text, expected) in [("2", Some(2)), ("0", None), ("-1", None), ("x", None), ("1000001", None)] {
            let route = Route::parse("/", &[("page".to_owned(), text.to_owned())]);
            assert_eq!(route.map(|route| route.page_number), expected, "{text}");
        }
    }
}
