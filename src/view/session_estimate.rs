//! Tells from the index's rows that a session's context needs no second part, so that its hook loads no view.
//!
//! The constants are upper bounds on what the `session` view guarantees. If the estimate were too low, the
//! first part would still count the items that no second part lists.

use super::session_start::PROTOCOL;
use crate::model::lifecycle::LiveSet;
use crate::model::row::EventRow;
use crate::service::query::notices::has_unexpired_notice;
use crate::service::query::pins::list_pinned_decisions;
use crate::service::snapshot::HubSnapshot;
use crate::store::identity::Checkout;
use crate::util::error::Result;
use crate::util::limits::MAX_SESSION_CONTEXT_BYTES;

/// The two parts list every open item up to this count.
pub(crate) const GUARANTEED_OPEN_ITEM_COUNT: usize = 100;

/// The introduction, the session's notes, the headings and the counts.
const FIXED_BYTES: usize = 2300;
const MAX_CHARTER_BYTES: usize = 1200;
const MAX_DECISIONS_BYTES: usize = 3600;
const MAX_OPEN_ITEM_BYTES: usize = 100;
const MAX_ESCALATION_BYTES: usize = 360;
const MAX_RESUME_POINT_BYTES: usize = 3700;
const MAX_PIN_BYTES: usize = 1300;
/// The room that a plugin's digest needs, or the built-in digest's decisions.
const MIN_DIGEST_BYTES: usize = 2000;

pub(crate) fn can_overflow_first_part(snapshot: &HubSnapshot, checkout: &Checkout) -> Result<bool> {
    let identity = &checkout.identity;
    let ledger = snapshot.get_ledger(&identity.project_key)?;
    let open_item_count = ledger.count_live_rows(LiveSet::OpenItems);
    // The text of an answer includes its question, whose size no live row tells.
    if open_item_count > GUARANTEED_OPEN_ITEM_COUNT || ledger.count_live_rows(LiveSet::UnacknowledgedMail) > 0
    {
        return Ok(true);
    }

    if has_unexpired_notice(&ledger, snapshot.get_unix_seconds()) {
        return Ok(true);
    }

    let mut byte_count = FIXED_BYTES + PROTOCOL.len();
    byte_count += identity.project_key.as_str().len() + identity.workstream_id.as_str().len();
    // Quoting doubles a charter of one-letter lines.
    byte_count += match snapshot.read_charter(&identity.project_key) {
        Ok(charter) => (2 * charter.unwrap_or_default().len()).min(MAX_CHARTER_BYTES),
        Err(_) => MAX_CHARTER_BYTES,
    };
    let resume_points =
        ledger.get_live_rows_for_workstreams(LiveSet::ResumePoints, &checkout.get_own_workstream_ids());
    byte_count += estimate_bytes(&resume_points, MAX_RESUME_POINT_BYTES);
    byte_count += estimate_bytes(&list_pinned_decisions(&ledger)?, MAX_PIN_BYTES);
    let escalation_count = ledger.count_live_rows(LiveSet::OpenEscalations);
    byte_count +=
        escalation_count * MAX_ESCALATION_BYTES + (open_item_count - escalation_count) * MAX_OPEN_ITEM_BYTES;
    let decision_bytes = estimate_bytes(&ledger.get_live_rows(LiveSet::ActiveDecisions), MAX_DECISIONS_BYTES);
    byte_count += decision_bytes.clamp(MIN_DIGEST_BYTES, MAX_DECISIONS_BYTES);
    Ok(byte_count > MAX_SESSION_CONTEXT_BYTES)
}

/// Adds a quarter to each stored line for quoting and escaping.
fn estimate_bytes(rows: &[EventRow], max_row_bytes: usize) -> usize {
    rows.iter().map(|row| (row.get_line_length() * 5 / 4).min(max_row_bytes)).sum()
}
