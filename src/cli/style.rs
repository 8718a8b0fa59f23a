//! Color and alignment for a terminal. Views print plain text, so these go by its shape.

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::ui::Ui;
use crate::model::event_id::EventId;
use crate::service::format::LineStyle;
use crate::service::query::matcher::MatchFinder;
use crate::util::error::Result;

pub(super) const ERROR_STYLE: Style = AnsiColor::Red.on_default().bold();
pub(super) const WARNING_STYLE: Style = AnsiColor::Yellow.on_default();
pub(super) const SUCCESS_STYLE: Style = AnsiColor::Green.on_default();
pub(super) const MATCH_STYLE: Style = AnsiColor::Yellow.on_default().bold().underline();
pub(super) const DIM_STYLE: Style = Style::new().dimmed();
const HEADING_STYLE: Style = Style::new().bold();

pub(super) const CELL_SEPARATOR: &str = " · ";
/// An entry's id and tags are among this many leading words of its line.
const MAX_STYLED_WORD_COUNT: usize = 6;

impl LineStyle for Ui {
    fn has_aligned_columns(&self) -> bool {
        self.is_terminal()
    }

    fn style_id(&self, id: String) -> String {
        self.apply_style(DIM_STYLE, &id)
    }

    fn highlight_matches(&self, matcher: &dyn MatchFinder, excerpt: String) -> String {
        if !self.is_color_enabled() {
            return excerpt;
        }
        let mut highlighted = String::new();
        let mut copied_length = 0;
        for range in matcher.find_match_ranges(&excerpt) {
            highlighted.push_str(&excerpt[copied_length..range.start]);
            copied_length = range.end;
            highlighted.push_str(&self.apply_style(MATCH_STYLE, &excerpt[range]));
        }
        highlighted.push_str(&excerpt[copied_length..]);
        highlighted
    }
}

/// Prints `text` that consists of headings and lists of entries.
pub(super) fn print_list(ui: &Ui, text: &str) -> Result<()> {
    if !ui.is_color_enabled() {
        return ui.print_text(text);
    }
    ui.print_text(&text.split('\n').map(|line| style_list_line(ui, line)).join("\n"))
}

fn style_list_line(ui: &Ui, line: &str) -> String {
    if line.starts_with('#') {
        return ui.apply_style(HEADING_STYLE, line);
    }
    line.splitn(MAX_STYLED_WORD_COUNT, ' ').map(|word| style_word(ui, word)).join(" ")
}

fn style_word(ui: &Ui, word: &str) -> String {
    if word == "[risk:escalate]" {
        ui.apply_style(ERROR_STYLE, word)
    } else if EventId::parse(word).is_some() {
        ui.apply_style(DIM_STYLE, word)
    } else {
        word.to_owned()
    }
}

/// Prints `text` whose lines consist of cells, and aligns the first `aligned_column_count` of each line.
pub(super) fn print_table(ui: &Ui, text: &str, aligned_column_count: usize) -> Result<()> {
    if !ui.is_terminal() {
        return ui.print_text(text);
    }
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(CELL_SEPARATOR).collect()).collect();
    // The last cell of a row is never padded, so it does not widen its column.
    let mut column_widths = vec![0; aligned_column_count];
    for row in &rows {
        for (max_width, cell) in column_widths.iter_mut().zip(&row[..row.len() - 1]) {
            *max_width = cell.width().max(*max_width);
        }
    }
    let mut table = String::new();
    for row in &rows {
        for (index, cell) in row.iter().enumerate() {
            table.push_str(&ui.apply_style(get_cell_style(cell), cell));
            if index + 1 == row.len() {
                break;
            }
            if let Some(column_width) = column_widths.get(index) {
                table.push_str(&" ".repeat(column_width - cell.width()));
            }
            table.push_str(CELL_SEPARATOR);
        }
        table.push('\n');
    }
    ui.print_text(&table)
}

fn get_cell_style(cell: &str) -> Style {
    if cell.starts_with("blocked(") || cell.starts_with("needs you") {
        ERROR_STYLE
    } else if cell == "gone" || cell == "merged" || cell.starts_with("stale: ") {
        WARNING_STYLE
    } else if cell == "active" || cell.starts_with("active ×") {
        SUCCESS_STYLE
    } else if cell == "dormant" {
        DIM_STYLE
    } else {
        Style::new()
    }
}
