//! The lists of a project's section.

use page_support::activity::Category;
use page_support::number::format_number;

use crate::entry::render_entry;
use crate::selection::Project;

struct EntryList {
    title: &'static str,
    category: Category,
    kind: &'static str,
    is_expanded: bool,
}

const LISTS: [EntryList; 7] = [
    EntryList {
        title: "Resume points",
        category: Category::ResumePoints,
        kind: "handoff",
        is_expanded: true,
    },
    EntryList { title: "Open items", category: Category::OpenItems, kind: "open-item", is_expanded: true },
    EntryList {
        title: "Decisions",
        category: Category::ActiveDecisions,
        kind: "decision",
        is_expanded: true,
    },
    EntryList {
        title: "Earlier decisions",
        category: Category::RetiredDecisions,
        kind: "decision",
        is_expanded: false,
    },
    EntryList {
        title: "Closed items",
        category: Category::RetiredItems,
        kind: "open-item",
        is_expanded: false,
    },
    EntryList {
        title: "Earlier handoffs",
        category: Category::RetiredHandoffs,
        kind: "handoff",
        is_expanded: false,
    },
    EntryList { title: "Notes", category: Category::Notes, kind: "note", is_expanded: false },
];

pub(crate) fn render_lists(project: &Project) -> String {
    LISTS.iter().map(|list| render_list(project, list)).collect()
}

fn render_list(project: &Project, list: &EntryList) -> String {
    let mut title = list.title;
    let mut rows_html = String::new();
    let mut row_count = 0;
    for entry in project.iter_entries(list.category) {
        if list.category == Category::OpenItems && entry.is_escalation() {
            // The escalations are at the top of the page.
            title = "Other open items";
            continue;
        }
        rows_html.push_str(&render_entry(project, entry));
        row_count += 1;
    }

    let omission = project.find_omission(list.category);
    let total_count = row_count + omission.entry_count;
    if total_count == 0 {
        return String::new();
    }
    let mut count_text = format_number(row_count);
    if omission.entry_count > 0 {
        count_text.push_str(&format!(" of {}", format_number(total_count)));
    }
    let open_attribute = if list.is_expanded { " open" } else { "" };
    format!(
        "<details class=list{open_attribute}><summary>{title} <b>{count_text}</b></summary>{}<ul>{rows_html}</ul></details>",
        omission.render_list_notice(&project.key, list.kind),
    )
}
