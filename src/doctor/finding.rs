//! The results of the checks.

use serde::Serialize;

use crate::util::diagnostics::{Diagnostic, Level};
use crate::util::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Severity {
    #[serde(rename = "ok")]
    Ok,
    #[serde(rename = "warn")]
    Warning,
    /// No digest would arrive, or a log is corrupt.
    #[serde(rename = "fail")]
    Failure,
}

#[derive(Debug, Serialize)]
pub(crate) struct Finding {
    #[serde(rename = "level")]
    pub(crate) severity: Severity,
    #[serde(rename = "topic")]
    pub(crate) category: &'static str,
    /// Ends with the hints, if there are any.
    #[serde(rename = "text")]
    pub(crate) message: String,
}

#[derive(Debug, Default)]
pub(super) struct FindingCollector {
    /// The category of the running check.
    category: &'static str,
    findings: Vec<Finding>,
}

impl FindingCollector {
    pub(super) fn set_category(&mut self, category: &'static str) {
        self.category = category;
    }

    /// Adds an error of `check` as a failure, so that the remaining checks still run.
    pub(super) fn run_check(&mut self, category: &'static str, check: impl FnOnce(&mut Self) -> Result<()>) {
        self.set_category(category);
        if let Err(error) = check(self) {
            self.add(Severity::Failure, error.format_with_hints());
        }
    }

    pub(super) fn add(&mut self, severity: Severity, message: impl Into<String>) {
        self.findings.push(Finding { severity, category: self.category, message: message.into() });
    }

    /// Ignores the levels below `Warning`.
    pub(super) fn add_diagnostic(&mut self, diagnostic: &Diagnostic) {
        match diagnostic.level {
            Level::Debug | Level::Notice => {}
            Level::Warning => self.add(Severity::Warning, diagnostic.format_with_hints()),
            Level::Error => self.add(Severity::Failure, diagnostic.format_with_hints()),
        }
    }

    pub(super) fn count_findings(&self) -> usize {
        self.findings.len()
    }

    pub(super) fn into_findings(self) -> Vec<Finding> {
        self.findings
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::util::error::Error;

    #[test]
    fn failed_check_serializes_after_its_findings_with_documented_keys() {
        let mut findings = FindingCollector::default();
        findings.run_check("hub", |findings| {
            findings.add(Severity::Warning, "first");
            Err(Error::new("second").with_hint("retry"))
        });
        let expected = json!([
            {"level": "warn", "topic": "hub", "text": "first"},
            {"level": "fail", "topic": "hub", "text": "second; retry"},
        ]);
        assert_eq!(serde_json::to_value(findings.into_findings()).unwrap(), expected);
    }
}
