use std::fs;

use jiff::Timestamp;

use super::batch::{LineParser, ParsedBatch};
use super::*;
use crate::model::event::serialize_events;
use crate::model::event_values::EventKind;
use crate::store::log::reader::LogLineReader;
use crate::util::clock::Clock;

/// Enough for three blocks of the index.
const EVENT_COUNT: usize = 150;

/// Writes a log in which events reference their predecessors, and returns its paths.
pub(crate) fn write_log(hub_root: &Path) -> LogPaths {
    let hub = Hub::new(hub_root, Clock::System, Diagnostics::default());
    let paths = hub.get_log_paths(&ProjectKey::parse("project").unwrap());
    let mut events: Vec<Event> = Vec::new();
    for index in 0..EVENT_COUNT {
        let time = Timestamp::from_second(1_800_000_000 + index as i64).unwrap();
        let kind = [EventKind::Handoff, EventKind::Handoff, EventKind::Note, EventKind::Decision][index % 4];
        let mut event = Event::new(kind, WorkstreamId::new("main"), time, []);
        event.refs.extend(events.last().map(|previous| previous.id));
        events.push(event);
    }
    fs::create_dir_all(paths.log_path.parent().unwrap()).unwrap();
    fs::write(&paths.log_path, serialize_events(&events).unwrap()).unwrap();
    paths
}

/// Writes an index that has valid checksums but omits the live rows, as a defect in the fold could.
pub(crate) fn write_wrong_index(paths: &LogPaths) {
    let ledger = Ledger::open(paths.clone(), Vec::new(), &Diagnostics::default()).unwrap();
    let state = ledger.read_state();
    let contents = index::IndexContents {
        summary: &state.summary,
        resident_rows: &[],
        referenced_handoffs: &ReferencedHandoffs::default(),
        previous_index: None,
        new_backlinks: &[],
    };
    index::write_index(&paths.index_path, &contents, |after_id, max_rows| {
        state.read_page(after_id, SortOrder::OldestFirst, max_rows)
    })
    .unwrap();
}

/// Runs queries that read every section of the index, and returns their results as text.
fn query_every_section(paths: &LogPaths) -> String {
    let ledger = Ledger::open(paths.clone(), Vec::new(), &Diagnostics::default()).unwrap();
    let rows = ledger.read_page(Some(EventId::default()), SortOrder::OldestFirst, usize::MAX).unwrap();
    assert_eq!(rows.len(), EVENT_COUNT);
    assert_eq!(ledger.read_time_range(&(0..=u32::MAX)).unwrap(), rows);
    let live_rows = ledger.get_live_rows(LiveSet::ActiveDecisions);
    let mut related_rows = Vec::new();
    for row in &rows {
        related_rows.extend(ledger.find_referencing_rows(row.id).unwrap());
        related_rows.extend(ledger.find_retired_handoffs(row.id).unwrap());
    }
    let referenced_handoffs = ledger.get_referenced_handoffs().unwrap();
    format!("{:?}", (ledger.get_summary(), rows, live_rows, related_rows, referenced_handoffs))
}

#[test]
fn corrupt_byte_anywhere_in_index_changes_no_result() {
    let hub_root = tempfile::tempdir().unwrap();
    let paths = write_log(hub_root.path());
    let expected_results = query_every_section(&paths);
    let valid_index = fs::read(&paths.index_path).unwrap();
    // The step is shorter than every block, and coprime to the size of a row.
    for offset in (0..valid_index.len()).step_by(37) {
        let mut corrupt_index = valid_index.clone();
        corrupt_index[offset] ^= 0x10;
        fs::write(&paths.index_path, corrupt_index).unwrap();
        assert_eq!(query_every_section(&paths), expected_results, "offset {offset}");
        assert_eq!(fs::read(&paths.index_path).unwrap(), valid_index, "offset {offset} was not detected");
    }
}

#[test]
fn pages_cover_every_row_once_in_either_order() {
    let hub_root = tempfile::tempdir().unwrap();
    let paths = write_log(hub_root.path());
    let unindexed_ledger = Ledger::open(paths.clone(), Vec::new(), &Diagnostics::default()).unwrap();
    let indexed_ledger = Ledger::open(paths, Vec::new(), &Diagnostics::default()).unwrap();
    for order in [SortOrder::OldestFirst, SortOrder::NewestFirst] {
        let mut rows: Vec<EventRow> = Vec::new();
        for _ in 0..EVENT_COUNT {
            rows.extend(indexed_ledger.read_page(rows.last().map(|row| row.id), order, 7).unwrap());
        }
        assert_eq!(rows, unindexed_ledger.read_page(None, order, usize::MAX).unwrap());
    }
}

/// Creates events that reference only earlier ones, so that most appends are folded incrementally.
fn generate_events(random: &mut fastrand::Rng) -> Vec<Event> {
    let mut events: Vec<Event> = Vec::new();
    for _ in 0..12 {
        let time = Timestamp::from_second(1_800_000_000 + random.i64(0..1000)).unwrap();
        let kind =
            random.choice([EventKind::Handoff, EventKind::Handoff, EventKind::Note, EventKind::Decision]);
        let mut event = Event::new(kind.unwrap(), WorkstreamId::new(random.u8(..3).to_string()), time, []);
        if let Some(target) = random.choice(&events) {
            match random.u8(..4) {
                0 => event.refs.push(target.id),
                1 | 2 => event.set_retired_ids(&[target.id]),
                _ => {}
            }
        }
        events.push(event);
    }
    events
}

#[test]
fn incremental_fold_of_retires_equals_full_fold() {
    let hub_root = tempfile::tempdir().unwrap();
    let paths = write_log(hub_root.path());
    for seed in 0..100 {
        let events = generate_events(&mut fastrand::Rng::with_seed(seed));
        for indexed_count in 1..events.len() {
            remove_file_if_exists(&paths.index_path).unwrap();
            fs::write(&paths.log_path, serialize_events(&events[..indexed_count]).unwrap()).unwrap();
            Ledger::open(paths.clone(), Vec::new(), &Diagnostics::default()).unwrap();

            let new_line = serialize_events(&events[indexed_count..=indexed_count]).unwrap();
            let ledger = Ledger::open(paths.clone(), new_line, &Diagnostics::default()).unwrap();
            let expected_ledger = ledger.fold_without_index().unwrap();
            assert_eq!(
                ledger.read_page(None, SortOrder::OldestFirst, usize::MAX).unwrap(),
                expected_ledger.read_page(None, SortOrder::OldestFirst, usize::MAX).unwrap(),
                "seed {seed}, {indexed_count} indexed events"
            );
        }
    }
}

/// Compares both reverse lookups with a scan of all events.
fn assert_reverse_lookups_equal_scan(ledger: &Ledger, target_ids: &[EventId]) {
    let rows = ledger.read_page(None, SortOrder::OldestFirst, usize::MAX).unwrap();
    let folded_events = ledger.read_events(&rows).unwrap();
    for &id in target_ids {
        let mut referencing_rows = Vec::new();
        let mut retired_handoffs = Vec::new();
        for FoldedEvent { row, event } in &folded_events {
            if event.list_referenced_ids().contains(&id) {
                referencing_rows.push(*row);
            }
            if event.kind == EventKind::Handoff && row.get_retired_by() == Some(id) {
                retired_handoffs.push(*row);
            }
        }
        assert_eq!(ledger.find_referencing_rows(id).unwrap(), referencing_rows);
        assert_eq!(ledger.find_retired_handoffs(id).unwrap(), retired_handoffs);
    }
}

#[test]
fn reverse_lookups_equal_scan_as_log_grows() {
    let hub_root = tempfile::tempdir().unwrap();
    let paths = write_log(hub_root.path());
    let mut random = fastrand::Rng::with_seed(1);
    let mut log = Vec::new();
    let mut events: Vec<Event> = Vec::new();
    let mut target_ids = vec![EventId::from_number(1)];
    for index in 0..600 {
        let time = Timestamp::from_second(1_800_000_000 + index).unwrap();
        let kind = random.choice(EventKind::ALL).unwrap();
        let mut event = Event::new(kind, WorkstreamId::new(random.u8(..3).to_string()), time, []);
        for _ in 0..random.usize(..4) {
            event.refs.push(*random.choice(&target_ids).unwrap());
        }
        // A repeated line is folded incrementally. A different line with the same id forces a rebuild.
        if index % 10 == 9 {
            event = random.choice(&events).unwrap().clone();
        } else if index == 100 || index == 101 {
            event.id = events[index as usize - 60].id;
        }
        log.extend(serialize_events(std::slice::from_ref(&event)).unwrap());
        target_ids.push(event.id);
        if index != 100 && index != 101 {
            events.push(event);
        }
        if index % 75 == 74 {
            fs::write(&paths.log_path, &log).unwrap();
            let ledger = Ledger::open(paths.clone(), Vec::new(), &Diagnostics::default()).unwrap();
            assert_reverse_lookups_equal_scan(&ledger, &target_ids);
            assert_reverse_lookups_equal_scan(&ledger.fold_without_index().unwrap(), &target_ids);
        }
    }
}

#[test]
fn parallel_outline_parse_equals_sequential_full_parse() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut log = Vec::new();
    while (log.len() as u64) < 5 * chunks::CHUNK_BYTES {
        for mut event in generate_events(&mut random) {
            event.body = "x".repeat(random.usize(..40_000));
            let mut line = serialize_events(&[event]).unwrap();
            match random.u8(..30) {
                0 => line.truncate(line.len() / 2),
                1 => line.push(b'\n'),
                2 => line.insert(0, b'\0'),
                _ => {}
            }
            log.extend(line);
        }
    }
    log.resize(log.len() + 2 * chunks::CHUNK_BYTES as usize, b'x');
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(file.path(), &log).unwrap();

    let mut expected_summary = LogSummary::default();
    let mut expected_batch = ParsedBatch::new(LineParser::Full, &expected_summary);
    expected_batch.parse_lines(LogLineReader::new(&log[..], 0), &mut expected_summary).unwrap();
    let mut summary = LogSummary::default();
    let mut batch = ParsedBatch::new(LineParser::Outline, &summary);
    let mut progress = Diagnostics::default().start_progress("test", None);
    let range = 0..log.len() as u64;
    chunks::parse_in_chunks(file.as_file(), range, &mut batch, &mut summary, &mut progress).unwrap();

    assert!(summary.skipped_line_count > 0);
    assert_eq!(format!("{summary:?}"), format!("{expected_summary:?}"));
    assert_eq!(batch.rows, expected_batch.rows);
    assert_eq!(batch.backlinks, expected_batch.backlinks);
    assert_eq!(format!("{:?}", batch.references), format!("{:?}", expected_batch.references));
}
