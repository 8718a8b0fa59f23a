//! Parses statements of supersession, and finds the records that they name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

use super::directory::{RecordFile, parse_record_number};
use super::status::is_partial;
use crate::util::fs::get_parent_directory;

const PHRASES: [(&str, Direction); 9] = [
    ("superseded by", Direction::SupersededBy),
    ("superceded by", Direction::SupersededBy),
    ("superseded-by", Direction::SupersededBy),
    ("superseded_by", Direction::SupersededBy),
    ("replaced by", Direction::SupersededBy),
    ("reverted by", Direction::SupersededBy),
    ("supersedes", Direction::Supersedes),
    ("supercedes", Direction::Supersedes),
    ("replaces", Direction::Supersedes),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Direction {
    Supersedes,
    SupersededBy,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reference {
    /// The destination of a link, without a fragment.
    Link(String),
    /// A number or a file stem in lower case, such as `adr-0057`, `57` or `20200926-use-slugs`.
    Name(String),
}

impl Reference {
    /// Returns whether this names a record even outside the metadata, unlike the number in "replaces 3 servers".
    pub(super) fn is_explicit(&self) -> bool {
        match self {
            Self::Link(destination) => destination.ends_with(".md") && !destination.contains("://"),
            Self::Name(name) => name.starts_with("adr") || name.starts_with("00"),
        }
    }
}

/// Parses a `statement` that starts with one of the phrases, directly followed by references.
pub(super) fn parse_supersession(statement: &str) -> Vec<(Direction, Reference)> {
    let clause = statement.split(';').next().unwrap_or_default();
    for (phrase, direction) in PHRASES {
        if let Some((start, remainder)) = clause.split_at_checked(phrase.len())
            && start.eq_ignore_ascii_case(phrase)
            && !is_partial(&clause.to_lowercase())
        {
            let references = parse_references(remainder.trim_start_matches([':', '*', '_', '|', ' ', '\t']));
            return references.into_iter().map(|reference| (direction, reference)).collect();
        }
    }
    Vec::new()
}

/// Finds the statements anywhere in a `status`, such as `accepted; supersedes ADR-0045`.
pub(super) fn find_supersessions(status: &str) -> Vec<(Direction, Reference)> {
    let mut supersessions = Vec::new();
    for clause in status.split(';') {
        let lowercase_clause = clause.to_ascii_lowercase();
        if is_partial(&lowercase_clause) {
            continue;
        }
        for (phrase, _) in PHRASES {
            if let Some(offset) = lowercase_clause.find(phrase) {
                supersessions.extend(parse_supersession(&clause[offset..]));
            }
        }
    }
    supersessions
}

/// Parses the list of references at the start of `markdown`, up to the first word that is not part of it.
fn parse_references(markdown: &str) -> Vec<Reference> {
    let mut references = Vec::new();
    let mut is_in_link = false;
    // The prefix keeps `12. Title` from being parsed as a list.
    let paragraph = format!("and {markdown}");
    for event in TextMergeStream::new(Parser::new(&paragraph)) {
        match event {
            Event::Start(Tag::Link { dest_url, .. }) => {
                let destination = dest_url.split(['#', '?']).next().unwrap_or_default();
                references.push(Reference::Link(percent_decode_str(destination).decode_utf8_lossy().into()));
                is_in_link = true;
            }
            Event::End(TagEnd::Link) => is_in_link = false,
            Event::Text(text) | Event::Code(text) if !is_in_link => {
                let text = text.to_lowercase().replace("adr ", "adr-");
                for word in text.split([' ', ',', '&']) {
                    let name = word.trim_matches(|character: char| !character.is_alphanumeric());
                    if name.is_empty() || name == "and" || name == "adr" {
                        continue;
                    }
                    if !name
                        .trim_start_matches("adr")
                        .trim_start_matches(['-', '#'])
                        .starts_with(char::is_numeric)
                    {
                        return references;
                    }
                    references.push(Reference::Name(name.trim_end_matches(".md").to_owned()));
                    // A title follows, and it can start with a number.
                    if word.ends_with(['.', ':']) {
                        return references;
                    }
                }
            }
            _ => {}
        }
    }
    references
}

pub(super) struct ReferenceResolver<'a> {
    files: &'a [RecordFile],
    indexes_by_stem: HashMap<&'a str, Vec<usize>>,
    indexes_by_number: HashMap<u16, Vec<usize>>,
}

impl<'a> ReferenceResolver<'a> {
    pub(super) fn new(files: &'a [RecordFile]) -> Self {
        let mut resolver = Self { files, indexes_by_stem: HashMap::new(), indexes_by_number: HashMap::new() };
        for (index, file) in files.iter().enumerate() {
            resolver.indexes_by_stem.entry(&file.stem).or_default().push(index);
            if let Some(number) = file.get_number() {
                resolver.indexes_by_number.entry(number).or_default().push(index);
            }
        }
        resolver
    }

    /// Returns the index of the other record that `reference` names in the file at `index`, unless it is ambiguous.
    pub(super) fn resolve_reference(&self, index: usize, reference: &Reference) -> Option<usize> {
        let directory = get_parent_directory(&self.files[index].real_path);
        let other_index = match reference {
            Reference::Name(name) => {
                let candidates = self.list_candidates(name);
                if let [only_index] = candidates {
                    Some(*only_index)
                } else {
                    self.select_in_directory(candidates, directory)
                }
            }
            Reference::Link(destination) => self.resolve_link(directory, destination),
        };
        other_index.filter(|&other_index| other_index != index)
    }

    fn resolve_link(&self, directory: &Path, destination: &str) -> Option<usize> {
        let destination = PathBuf::from(destination.replace('\\', "/"));
        let stem = destination.file_stem()?.to_string_lossy().to_lowercase();
        if destination.has_root() || destination.to_string_lossy().contains("://") {
            // The end of a URL, or of a path from the repo's root, must match the record's directory and name.
            let directory_name = get_parent_directory(&destination).file_name()?;
            let candidates = self.indexes_by_stem.get(stem.as_str())?;
            return self.select_in_directory(candidates, &directory.with_file_name(directory_name));
        }
        let target_directory = directory.join(get_parent_directory(&destination)).canonicalize().ok()?;
        self.select_in_directory(self.list_candidates(&stem), &target_directory)
    }

    /// The number also finds a record whose file was renamed after the reference was written.
    fn list_candidates(&self, name: &str) -> &[usize] {
        if let Some(indexes) = self.indexes_by_stem.get(name) {
            return indexes;
        }
        match parse_record_number(name) {
            Some(number) => self.indexes_by_number.get(&number).map_or_default(Vec::as_slice),
            None => &[],
        }
    }

    fn select_in_directory(&self, candidates: &[usize], directory: &Path) -> Option<usize> {
        let mut indexes = candidates.to_vec();
        indexes.retain(|&index| get_parent_directory(&self.files[index].real_path) == directory);
        if indexes.len() == 1 { indexes.pop() } else { None }
    }
}
