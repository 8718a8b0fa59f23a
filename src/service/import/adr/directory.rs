//! Lists the files of a directory that can be decision records.

use std::fs;
use std::path::{Path, PathBuf};

use crate::service::import::report::{ImportReport, SkipReason};
use crate::service::import::source::ImportSource;
use crate::util::error::{Context, Error, Result};
use crate::util::fs::{format_read_error, list_directory};
use crate::util::limits::MAX_IMPORT_BYTES;

const MARKDOWN_EXTENSIONS: [&str; 3] = ["md", "markdown", "mdx"];
const INDEX_STEMS: [&str; 4] = ["readme", "index", "_index", "toc"];
/// The name of a template has only these words and a number. A record about templates has others too.
const TEMPLATE_WORDS: [&str; 11] =
    ["template", "adr", "madr", "decision", "record", "bare", "minimal", "short", "nnnn", "xxxx", "xxx"];
/// Other documents are often numbered with two digits.
const MIN_RECORD_NUMBER_DIGITS: usize = 3;
/// More digits are a date.
const MAX_RECORD_NUMBER_DIGITS: usize = 5;

#[derive(Debug)]
pub(super) struct RecordFile {
    pub(super) real_path: PathBuf,
    pub(super) display_path: PathBuf,
    /// The file name in lower case, without its extension.
    pub(super) stem: String,
}

impl RecordFile {
    pub(super) fn new(real_path: PathBuf, display_path: PathBuf) -> Self {
        let stem = real_path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        Self { real_path, display_path, stem }
    }

    pub(super) fn has_record_name(&self) -> bool {
        get_leading_digits(&self.stem).len() >= MIN_RECORD_NUMBER_DIGITS
    }

    pub(super) fn get_number(&self) -> Option<u16> {
        parse_record_number(&self.stem)
    }

    fn is_candidate(&self) -> bool {
        let extension = self.real_path.extension().unwrap_or_default();
        MARKDOWN_EXTENSIONS.iter().any(|expected| extension.eq_ignore_ascii_case(expected))
            && !INDEX_STEMS.contains(&self.stem.split('.').next().unwrap_or_default())
            && !self.is_template()
    }

    fn is_template(&self) -> bool {
        let mut words = self.stem.split(|character: char| !character.is_alphabetic());
        self.stem.contains("template") && words.all(|word| word.is_empty() || TEMPLATE_WORDS.contains(&word))
    }
}

/// Parses the number at the start of `name`, such as `0012-queues` or `adr-12`, in lower case.
pub(super) fn parse_record_number(name: &str) -> Option<u16> {
    let digits = get_leading_digits(name);
    if digits.len() > MAX_RECORD_NUMBER_DIGITS {
        return None;
    }
    digits.parse().ok()
}

fn get_leading_digits(name: &str) -> &str {
    let name = name.trim_start_matches("adr").trim_start_matches(['-', '_', ' ', '#']);
    name.split(|character: char| !character.is_ascii_digit()).next().unwrap_or_default()
}

/// Includes subdirectories, which MADR uses for categories. Adds the other files to `report`.
pub(super) fn list_record_files(source: &ImportSource, report: &mut ImportReport) -> Result<Vec<RecordFile>> {
    let display_path = source.display_path.display();
    if !source.real_path.is_dir() {
        return Err(Error::new_usage(format!("{display_path} is not a directory"))
            .with_hint("name the directory of the records, since they refer to each other"));
    }
    let mut files = Vec::new();
    let mut byte_count = 0;
    let mut directories = vec![source.real_path.clone()];
    while let Some(directory) = directories.pop() {
        for path in list_directory(&directory)?.into_iter().filter(|path| !is_ignored(path)) {
            let metadata = fs::symlink_metadata(&path).with_context(|| format_read_error(&path))?;
            if metadata.is_dir() {
                directories.push(path);
                continue;
            }
            let file_display_path = source.display_path.join(path.strip_prefix(&source.real_path)?);
            let file = RecordFile::new(path, file_display_path);
            if metadata.is_symlink() {
                // In a cloned repo, a link can lead to any private file.
                report.add_skipped(SkipReason::SymbolicLink);
            } else if file.is_candidate() {
                byte_count += metadata.len();
                files.push(file);
            } else {
                report.add_skipped(SkipReason::NotRecord);
            }
        }
        if byte_count > MAX_IMPORT_BYTES as u64 {
            let message =
                format!("the Markdown in {display_path} is over the limit of {MAX_IMPORT_BYTES} bytes");
            return Err(Error::new(message).with_hint("import its subdirectories one at a time"));
        }
    }
    Ok(files)
}

fn is_ignored(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".") || name == "node_modules"
}
