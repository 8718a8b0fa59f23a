//! What a writer is told about its write.

use crate::service::query::display::to_display_event;
use crate::service::write::transaction::{Effect, WriteResult};
use crate::util::text::format_headline;

const MAX_AFFECTED_HEADLINE_CHARS: usize = 100;
pub(crate) const PENDING_NOTICE: &str = "pending: the hub is read-only from here, so this waits in .director/ \
                                         until the next hook or unsandboxed command. Do not repeat it";

/// Formats the destination of the write, and the events that it affects.
pub(crate) fn format_write_notices(result: &WriteResult) -> String {
    let event = &result.batch.events[0];
    let mut notices = format!("→ {} · {}\n", result.project_key, event.workstream_id);
    for affected in &result.batch.affected_events {
        let body = to_display_event(affected.event.clone()).body;
        let headline = format_headline(&body, MAX_AFFECTED_HEADLINE_CHARS);
        notices.push_str(&format!("{} {} {headline}\n", describe_effect(affected.effect), affected.event.id));
    }
    if result.is_pending {
        notices.push_str(PENDING_NOTICE);
        notices.push('\n');
    }
    notices
}

fn describe_effect(effect: Effect) -> &'static str {
    match effect {
        Effect::Acknowledged => "acknowledged",
        Effect::Amended => "amended",
        Effect::AreaRedacted => "redacted the area of",
        Effect::AskedBack => "kept open",
        Effect::Closed => "closed",
        Effect::Concluded => "concluded",
        Effect::Kept => "kept the parallel resume point",
        Effect::Pinned => "pinned",
        Effect::Promoted => "promoted",
        Effect::Redacted => "redacted",
        Effect::Repeated => "warning: this item is already open, as",
        Effect::Replaced => "replaced",
        Effect::Restored => "restored",
        Effect::Retracted => "retracted",
        Effect::Superseded => "superseded",
        Effect::TakenOver => "took over",
        Effect::Unpinned => "unpinned",
        Effect::Withdrawn => "withdrew",
    }
}
