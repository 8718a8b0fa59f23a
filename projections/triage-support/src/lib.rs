//! Parses the host's triage facts, for the views that list them.

use view_support::session::Fact;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Duplicate,
    EndedBranch,
    RenamedFiles,
    MissingFiles,
}

impl Reason {
    /// In the order in which views list them.
    pub const ALL: [Self; 4] = [Self::Duplicate, Self::EndedBranch, Self::RenamedFiles, Self::MissingFiles];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Duplicate => "duplicate",
            Self::EndedBranch => "ended-branch",
            Self::RenamedFiles => "renamed-files",
            Self::MissingFiles => "missing-files",
        }
    }

    /// Returns the heading of a list of findings with this reason.
    pub fn get_title(self) -> &'static str {
        match self {
            Self::Duplicate => "near-duplicates",
            Self::EndedBranch => "old items of merged or deleted branches",
            Self::RenamedFiles => "decisions whose files were renamed",
            Self::MissingFiles => "decisions whose files no longer exist",
        }
    }
}

/// A live event that is probably stale. Each text is one line, and is not escaped for HTML.
#[derive(Clone, Debug)]
pub struct Finding {
    pub event_id: String,
    pub reason: Reason,
    /// For a near-duplicate, the event that stays live.
    pub related_id: Option<String>,
    pub evidence: String,
    /// The shell command that retires or corrects the event.
    pub command: String,
}

/// Returns the project's findings, sorted by reason and then by id.
pub fn parse_findings(facts: &[Fact], project_key: &str) -> Vec<Finding> {
    facts.iter().filter_map(|fact| parse_finding(fact, project_key)).collect()
}

fn parse_finding(fact: &Fact, project_key: &str) -> Option<Finding> {
    let mut lines = fact.value.split('\n');
    if fact.name != "triage-finding" || lines.next()? != project_key {
        return None;
    }
    let reason_name = lines.next()?;
    let reason = Reason::ALL.into_iter().find(|reason| reason.as_str() == reason_name)?;
    let related_id = match lines.next()? {
        "" => None,
        id => Some(id.to_owned()),
    };
    let evidence = lines.next()?.to_owned();
    let command = lines.next()?.to_owned();
    Some(Finding { event_id: fact.subject.clone()?, reason, related_id, evidence, command })
}

/// Returns why the files of the project's decisions were not checked, if they were not.
pub fn find_skipped_check<'a>(facts: &'a [Fact], project_key: &str) -> Option<&'a str> {
    let fact = find_project_fact(facts, project_key)?;
    if fact.value.is_empty() {
        return None;
    }
    Some(&fact.value)
}

/// Returns whether the host has examined the project for this run.
pub fn is_examined(facts: &[Fact], project_key: &str) -> bool {
    find_project_fact(facts, project_key).is_some()
}

fn find_project_fact<'a>(facts: &'a [Fact], project_key: &str) -> Option<&'a Fact> {
    facts.iter().find(|fact| fact.name == "triage-project" && fact.subject.as_deref() == Some(project_key))
}
