//! The changes to the hub that can wait in the outbox.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::event::Event;
use crate::model::event_id::EventId;
use crate::model::names::{ProjectKey, SessionId, WorkstreamId, optional_project_key};
use crate::store::identity::WorkstreamIdentity;

/// A change to the hub. Applying one twice has the effect of applying it once.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum HubOperation {
    #[serde(rename = "append")]
    AppendEvents {
        #[serde(rename = "project")]
        project_key: ProjectKey,
        /// Set if the writer's checkout belongs to the project.
        #[serde(rename = "seat")]
        identity: Option<WorkstreamIdentity>,
        #[serde(rename = "events")]
        events: Vec<Event>,
    },
    #[serde(rename = "adopt")]
    AdoptRepo {
        #[serde(rename = "seat")]
        identity: WorkstreamIdentity,
        #[serde(rename = "direction")]
        is_direction: bool,
    },
    #[serde(rename = "charter")]
    SetCharter {
        #[serde(rename = "project")]
        project_key: ProjectKey,
        #[serde(rename = "text")]
        text: String,
        /// The charter that the writer saw, which is empty if there was none. Format version 1 lacks it.
        #[serde(rename = "base", default, skip_serializing_if = "Option::is_none")]
        base_text: Option<String>,
    },
    #[serde(rename = "heartbeat")]
    WriteHeartbeat {
        #[serde(rename = "seat")]
        identity: WorkstreamIdentity,
        #[serde(rename = "session")]
        session_id: SessionId,
    },
    #[serde(rename = "open")]
    OpenSession {
        #[serde(rename = "seat")]
        identity: WorkstreamIdentity,
        #[serde(rename = "session")]
        session_id: SessionId,
    },
    #[serde(rename = "end-session")]
    EndSession {
        #[serde(rename = "session")]
        session_id: SessionId,
        #[serde(rename = "workstream")]
        workstream_id: Option<WorkstreamId>,
    },
    #[serde(rename = "close-out")]
    CompleteWorkstream {
        #[serde(rename = "workstream")]
        workstream_id: WorkstreamId,
        #[serde(rename = "project", with = "optional_project_key")]
        project_key: Option<ProjectKey>,
        #[serde(rename = "after")]
        last_event_id: EventId,
    },
}

impl HubOperation {
    pub(crate) fn get_project_key(&self) -> Option<&ProjectKey> {
        match self {
            Self::AppendEvents { project_key, .. } | Self::SetCharter { project_key, .. } => {
                Some(project_key)
            }
            Self::AdoptRepo { identity, .. }
            | Self::WriteHeartbeat { identity, .. }
            | Self::OpenSession { identity, .. } => Some(&identity.project_key),
            Self::CompleteWorkstream { project_key, .. } => project_key.as_ref(),
            Self::EndSession { .. } => None,
        }
    }

    pub(super) fn list_redaction_targets(&self) -> Vec<EventId> {
        match self {
            Self::AppendEvents { events, .. } => {
                events.iter().filter_map(Event::get_redaction_target).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn redact_events(&mut self, ids: &BTreeSet<EventId>) {
        let Self::AppendEvents { events, .. } = self else {
            return;
        };
        for event in events {
            if ids.contains(&event.id) {
                event.redact_text();
            }
        }
    }

    /// A sandboxed process wrote the operation, and a process outside the sandbox will apply it.
    pub(super) fn has_consistent_project_key(&self) -> bool {
        match self {
            Self::AppendEvents { project_key, identity: Some(identity), .. } => {
                identity.project_key == *project_key
            }
            _ => true,
        }
    }
}
