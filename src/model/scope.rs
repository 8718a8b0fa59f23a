//! The part of the hub that a request covers.

use super::names::{ProjectKey, WorkstreamId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Hub,
    Project(ProjectKey),
}

impl Scope {
    pub(crate) fn get_project_key(&self) -> Option<&ProjectKey> {
        match self {
            Self::Hub => None,
            Self::Project(project_key) => Some(project_key),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum WorkstreamFilter {
    All,
    /// One workstream's current id, followed by its earlier ids.
    Only(Vec<WorkstreamId>),
}

impl WorkstreamFilter {
    pub(crate) fn matches(&self, workstream_id: &WorkstreamId) -> bool {
        match self {
            Self::All => true,
            Self::Only(ids) => ids.contains(workstream_id),
        }
    }

    /// Returns the selected ids, or none for `All`.
    pub(crate) fn get_ids(&self) -> &[WorkstreamId] {
        match self {
            Self::All => &[],
            Self::Only(ids) => ids,
        }
    }
}
