use std::path::PathBuf;

use super::dates::parse_date;
use super::references::Reference;
use super::*;

fn parse_metadata(text: &str) -> Metadata {
    Metadata::parse(&Document::parse(text))
}

fn create_file(path: &str) -> RecordFile {
    RecordFile::new(PathBuf::from(path), PathBuf::from(path))
}

fn format_body(text: &str) -> String {
    let document = Document::parse(text);
    let metadata = Metadata::parse(&document);
    let title = metadata.title.as_deref().unwrap();
    build_body(title, &document, &metadata, &create_file("/adr/0001-a.md")).into_body()
}

#[test]
fn status_is_found_in_each_style() {
    let cases = [
        ("# T\n\n## Status\n\nRejected\n", Some("rejected")),
        ("# T\n\n## Status\n\nProposed\n\nAccepted\n", None),
        ("# T\n\n## Status\n\nAccepted\n\nRejected options are listed further below.\n", None),
        ("# T\n\n## Status\n\n~~Accepted~~ Deprecated\n", Some("deprecated")),
        ("# T\n\n## Status\n\nProposed\n\nAmends [1. A](0001-a.md)\n", Some("proposed")),
        ("# T\n\n## Status: Draft\n", Some("draft")),
        ("---\nstatus: \"On Hold\"\n---\n# T\n", Some("on hold")),
        ("---\n# status: rejected\n---\n# T\n", None),
        ("<!-- status: rejected -->\n# T\n", None),
        ("# T\n\n- Status: APPROVED <!-- optional -->\n", None),
        ("# T\n\n* **Status:** pending\n", Some("pending")),
        ("# T\n\n**Status**: Reverted by [B](0002-b.md)\n", Some("reverted")),
        ("# T\n\n| Key | Value |\n|---|---|\n| Status | Deprecated |\n", Some("deprecated")),
        ("# T\n\n| Status | Date |\n|---|---|\n| Rejected | 2020-01-02 |\n", Some("rejected")),
        ("# T\n\n- Status: in review\n", Some("in review")),
        ("# T\n\n- Status: Partly superseded by [B](0002-b.md)\n", Some("partly superseded")),
        ("# T\n\n- Status: accepted\n\n## Links\n\n- Superseded by [B](0002-b.md)\n", Some("superseded")),
        ("# T\n\n```yaml\nstatus: rejected\n```\n", None),
        ("# T\n\n## Options\n\nstatus: rejected\n\n### Status\n\nRejected\n", None),
    ];
    for (text, expected_label) in cases {
        assert_eq!(parse_metadata(text).status.get_label(), expected_label, "{text}");
    }
}

#[test]
fn supersession_is_found_in_each_spelling() {
    let link = Reference::Link("./0002-b c.md".to_owned());
    let name = Reference::Name("adr-0002".to_owned());
    let cases = [
        ("## Status\n\nSuperceded by [2. B](./0002-b%20c.md#top)", Direction::SupersededBy, &link),
        ("## Status\n\nAccepted\n\nSupercedes [2. B](./0002-b%20c.md)", Direction::Supersedes, &link),
        ("- Status: superseded by ADR-0002", Direction::SupersededBy, &name),
        ("- Status: accepted; supersedes ADR 0002.", Direction::Supersedes, &name),
        ("- **Replaces:** ADR-0002", Direction::Supersedes, &name),
        ("## Links\n\n- Supersedes [B](./0002-b%20c.md)", Direction::Supersedes, &link),
    ];
    for (text, direction, reference) in cases {
        let mut supersessions = parse_metadata(&format!("# T\n\n{text}\n")).supersessions;
        supersessions.dedup();
        assert_eq!(supersessions, [(direction, reference.clone())], "{text}");
    }
}

#[test]
fn amendments_and_prose_are_not_supersession() {
    let cases = [
        "## Status\n\nAccepted\n\nAmended by [B](0002-b.md)",
        "## Status\n\nAccepted\n\nPartly superseded by [B](0002-b.md)",
        "- Status: accepted, in part supersedes ADR-0002",
        "## Links\n\n- Supersedes [B](0002-b.md) in part",
        "## Links\n\n- Supersedes the cache section of [B](0002-b.md)",
        "## Context\n\nOne day a record\nsupersedes [B](0002-b.md).",
        "## Options\n\n- Replaces 2 servers\n- Superseded by [a fork](https://git.example/fork)",
        "## Example\n\n```\nSuperseded by [B](0002-b.md)\n```",
    ];
    for text in cases {
        let metadata = parse_metadata(&format!("# T\n\n{text}\n"));
        assert_eq!(metadata.supersessions, [], "{text}");
        assert_eq!(metadata.status, RecordStatus::Accepted, "{text}");
    }
}

#[test]
fn title_loses_only_its_record_number() {
    let cases = [
        ("# 9. Use `Option<T>`", "Use Option<T>"),
        ("# 0009. Use Vec<u8> <!-- short -->", "Use Vec<u8>"),
        ("# ADR-0009: Queues", "Queues"),
        ("# ADR 9 Queues", "Queues"),
        ("# 3 replicas", "3 replicas"),
        ("# 2.5 seconds", "2.5 seconds"),
        ("Queues\n======", "Queues"),
        ("---\ntitle: 'Queues: one'\n---\n## Context\n", "Queues: one"),
    ];
    for (text, expected_title) in cases {
        assert_eq!(parse_metadata(text).title.as_deref(), Some(expected_title), "{text}");
    }
}

#[test]
fn only_unambiguous_dates_are_parsed() {
    for text in ["2022-07-12", "2022-07-12, updated 2023-01-01 (typo)", "July 12, 2022", "12 Jul 2022"] {
        assert_eq!(parse_date(text), Some(jiff::civil::date(2022, 7, 12)), "{text}");
    }
    for text in ["7/12/2022", "7/12/22", "2022-13-01", "{YYYY-MM-DD}", ""] {
        assert_eq!(parse_date(text), None, "{text}");
    }
}

#[test]
fn body_has_title_then_decision_then_reason() {
    let text = "# 1. T\n\nDate: 2020-01-02\n\n## Context\n\nWhy.  \n\n## Considered Options\n\nOther.\n\n\
                ## Decision Outcome\n\nWhat. <!-- hint -->\n\n### Consequences\n\nEffect.\n\n## Links\n\nURL.\n";
    let expected_body = "T\n\nWhat.\n\n### Consequences\n\nEffect.\n\nContext:\nWhy.\n\n\
                         Source: decision record 0001-a.md, 2020-01-02";
    assert_eq!(format_body(text), expected_body);
}

#[test]
fn number_resolves_within_its_directory_and_never_if_ambiguous() {
    let paths = ["/a/0001-x.md", "/a/0002-y.md", "/b/0001-z.md", "/b/0003-v.md", "/b/0003-w.md"];
    let files = paths.map(create_file);
    let resolver = ReferenceResolver::new(&files);
    for (index, name, expected_index) in [
        (1, "adr-0001", Some(0)),
        (3, "1", Some(2)),
        (2, "adr-3", None),
        (2, "0003-w", Some(4)),
        (0, "1", None),
    ] {
        let reference = Reference::Name(name.to_owned());
        assert_eq!(resolver.resolve_reference(index, &reference), expected_index, "{name}");
    }
}
