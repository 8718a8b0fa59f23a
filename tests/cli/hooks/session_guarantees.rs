//! The guarantees of a session's context, over random ledgers.

use fastrand::Rng;
use serde_json::{Value, json};

use super::get_context_parts;
use crate::support::events::{create_id_at, format_event_line, get_unix_seconds};
use crate::support::fuzz::get_seed_range;
use crate::support::{TestEnvironment, TextAssertions};

const WORDS: [&str; 5] = ["retry ", "naïve ", "東京", "🙂", "x"];
const SHORT_ID_LENGTH: usize = 10;
const TEAM_TEMPLATE: &str = "TEAM {{ 'x' * (budget - 5) }}";

struct TestEvent {
    id: String,
    body: String,
}

/// The upper bounds of a random ledger.
struct LedgerSize {
    escalation_count: usize,
    mail_count: usize,
    pin_count: usize,
    open_item_count: usize,
}

/// Both parts can hold every guarantee.
const MODERATE_SIZE: LedgerSize =
    LedgerSize { escalation_count: 8, mail_count: 2, pin_count: 3, open_item_count: 92 };
const EXCESSIVE_SIZE: LedgerSize =
    LedgerSize { escalation_count: 200, mail_count: 30, pin_count: 40, open_item_count: 300 };

struct RandomLedger {
    resume_point: String,
    escalations: Vec<TestEvent>,
    mail: Vec<TestEvent>,
    pins: Vec<TestEvent>,
    decisions: Vec<TestEvent>,
    open_items: Vec<TestEvent>,
}

struct LogWriter {
    rng: Rng,
    next_time: i64,
    log: String,
}

impl LogWriter {
    /// Favors the bounds, where the guarantees are hardest to meet.
    fn generate_count(&mut self, max_count: usize) -> usize {
        match self.rng.u8(..4) {
            0 => 0,
            1 => max_count,
            _ => self.rng.usize(..=max_count),
        }
    }

    fn generate_text(&mut self, max_bytes: usize) -> String {
        let word = self.rng.choice(WORDS).unwrap();
        let word_count = self.generate_count(max_bytes / word.len() - 1);
        format!("{}.", word.repeat(word_count))
    }

    fn append_event(&mut self, event_type: &str, mut fields: Value, max_body_bytes: usize) -> TestEvent {
        self.next_time += 1;
        let event =
            TestEvent { id: create_id_at(self.next_time, 1), body: self.generate_text(max_body_bytes) };
        fields["body"] = json!(event.body);
        fields["area"] = json!(format!("area{}", self.rng.u8(..50)));
        self.log.push_str(&format_event_line(&event.id, event_type, fields));
        event
    }

    fn append_events(&mut self, event_type: &str, fields: &Value, max_count: usize) -> Vec<TestEvent> {
        let count = self.generate_count(max_count);
        (0..count).map(|_| self.append_event(event_type, fields.clone(), 300)).collect()
    }
}

fn write_random_ledger(
    repo: &TestEnvironment,
    workstream_id: &str,
    seed: u64,
    size: &LedgerSize,
) -> RandomLedger {
    let mut writer =
        LogWriter { rng: Rng::with_seed(seed), next_time: get_unix_seconds() - 9000, log: String::new() };
    let ledger = RandomLedger {
        pins: writer.append_events("decision", &json!({"pinned": true}), size.pin_count),
        escalations: writer.append_events("open-item", &json!({"risk": "escalate"}), size.escalation_count),
        mail: writer.append_events("note", &json!({"mail": true, "addressed_to": "all"}), size.mail_count),
        resume_point: writer.append_event("handoff", json!({"workstream": workstream_id}), 3000).body,
        open_items: writer.append_events("open-item", &json!({}), size.open_item_count),
        decisions: writer.append_events("decision", &json!({}), 200),
    };
    repo.write_log(&writer.log);
    repo.write_file(repo.get_charter_path(), writer.generate_text(5000));
    ledger
}

/// Asserts that no event is listed twice.
fn list_event_lines<'a>(text: &'a str, events: &[TestEvent]) -> Vec<&'a str> {
    let mut lines = Vec::new();
    for event in events {
        let prefix = format!("- {}", &event.id[..SHORT_ID_LENGTH]);
        let matching_lines: Vec<&str> = text.lines().filter(|line| line.starts_with(&prefix)).collect();
        assert!(matching_lines.len() <= 1, "{matching_lines:?}");
        lines.extend(matching_lines);
    }
    lines
}

/// Returns the last line `(+N more <noun>...`, as N and the rest of the line.
fn find_footer<'a>(text: &'a str, noun: &str) -> Option<(usize, &'a str)> {
    let separator = format!(" more {noun}");
    let (count, suffix) =
        text.lines().rev().find_map(|line| line.strip_prefix("(+")?.split_once(&separator))?;
    Some((count.parse().unwrap(), suffix))
}

fn assert_listed_items_are_legible(text: &str, items: &[TestEvent], label: &str) {
    for item in items {
        let expected_text = &item.body[..item.body.ceil_char_boundary(60)];
        for line in list_event_lines(text, std::slice::from_ref(item)) {
            assert!(line.contains(expected_text), "{label}: {line}");
        }
    }
}

/// Each part counts what it and the parts before it omit.
fn assert_omissions_are_counted([first_part, second_part]: &[String; 2], ledger: &RandomLedger, label: &str) {
    let lists = [
        ("escalation", &ledger.escalations),
        ("message", &ledger.mail),
        ("pinned", &ledger.pins),
        ("decision", &ledger.decisions),
        ("open item", &ledger.open_items),
    ];
    for (noun, events) in lists {
        let mut omitted_count = events.len();
        for part in [first_part, second_part] {
            let listed_count = list_event_lines(part, events).len();
            omitted_count -= listed_count;
            if part == first_part || listed_count > 0 {
                assert_eq!(find_footer(part, noun).unwrap_or_default().0, omitted_count, "{label}: {noun}");
            }
        }
    }
    if let Some((omitted_count, suffix)) = find_footer(first_part, "decision") {
        let (_, cells) = suffix.trim_end_matches(')').split_once("By area: ").unwrap();
        let counts = cells.split(", ").map(|cell| cell.rsplit(' ').next().unwrap().parse::<usize>().unwrap());
        assert_eq!(counts.sum::<usize>(), omitted_count, "{label}");
    }
}

fn has_guaranteed_decisions(text: &str, ledger: &RandomLedger) -> bool {
    let lines = list_event_lines(text, &ledger.decisions);
    lines.len() == ledger.decisions.len() || lines.iter().map(|line| line.len() + 1).sum::<usize>() >= 2500
}

fn assert_primary_guarantees(text: &str, ledger: &RandomLedger, label: &str) {
    assert!(text.contains(&format!("  > {}\n", ledger.resume_point)), "{label}: {text}");
    for events in [&ledger.escalations, &ledger.mail, &ledger.pins] {
        assert_eq!(list_event_lines(text, events).len(), events.len(), "{label}: {text}");
    }
    for event in ledger.mail.iter().chain(&ledger.pins) {
        assert!(text.contains(&format!(" {}\n", event.body)), "{label}: {text}");
    }
}

#[test]
fn moderate_ledger_gets_every_guarantee() {
    let repo = TestEnvironment::new().create_repo("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    for seed in get_seed_range(40) {
        let label = format!("seed {seed}");
        let ledger = write_random_ledger(&repo, &workstream_id, seed, &MODERATE_SIZE);
        let parts = get_context_parts(&repo);
        let text = parts.concat();

        assert_primary_guarantees(&text, &ledger, &label);
        assert!(has_guaranteed_decisions(&text, &ledger), "{label}: {text}");
        let is_full = parts[1].len() > 9000;
        let listed_count = list_event_lines(&text, &ledger.open_items).len();
        assert!(listed_count == ledger.open_items.len() || is_full, "{label}: {text}");
        assert_listed_items_are_legible(&text, &ledger.open_items, &label);
        assert_listed_items_are_legible(&text, &ledger.escalations, &label);
        assert_omissions_are_counted(&parts, &ledger, &label);
    }
    repo.read_file(repo.get_hub_path("health/hook.log")).assert_not_contains("ok=false");
}

#[test]
fn excessive_ledger_is_cut_in_reverse_order_of_priority() {
    let repo = TestEnvironment::new().create_repo("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    for seed in get_seed_range(20) {
        let label = format!("seed {seed}");
        let ledger = write_random_ledger(&repo, &workstream_id, seed, &EXCESSIVE_SIZE);
        let parts = get_context_parts(&repo);
        assert!(parts[0].contains(&format!("  > {}\n", ledger.resume_point)), "{label}");
        assert_omissions_are_counted(&parts, &ledger, &label);

        let text = parts.concat();
        assert_listed_items_are_legible(&text, &ledger.open_items, &label);
        assert_listed_items_are_legible(&text, &ledger.escalations, &label);
        let lists = [&ledger.escalations, &ledger.pins, &ledger.decisions, &ledger.open_items];
        let is_complete = [
            list_event_lines(&text, lists[0]).len() == lists[0].len(),
            list_event_lines(&text, lists[1]).len() == lists[1].len(),
            has_guaranteed_decisions(&text, &ledger),
        ];
        if let Some(cut_index) = is_complete.iter().position(|is_complete| !is_complete) {
            // Lines of a lower priority can only fill the gap that a longer line leaves in each part.
            let lower_lines =
                lists[cut_index + 1..].iter().flat_map(|events| list_event_lines(&text, events));
            assert!(lower_lines.map(str::len).sum::<usize>() < 1500, "{label}: {text}");
        }
    }
    repo.read_file(repo.get_hub_path("health/hook.log")).assert_not_contains("ok=false");
}

#[test]
fn replaced_digest_keeps_other_guarantees() {
    let repo = TestEnvironment::new().create_repo("api");
    let workstream_id = repo.adopt_and_get_workstream_id();
    repo.write_config("[projections]\nrender = 'team'\n");
    repo.write_file(repo.get_config_path("plugins/team.j2"), TEAM_TEMPLATE);
    // A hook does not compile the template engine.
    repo.write_file("warm-up.j2", "x");
    repo.run_director("view ./warm-up.j2").assert_success();
    for seed in get_seed_range(12) {
        let ledger = write_random_ledger(&repo, &workstream_id, seed, &MODERATE_SIZE);
        let text = get_context_parts(&repo).concat();
        assert_primary_guarantees(&text, &ledger, &format!("seed {seed}"));
        assert_eq!(text.matches(&format!("TEAM {}", "x".repeat(1990))).count(), 1, "seed {seed}: {text}");
        text.assert_not_contains("## open-items").assert_not_contains("## decisions");
    }
}
