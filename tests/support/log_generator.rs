//! Seeded logs that resemble a year of real use.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};
use ulid::Ulid;

use super::events::{format_event_line, get_unix_seconds};

const MILLISECONDS_PER_YEAR: u64 = 360 * 86_400_000;
const PRUNED_DECISION_COUNT: usize = 40;
const PRUNED_OPEN_ITEM_COUNT: usize = 20;
const MAX_PROMOTE_MARKER_COUNT: usize = 10;
const AREAS: [&str; 8] = ["api", "auth", "billing", "ci", "db", "deploy", "docs", "ui"];
const WORDS: &str = "ledger rollout schema timeout replica cursor invoice webhook tenant quota release checksum \
                     queue index budget latency worker session because rather keep split move the a of in for \
                     after not when → · café 大阪 `make` \"exact\" <id> x&y src/main.rs 17 2.5x";

#[derive(Clone, Debug)]
pub(crate) struct LogSpec {
    pub(crate) event_count: usize,
    pub(crate) seed: u64,
    /// Keeps the live state near 20 open items and 50 decisions.
    pub(crate) is_pruned: bool,
    pub(crate) workstreams: Vec<String>,
    /// Multiplies the typical body length of 300 bytes.
    pub(crate) body_length_factor: usize,
    pub(crate) refs_per_promotion: usize,
}

impl LogSpec {
    pub(crate) fn new(event_count: usize, seed: u64) -> Self {
        let workstreams = (1..=4).map(|number| format!("api-branch{number}-0000000{number}")).collect();
        Self {
            event_count,
            seed,
            is_pruned: true,
            workstreams,
            body_length_factor: 1,
            refs_per_promotion: 20,
        }
    }

    pub(crate) fn write_log(&self, log_path: &Path) {
        fs::create_dir_all(log_path.parent().unwrap()).unwrap();
        let mut writer = BufWriter::new(File::create(log_path).unwrap());
        let mut generator = EventGenerator::new(self);
        for _ in 0..self.event_count {
            writer.write_all(generator.generate_line().as_bytes()).unwrap();
        }
        writer.flush().unwrap();
    }
}

struct EventGenerator<'a> {
    spec: &'a LogSpec,
    rng: Rng,
    words: Vec<&'static str>,
    unix_milliseconds: u64,
    open_item_ids: Vec<String>,
    decision_ids: Vec<String>,
    promote_marker_ids: Vec<String>,
    last_handoff_by_workstream: HashMap<String, String>,
}

impl<'a> EventGenerator<'a> {
    fn new(spec: &'a LogSpec) -> Self {
        Self {
            spec,
            rng: Rng::with_seed(spec.seed),
            words: WORDS.split(' ').collect(),
            // The margin of a quarter keeps the last event in the past.
            unix_milliseconds: get_unix_seconds() as u64 * 1000 - MILLISECONDS_PER_YEAR * 5 / 4,
            open_item_ids: Vec::new(),
            decision_ids: Vec::new(),
            promote_marker_ids: Vec::new(),
            last_handoff_by_workstream: HashMap::new(),
        }
    }

    fn generate_line(&mut self) -> String {
        let max_interval = 2 * MILLISECONDS_PER_YEAR / self.spec.event_count as u64;
        self.unix_milliseconds += self.rng.u64(1..=max_interval);
        let id = Ulid::from_parts(self.unix_milliseconds, self.rng.u128(..)).to_string();
        let workstream = self.rng.choice(&self.spec.workstreams).unwrap();
        let (event_type, mut fields) = self.generate_event(&id, workstream);
        fields["workstream"] = json!(workstream);
        format_event_line(&id, event_type, fields)
    }

    /// Returns the event's type and its fields.
    fn generate_event(&mut self, id: &str, workstream: &str) -> (&'static str, Value) {
        let kind_sample = self.rng.u8(..100);
        let max_decision_count = PRUNED_DECISION_COUNT + self.spec.refs_per_promotion;
        if self.spec.is_pruned && self.decision_ids.len() > max_decision_count {
            return ("decision", self.generate_promote_marker(id));
        }
        if self.promote_marker_ids.len() > MAX_PROMOTE_MARKER_COUNT {
            self.decision_ids.push(id.to_owned());
            let refs = std::mem::take(&mut self.promote_marker_ids);
            return ("decision", json!({"refs": refs, "body": "the pointers are in docs/adr.md"}));
        }
        if self.should_close_item(kind_sample) {
            let item_id = remove_random(&mut self.rng, &mut self.open_item_ids);
            return ("open-item", json!({"status": "closed", "refs": [item_id]}));
        }
        match kind_sample {
            ..30 => ("open-item", self.generate_open_item(id)),
            30..62 => ("decision", self.generate_decision(id)),
            62..82 => ("handoff", self.generate_handoff(id, workstream)),
            _ => ("note", self.generate_note(workstream)),
        }
    }

    fn should_close_item(&self, kind_sample: u8) -> bool {
        if self.open_item_ids.is_empty() {
            return false;
        }
        if !self.spec.is_pruned {
            return kind_sample < 8;
        }
        kind_sample < 12 || self.open_item_ids.len() > PRUNED_OPEN_ITEM_COUNT
    }

    fn generate_promote_marker(&mut self, id: &str) -> Value {
        let mut refs = Vec::new();
        for _ in 0..self.spec.refs_per_promotion {
            refs.push(remove_random(&mut self.rng, &mut self.decision_ids));
        }
        self.promote_marker_ids.push(id.to_owned());
        let body = format!("promoted → docs/adr.md ({} decisions)", refs.len());
        json!({"status": "promoted", "promoted_to": "docs/adr.md", "refs": refs, "body": body})
    }

    fn generate_open_item(&mut self, id: &str) -> Value {
        let mut fields = self.generate_text(30);
        let risk = if self.rng.u8(..100) < 12 { "escalate" } else { "low" };
        fields["status"] = json!("open");
        fields["risk"] = json!(risk);
        self.open_item_ids.push(id.to_owned());
        fields
    }

    fn generate_decision(&mut self, id: &str) -> Value {
        let mut fields = self.generate_text(55);
        if self.rng.u8(..100) < 15 && !self.decision_ids.is_empty() {
            fields["refs"] = json!([remove_random(&mut self.rng, &mut self.decision_ids)]);
        }
        self.decision_ids.push(id.to_owned());
        fields
    }

    fn generate_handoff(&mut self, id: &str, workstream: &str) -> Value {
        let fields = self.generate_text(90);
        // The published benchmark results depend on the random sequence, which includes this sample.
        self.rng.u8(..100);
        self.last_handoff_by_workstream.insert(workstream.to_owned(), id.to_owned());
        fields
    }

    fn generate_note(&mut self, workstream: &str) -> Value {
        let mut fields = self.generate_text(45);
        if self.rng.u8(..100) < 5
            && let Some(handoff_id) = self.last_handoff_by_workstream.remove(workstream)
        {
            fields["refs"] = json!([handoff_id]);
        }
        fields
    }

    /// Returns `area` and `body` fields. The body's length is roughly log-normal.
    fn generate_text(&mut self, typical_word_count: usize) -> Value {
        let scaled_word_count = (typical_word_count * self.spec.body_length_factor) as f64;
        let exponent = 2.0 * (self.rng.f64() + self.rng.f64() - 1.0);
        let word_count = 3 + (scaled_word_count * exponent.exp() * 0.86) as usize;
        let mut words = Vec::with_capacity(word_count);
        for _ in 0..word_count {
            words.push(self.words[self.rng.usize(..self.words.len())]);
        }
        if self.rng.u8(..10) == 0 {
            words[word_count / 2] = "\n";
        }
        json!({"area": self.rng.choice(AREAS), "body": words.join(" ")})
    }
}

fn remove_random(rng: &mut Rng, ids: &mut Vec<String>) -> String {
    ids.swap_remove(rng.usize(..ids.len()))
}
