//! A plugin's test cases: `test/` itself, and each of its subdirectories that has a case's file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use super::fixture::Fixture;
use crate::util::error::{Context, Error, Result, WithHint};
use crate::util::fs::{get_file_name, list_directory, read_bounded, read_text};
use crate::util::limits::{MAX_CHARTER_BYTES, MAX_COMPONENT_BYTES, MAX_CONFIG_BYTES};
use crate::util::suggestion::format_suggestion;

pub(super) const TEST_DIRECTORY: &str = "test";
pub(super) const MAX_FIXTURE_BYTES: usize = MAX_COMPONENT_BYTES;
/// The name of the case in `test/` itself.
const DEFAULT_CASE_NAME: &str = "default";
const EXPECTED_FILE_NAME: &str = "expected.txt";
const LOG_FILE_NAME: &str = "log.ndjson";
const CHARTER_FILE_NAME: &str = "CHARTER.md";
const SETTINGS_FILE_NAME: &str = "case.toml";
const CASE_FILE_NAMES: [&str; 4] = [EXPECTED_FILE_NAME, LOG_FILE_NAME, CHARTER_FILE_NAME, SETTINGS_FILE_NAME];

/// The parameters of a run, from `case.toml` or from the command line.
#[derive(Debug)]
pub(crate) struct CaseSettings {
    pub(crate) budget_bytes: Option<usize>,
    pub(crate) unix_seconds: Option<i64>,
    pub(crate) options: BTreeMap<String, String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    #[serde(rename = "budget")]
    budget_bytes: Option<usize>,
    /// A TOML date-time or a string.
    #[serde(rename = "now")]
    time: Option<toml::Value>,
    #[serde(rename = "options", default)]
    options: BTreeMap<String, toml::Value>,
}

#[derive(Debug)]
pub(super) struct TestCase {
    name: String,
    plugin_directory: PathBuf,
    /// Relative to `plugin_directory`.
    case_directory: PathBuf,
}

impl TestCase {
    /// Returns a path that is relative to the plugin's directory.
    pub(super) fn get_expected_path(&self) -> PathBuf {
        self.case_directory.join(EXPECTED_FILE_NAME)
    }

    fn has_file(&self, file_name: &str) -> bool {
        self.plugin_directory.join(&self.case_directory).join(file_name).exists()
    }

    /// Returns the relative path of the case's own `file_name`, or else of the one in `test/`.
    fn resolve_shared_file(&self, file_name: &str) -> PathBuf {
        if self.has_file(file_name) {
            return self.case_directory.join(file_name);
        }
        Path::new(TEST_DIRECTORY).join(file_name)
    }

    pub(super) fn read_fixture(&self, settings: &CaseSettings) -> Result<Fixture> {
        let mut fixture = Fixture::from_sample_log();
        fixture.log_path = self.resolve_shared_file(LOG_FILE_NAME);
        if let Some(log) = read_bounded(&self.plugin_directory.join(&fixture.log_path), MAX_FIXTURE_BYTES)? {
            fixture.log = log;
        }
        let charter_path = self.plugin_directory.join(self.resolve_shared_file(CHARTER_FILE_NAME));
        fixture.charter = read_bounded(&charter_path, MAX_CHARTER_BYTES)?;
        fixture.budget_bytes = settings.budget_bytes;
        fixture.unix_seconds = settings.unix_seconds;
        Ok(fixture)
    }

    /// Reads `case.toml`. `overrides` take precedence over it.
    pub(super) fn read_settings(&self, overrides: &CaseSettings) -> Result<CaseSettings> {
        let path = self.case_directory.join(SETTINGS_FILE_NAME);
        let text = read_text(&self.plugin_directory.join(&path), MAX_CONFIG_BYTES)?.unwrap_or_default();
        let mut settings = parse_settings(&text).with_context(|| format!("{} is invalid", path.display()))?;
        settings.budget_bytes = overrides.budget_bytes.or(settings.budget_bytes);
        settings.unix_seconds = overrides.unix_seconds.or(settings.unix_seconds);
        settings.options.extend(overrides.options.clone());
        Ok(settings)
    }
}

fn parse_settings(text: &str) -> Result<CaseSettings> {
    let file: CaseFile = toml::from_str(text)?;
    let mut settings =
        CaseSettings { budget_bytes: file.budget_bytes, unix_seconds: None, options: BTreeMap::new() };
    if let Some(value) = &file.time {
        let time: Timestamp = format_toml_value(value)
            .parse()
            .context("`now` is not a time with an offset")
            .with_hint("for example, now = 2026-03-20T18:00:00Z")?;
        settings.unix_seconds = Some(time.as_second());
    }
    for (name, value) in file.options {
        settings.options.insert(name, format_toml_value(&value));
    }
    Ok(settings)
}

fn format_toml_value(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Datetime(time) => time.to_string(),
        _ => value.to_string(),
    }
}

/// Returns the cases that have one of `names`, or all cases if `names` is empty.
pub(super) fn select_cases(plugin_directory: &Path, names: &[String]) -> Result<Vec<TestCase>> {
    let mut cases = list_cases(plugin_directory)?;
    for name in names {
        if !cases.iter().any(|case| case.name == *name) {
            let hint = format_suggestion(name, cases.iter().map(|case| case.name.as_str()), "");
            return Err(Error::new_usage(format!("{TEST_DIRECTORY}/ has no case {name}")).with_hint(hint));
        }
    }
    if !names.is_empty() {
        cases.retain(|case| names.contains(&case.name));
    }
    Ok(cases)
}

fn list_cases(plugin_directory: &Path) -> Result<Vec<TestCase>> {
    let mut cases = Vec::new();
    for path in list_directory(&plugin_directory.join(TEST_DIRECTORY))? {
        let name = get_file_name(&path);
        let case = TestCase {
            name: name.to_owned(),
            plugin_directory: plugin_directory.to_owned(),
            case_directory: Path::new(TEST_DIRECTORY).join(name),
        };
        if CASE_FILE_NAMES.iter().any(|file_name| case.has_file(file_name)) {
            cases.push(case);
        }
    }
    let default_case = TestCase {
        name: DEFAULT_CASE_NAME.to_owned(),
        plugin_directory: plugin_directory.to_owned(),
        case_directory: TEST_DIRECTORY.into(),
    };
    // A log or a charter in `test/` can exist only for the other cases to share.
    if cases.is_empty()
        || default_case.has_file(EXPECTED_FILE_NAME)
        || default_case.has_file(SETTINGS_FILE_NAME)
    {
        cases.insert(0, default_case);
    }
    Ok(cases)
}
