//! The remote's files of events.

use crate::model::event_id::EventId;
use crate::model::names::ProjectKey;
use crate::service::sync::attempt::SyncAttempt;
use crate::service::sync::mirror::FileContentsByPath;
use crate::util::error::Result;
use crate::util::limits::MIB;

/// Git hosts reject very large files.
const MAX_SEGMENT_BYTES: usize = 8 * MIB;
const MIN_LARGE_BATCH_BYTES: usize = MIB;
/// Git stores a push of at least 100 objects as one pack (`transfer.unpackLimit`), and serves it as it is.
/// It unpacks a smaller one, and for each fetch searches the objects for deltas and compresses them again.
const LARGE_BATCH_SEGMENT_COUNT: usize = 128;
/// Segments are grouped by this many characters of their id, about twelve days, to keep git's trees small.
const SEGMENT_DIRECTORY_LENGTH: usize = 4;

fn list_segment_directories(attempt: &SyncAttempt, project_key: &ProjectKey) -> Vec<String> {
    attempt
        .state
        .iter_remote_directories(project_key)
        .map(|directory| format!("projects/{directory}/events/"))
        .collect()
}

pub(super) fn take_incoming_segments(
    attempt: &mut SyncAttempt,
    project_key: &ProjectKey,
) -> FileContentsByPath {
    let directories = list_segment_directories(attempt, project_key);
    let incoming_files = &mut attempt.incoming_files;
    incoming_files
        .extract_if(.., |path, _| directories.iter().any(|directory| path.starts_with(directory)))
        .collect()
}

pub(super) fn read_all_segments(
    attempt: &SyncAttempt,
    project_key: &ProjectKey,
    commit: Option<&str>,
) -> Result<FileContentsByPath> {
    let mut segments = FileContentsByPath::new();
    if let Some(commit) = commit {
        for directory in list_segment_directories(attempt, project_key) {
            segments.extend(attempt.mirror.read_changed_files(None, commit, &directory)?);
        }
    }
    Ok(segments)
}

/// `lines` must be terminated.
pub(super) fn stage_segments(attempt: &mut SyncAttempt, project_key: &ProjectKey, mut lines: &[u8]) {
    let mut segment_bytes = lines.len();
    if lines.len() >= MIN_LARGE_BATCH_BYTES {
        segment_bytes = MAX_SEGMENT_BYTES.min(lines.len() / LARGE_BATCH_SEGMENT_COUNT);
    }
    while !lines.is_empty() {
        let search_offset = segment_bytes.min(lines.len());
        let end_offset = match memchr::memchr(b'\n', &lines[search_offset..]) {
            Some(index) => search_offset + index + 1,
            None => lines.len(),
        };
        stage_segment(attempt, project_key, lines[..end_offset].to_vec());
        lines = &lines[end_offset..];
    }
}

fn stage_segment(attempt: &mut SyncAttempt, project_key: &ProjectKey, segment: Vec<u8>) {
    let name = EventId::generate(attempt.workspace.get_clock().get_time()).to_string();
    let relative_path =
        format!("events/{}/{}/{name}.ndjson", attempt.state.machine_id, &name[..SEGMENT_DIRECTORY_LENGTH]);
    attempt.outgoing_files.insert(attempt.get_remote_path(project_key, &relative_path), segment);
}
