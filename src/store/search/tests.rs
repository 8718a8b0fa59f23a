use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use fastrand::Rng;
use jiff::Timestamp;

use super::*;
use crate::model::event::{Event, serialize_events};
use crate::model::event_values::EventKind;
use crate::model::names::{ProjectKey, WorkstreamId};
use crate::store::hub::Hub;
use crate::util::clock::Clock;

const WORD_COUNT: u32 = 400;
/// The events of these batches become segments, except for the last.
const BATCH_SIZES: [usize; 4] = [3000, 1500, 512, 40];

/// Returns `w1` most often, and `w399` rarely. Many words are prefixes of others.
pub(crate) fn generate_word(random: &mut Rng) -> String {
    let number = f64::from(WORD_COUNT).powf(random.f64()) as u32;
    format!("w{number}")
}

/// Returns a ledger of random decisions and notes, whose index has three segments and a tail.
pub(crate) fn create_indexed_ledger(hub_root: &Path, random: &mut Rng) -> Ledger {
    let diagnostics = Diagnostics::default();
    let hub = Hub::new(hub_root, Clock::System, diagnostics.clone());
    let paths = hub.get_log_paths(&ProjectKey::parse("project").unwrap());
    fs::create_dir_all(paths.log_path.parent().unwrap()).unwrap();
    let mut log_file = File::create(&paths.log_path).unwrap();
    let mut events = Vec::new();
    for batch_size in BATCH_SIZES {
        let ledger = Ledger::open(paths.clone(), Vec::new(), &diagnostics).unwrap();
        if !events.is_empty() {
            SearchIndex::open(&ledger, &diagnostics).update(0).unwrap();
        }
        let start_index = events.len();
        for _ in 0..batch_size {
            events.push(generate_event(&events, random));
        }
        log_file.write_all(&serialize_events(&events[start_index..]).unwrap()).unwrap();
    }
    Ledger::open(paths, Vec::new(), &diagnostics).unwrap()
}

fn generate_event(earlier_events: &[Event], random: &mut Rng) -> Event {
    let time = Timestamp::from_second(1_700_000_000 + earlier_events.len() as i64).unwrap();
    let kind = if random.u8(..8) == 0 { EventKind::Decision } else { EventKind::Note };
    let path = format!("d{}/f{}", random.u8(..3), random.u8(..30));
    let mut event = Event::new(kind, WorkstreamId::new("main"), time, []);
    event.set_paths(&[path]);
    let words: Vec<String> = (0..random.usize(1..8)).map(|_| generate_word(random)).collect();
    event.body = words.join(if random.bool() { " " } else { "\n" });
    if kind == EventKind::Decision
        && random.bool()
        && let Some(previous) = earlier_events.iter().rfind(|previous| previous.kind == kind)
    {
        event.refs.push(previous.id);
    }
    event
}

#[test]
fn cursors_over_separate_and_merged_segments_equal_scan() {
    let directory = tempfile::tempdir().unwrap();
    let diagnostics = Diagnostics::default();
    let mut random = Rng::with_seed(1);
    let ledger = create_indexed_ledger(directory.path(), &mut random);
    let mut patterns = vec![TermPattern::Prefix("w".to_owned()), TermPattern::Exact("absent".to_owned())];
    for _ in 0..10 {
        patterns.push(TermPattern::Exact(generate_word(&mut random)));
        patterns.push(TermPattern::Prefix(generate_word(&mut random)));
    }
    let expected = SearchIndex::new_empty(&ledger, &diagnostics).find_matches(patterns.clone()).unwrap();

    let mut index = SearchIndex::open(&ledger, &diagnostics);
    for segment_count in [3, 2, 1] {
        let reopened_index = SearchIndex::open(&ledger, &diagnostics);
        assert_eq!(reopened_index.segments.len(), segment_count);
        let matches = reopened_index.find_matches(patterns.clone()).unwrap();
        assert_same_documents(&matches, &expected);
        assert_same_postings(&matches, &expected, &mut random);
        if segment_count > 1 {
            index.merge_range(0..2).unwrap();
        }
    }
}

#[test]
fn merge_after_removal_of_index_writes_no_segment() {
    let directory = tempfile::tempdir().unwrap();
    let diagnostics = Diagnostics::default();
    let ledger = create_indexed_ledger(directory.path(), &mut Rng::with_seed(2));
    let mut index = SearchIndex::open(&ledger, &diagnostics);
    remove_search_index(ledger.get_paths()).unwrap();
    assert!(index.merge_range(0..2).is_err());
    assert!(list_directory(&ledger.get_paths().search_directory).unwrap().is_empty());
}

fn assert_same_documents(matches: &TermMatches, expected: &TermMatches) {
    assert_eq!(matches.document_count, expected.document_count);
    assert_eq!(matches.total_length, expected.total_length);
    for document_index in 0..expected.document_count {
        assert_eq!(matches.get_event_id(document_index), expected.get_event_id(document_index));
        let line_offset = expected.get_line_offset(document_index);
        assert_eq!(matches.find_document_index(line_offset), Some(document_index));
    }
}

/// Mixes range reads and lookups, with gaps between them.
fn assert_same_postings(matches: &TermMatches, expected: &TermMatches, random: &mut Rng) {
    for (list, expected_list) in matches.posting_lists.iter().zip(&expected.posting_lists) {
        assert_eq!(list.get_document_count(), expected_list.get_document_count());
        let mut cursor = list.create_cursor();
        let mut postings = Vec::new();
        let mut start_index = 0;
        while start_index < expected.document_count {
            let end_index = start_index + random.u32(..700);
            cursor.read_postings(start_index..end_index, &mut postings);
            assert_eq!(postings, expected_list.read_postings(start_index..end_index));
            start_index = end_index + random.u32(..100);
            let found_postings = Vec::from_iter(cursor.find_posting(start_index));
            assert_eq!(found_postings, expected_list.read_postings(start_index..start_index + 1));
            start_index += 1;
        }
    }
}
