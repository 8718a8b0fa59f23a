//! Who works where. A session has a record while it runs, and a workstream has one until it is completed.

pub(crate) mod abandoned;
pub(crate) mod activity;
pub(crate) mod client_process;
pub(crate) mod completion;
pub(crate) mod context_receipt;
mod gone;
pub(crate) mod machines;
pub(crate) mod memory;
pub(crate) mod roots;
pub(crate) mod scan;
pub(crate) mod session_home;
pub(crate) mod sessions;
pub(crate) mod tips;
pub(crate) mod workstreams;

use itertools::Itertools;

/// Two such parts and a hash fit in a file name of 255 bytes.
const MAX_FILE_NAME_PART_BYTES: usize = 110;

/// Replaces each run of characters outside `A-Za-z0-9._` by `_`, and trims `_` from the ends.
fn sanitize_file_name(text: &str) -> String {
    let runs =
        text.split(|character: char| !character.is_ascii_alphanumeric() && !matches!(character, '.' | '_'));
    let mut name = runs.filter(|run| !run.is_empty()).join("_").trim_matches('_').to_owned();
    name.truncate(MAX_FILE_NAME_PART_BYTES);
    name
}
