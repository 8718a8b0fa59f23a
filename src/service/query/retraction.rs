//! Why an entry was retracted.

use super::display::TextForm;
use crate::model::lifecycle::Lifecycle;
use crate::model::row::EventRow;
use crate::store::ledger::Ledger;
use crate::util::error::Result;

/// Returns `None` unless the event of `row` is retracted.
pub(crate) fn find_retraction_reason(
    ledger: &Ledger,
    row: &EventRow,
    text_form: TextForm,
) -> Result<Option<String>> {
    if row.get_lifecycle() == Lifecycle::Retracted
        && let Some(note_id) = row.get_retired_by()
        && let Some(note) = ledger.find_event(note_id)?
    {
        return Ok(Some(text_form.convert_event(note.event).get_retraction_reason().to_owned()));
    }
    Ok(None)
}
