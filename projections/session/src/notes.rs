//! The list under "This session".

use view_support::Request;
use view_support::escape::format_name;
use view_support::text::{format_age, format_headline};

use crate::facts::Facts;
use crate::item::Item;
use crate::lists::{ItemList, ItemLists, ListKind};

const MAX_LISTED_COUNT: usize = 3;
const MAX_FALLBACK_CAUSE_CHARS: usize = 240;
const MAX_NEXT_ACTION_CHARS: usize = 100;
const MAX_STAGE_CHARS: usize = 60;
const MAX_MACHINE_CHARS: usize = 40;
const MAX_WORKSTREAM_ID_CHARS: usize = 260;
const MAX_BINARY_PATH_CHARS: usize = 200;
const SHORT_SHA_LENGTH: usize = 10;

const CONCURRENT_SESSION_NOTE: &str = "Another session is live on this checkout. Expect its changes, and name only \
    your own resume points in a handoff.";
const ARCHIVED_PROJECT_NOTE: &str = "This project is archived: the human's views of the hub show it only while a \
    question waits. If work continues here, suggest `director project restore`.";
const SKIPPED_LINES_NOTE: &str = "Some lines of the log could not be read. Suggest `director doctor`.";

/// Returns a Markdown list of the notes that fit into `max_bytes`, most important first.
pub(crate) fn format_notes(
    request: &Request,
    facts: &Facts,
    lists: &ItemLists,
    fallback_cause: Option<&str>,
    max_bytes: usize,
) -> String {
    let resume_points = &lists[ListKind::OwnResumePoints];
    let mut notes = vec![describe_resume_points(resume_points, facts, request.now)];
    if let Some(cause) = facts.get_value("replacement-error") {
        notes.push(format!(
            "This is the built-in session view, because {}",
            format_headline(cause, MAX_FALLBACK_CAUSE_CHARS)
        ));
    }
    if let Some(cause) = fallback_cause {
        notes.push(format!(
            "This is the built-in digest, because {}",
            format_headline(cause, MAX_FALLBACK_CAUSE_CHARS)
        ));
    }
    notes.extend(describe_session_state(facts));
    if let Some(newest) = resume_points.items.first()
        && let Some(next_action) = facts.get_subject_value("next-action", &newest.id)
    {
        notes.push(format!("Your next action: {}", format_headline(next_action, MAX_NEXT_ACTION_CHARS)));
    }
    if let Some(stage) = facts.get_value("stage") {
        notes.push(format!("The project's stage: {}", format_headline(stage, MAX_STAGE_CHARS)));
    }
    for fact in facts.iter_facts("gone-workstream").take(MAX_LISTED_COUNT) {
        notes.push(format!(
            "A sibling is gone but owns {} open item(s). Suggest `/director:complete {}`.",
            fact.value,
            format_name(fact.subject.as_deref().unwrap_or_default(), MAX_WORKSTREAM_ID_CHARS)
        ));
    }

    let mut text = String::new();
    for note in notes {
        let line = format!("- {note}\n");
        if text.len() + line.len() <= max_bytes {
            text.push_str(&line);
        }
    }
    text
}

fn describe_resume_points(resume_points: &ItemList, facts: &Facts, now: u32) -> String {
    let mut descriptions = Vec::new();
    for resume_point in resume_points.items.iter().take(MAX_LISTED_COUNT) {
        descriptions.push(describe_resume_point(resume_point, facts, now));
    }
    let newest = descriptions.join(", ");
    match resume_points.total_count {
        0 => "This workstream has no resume point. Any handoffs below belong to others.".to_owned(),
        1 => format!("Your own resume point is {newest}. Go on from there."),
        count => format!(
            "This workstream has {count} parallel resume points; the newest are {newest}. Read each, then hand \
            off with --refs naming them all."
        ),
    }
}

fn describe_resume_point(resume_point: &Item, facts: &Facts, now: u32) -> String {
    let time = resume_point.get_resume_point_time().unwrap_or(now);
    let mut text = format!("{} (written {}", resume_point.id, format_age(now.saturating_sub(time)));
    if let Some(machine) = facts.get_subject_value("machine", &resume_point.id) {
        text.push_str(&format!(" on the machine {}", format_name(machine, MAX_MACHINE_CHARS)));
    }
    match facts.get_subject_value("commits-since", &resume_point.id) {
        Some("0") => text.push_str("; no commits since"),
        Some(count) => text.push_str(&format!("; HEAD has gained {count} commit(s) since")),
        None => {}
    }
    text + ")"
}

fn describe_session_state(facts: &Facts) -> Vec<String> {
    let mut notes = Vec::new();
    if facts.get_value("project-archived").is_some() {
        notes.push(ARCHIVED_PROJECT_NOTE.to_owned());
    }
    for fact in facts.iter_facts("unrecorded-commits") {
        let sha = fact.subject.as_deref().unwrap_or_default();
        notes.push(format!(
            "The previous session made {} commit(s) and recorded nothing. Read `git log {sha:.SHORT_SHA_LENGTH$}`, \
            and record what it decided or left open.",
            fact.value
        ));
    }
    if facts.get_value("concurrent-sessions").is_some() {
        notes.push(CONCURRENT_SESSION_NOTE.to_owned());
    }
    if let Some(path) = facts.get_value("binary-path") {
        let path = format_headline(path, MAX_BINARY_PATH_CHARS);
        notes.push(format!("If your shell cannot find `director`, call it as {path}"));
    }
    if facts.get_value("skipped-lines").is_some() {
        notes.push(SKIPPED_LINES_NOTE.to_owned());
    }
    notes
}
