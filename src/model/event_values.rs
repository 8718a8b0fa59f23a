//! The enumerated fields of an event.

use serde::{Serialize, Serializer};

/// The index stores the discriminants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EventKind {
    Decision,
    OpenItem,
    Handoff,
    Note,
}

impl EventKind {
    /// In the order of the discriminants.
    pub(crate) const ALL: [Self; 4] = [Self::Decision, Self::OpenItem, Self::Handoff, Self::Note];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Decision => "decision",
            Self::OpenItem => "open-item",
            Self::Handoff => "handoff",
            Self::Note => "note",
        }
    }

    pub(crate) fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.as_str() == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Risk {
    Low,
    Escalate,
    /// A value from another tool or release, which must round-trip.
    Other(String),
}

impl Risk {
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Low => "low",
            Self::Escalate => "escalate",
            Self::Other(name) => name,
        }
    }
}

impl From<&str> for Risk {
    fn from(name: &str) -> Self {
        match name {
            "low" => Self::Low,
            "escalate" => Self::Escalate,
            _ => Self::Other(name.to_owned()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Open,
    Closed,
    Promoted,
    /// A value from another tool or release, which must round-trip.
    Other(String),
}

impl Status {
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Open => "open",
            Self::Closed => "closed",
            Self::Promoted => "promoted",
            Self::Other(name) => name,
        }
    }
}

impl From<&str> for Status {
    fn from(name: &str) -> Self {
        match name {
            "open" => Self::Open,
            "closed" => Self::Closed,
            "promoted" => Self::Promoted,
            _ => Self::Other(name.to_owned()),
        }
    }
}

impl Serialize for EventKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl Serialize for Risk {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
