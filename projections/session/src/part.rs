//! Allocates the bytes of one part to items.

use crate::footer::{format_footer, get_max_footer_bytes};
use crate::item::Item;
use crate::lists::{ItemLists, ListKind};

const EMPTY_SECTION_TEXT: &str = "(none)\n";

struct Line<'a> {
    item: &'a Item,
    size: usize,
    text: String,
}

/// Consecutive items of one list.
#[derive(Default)]
struct Section<'a> {
    start_index: usize,
    lines: Vec<Line<'a>>,
}

impl Section<'_> {
    fn get_end_index(&self) -> usize {
        self.start_index + self.lines.len()
    }
}

pub(crate) struct Part<'a> {
    lists: &'a ItemLists,
    /// Indexed by `ListKind`.
    sections: [Section<'a>; ListKind::ALL.len()],
    remaining_bytes: usize,
}

impl<'a> Part<'a> {
    pub(crate) fn new_first(lists: &'a ItemLists, budget_bytes: usize) -> Self {
        let mut part = Self { lists, sections: Default::default(), remaining_bytes: budget_bytes };
        for kind in ListKind::ALL {
            if lists[kind].total_count > 0 {
                part.reserve_bytes(get_heading(kind).len() + get_max_footer_bytes(lists, kind));
            } else if has_placeholder(lists, kind) {
                part.reserve_bytes(get_heading(kind).len() + EMPTY_SECTION_TEXT.len());
            }
        }
        part
    }

    /// Creates an empty part whose sections start where those of this part end.
    pub(crate) fn create_continuation(&self, budget_bytes: usize) -> Self {
        let mut part =
            Self { lists: self.lists, sections: Default::default(), remaining_bytes: budget_bytes };
        for kind in ListKind::ALL {
            let start_index = self.sections[kind as usize].get_end_index();
            part.sections[kind as usize].start_index = start_index;
            if start_index < self.lists[kind].guaranteed_count {
                part.reserve_bytes(get_heading(kind).len() + get_max_footer_bytes(self.lists, kind));
            }
        }
        part
    }

    pub(crate) fn get_lists(&self) -> &'a ItemLists {
        self.lists
    }

    pub(crate) fn get_remaining_bytes(&self) -> usize {
        self.remaining_bytes
    }

    pub(crate) fn reserve_bytes(&mut self, byte_count: usize) {
        self.remaining_bytes = self.remaining_bytes.saturating_sub(byte_count);
    }

    pub(crate) fn release_bytes(&mut self, byte_count: usize) {
        self.remaining_bytes += byte_count;
    }

    pub(crate) fn has_items(&self, kind: ListKind) -> bool {
        !self.sections[kind as usize].lines.is_empty()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sections.iter().all(|section| section.lines.is_empty())
    }

    /// The order of these steps is the priority of the guarantees.
    pub(crate) fn include_priority_items(&mut self) {
        self.include_items(ListKind::OwnResumePoints, 1);

        // Escalations and mail have the same priority, so neither may displace all of the other.
        self.include_list_withholding(ListKind::Escalations, self.remaining_bytes / 2);
        self.include_guaranteed_list(ListKind::Mail);
        self.include_guaranteed_list(ListKind::Escalations);

        self.include_guaranteed_list(ListKind::Pins);
        self.include_guaranteed_list(ListKind::Decisions);
        self.include_guaranteed_list(ListKind::OwnResumePoints);
    }

    /// Includes the guaranteed open items that fit without the last `withheld_bytes`.
    pub(crate) fn include_open_items(&mut self, withheld_bytes: usize) {
        self.include_list_withholding(ListKind::OpenItems, withheld_bytes);
    }

    fn include_list_withholding(&mut self, kind: ListKind, withheld_bytes: usize) {
        let withheld_bytes = withheld_bytes.min(self.remaining_bytes);
        self.reserve_bytes(withheld_bytes);
        self.include_guaranteed_list(kind);
        self.release_bytes(withheld_bytes);
    }

    fn include_guaranteed_list(&mut self, kind: ListKind) {
        self.include_items(kind, self.lists[kind].guaranteed_count);
    }

    /// Does nothing if the list continues in the second part, whose items must not be repeated.
    pub(crate) fn include_optional_items(&mut self, kind: ListKind, end_index: usize) {
        if self.sections[kind as usize].get_end_index() >= self.lists[kind].guaranteed_count {
            self.include_items(kind, end_index);
        }
    }

    /// Adds the next items below `end_index` at their guaranteed size, until one does not fit.
    fn include_items(&mut self, kind: ListKind, end_index: usize) {
        let section = &mut self.sections[kind as usize];
        for item in self.lists[kind].items.iter().take(end_index).skip(section.get_end_index()) {
            let text = item.format_text(item.guaranteed_size);
            if text.len() > self.remaining_bytes {
                break;
            }
            self.remaining_bytes -= text.len();
            section.lines.push(Line { item, size: item.guaranteed_size, text });
        }
    }

    /// Raises the included items to `size`, until one does not fit.
    pub(crate) fn grow_items(&mut self, kind: ListKind, size: usize) {
        for line in self.sections[kind as usize].lines.iter_mut().filter(|line| line.size < size) {
            let text = line.item.format_text(size);
            let available_bytes = self.remaining_bytes + line.text.len();
            if text.len() > available_bytes {
                break;
            }
            self.remaining_bytes = available_bytes - text.len();
            *line = Line { item: line.item, size, text };
        }
    }

    pub(crate) fn append_section(&self, output: &mut String, kind: ListKind, project_key: &str) {
        if self.lists[kind].total_count == 0 {
            if has_placeholder(self.lists, kind) {
                output.extend([get_heading(kind), EMPTY_SECTION_TEXT]);
            }
            return;
        }
        let section = &self.sections[kind as usize];
        let mut lines: Vec<&Line> = section.lines.iter().collect();
        if !matches!(kind, ListKind::OwnResumePoints | ListKind::Mail) {
            lines.sort_by_key(|line| &line.item.id);
        }
        output.push_str(get_heading(kind));
        output.extend(lines.iter().map(|line| line.text.as_str()));
        output.push_str(&format_footer(self.lists, kind, section.get_end_index(), project_key));
    }
}

/// Returns whether the section says that it is empty. That would mislead if another section has such events.
fn has_placeholder(lists: &ItemLists, kind: ListKind) -> bool {
    match kind {
        ListKind::OpenItems => lists[ListKind::Escalations].total_count == 0,
        ListKind::OtherResumePoints => lists[ListKind::OwnResumePoints].total_count == 0,
        ListKind::Decisions => lists[ListKind::Pins].total_count == 0,
        ListKind::OwnResumePoints | ListKind::Escalations | ListKind::Mail | ListKind::Pins => false,
    }
}

fn get_heading(kind: ListKind) -> &'static str {
    match kind {
        ListKind::OwnResumePoints => "\n## Your resume point\n",
        ListKind::Escalations => "\n## Waiting for the human\n",
        ListKind::Mail => "\n## Mail\n",
        ListKind::Pins => "\n## Pinned decisions\n",
        ListKind::OpenItems => "\n## open-items\n",
        ListKind::OtherResumePoints => "\n## handoffs\n",
        ListKind::Decisions => "\n## decisions\n",
    }
}
