//! The paginated lists of a project's open items, resume points and history.

use view_support::{Entry, Filter, Query};

use crate::context::{PageContext, Project};
use crate::entry::EntryRow;
use crate::forms::{Action, EntryForms};
use crate::layout::Page;
use crate::list::{Pagination, count_entries, read_entries, render_list};
use crate::url::format_project_url;

const PAGE_ENTRY_COUNT: usize = 50;

#[derive(Debug)]
pub(super) struct EntryList<'a> {
    pub(super) query: Query,
    /// The URL of the first page.
    pub(super) url: String,
    pub(super) empty_message: &'a str,
}

impl EntryList<'_> {
    pub(super) fn render_page(
        &self,
        context: &PageContext,
        project: &Project,
        render_row: impl Fn(&Project, &Entry) -> String,
    ) -> String {
        let total_count = count_entries(&project.key, &self.query);
        let pagination = Pagination::new(context.get_page_number(), PAGE_ENTRY_COUNT, total_count);
        let mut items_html = String::new();
        for entry in read_entries(&project.key, &self.query, pagination.get_offset(), PAGE_ENTRY_COUNT) {
            items_html.push_str(&render_row(project, &entry));
        }
        render_list(&items_html, self.empty_message) + &pagination.render_links(&self.url)
    }
}

pub(super) fn build_open_items_page(context: &PageContext, project: &Project) -> Page {
    let list = EntryList {
        query: Filter::open_items().with_newest_first().into(),
        url: format_project_url(&project.key, "/open-items"),
        empty_message: "No item is open.",
    };
    Page::new("Open items", list.render_page(context, project, render_open_item_row))
}

/// A question has no button here, since it needs an answer.
pub(super) fn render_open_item_row(project: &Project, item: &Entry) -> String {
    let row = EntryRow::new(project, item, "item");
    if item.is_escalation() {
        return row
            .with_label_html("<span class=\"badge badge-waiting\">needs you</span>".to_owned())
            .render_item();
    }
    row.with_action_html(EntryForms::new(&project.key, item, "item").render_button(Action::RESOLVE))
        .render_item()
}

pub(super) fn build_resume_points_page(context: &PageContext, project: &Project) -> Page {
    let list = EntryList {
        query: Filter::resume_points().with_newest_first().into(),
        url: format_project_url(&project.key, "/resume-points"),
        empty_message: "No workstream has a resume point.",
    };
    Page::new("Resume points", list.render_page(context, project, render_resume_point_row))
}

fn render_resume_point_row(project: &Project, handoff: &Entry) -> String {
    EntryRow::new(project, handoff, "handoff").with_whole_body().render_item()
}

pub(super) fn build_history_page(context: &PageContext, project: &Project) -> Page {
    let list = EntryList {
        query: Filter::all_events().with_newest_first().into(),
        url: format_project_url(&project.key, "/history"),
        empty_message: "No events yet.",
    };
    Page::new("History", list.render_page(context, project, render_history_row))
}

fn render_history_row(project: &Project, entry: &Entry) -> String {
    EntryRow::new(project, entry, "event").with_kind_and_lifecycle().render_item()
}
