//! The structure of a Markdown file: its front matter, title and sections.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

const DECISION_HEADINGS: [&str; 6] =
    ["decision", "decision outcome", "decisions", "the decision", "decision and rationale", "outcome"];
/// Such a heading is never a title.
const SECTION_HEADINGS: [&str; 4] = ["status", "context", "context and problem statement", "consequences"];

#[derive(Debug)]
pub(super) struct Section {
    pub(super) heading: String,
    /// The heading in lower case, without a number before it or a colon after it.
    pub(super) name: String,
    level: HeadingLevel,
    pub(super) start_offset: usize,
    /// Includes the subsections.
    pub(super) content_range: Range<usize>,
}

impl Section {
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.start_offset < other.content_range.end && other.start_offset < self.content_range.end
    }
}

#[derive(Debug)]
pub(super) struct Document<'a> {
    pub(super) front_matter: &'a str,
    /// The text after the front matter, to which all offsets refer.
    text: &'a str,
    pub(super) title: Option<Section>,
    sections: Vec<Section>,
    /// Sorted.
    code_and_comment_ranges: Vec<Range<usize>>,
    /// Sorted.
    comment_ranges: Vec<Range<usize>>,
}

impl<'a> Document<'a> {
    pub(super) fn parse(file_text: &'a str) -> Self {
        let (front_matter, text) = split_front_matter(file_text);
        let mut document = Self {
            front_matter,
            text,
            title: None,
            sections: Vec::new(),
            code_and_comment_ranges: Vec::new(),
            comment_ranges: Vec::new(),
        };
        let mut heading = String::new();
        for (event, range) in Parser::new(text).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { .. }) => heading.clear(),
                Event::Text(fragment) | Event::Code(fragment) => heading.push_str(&fragment),
                Event::SoftBreak => heading.push(' '),
                Event::End(TagEnd::Heading(level)) => document.add_section(heading.trim(), level, range),
                Event::Start(Tag::CodeBlock(_)) => document.code_and_comment_ranges.push(range),
                // A title such as `Use Option<T>` contains what parses as a tag.
                Event::InlineHtml(html) if !html.starts_with("<!--") => heading.push_str(&html),
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => document.add_comment(range),
                _ => {}
            }
        }
        document.extract_title();
        document
    }

    fn add_section(&mut self, heading: &str, level: HeadingLevel, heading_range: Range<usize>) {
        // Ends the open sections of this level or below. Earlier ones have ended already.
        for section in self.sections.iter_mut().rev() {
            if section.level >= level {
                section.content_range.end = section.content_range.end.min(heading_range.start);
            }
            if section.level <= level {
                break;
            }
        }
        let name = heading.trim_start_matches(|character: char| !character.is_alphabetic());
        self.sections.push(Section {
            heading: heading.to_owned(),
            name: name.trim_end_matches(':').to_lowercase(),
            level,
            start_offset: heading_range.start,
            content_range: heading_range.end..self.text.len(),
        });
    }

    /// Ignores HTML that does not start with a comment.
    fn add_comment(&mut self, range: Range<usize>) {
        let html = &self.text[range.clone()];
        if html.trim_start().starts_with("<!--")
            && let Some(offset) = html.find("-->")
        {
            let comment_range = range.start..range.start + offset + "-->".len();
            self.code_and_comment_ranges.push(comment_range.clone());
            self.comment_ranges.push(comment_range);
        }
    }

    /// The title is the first heading of the highest level.
    fn extract_title(&mut self) {
        let first_highest = self.sections.iter().enumerate().min_by_key(|(_, section)| section.level);
        if let Some((index, section)) = first_highest
            && !SECTION_HEADINGS.contains(&section.name.as_str())
            && !DECISION_HEADINGS.contains(&section.name.as_str())
        {
            self.title = Some(self.sections.remove(index));
            self.sections.drain(..index);
        }
    }

    pub(super) fn iter_sections(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter()
    }

    pub(super) fn find_decision(&self) -> Option<&Section> {
        let sections =
            self.iter_sections().filter(|section| DECISION_HEADINGS.contains(&section.name.as_str()));
        sections.min_by_key(|section| section.level)
    }

    pub(super) fn get_content(&self, section: &Section) -> String {
        remove_ranges(self.text, section.content_range.clone(), &self.comment_ranges)
    }

    pub(super) fn get_text_after_title(&self) -> String {
        let start_offset = self.title.as_ref().map_or(0, |title| title.content_range.start);
        remove_ranges(self.text, start_offset..self.text.len(), &self.comment_ranges)
    }

    /// Returns the prose before the first section.
    pub(super) fn get_preamble(&self) -> String {
        self.get_prose(0..self.sections.first().map_or(self.text.len(), |section| section.start_offset))
    }

    pub(super) fn get_all_prose(&self) -> String {
        self.get_prose(0..self.text.len())
    }

    /// Returns the text in `range` without code blocks and comments, which can contain examples of metadata.
    pub(super) fn get_prose(&self, range: Range<usize>) -> String {
        remove_ranges(self.text, range, &self.code_and_comment_ranges)
    }
}

/// The parser's own option would also take two rules in the middle of a file for front matter.
fn split_front_matter(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let mut lines = text.split_inclusive('\n');
    let first_line = lines.next().unwrap_or_default();
    if first_line.trim_end() != "---" {
        return ("", text);
    }
    let mut offset = first_line.len();
    for line in lines {
        if line.trim_end() == "---" {
            return (&text[first_line.len()..offset], &text[offset + line.len()..]);
        }
        offset += line.len();
    }
    ("", text)
}

/// Returns `range` of `text` without the sorted `excluded_ranges` that it contains.
fn remove_ranges(text: &str, range: Range<usize>, excluded_ranges: &[Range<usize>]) -> String {
    let mut remaining_text = String::new();
    let mut offset = range.start;
    let first_index = excluded_ranges.partition_point(|excluded| excluded.start < range.start);
    for excluded in excluded_ranges[first_index..].iter().take_while(|excluded| excluded.end <= range.end) {
        remaining_text.push_str(&text[offset..excluded.start.max(offset)]);
        offset = offset.max(excluded.end);
    }
    remaining_text.push_str(&text[offset..range.end.max(offset)]);
    remaining_text
}
