//! The log that `--log` names: copies of it with any number of events, and queries taken from its text.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use ulid::Ulid;

use crate::support::events::format_event_line;

/// Shorter words are mostly stop words.
const MIN_QUERY_WORD_BYTES: usize = 4;

#[derive(Debug)]
pub(crate) struct RealLog {
    path: PathBuf,
    pub(crate) event_count: usize,
    first_milliseconds: u64,
    last_milliseconds: u64,
    /// The file that is in the `paths` of the most events.
    pub(crate) most_common_path: String,
}

impl RealLog {
    pub(crate) fn open(path: &Path) -> Self {
        let mut log = Self {
            path: path.to_owned(),
            event_count: 0,
            first_milliseconds: u64::MAX,
            last_milliseconds: 0,
            most_common_path: "README.md".to_owned(),
        };
        let mut counts_by_path = BTreeMap::new();
        for event in iter_events(path) {
            let milliseconds = parse_id(&event["id"]).timestamp_ms();
            log.event_count += 1;
            log.first_milliseconds = log.first_milliseconds.min(milliseconds);
            log.last_milliseconds = log.last_milliseconds.max(milliseconds);
            for file_path in event["paths"].as_array().into_iter().flatten() {
                *counts_by_path.entry(file_path.as_str().unwrap().to_owned()).or_insert(0) += 1;
            }
        }
        assert!(log.event_count > 0, "{} has no events", path.display());
        if let Some((file_path, _)) = counts_by_path.into_iter().max_by_key(|&(_, count)| count) {
            log.most_common_path = file_path;
        }
        log
    }

    /// Writes the first `event_count` events to `output_path`, repeating the log with new ids if it is shorter.
    pub(crate) fn write_copy(&self, output_path: &Path, event_count: usize) {
        let mut writer = BufWriter::new(File::create(output_path).unwrap());
        let copy_count = event_count.div_ceil(self.event_count);
        for copy_index in 0..copy_count {
            for mut event in iter_events(&self.path).take(event_count - copy_index * self.event_count) {
                for reference in event.get_mut("refs").and_then(Value::as_array_mut).into_iter().flatten() {
                    *reference = json!(self.derive_id(reference, copy_index, copy_count));
                }
                let fields = event.as_object_mut().unwrap();
                let id = self.derive_id(&fields.remove("id").unwrap(), copy_index, copy_count);
                let event_type = fields.remove("type").unwrap();
                fields.remove("ts");
                let line = format_event_line(&id, event_type.as_str().unwrap(), event);
                writer.write_all(line.as_bytes()).unwrap();
            }
        }
        writer.into_inner().unwrap().sync_all().unwrap();
    }

    /// Returns the first `word_count` words of the first body that has as many, from `event_index` on.
    pub(crate) fn sample_query(&self, event_index: usize, word_count: usize) -> String {
        for event in iter_events(&self.path).skip(event_index) {
            let mut words: Vec<&str> =
                event["body"].as_str().unwrap_or_default().split_whitespace().collect();
            words.retain(|word| word.len() >= MIN_QUERY_WORD_BYTES && word.chars().all(char::is_alphabetic));
            if words.len() >= word_count {
                return words[..word_count].join(" ");
            }
        }
        panic!("no body in {} after event {event_index} has {word_count} words", self.path.display());
    }

    /// The copies follow each other, and together span the time of the original.
    fn derive_id(&self, original_id: &Value, copy_index: usize, copy_count: usize) -> String {
        let id = parse_id(original_id);
        let duration = self.last_milliseconds - self.first_milliseconds;
        let offset = copy_index as u64 * duration + id.timestamp_ms().saturating_sub(self.first_milliseconds);
        let milliseconds = self.first_milliseconds + offset / copy_count as u64;
        Ulid::from_parts(milliseconds, id.random() + copy_index as u128).to_string()
    }
}

/// Reads one line at a time, since a child's peak memory includes this process's.
fn iter_events(path: &Path) -> impl Iterator<Item = Value> {
    let file = File::open(path).unwrap_or_else(|error| panic!("cannot open {}: {error}", path.display()));
    BufReader::new(file).lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap())
}

fn parse_id(id: &Value) -> Ulid {
    Ulid::from_string(id.as_str().unwrap()).unwrap()
}
