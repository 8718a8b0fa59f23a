//! The notes that rename, archive, merge or detach the project in whose log they are.

use super::event::Event;
use super::event_id::EventId;
use super::event_values::EventKind;
use super::field;
use super::names::ProjectKey;

/// The line of every project note contains this, so that a scan need not parse other lines.
pub(crate) const PROJECT_NOTE_KEYWORD: &str = "\"project_";

const PROJECT_FIELDS: [&str; 5] = [
    field::PROJECT_NAME,
    field::PROJECT_ARCHIVED,
    field::PROJECT_MERGED_INTO,
    field::PROJECT_MERGED_FROM,
    field::PROJECT_DETACHED_FROM,
];

/// The source's record of a merge. It takes effect when another log has the note `receipt_id`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OutgoingMerge {
    pub(crate) note_id: EventId,
    pub(crate) receipt_id: EventId,
    /// Only a hint, since a project can have another key on another machine.
    pub(crate) target_key: Option<ProjectKey>,
}

/// The target's record of a merge.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct IncomingMerge {
    pub(crate) receipt_id: EventId,
    /// Only a hint, as [`OutgoingMerge::target_key`] is.
    pub(crate) source_key: Option<ProjectKey>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ProjectSettings {
    pub(crate) name: Option<String>,
    pub(crate) is_archived: bool,
    pub(crate) is_detached: bool,
    /// Newest first.
    pub(crate) outgoing_merges: Vec<OutgoingMerge>,
    pub(crate) incoming_merges: Vec<IncomingMerge>,
    /// The notes that no later one overrides, newest first.
    pub(crate) effective_note_ids: Vec<EventId>,
}

pub(crate) fn is_project_note(event: &Event) -> bool {
    event.kind == EventKind::Note && PROJECT_FIELDS.iter().any(|name| event.get_field(name).is_some())
}

impl ProjectSettings {
    /// For each setting, the note with the highest id counts.
    pub(crate) fn from_notes(mut notes: Vec<&Event>) -> Self {
        notes.sort_by_key(|note| note.id);
        notes.dedup_by_key(|note| note.id);
        let mut settings = Self::default();
        let mut has_archive_note = false;
        for note in notes.into_iter().rev() {
            let mut is_effective = settings.add_merge_note(note);
            if settings.name.is_none()
                && let Some(name) = note.get_text_field(field::PROJECT_NAME)
            {
                settings.name = Some(name.to_owned());
                is_effective = true;
            }
            if !has_archive_note && let Some(value) = note.get_field(field::PROJECT_ARCHIVED) {
                settings.is_archived = value.as_bool() == Some(true);
                has_archive_note = true;
                is_effective = true;
            }
            if note.get_field(field::PROJECT_DETACHED_FROM).is_some() {
                settings.is_detached = true;
                is_effective = true;
            }
            if is_effective {
                settings.effective_note_ids.push(note.id);
            }
        }
        settings
    }

    /// Returns whether `note` records a merge.
    fn add_merge_note(&mut self, note: &Event) -> bool {
        if let Some(receipt_id) = note.get_id_field(field::PROJECT_MERGE_RECEIPT) {
            let target_key = note.get_text_field(field::PROJECT_MERGED_INTO).and_then(ProjectKey::parse);
            self.outgoing_merges.push(OutgoingMerge { note_id: note.id, receipt_id, target_key });
            return true;
        }
        if note.get_field(field::PROJECT_MERGED_FROM).is_some() {
            let source_key = note.get_text_field(field::PROJECT_MERGED_FROM).and_then(ProjectKey::parse);
            self.incoming_merges.push(IncomingMerge { receipt_id: note.id, source_key });
            return true;
        }
        false
    }

    pub(crate) fn has_merge_notes(&self) -> bool {
        !self.outgoing_merges.is_empty() || !self.incoming_merges.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn create_note(number: u128, field_name: &str, value: impl Into<Value>) -> Event {
        let mut note = Event { id: EventId::from_number(number), ..Event::new_empty(EventKind::Note) };
        note.set_field(field_name, value);
        note
    }

    #[test]
    fn highest_id_counts_for_each_setting_in_any_order() {
        let notes = [
            create_note(1, field::PROJECT_NAME, "old"),
            create_note(2, field::PROJECT_ARCHIVED, true),
            create_note(3, field::PROJECT_NAME, "new"),
            create_note(4, field::PROJECT_ARCHIVED, false),
        ];
        let settings = ProjectSettings::from_notes(notes.iter().collect());
        assert_eq!(settings.name.as_deref(), Some("new"));
        assert!(!settings.is_archived);
        assert_eq!(settings.effective_note_ids, [notes[3].id, notes[2].id]);
        assert_eq!(ProjectSettings::from_notes(notes.iter().rev().collect()), settings);
    }

    #[test]
    fn keyword_matches_every_project_field() {
        for name in PROJECT_FIELDS {
            assert!(format!("\"{name}\"").starts_with(PROJECT_NOTE_KEYWORD), "{name}");
        }
    }
}
