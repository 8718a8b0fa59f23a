//! Lookup in the host's facts about the session.

use view_support::session::{self, Fact};

pub(crate) struct Facts(Vec<Fact>);

impl Facts {
    pub(crate) fn fetch() -> Self {
        Self(session::facts())
    }

    pub(crate) fn is_second_part(&self) -> bool {
        self.get_value("part") == Some("2")
    }

    pub(crate) fn iter_facts(&self, name: &str) -> impl Iterator<Item = &Fact> {
        self.0.iter().filter(move |fact| fact.name == name)
    }

    pub(crate) fn get_value(&self, name: &str) -> Option<&str> {
        Some(&self.iter_facts(name).next()?.value)
    }

    pub(crate) fn get_subject_value(&self, name: &str, subject: &str) -> Option<&str> {
        let fact = self.iter_facts(name).find(|fact| fact.subject.as_deref() == Some(subject))?;
        Some(&fact.value)
    }
}
