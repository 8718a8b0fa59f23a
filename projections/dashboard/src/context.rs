//! The inputs of one page.

use view_support::session::{self, Fact};
use view_support::{Filter, Request, ledger};

#[derive(Debug)]
pub(crate) struct Project {
    pub(crate) key: String,
    /// The short name, or the key if another project has the same name.
    pub(crate) name: String,
    pub(crate) question_count: usize,
}

#[derive(Debug)]
pub(crate) struct PageContext<'a> {
    pub(crate) request: &'a Request,
    pub(crate) page_name: &'a str,
    pub(crate) facts: Vec<Fact>,
    /// Sorted by name.
    pub(crate) projects: Vec<Project>,
}

impl<'a> PageContext<'a> {
    pub(crate) fn new(request: &'a Request, page_name: &'a str) -> Self {
        Self { request, page_name, facts: session::facts(), projects: list_projects() }
    }

    pub(crate) fn find_project(&self, project_key: &str) -> Option<&Project> {
        self.projects.iter().find(|project| project.key == project_key)
    }

    /// Returns the project that the page is about.
    pub(crate) fn get_project(&self) -> Option<&Project> {
        self.find_project(self.request.get_option("project")?)
    }

    pub(crate) fn require_project(&self) -> Result<&Project, String> {
        self.get_project().ok_or_else(|| format!("page {} needs the option `project`", self.page_name))
    }

    /// Starts at 1.
    pub(crate) fn get_page_number(&self) -> usize {
        let text = self.request.get_option("page-number").unwrap_or_default();
        text.parse().unwrap_or(1)
    }

    pub(crate) fn count_questions(&self) -> usize {
        self.projects.iter().map(|project| project.question_count).sum()
    }

    pub(crate) fn list_facts(&self, name: &str) -> Vec<&Fact> {
        self.facts.iter().filter(|fact| fact.name == name).collect()
    }

    pub(crate) fn find_fact_value(&self, name: &str) -> Option<&str> {
        let fact = self.facts.iter().find(|fact| fact.name == name)?;
        Some(&fact.value)
    }

    pub(crate) fn has_fact(&self, name: &str) -> bool {
        self.find_fact_value(name).is_some()
    }
}

fn list_projects() -> Vec<Project> {
    let mut projects = Vec::new();
    for key in ledger::projects() {
        let question_count = Filter::escalations().count_entries(&key);
        projects.push(Project { name: ledger::project_name(&key), key, question_count });
    }
    projects.sort_by(|left, right| left.name.cmp(&right.name));
    for namesakes in projects.chunk_by_mut(|left, right| left.name == right.name) {
        if namesakes.len() > 1 {
            for project in namesakes {
                project.name = project.key.clone();
            }
        }
    }
    projects
}
