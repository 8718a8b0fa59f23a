//! Unacknowledged mail: the page for one project, and the home page's section.

use page_support::number::format_number;
use view_support::{Entry, ledger};

use crate::context::{PageContext, Project};
use crate::entry::{EntryRow, render_recipient};
use crate::forms::{Action, EntryForms};
use crate::layout::{Page, render_link};
use crate::list::{Pagination, render_list, render_more_link, render_section};
use crate::url::format_project_url;

const LIST_NAME: &str = "mail";
const PAGE_MAIL_COUNT: usize = 30;
/// For each project.
const MAX_SECTION_MAIL_COUNT: usize = 5;
/// `house` is the workstream of a person who writes outside a repo.
const HUMAN_RECIPIENTS: [&str; 4] = ["human", "user", "owner", "house"];

pub(super) fn build_mail_page(context: &PageContext, project: &Project) -> Page {
    let all_mail = ledger::mail(&project.key);
    let pagination = Pagination::new(context.get_page_number(), PAGE_MAIL_COUNT, all_mail.len());
    let mut items_html = String::new();
    for mail in all_mail.iter().skip(pagination.get_offset()).take(PAGE_MAIL_COUNT) {
        items_html.push_str(&create_mail_row(project, mail).with_whole_body().render_item());
    }
    let mut html =
        "<p class=introduction>Mail and answers that no session has acknowledged, oldest first.</p>"
            .to_owned();
    html.push_str(&render_list(&items_html, "No mail is waiting."));
    html.push_str(&pagination.render_links(&format_mail_url(project)));
    Page::new("Mail", html)
}

/// Returns nothing if the project has no unacknowledged mail.
pub(super) fn render_project_mail_section(project: &Project) -> String {
    let all_mail = ledger::mail(&project.key);
    if all_mail.is_empty() {
        return String::new();
    }
    let mut items_html = String::new();
    for mail in all_mail.iter().take(MAX_SECTION_MAIL_COUNT) {
        items_html.push_str(&create_mail_row(project, mail).render_item());
    }
    let omitted_count = all_mail.len().saturating_sub(MAX_SECTION_MAIL_COUNT);
    let html = render_list(&items_html, "") + &render_more_link(&format_mail_url(project), omitted_count);
    render_section("mail", "Mail not picked up", all_mail.len(), &html)
}

/// Returns nothing if no project has mail for the human.
pub(super) fn render_human_mail_section(context: &PageContext) -> String {
    let mut total_count = 0;
    let mut items_html = String::new();
    let mut links_html = String::new();
    for project in &context.projects {
        let mut human_mail = ledger::mail(&project.key);
        human_mail.retain(is_for_human);
        total_count += human_mail.len();
        for mail in human_mail.iter().take(MAX_SECTION_MAIL_COUNT) {
            items_html.push_str(
                &create_mail_row(project, mail).with_whole_body().with_project_link().render_item(),
            );
        }
        if human_mail.len() > MAX_SECTION_MAIL_COUNT {
            let label = format!(
                "{} more in {}",
                format_number(human_mail.len() - MAX_SECTION_MAIL_COUNT),
                project.name
            );
            links_html
                .push_str(&format!("<p class=more>{}</p>", render_link(&format_mail_url(project), &label)));
        }
    }
    if total_count == 0 {
        return String::new();
    }
    render_section("mail", "Mail for you", total_count, &(render_list(&items_html, "") + &links_html))
}

fn is_for_human(mail: &Entry) -> bool {
    let recipient = mail.get_field("addressed_to").unwrap_or_default().to_ascii_lowercase();
    !mail.is_from_human() && HUMAN_RECIPIENTS.contains(&recipient.as_str())
}

/// Mail for a session has no button, since acknowledging it would keep it from that session.
fn create_mail_row<'a>(project: &'a Project, mail: &'a Entry) -> EntryRow<'a> {
    let row = EntryRow::new(project, mail, LIST_NAME);
    if !is_for_human(mail) {
        return row.with_label_html(render_recipient(mail));
    }
    row.with_action_html(EntryForms::new(&project.key, mail, LIST_NAME).render_button(Action::ACKNOWLEDGE))
}

fn format_mail_url(project: &Project) -> String {
    format_project_url(&project.key, "/mail")
}
