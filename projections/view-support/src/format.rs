//! The line formats shared by the digest, the brief, the board and the report. No host calls.

use crate::Entry;
use crate::date::parse_date_prefix;
use crate::escape::{HUMAN_TAG, format_cell};
use crate::ledger::Direction;
use crate::text::{append_headline, format_age};

pub const MAX_OPEN_ITEM_CHARS: usize = 300;
pub const MAX_HANDOFF_CHARS: usize = 500;
pub const MAX_DECISION_CHARS: usize = 160;
const MAX_STAGE_CHARS: usize = 60;
const MAX_NEXT_ACTION_CHARS: usize = 120;

/// The parts of an entry that its list line shows.
#[derive(Clone, Copy, Debug)]
pub struct LineFormat<'a> {
    /// The full id or a prefix of it.
    pub id: &'a str,
    pub has_date: bool,
    pub max_headline_chars: usize,
}

impl<'a> LineFormat<'a> {
    /// Returns the format that the digest uses for `entry` when there is no budget.
    pub fn for_entry(entry: &'a Entry) -> Self {
        let id = &entry.id;
        match entry.kind.as_str() {
            "open-item" => Self { id, has_date: true, max_headline_chars: MAX_OPEN_ITEM_CHARS },
            "handoff" => Self { id, has_date: true, max_headline_chars: MAX_HANDOFF_CHARS },
            _ => Self { id, has_date: false, max_headline_chars: MAX_DECISION_CHARS },
        }
    }
}

/// Appends the line `- <id> (<date>) [<tag>] <headline>`. `HUMAN_TAG` precedes the human's words.
pub fn append_entry(output: &mut String, entry: &Entry, format: LineFormat) {
    output.extend(["- ", format.id, " "]);
    if format.has_date {
        append_date(output, entry);
    }
    if let Some(tag) = get_tag(entry) {
        append_tag(output, tag);
    }
    if entry.is_from_human() {
        output.extend([HUMAN_TAG, " "]);
    }
    append_headline(output, &entry.body, format.max_headline_chars);
    output.push('\n');
}

fn get_tag(entry: &Entry) -> Option<&str> {
    match entry.kind.as_str() {
        "open-item" if entry.is_escalation() => Some("risk:escalate"),
        "open-item" => None,
        "handoff" => Some(&entry.workstream),
        _ => entry.area.as_deref(),
    }
}

/// Appends `(<date>) `, or nothing if `entry.ts` does not start with a valid date.
pub fn append_date(output: &mut String, entry: &Entry) {
    if let Some(date) = parse_date_prefix(&entry.ts) {
        output.extend(["(", date, ") "]);
    }
}

/// Appends `[<tag>] `, with `tag` on a single line.
pub fn append_tag(output: &mut String, tag: &str) {
    output.push('[');
    append_headline(output, tag, usize::MAX);
    output.push_str("] ");
}

/// Appends `resume_points`, which must be sorted by workstream, with a notice after parallel ones.
pub fn append_resume_points(output: &mut String, resume_points: &[Entry]) {
    for parallel_resume_points in resume_points.chunk_by(|left, right| left.workstream == right.workstream) {
        for resume_point in parallel_resume_points {
            append_entry(output, resume_point, LineFormat::for_entry(resume_point));
        }
        output.push_str(&format_parallel_notice(parallel_resume_points.len()));
    }
}

/// Returns the line that follows a workstream's resume points. It is empty if `count` is below 2.
pub fn format_parallel_notice(count: usize) -> String {
    if count < 2 {
        return String::new();
    }
    format!("({count} parallel positions: read each, then hand off with --refs naming them all)\n")
}

/// Appends a `## <title>` section, whose body is `(none)` if `append_body` appends nothing.
pub fn append_section(output: &mut String, title: &str, append_body: impl FnOnce(&mut String)) {
    output.extend(["\n## ", title, "\n"]);
    let body_offset = output.len();
    append_body(output);
    if output.len() == body_offset {
        output.push_str("(none)\n");
    }
}

/// Formats a project's board line, without the project key. `now` is in Unix seconds.
pub fn format_board_line(direction: &Direction, now: u32) -> String {
    let stage = format_optional_headline(direction.stage.as_deref(), MAX_STAGE_CHARS);
    let next_action = format_optional_headline(direction.next_action.as_deref(), MAX_NEXT_ACTION_CHARS);
    let mut line = format!("stage: {stage} · next: {next_action}");
    match direction.updated {
        Some(time) => line.push_str(&format!(" · updated {}", format_age(now.saturating_sub(time)))),
        None => line.push_str(" · no handoff yet"),
    }
    if direction.stale_commits > 0 {
        line.push_str(&format!(" · stale: {} commit(s) since", direction.stale_commits));
    }
    if direction.needs_you > 0 {
        line.push_str(&format!(" · needs you ({})", direction.needs_you));
    }
    line
}

fn format_optional_headline(text: Option<&str>, max_chars: usize) -> String {
    match text {
        Some(text) => format_cell(text, max_chars),
        None => "—".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::create_entry;

    fn format_entry(entry: &Entry) -> String {
        let mut line = String::new();
        append_entry(&mut line, entry, LineFormat::for_entry(entry));
        line
    }

    #[test]
    fn open_item_line_has_tag_only_if_escalated() {
        let mut item = create_entry(1, "open-item", "add\nan index");
        item.area = Some("db".to_owned());
        assert_eq!(format_entry(&item), format!("- {} (2026-03-20) add an index\n", item.id));

        item.risk = Some("escalate".to_owned());
        assert_eq!(format_entry(&item), format!("- {} (2026-03-20) [risk:escalate] add an index\n", item.id));
    }

    #[test]
    fn decision_line_has_single_line_area_and_no_date() {
        let mut decision = create_entry(1, "decision", "use cursors");
        decision.area = Some("public\napi".to_owned());
        assert_eq!(format_entry(&decision), format!("- {} [public api] use cursors\n", decision.id));
    }

    #[test]
    fn line_omits_invalid_date() {
        let mut handoff = create_entry(1, "handoff", "merged");
        handoff.ts = "yesterday".to_owned();
        assert_eq!(format_entry(&handoff), format!("- {} [main] merged\n", handoff.id));
    }

    #[test]
    fn headline_limit_depends_on_kind() {
        for (kind, expected_chars) in [("open-item", 300), ("handoff", 500), ("decision", 160)] {
            let line = format_entry(&create_entry(1, kind, &"x".repeat(1000)));
            assert_eq!(line.matches('x').count(), expected_chars, "{kind}");
        }
    }

    #[test]
    fn parallel_notice_follows_only_workstreams_with_several_resume_points() {
        let mut resume_points = [1, 2, 3].map(|number| create_entry(number, "handoff", "paused"));
        resume_points[2].workstream = "spike".to_owned();
        let mut output = String::new();
        append_resume_points(&mut output, &resume_points);

        let lines: Vec<&str> = output.lines().collect();
        assert_eq!(lines.len(), 4, "{output}");
        assert_eq!(lines[2], "(2 parallel positions: read each, then hand off with --refs naming them all)");
    }

    #[test]
    fn section_has_placeholder_only_if_empty() {
        let mut output = String::new();
        append_section(&mut output, "empty", |_| {});
        append_section(&mut output, "full", |output| output.push_str("text\n"));
        assert_eq!(output, "\n## empty\n(none)\n\n## full\ntext\n");
    }

    #[test]
    fn board_line_has_placeholders_without_handoff() {
        let direction =
            Direction { stage: None, next_action: None, updated: None, needs_you: 0, stale_commits: 0 };
        assert_eq!(format_board_line(&direction, 0), "stage: — · next: — · no handoff yet");
    }

    #[test]
    fn board_line_reports_stale_commits_and_escalations() {
        let direction = Direction {
            stage: Some("beta".to_owned()),
            next_action: Some("backfill".to_owned()),
            updated: Some(1000),
            needs_you: 2,
            stale_commits: 3,
        };
        assert_eq!(
            format_board_line(&direction, 1120),
            "stage: beta · next: backfill · updated 2m ago · stale: 3 commit(s) since · needs you (2)"
        );
    }
}
