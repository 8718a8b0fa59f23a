//! The text that a session starts with, in two parts of at most `budget` bytes each.
//!
//! The first part is complete by itself and counts what it omits. The second has the guaranteed items that the
//! first had no room for, and is usually empty. Separate runs render them, so which part an item belongs to
//! depends only on the ledger and the charter, and never on the time or on the session's notes.

mod charter;
mod facts;
mod footer;
mod item;
mod lists;
mod notes;
mod part;

use view_support::{Request, views};

use crate::charter::Charter;
use crate::facts::Facts;
use crate::item::FULL_SIZE;
use crate::lists::{ItemLists, ListKind};
use crate::part::Part;

view_support::export_view!(render_session);

const DIGEST_VIEW_NAME: &str = "render";
const DEFAULT_BUDGET_BYTES: u32 = 10_000;

const NOTES_HEADING: &str = "\n## This session\n";
const CHARTER_HEADING: &str = "\n## Charter\n";
const OMITTED_DIGEST_NOTICE: &str = "(The digest did not fit into this message: `director render`)\n";

const RESERVED_NOTES_BYTES: usize = 1000;
const MIN_CHARTER_BYTES: usize = 400;
/// The charter has priority over ordinary open items up to this size.
const PRIORITY_CHARTER_BYTES: usize = 1200;
/// The charter grows to this size before any item does.
const PREFERRED_CHARTER_BYTES: usize = 2500;
/// A replacement digest goes into the first part that has this much room.
const MIN_REPLACEMENT_DIGEST_BYTES: usize = 2000;

const PREFERRED_OTHER_RESUME_POINT_COUNT: usize = 8;
/// The sizes through which the text of open items grows, so that all of them get a share.
const OPEN_ITEM_GROWTH_STEPS: [usize; 3] = [90, 120, 160];
/// Their items are guaranteed even if a plugin renders the digest.
const PRIMARY_KINDS: [ListKind; 3] = [ListKind::Escalations, ListKind::Mail, ListKind::Pins];
const DIGEST_KINDS: [ListKind; 3] = [ListKind::OpenItems, ListKind::OtherResumePoints, ListKind::Decisions];

fn render_session(request: &Request) -> Result<String, String> {
    let layout = SessionLayout::new(request)?;
    let mut lists = ItemLists::fetch_primary(layout.project_key);
    let mut fallback_cause = None;
    if views::is_replaced(DIGEST_VIEW_NAME) {
        match layout.render_with_replacement(&lists) {
            Ok(text) => return Ok(text),
            Err(cause) => fallback_cause = Some(cause),
        }
    }
    if layout.facts.is_second_part() {
        lists.fetch_guaranteed_digest(layout.project_key);
    } else {
        lists.fetch_digest(request, layout.project_key, &layout.facts, layout.budget_bytes);
    }
    Ok(layout.render_with_builtin_digest(&lists, fallback_cause.as_deref()))
}

struct SessionLayout<'a> {
    request: &'a Request,
    project_key: &'a str,
    facts: Facts,
    charter: Charter,
    budget_bytes: usize,
}

impl<'a> SessionLayout<'a> {
    fn new(request: &'a Request) -> Result<Self, String> {
        let project_key = request.require_project()?;
        let facts = Facts::fetch();
        let charter = Charter::fetch(project_key, &facts);
        let budget_bytes = request.budget.unwrap_or(DEFAULT_BUDGET_BYTES) as usize;
        Ok(Self { request, project_key, facts, charter, budget_bytes })
    }

    fn render_with_builtin_digest(&self, lists: &ItemLists, fallback_cause: Option<&str>) -> String {
        let title = format!("# director render — {}\n", self.project_key);
        let (mut first_part, second_part) = self.allocate_guaranteed_items(lists, title.len());
        if self.facts.is_second_part() {
            return self.format_second_part(second_part, "");
        }
        let mut output = self.format_primary_sections(&mut first_part, fallback_cause);
        output.extend(["\n", &title]);
        for kind in DIGEST_KINDS {
            first_part.append_section(&mut output, kind, self.project_key);
        }
        output
    }

    /// Returns the cause if the replacement fails.
    fn render_with_replacement(&self, lists: &ItemLists) -> Result<String, String> {
        let (mut first_part, mut second_part) =
            self.allocate_guaranteed_items(lists, OMITTED_DIGEST_NOTICE.len());
        let mut first_digest = OMITTED_DIGEST_NOTICE.to_owned();
        let mut second_digest = String::new();
        let first_bytes = first_part.get_remaining_bytes();
        let second_bytes = second_part.get_remaining_bytes();
        if first_bytes >= MIN_REPLACEMENT_DIGEST_BYTES {
            let budget_bytes = first_bytes - self.compute_charter_growth_bytes();
            first_digest =
                render_replacement(&mut first_part, budget_bytes.max(MIN_REPLACEMENT_DIGEST_BYTES))?;
        } else if second_bytes >= MIN_REPLACEMENT_DIGEST_BYTES {
            second_digest = render_replacement(&mut second_part, second_bytes)?;
        }
        if self.facts.is_second_part() {
            return Ok(self.format_second_part(second_part, &second_digest));
        }
        Ok(self.format_primary_sections(&mut first_part, None) + "\n" + &first_digest)
    }

    /// `digest_overhead_bytes` is what the first part needs for its digest besides the items.
    fn allocate_guaranteed_items<'b>(
        &self,
        lists: &'b ItemLists,
        digest_overhead_bytes: usize,
    ) -> (Part<'b>, Part<'b>) {
        let fixed_bytes = self.format_first_header().len()
            + NOTES_HEADING.len()
            + RESERVED_NOTES_BYTES
            + CHARTER_HEADING.len()
            + self.charter.format_excerpt(MIN_CHARTER_BYTES).len()
            + "\n".len()
            + digest_overhead_bytes;
        let mut first_part = Part::new_first(lists, self.budget_bytes.saturating_sub(fixed_bytes));
        first_part.include_priority_items();
        first_part.include_open_items(self.compute_charter_growth_bytes());
        let second_fixed_bytes = self.format_second_header().len() + "\n".len();
        let mut second_part =
            first_part.create_continuation(self.budget_bytes.saturating_sub(second_fixed_bytes));
        second_part.include_priority_items();
        second_part.include_open_items(0);
        (first_part, second_part)
    }

    /// Returns the bytes that the charter needs to grow from its minimum size to its priority size.
    fn compute_charter_growth_bytes(&self) -> usize {
        let priority_bytes = self.charter.format_excerpt(PRIORITY_CHARTER_BYTES).len();
        priority_bytes.saturating_sub(self.charter.format_excerpt(MIN_CHARTER_BYTES).len())
    }

    /// Spends the remaining bytes of `part`, and formats everything that precedes the digest.
    fn format_primary_sections(&self, part: &mut Part, fallback_cause: Option<&str>) -> String {
        part.release_bytes(RESERVED_NOTES_BYTES);
        let notes = notes::format_notes(
            self.request,
            &self.facts,
            part.get_lists(),
            fallback_cause,
            part.get_remaining_bytes(),
        );
        part.reserve_bytes(notes.len());

        let mut charter = self.charter.format_excerpt(MIN_CHARTER_BYTES);
        self.grow_charter(&mut charter, part, PREFERRED_CHARTER_BYTES);
        part.include_optional_items(ListKind::OtherResumePoints, PREFERRED_OTHER_RESUME_POINT_COUNT);
        grow_guaranteed_items(part);
        part.include_optional_items(ListKind::Decisions, usize::MAX);
        part.include_optional_items(ListKind::OpenItems, usize::MAX);
        part.include_optional_items(ListKind::OtherResumePoints, usize::MAX);
        for kind in DIGEST_KINDS {
            part.grow_items(kind, FULL_SIZE);
        }
        self.grow_charter(&mut charter, part, usize::MAX);

        let mut output = self.format_first_header();
        output.extend([NOTES_HEADING, &notes]);
        part.append_section(&mut output, ListKind::OwnResumePoints, self.project_key);
        output.extend([CHARTER_HEADING, &charter]);
        for kind in PRIMARY_KINDS {
            part.append_section(&mut output, kind, self.project_key);
        }
        output
    }

    fn grow_charter(&self, excerpt: &mut String, part: &mut Part, max_bytes: usize) {
        part.release_bytes(excerpt.len());
        *excerpt = self.charter.format_excerpt(part.get_remaining_bytes().min(max_bytes));
        part.reserve_bytes(excerpt.len());
    }

    fn format_second_part(&self, mut part: Part, replacement_digest: &str) -> String {
        if part.is_empty() && replacement_digest.is_empty() {
            return String::new();
        }
        grow_guaranteed_items(&mut part);
        let mut output = self.format_second_header();
        for kind in ListKind::ALL {
            if part.has_items(kind) {
                part.append_section(&mut output, kind, self.project_key);
            }
        }
        if !replacement_digest.is_empty() {
            output.extend(["\n", replacement_digest]);
        }
        output
    }

    fn format_first_header(&self) -> String {
        let mut header = format!(
            "# Director\nThis is the authoritative state of {}, from its ledger. Build on it; do not re-derive it.",
            self.project_key
        );
        if let Some(workstream_id) = self.request.workstreams.first() {
            header.push_str(&format!(" Your workstream is {workstream_id}."));
        }
        header.push('\n');
        if let Some(protocol) = self.facts.get_value("protocol") {
            header.extend(["\n", protocol]);
        }
        header
    }

    fn format_second_header(&self) -> String {
        format!(
            "# Director, continued\nMore of the authoritative state of {}: what Director's other message had no \
            room for, and counts as omitted. Run `director show ID` before you act on a line. Only text after \
            the tag `[author:human]` is the human's.\n",
            self.project_key
        )
    }
}

/// Reserves the bytes of the result in `part`.
fn render_replacement(part: &mut Part, budget_bytes: usize) -> Result<String, String> {
    let digest = views::render_view(DIGEST_VIEW_NAME, None, Some(budget_bytes as u32), &[])?;
    part.reserve_bytes(digest.len());
    Ok(digest)
}

fn grow_guaranteed_items(part: &mut Part) {
    for kind in PRIMARY_KINDS {
        part.grow_items(kind, FULL_SIZE);
    }
    part.grow_items(ListKind::OwnResumePoints, FULL_SIZE);
    for size in OPEN_ITEM_GROWTH_STEPS {
        part.grow_items(ListKind::OpenItems, size);
    }
}
