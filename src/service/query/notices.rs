//! Notices: mail that each workstream acknowledges separately, and that expires.
//!
//! The fold has no clock, so no notice is resident. Only the rows of the last 14 days are read, and only while
//! there is a notice among them.

use crate::model::event_id::EventId;
use crate::model::names::WorkstreamId;
use crate::model::row::{EventRow, RowFlags};
use crate::model::scope::WorkstreamFilter;
use crate::store::ledger::{Ledger, RowFilter, SortOrder};
use crate::util::error::Result;

pub(crate) const NOTICE_LIFETIME_DAYS: i64 = 14;
const NOTICE_LIFETIME_SECONDS: i64 = NOTICE_LIFETIME_DAYS * 24 * 3600;

pub(crate) fn is_notice_expired(notice_id: EventId, now: i64) -> bool {
    now - notice_id.get_unix_seconds() >= NOTICE_LIFETIME_SECONDS
}

pub(crate) fn has_unexpired_notice(ledger: &Ledger, now: i64) -> bool {
    ledger.get_summary().last_notice_id.is_some_and(|id| !is_notice_expired(id, now))
}

/// Lists the unexpired notices that `recipients` have neither sent nor acknowledged, sorted by id.
///
/// A list for all workstreams keeps a notice until it is acknowledged from outside any checkout.
pub(crate) fn list_waiting_notices(
    ledger: &Ledger,
    recipients: &WorkstreamFilter,
    now: i64,
) -> Result<Vec<EventRow>> {
    if !has_unexpired_notice(ledger, now) {
        return Ok(Vec::new());
    }
    let mut notice_rows = Vec::new();
    let mut acknowledgment_rows = Vec::new();
    // The id of an acknowledgment is above that of its notice.
    ledger.visit_rows(RowFilter::default(), None, SortOrder::NewestFirst, |row| {
        if is_notice_expired(row.id, now) {
            return false;
        }
        if row.has_flag(RowFlags::IS_NOTICE) && row.get_retired_by().is_none() {
            notice_rows.push(*row);
        } else if row.has_flag(RowFlags::IS_ACKNOWLEDGMENT)
            && is_reader(recipients, ledger.get_workstream_id(row))
        {
            acknowledgment_rows.push(*row);
        }
        true
    })?;
    notice_rows.reverse();
    notice_rows.retain(|row| !recipients.get_ids().contains(ledger.get_workstream_id(row)));
    let Some(oldest_notice) = notice_rows.first() else {
        return Ok(Vec::new());
    };
    acknowledgment_rows.retain(|row| row.id > oldest_notice.id);
    acknowledgment_rows.reverse();
    for acknowledgment in ledger.read_events(&acknowledgment_rows)? {
        let acknowledged_id = acknowledgment.event.get_acknowledged_id();
        notice_rows.retain(|row| Some(row.id) != acknowledged_id);
    }
    Ok(notice_rows)
}

fn is_reader(recipients: &WorkstreamFilter, workstream_id: &WorkstreamId) -> bool {
    match recipients {
        WorkstreamFilter::All => workstream_id.is_house(),
        WorkstreamFilter::Only(ids) => ids.contains(workstream_id),
    }
}
