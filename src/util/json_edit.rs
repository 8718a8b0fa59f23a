//! Edits JSON as text, so that the rest of the file keeps its bytes.
//!
//! Removing the child that was appended last restores the original text.

use std::fmt;
use std::ops::Range;

use serde::Serialize;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::error::{Context, Result};
use super::json_comments::{find_comments, mask_comments};
use super::sanitize::BYTE_ORDER_MARK;

const DEFAULT_INDENT: &str = "  ";

/// Values are addressed by JSON pointers, without `~` escapes.
#[derive(Debug)]
pub(crate) struct JsonDocument {
    text: String,
    /// `text` with spaces in place of comments, if the document may have any.
    masked_text: Option<String>,
}

/// The location of an object's member or an array's element.
struct ChildSpan {
    /// The member's name, or the element's index.
    name: String,
    start_offset: usize,
    value_range: Range<usize>,
}

/// Where a new child goes, and the text around it.
struct Insertion {
    range: Range<usize>,
    separator: &'static str,
    leading_whitespace: String,
    trailing_whitespace: String,
}

impl JsonDocument {
    pub(crate) fn new(text: String) -> Self {
        Self { text, masked_text: None }
    }

    /// Accepts `//` and `/* */` comments, which appending and removing preserve.
    pub(crate) fn with_comments(text: String) -> Self {
        Self { masked_text: Some(mask_comments(&text)), text }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    pub(crate) fn parse_value(&self) -> Result<Value> {
        Ok(serde_json::from_str(self.get_trimmed_text())?)
    }

    pub(crate) fn get_raw_value(&self, pointer: &str) -> Result<&str> {
        Ok(&self.text[self.find_value_range(pointer)?])
    }

    pub(crate) fn replace_value(&mut self, pointer: &str, json: &str) -> Result<()> {
        let range = self.find_value_range(pointer)?;
        self.replace_range(range, json);
        Ok(())
    }

    /// Appends `value` to the container at `pointer`, formatted like its siblings. A member needs a `name`.
    pub(crate) fn append_child(&mut self, pointer: &str, name: Option<&str>, value: &Value) -> Result<()> {
        let indent = self.detect_indent()?;
        let insertion = self.plan_insertion(self.find_value_range(pointer)?, indent.as_deref())?;
        let mut new_text = format!("{}{}", insertion.separator, insertion.leading_whitespace);
        if let Some(name) = name {
            new_text.push_str(&format!("{}: ", Value::from(name)));
        }
        if let Some(indent) = indent
            && let Some((_, child_indent)) = insertion.leading_whitespace.rsplit_once('\n')
        {
            let line_prefix = format!("{}{child_indent}", self.detect_line_ending());
            new_text.push_str(&format_indented(value, &indent)?.replace('\n', &line_prefix));
        } else {
            new_text.push_str(&value.to_string());
        }
        new_text.push_str(&insertion.trailing_whitespace);
        let comments = self.collect_comments(insertion.range.clone());
        self.replace_range(insertion.range, &format!("{comments}{new_text}"));
        Ok(())
    }

    pub(crate) fn remove_value(&mut self, pointer: &str) -> Result<()> {
        let (parent_pointer, name) = pointer.rsplit_once('/').context("the root value cannot be removed")?;
        let container = self.find_value_range(parent_pointer)?;
        let children = self.list_children(container.clone())?;
        let index = children.iter().rposition(|child| child.name == name);
        let index = index.with_context(|| format_missing_value(pointer))?;
        let range = if index > 0 {
            children[index - 1].value_range.end..children[index].value_range.end
        } else if let Some(next_child) = children.get(1) {
            children[0].start_offset..next_child.start_offset
        } else {
            container.start + 1..container.end - 1
        };
        let comments = self.collect_comments(range.clone());
        self.replace_range(range, &comments);
        Ok(())
    }

    fn replace_range(&mut self, range: Range<usize>, new_text: &str) {
        self.text.replace_range(range, new_text);
        if self.masked_text.is_some() {
            self.masked_text = Some(mask_comments(&self.text));
        }
    }

    /// Returns the comments in `range`, each with the whitespace before it, and with a line comment's ending.
    fn collect_comments(&self, range: Range<usize>) -> String {
        let text = &self.text[range];
        let mut comments = String::new();
        for comment_range in find_comments(text) {
            let start = text[..comment_range.start].trim_ascii_end().len();
            comments.push_str(&text[start..comment_range.end]);
            if text[comment_range].starts_with("//") {
                comments.push_str(self.detect_line_ending());
            }
        }
        comments
    }

    fn get_json_text(&self) -> &str {
        self.masked_text.as_deref().unwrap_or(&self.text)
    }

    fn plan_insertion(&self, container: Range<usize>, indent: Option<&str>) -> Result<Insertion> {
        if let Some(last_child) = self.list_children(container.clone())?.last() {
            return Ok(Insertion {
                range: last_child.value_range.end..last_child.value_range.end,
                separator: ",",
                leading_whitespace: self.get_preceding_whitespace(last_child.start_offset).to_owned(),
                trailing_whitespace: String::new(),
            });
        }
        let mut insertion = Insertion {
            range: container.start + 1..container.end - 1,
            separator: "",
            leading_whitespace: String::new(),
            trailing_whitespace: String::new(),
        };
        if let Some(indent) = indent {
            let line_prefix = self.get_line_prefix(container.start);
            insertion.leading_whitespace = format!("{line_prefix}{indent}");
            insertion.trailing_whitespace = line_prefix;
        }
        Ok(insertion)
    }

    fn get_trimmed_text(&self) -> &str {
        self.get_json_text().trim_start_matches(BYTE_ORDER_MARK).trim_ascii()
    }

    /// Returns the range of `slice`, which must be borrowed from this document.
    fn get_byte_range(&self, slice: &str) -> Range<usize> {
        let start = slice.as_ptr().addr() - self.get_json_text().as_ptr().addr();
        start..start + slice.len()
    }

    fn list_children(&self, container: Range<usize>) -> Result<Vec<ChildSpan>> {
        let mut deserializer = serde_json::Deserializer::from_str(&self.get_json_text()[container]);
        let mut children = Vec::new();
        for (index, (key, value)) in deserializer.deserialize_any(ChildrenVisitor)?.into_iter().enumerate() {
            let name = match key {
                Some(key) => serde_json::from_str(key.get())?,
                None => index.to_string(),
            };
            let start_offset = self.get_byte_range(key.unwrap_or(value).get()).start;
            children.push(ChildSpan { name, start_offset, value_range: self.get_byte_range(value.get()) });
        }
        Ok(children)
    }

    /// Of two members with one name, returns the last, which is the one that agent clients read.
    fn find_value_range(&self, pointer: &str) -> Result<Range<usize>> {
        let mut range = self.get_byte_range(self.get_trimmed_text());
        for name in pointer.split('/').skip(1) {
            let child = self.list_children(range)?.into_iter().rfind(|child| child.name == name);
            range = child.with_context(|| format_missing_value(pointer))?.value_range;
        }
        Ok(range)
    }

    fn get_preceding_whitespace(&self, offset: usize) -> &str {
        let start = self.text[..offset].trim_ascii_end().len();
        &self.text[start..offset]
    }

    fn detect_line_ending(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// Returns a line ending followed by the indentation of the line that contains `offset`.
    fn get_line_prefix(&self, offset: usize) -> String {
        let line = self.text[..offset].rsplit('\n').next().unwrap_or_default();
        let indent_length = line.len() - line.trim_ascii_start().len();
        format!("{}{}", self.detect_line_ending(), &line[..indent_length])
    }

    /// Returns one level of indentation, or `None` if the document is written on one line.
    fn detect_indent(&self) -> Result<Option<String>> {
        let children = self.list_children(self.find_value_range("")?)?;
        let Some(first_child) = children.first() else {
            return Ok(Some(DEFAULT_INDENT.to_owned()));
        };
        let whitespace = self.get_preceding_whitespace(first_child.start_offset);
        Ok(whitespace.rsplit_once('\n').map(|(_, indent)| indent.to_owned()))
    }
}

fn format_missing_value(pointer: &str) -> String {
    format!("the document has no value at {pointer}")
}

fn format_indented(value: &Value, indent: &str) -> Result<String> {
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
    value.serialize(&mut serializer)?;
    Ok(String::from_utf8(serializer.into_inner())?)
}

/// Collects the unparsed keys and values of an object or an array.
struct ChildrenVisitor;

impl<'de> Visitor<'de> for ChildrenVisitor {
    type Value = Vec<(Option<&'de RawValue>, &'de RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry()? {
            members.push((Some(key), value));
        }
        Ok(members)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Self::Value, A::Error> {
        let mut elements = Vec::new();
        while let Some(value) = sequence.next_element()? {
            elements.push((None, value));
        }
        Ok(elements)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each case is the original text and the text after `"b": [1]` is appended to the root.
    const APPEND_CASES: [(&str, &str); 5] = [
        ("{}", "{\n  \"b\": [\n    1\n  ]\n}"),
        ("{\"a\":1.50}", "{\"a\":1.50,\"b\": [1]}"),
        ("{\n\t\"a\": 1\n}\n", "{\n\t\"a\": 1,\n\t\"b\": [\n\t\t1\n\t]\n}\n"),
        ("{\r\n \"a\": 1\r\n}", "{\r\n \"a\": 1,\r\n \"b\": [\r\n  1\r\n ]\r\n}"),
        ("\u{feff}{ \"a\": \"\\u00e9\" }", "\u{feff}{ \"a\": \"\\u00e9\", \"b\": [1] }"),
    ];

    #[test]
    fn append_follows_existing_format_and_remove_restores_bytes() {
        for (original, expected) in APPEND_CASES {
            let mut document = JsonDocument::new(original.to_owned());
            document.append_child("", Some("b"), &json!([1])).unwrap();
            assert_eq!(document.as_str(), expected);
            document.remove_value("/b").unwrap();
            assert_eq!(document.as_str(), original);
        }
    }

    #[test]
    fn remove_handles_first_middle_and_last_element() {
        for (pointer, expected) in [("/0", "[2, 3]"), ("/1", "[1, 3]"), ("/2", "[1, 2]")] {
            let mut document = JsonDocument::new("[1, 2, 3]".to_owned());
            document.remove_value(pointer).unwrap();
            assert_eq!(document.as_str(), expected);
        }
    }

    #[test]
    fn pointer_selects_last_duplicate_member() {
        let mut document = JsonDocument::new(r#"{"a": [1], "a": [2]}"#.to_owned());
        assert_eq!(document.get_raw_value("/a/0").unwrap(), "2");
        document.replace_value("/a/0", "3").unwrap();
        assert_eq!(document.as_str(), r#"{"a": [1], "a": [3]}"#);
    }

    #[test]
    fn missing_pointer_is_error() {
        let error = JsonDocument::new("{}".to_owned()).get_raw_value("/a").unwrap_err();
        assert_eq!(error.to_string(), "the document has no value at /a");
    }
}
