//! What a plugin declares about itself: a description, a version and typed options.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::util::error::{Context, Error, Result};
use crate::util::fs::{format_read_error, open_regular_file};
use crate::util::limits::MAX_CONFIG_BYTES;
use crate::util::suggestion::format_suggestion;
use crate::util::text::format_headline;

/// The first line of a template's leading comment, if the rest of that comment is a manifest.
const TEMPLATE_MARKER: &str = "manifest";
/// The name of the component's custom section, after its length.
const SECTION_PREFIX: &[u8] = b"\x11director-manifest";
const CUSTOM_SECTION_ID: u8 = 0;
const COMPONENT_HEADER_BYTES: i64 = 8;
const MAX_QUOTED_VALUE_CHARS: usize = 40;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ViewManifest {
    #[serde(rename = "description")]
    pub(crate) description: Option<String>,
    #[serde(rename = "version")]
    pub(crate) version: Option<String>,
    /// If `None`, the view accepts any option, as a string.
    #[serde(rename = "options")]
    pub(crate) options: Option<BTreeMap<String, OptionDeclaration>>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OptionDeclaration {
    #[serde(rename = "default")]
    pub(crate) default_value: OptionValue,
    #[serde(rename = "description")]
    pub(crate) description: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, expecting = "`default` must be a string, an integer, a float or a boolean")]
pub(crate) enum OptionValue {
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(String),
}

impl OptionValue {
    pub(crate) fn get_type_name(&self) -> &'static str {
        match self {
            Self::Boolean(_) => "boolean",
            Self::Integer(_) => "integer",
            Self::Float(_) => "float",
            Self::String(_) => "string",
        }
    }

    /// Parses `text` as a value of the same type as this one.
    fn parse_same_type(&self, text: &str) -> Option<Self> {
        let value = match self {
            Self::Boolean(_) => Self::Boolean(text.parse().ok()?),
            Self::Integer(_) => Self::Integer(text.parse().ok()?),
            Self::Float(_) => Self::Float(text.parse().ok()?),
            Self::String(_) => Self::String(text.to_owned()),
        };
        Some(value)
    }
}

impl std::fmt::Display for OptionValue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Boolean(value) => value.fmt(formatter),
            Self::Integer(value) => value.fmt(formatter),
            Self::Float(value) => value.fmt(formatter),
            Self::String(value) => value.fmt(formatter),
        }
    }
}

impl ViewManifest {
    /// A built-in view has no options.
    pub(super) fn for_builtin(description: &str) -> Self {
        Self { description: Some(description.to_owned()), version: None, options: Some(BTreeMap::new()) }
    }

    pub(super) fn from_template(source: &str, path: &Path) -> Result<Self> {
        match find_manifest_comment(source) {
            Some(text) => Self::parse(text, path),
            None => Ok(Self::default()),
        }
    }

    pub(super) fn from_component(path: &Path) -> Result<Self> {
        let (file, _) = open_regular_file(path).with_context(|| format_read_error(path))?;
        // The search ends at the end of the file or at a malformed section, which the compiler reports.
        match read_manifest_section(BufReader::new(file)) {
            Ok(bytes) => Self::parse(&String::from_utf8_lossy(&bytes), path),
            Err(_) => Ok(Self::default()),
        }
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        toml::from_str(text).with_context(|| format!("the manifest of {} is invalid", path.display()))
    }

    /// Returns `options` with their declared types, and the defaults of the others.
    pub(super) fn resolve_options(
        &self,
        options: &BTreeMap<String, String>,
    ) -> Result<BTreeMap<String, OptionValue>> {
        let mut values = BTreeMap::new();
        let Some(declarations) = &self.options else {
            for (name, text) in options {
                values.insert(name.clone(), OptionValue::String(text.clone()));
            }
            return Ok(values);
        };
        for (name, declaration) in declarations {
            values.insert(name.clone(), declaration.default_value.clone());
        }
        for (name, text) in options {
            let Some(value) = values.get_mut(name) else {
                let known_names = declarations.keys().map(String::as_str);
                let hint =
                    format_suggestion(name, known_names, "`director view NAME --help` lists the options");
                let message = format!("unknown option \"{}\"", format_headline(name, MAX_QUOTED_VALUE_CHARS));
                return Err(Error::new_usage(message).with_hint(hint));
            };
            let Some(parsed_value) = value.parse_same_type(text) else {
                return Err(Error::new_usage(format!(
                    "option {name} has the type {}, and cannot be \"{}\" (the default is {value})",
                    value.get_type_name(),
                    format_headline(text, MAX_QUOTED_VALUE_CHARS)
                )));
            };
            *value = parsed_value;
        }
        Ok(values)
    }
}

fn find_manifest_comment(source: &str) -> Option<&str> {
    let (comment, _) = source.trim_start().strip_prefix("{#")?.split_once("#}")?;
    let (first_line, text) = comment.trim_matches(['-', '+']).split_once('\n')?;
    if first_line.trim() != TEMPLATE_MARKER {
        return None;
    }
    Some(text)
}

/// Appends the manifest `text`, which was read from `path`, to `component` as a custom section.
pub(super) fn embed_manifest(component: &mut Vec<u8>, text: &str, path: &Path) -> Result<()> {
    ViewManifest::parse(text, path)?;
    let payload = [SECTION_PREFIX, text.as_bytes()].concat();
    component.push(CUSTOM_SECTION_ID);
    // Postcard prefixes bytes with their LEB128 length, as WebAssembly does.
    component.extend(postcard::to_vec(&payload)?);
    Ok(())
}

/// Seeks from section to section, since a component can have tens of megabytes.
fn read_manifest_section(mut reader: BufReader<std::fs::File>) -> io::Result<Vec<u8>> {
    reader.seek_relative(COMPONENT_HEADER_BYTES)?;
    loop {
        let section_id = read_byte(&mut reader)?;
        let byte_count = read_leb128(&mut reader)?;
        if section_id != CUSTOM_SECTION_ID || byte_count as usize > MAX_CONFIG_BYTES {
            reader.seek_relative(byte_count.into())?;
            continue;
        }
        let mut payload = vec![0; byte_count as usize];
        reader.read_exact(&mut payload)?;
        match payload.strip_prefix(SECTION_PREFIX) {
            Some(bytes) => return Ok(bytes.to_vec()),
            None if payload.is_empty() => return Err(io::ErrorKind::InvalidData.into()),
            None => {}
        }
    }
}

fn read_byte(reader: &mut impl Read) -> io::Result<u8> {
    let mut buffer = [0];
    reader.read_exact(&mut buffer)?;
    Ok(buffer[0])
}

fn read_leb128(reader: &mut impl Read) -> io::Result<u32> {
    let mut number = 0;
    for shift in (0..u32::BITS).step_by(7) {
        let byte = read_byte(reader)?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}
