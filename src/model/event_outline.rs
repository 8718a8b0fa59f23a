//! A fast path for folding a log: parses the fields of a line that the fold needs, and only validates the rest.
//!
//! It accepts a subset of the lines that `parse_event` accepts, and leaves all others to that function.

mod scanner;

use self::scanner::JsonScanner;
use super::event::Event;
use super::event_id::EventId;
use super::event_values::{EventKind, Risk, Status};
use super::field;
use super::names::WorkstreamId;

/// Common optional fields on which no row and no reference depends.
const OMITTED_FIELDS: [&str; 5] = [field::SESSION, field::PATHS, field::HEAD, field::MACHINE, field::NEXT];

/// Reuses the allocations of one event for the next.
#[derive(Debug)]
pub(crate) struct OutlineParser {
    event: Event,
    spare_strings: Vec<String>,
}

impl OutlineParser {
    pub(crate) fn new() -> Self {
        Self { event: Event::new_empty(EventKind::Note), spare_strings: Vec::new() }
    }

    /// Returns what `parse_event` returns for `line`, without the body and `OMITTED_FIELDS`.
    ///
    /// Returns `None` for a line that is not an event, and for unusual syntax such as a number or an object.
    pub(crate) fn parse_line(&mut self, line: &[u8]) -> Option<&Event> {
        let mut scanner = JsonScanner::new(line)?;
        self.clear_event();
        let mut id = None;
        let mut kind = None;
        let mut workstream = "";
        scanner.expect_symbol(b'{')?;
        loop {
            match scanner.read_name()? {
                "id" => id = EventId::parse(scanner.read_string()?),
                "type" => kind = EventKind::parse(scanner.read_string()?),
                "workstream" => workstream = scanner.read_string()?,
                name => self.read_field(&mut scanner, name)?,
            }
            if !scanner.skip_symbol(b',') {
                break;
            }
        }
        if scanner.get_remainder() != "}" {
            return None;
        }
        self.event.id = id?;
        self.event.kind = kind?;
        if self.event.workstream_id.as_str() != workstream {
            self.event.workstream_id = WorkstreamId::new(workstream);
        }
        Some(&self.event)
    }

    fn clear_event(&mut self) {
        let event = &mut self.event;
        for text in [&mut event.area, &mut event.addressed_to, &mut event.promoted_to, &mut event.timestamp] {
            self.spare_strings.extend(text.take());
        }
        event.risk = None;
        event.status = None;
        event.refs.clear();
        event.extra_fields = None;
    }

    fn read_field(&mut self, scanner: &mut JsonScanner, name: &str) -> Option<()> {
        match name {
            "schema_version" => scanner.expect_symbol(b'1')?,
            "area" => self.event.area = Some(self.read_owned_string(scanner)?),
            "risk" => self.event.risk = Some(Risk::from(scanner.read_nonempty_string()?)),
            "status" => self.event.status = Some(Status::from(scanner.read_nonempty_string()?)),
            "addressed_to" => self.event.addressed_to = Some(self.read_owned_string(scanner)?),
            "promoted_to" => self.event.promoted_to = Some(self.read_owned_string(scanner)?),
            "refs" => {
                self.event.refs = scanner.read_array(|scanner| EventId::parse(scanner.read_string()?))?
            }
            "ts" => self.event.timestamp = Some(self.read_owned_string(scanner)?),
            "body" => scanner.skip_string()?,
            _ if OMITTED_FIELDS.contains(&name) => scanner.skip_strings()?,
            _ => self.event.set_field(name, scanner.read_value()?),
        }
        Some(())
    }

    fn read_owned_string(&mut self, scanner: &mut JsonScanner) -> Option<String> {
        let mut text = self.spare_strings.pop().unwrap_or_default();
        text.clear();
        text.push_str(scanner.read_nonempty_string()?);
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::event_parser::parse_event;
    use crate::model::fold::extract_references;
    use crate::model::row::EventRow;

    const ID: &str = "01KE3V8Q2M7Z4T9XW5BCDEFGHJ";
    const FIELD_NAMES: &str = "id type schema_version workstream area risk status addressed_to promoted_to refs \
                               ts body body session paths head machine next stage retires cites acks pins \
                               redacts answers mail explicit pinned other";
    const VALUES: &str = r#""ID" ["ID"] ["ID","ID"] ["ID","x"] [] [1] "" null true false 1 2 10 1.0 {} "note"
        "closed" "promoted" "escalate" "2026-03-01T10:00:00Z" "é大" "a\"b\\\n" "\u003c" "\ud83d\ude00" "\ud83d"
        "\ude00" "\ud83d\u0041" "\u+123" "\x""#;
    const INSERTED_BYTES: &[u8] = b"\"\\{}[],: \t\0\x7f\xff\xc3u1";

    fn generate_line(random: &mut fastrand::Rng) -> Vec<u8> {
        let names: Vec<&str> = FIELD_NAMES.split_whitespace().collect();
        let values: Vec<&str> = VALUES.split_whitespace().collect();
        let kind = random.choice(EventKind::ALL).unwrap().as_str();
        let mut fields = vec![format!(r#""id":"{ID}""#), format!(r#""type": "{kind}""#)];
        for _ in 0..random.usize(..4) {
            let value = random.choice(&values).unwrap().replace("ID", ID);
            fields.push(format!(r#""{}":{value}"#, random.choice(&names).unwrap()));
        }
        random.shuffle(&mut fields);
        let mut line = format!("{{{}}}", fields.join(random.choice([",", ", "]).unwrap())).into_bytes();
        let offset = random.usize(..line.len());
        match random.u8(..8) {
            0 => line.truncate(offset),
            1 => line[offset] = *random.choice(INSERTED_BYTES).unwrap(),
            2 => line.insert(offset + 1, *random.choice(INSERTED_BYTES).unwrap()),
            _ => {}
        }
        line
    }

    fn describe_fold_input(event: &Event) -> String {
        let row = EventRow::new(event, 0, 0, 0);
        let mut references = Vec::new();
        extract_references(event, &row, &mut references);
        format!("{:?}", (row, references, event.list_referenced_ids(), &event.workstream_id))
    }

    #[test]
    fn outline_of_unusual_or_corrupt_line_equals_full_parse() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut parser = OutlineParser::new();
        let mut outline_count = 0;
        for _ in 0..50_000 {
            let line = generate_line(&mut random);
            let Some(outline) = parser.parse_line(&line) else {
                continue;
            };
            outline_count += 1;
            let full_result = parse_event(&line).map(|event| describe_fold_input(&event));
            assert_eq!(Ok(describe_fold_input(outline)), full_result, "{}", line.escape_ascii());
        }
        assert!(outline_count > 10_000, "{outline_count}");
    }

    #[test]
    fn typical_line_has_outline_without_text() {
        let line = format!(
            r#"{{"id":"{ID}","schema_version":1,"type":"decision","workstream":"w","area":"a","refs":["{ID}"],"ts":"t","body":"\"é\"\n\u003c","paths":["a","b"],"session":"s"}}"#
        );
        let event = parse_event(line.as_bytes()).unwrap();
        let expected_outline = Event { body: String::new(), extra_fields: None, ..event };
        assert_eq!(OutlineParser::new().parse_line(line.as_bytes()), Some(&expected_outline));
    }
}
