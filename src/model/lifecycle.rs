//! The states that the fold assigns to events.

/// The index stores the discriminants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lifecycle {
    Active,
    Open,
    Resumable,
    Recorded,
    ResolutionMarker,
    Closed,
    Superseded,
    Promoted,
    Concluded,
    Retracted,
}

impl Lifecycle {
    /// In the order of the discriminants.
    pub(crate) const ALL: [Self; 10] = [
        Self::Active,
        Self::Open,
        Self::Resumable,
        Self::Recorded,
        Self::ResolutionMarker,
        Self::Closed,
        Self::Superseded,
        Self::Promoted,
        Self::Concluded,
        Self::Retracted,
    ];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Open => "open",
            Self::Resumable => "resumable",
            Self::Recorded => "recorded",
            Self::ResolutionMarker => "resolution-marker",
            Self::Closed => "closed",
            Self::Superseded => "superseded",
            Self::Promoted => "promoted",
            Self::Concluded => "concluded",
            Self::Retracted => "retracted",
        }
    }

    pub(crate) fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|lifecycle| lifecycle.as_str() == name)
    }

    /// Returns whether the digest lists an event in this state.
    pub(crate) fn is_live(self) -> bool {
        matches!(self, Self::Active | Self::Open | Self::Resumable)
    }

    pub(super) fn is_retired(self) -> bool {
        matches!(self, Self::Closed | Self::Superseded | Self::Promoted | Self::Concluded | Self::Retracted)
    }

    /// If one event retires its target through both `refs` and `retires`, the higher value applies.
    pub(super) fn get_precedence(self) -> u8 {
        match self {
            Self::Active | Self::Open | Self::Resumable | Self::Recorded | Self::ResolutionMarker => 0,
            Self::Superseded => 1,
            Self::Closed | Self::Promoted | Self::Concluded => 2,
            Self::Retracted => 3,
        }
    }
}

/// The sets of events that a ledger keeps in memory, and can therefore list without reading history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LiveSet {
    ActiveDecisions,
    OpenItems,
    OpenEscalations,
    ResumePoints,
    UnacknowledgedMail,
}
