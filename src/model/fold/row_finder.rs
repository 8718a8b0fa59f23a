//! Finds rows by id. Most references are to a recent event, so a search starts at the referencing row.

use crate::model::event_id::EventId;
use crate::model::row::EventRow;

const INITIAL_STEP: usize = 256;
const STEP_GROWTH_FACTOR: usize = 8;

#[derive(Debug, Default)]
pub(super) struct RowFinder {
    source_index: usize,
}

impl RowFinder {
    /// Finds `target_id` in `rows`, which is sorted by id and is the same in every call.
    ///
    /// The result does not depend on `source_id`, but the search is fastest if that ascends from call to call.
    pub(super) fn find_index(
        &mut self,
        rows: &[EventRow],
        source_id: EventId,
        target_id: EventId,
    ) -> Option<usize> {
        // A linear scan lets the processor prefetch the rows that the search then probes.
        while rows.get(self.source_index).is_some_and(|row| row.id < source_id) {
            self.source_index += 1;
        }
        let mut window = self.source_index..rows.len();
        let mut step = INITIAL_STEP;
        while window.start > 0 && rows.get(window.start).is_none_or(|row| row.id > target_id) {
            window = window.start.saturating_sub(step)..window.start;
            step *= STEP_GROWTH_FACTOR;
        }
        if rows.get(window.start)?.id == target_id {
            return Some(window.start);
        }
        Some(window.start + rows[window].binary_search_by_key(&target_id, |row| row.id).ok()?)
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;

    #[test]
    fn find_index_equals_binary_search() {
        let mut rows = vec![EventRow::zeroed(); 500];
        for (number, row) in (1..).zip(&mut rows) {
            row.id = EventId::from_number(2 * number);
        }
        let mut random = fastrand::Rng::with_seed(1);
        let mut finder = RowFinder::default();
        for number in 0..10_100 {
            let source_id = EventId::from_number(number / 10);
            let id = EventId::from_number(random.u128(..1004));
            assert_eq!(
                finder.find_index(&rows, source_id, id),
                rows.binary_search_by_key(&id, |row| row.id).ok()
            );
        }
    }
}
