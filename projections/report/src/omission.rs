//! The notices of what the page leaves out.

use page_support::html::{escape_html, render_command};
use page_support::number::format_count;
use page_support::time::{format_day, format_day_range};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Omission {
    pub(crate) entry_count: usize,
    pub(crate) first_day: u32,
    pub(crate) last_day: u32,
}

impl Omission {
    pub(crate) fn merge(&mut self, other: &Self) {
        if self.entry_count == 0 {
            *self = *other;
        } else if other.entry_count > 0 {
            self.entry_count += other.entry_count;
            self.first_day = self.first_day.min(other.first_day);
            self.last_day = self.last_day.max(other.last_day);
        }
    }

    pub(crate) fn render_list_notice(&self, project_key: &str, kind: &str) -> String {
        if self.entry_count == 0 {
            return String::new();
        }
        let command = format!(
            "director log --project {project_key} --type {kind} --since {} --until {} --limit 0",
            format_day(self.first_day),
            format_day(self.last_day),
        );
        format!(
            "<p class=omitted>{} To list that period, run {}</p>",
            self.format_sentence(),
            render_command(&command)
        )
    }

    /// The script completes the element `search-hint` with a command for the filter's text.
    pub(crate) fn render_page_notice(&self, project_key: Option<&str>) -> String {
        if self.entry_count == 0 {
            return String::new();
        }
        let (search_flags, report_command) = match project_key {
            Some(key) => {
                (format!("--project {key}"), format!("director report --project {key} --all --open"))
            }
            None => ("--all-projects".to_owned(), "director report --all --open".to_owned()),
        };
        format!(
            "<p class=notice id=omission>{} \
             <span id=search-hint data-flags=\"{}\" hidden>\
             To search them, run <code class=command></code><br></span>\
             For the whole history, run {} or {}</p>",
            self.format_sentence(),
            escape_html(&search_flags),
            render_command("director ui"),
            render_command(&report_command),
        )
    }

    fn format_sentence(&self) -> String {
        format!(
            "Not on this page: {}, dated {}.",
            format_count(self.entry_count, "entry", "entries"),
            format_day_range(self.first_day, self.last_day)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merge_ignores_days_of_empty_omissions() {
        let mut omission = Omission::default();
        for (entry_count, day) in [(0, 1), (2, 7), (3, 5), (0, 9)] {
            omission.merge(&Omission { entry_count, first_day: day, last_day: day });
        }
        assert_eq!(omission, Omission { entry_count: 5, first_day: 5, last_day: 7 });
    }
}
