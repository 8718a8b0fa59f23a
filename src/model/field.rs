//! The optional fields that director adds to the log's format. Go Director ignores them.

/// On a handoff: the project's stage.
pub(crate) const STAGE: &str = "stage";
/// On a handoff: the next action.
pub(crate) const NEXT: &str = "next";
/// On a handoff: the commit that `HEAD` pointed to.
pub(crate) const HEAD: &str = "head";
/// On a handoff: the name of the machine on which it was written.
pub(crate) const MACHINE: &str = "machine";
/// The files or directories that the event is about, relative to the repo's root, with `/`.
pub(crate) const PATHS: &str = "paths";
/// `true` on a handoff that retires only what it references, even if that is nothing.
pub(crate) const EXPLICIT: &str = "explicit";
/// The ids of the events that this one retires: exactly those, of any kind and any workstream.
pub(crate) const RETIRES: &str = "retires";
/// On a note: the id of the event that it retracts, which `retires` lists too.
pub(crate) const RETRACTS: &str = "retracts";
/// The id of the event of which this one is a changed version, and which `retires` lists too.
pub(crate) const AMENDS: &str = "amends";
/// The id of the retired event of which this one is a live copy.
pub(crate) const RESTORES: &str = "restores";
/// On a note or a close marker: the id of the correction of which it is a part. It records no work.
pub(crate) const ACCOMPANIES: &str = "accompanies";
/// The ids of events that this one refers to, without any effect on them.
pub(crate) const CITES: &str = "cites";
/// A hash of the id of the agent session that wrote the event.
pub(crate) const SESSION: &str = "session";
/// `true` on an open item that only `reply` closes.
pub(crate) const REQUIRES_REPLY: &str = "requires_reply";
/// On an open item: the id of the question whose answers contradict each other.
pub(crate) const CONFLICT_OF: &str = "conflict_of";
/// On an open item: the id of an escalation with the same body, of which the human has been notified.
pub(crate) const DUPLICATE_OF: &str = "duplicate_of";
/// `true` on an event that goes to the inbox of `addressed_to`.
pub(crate) const MAIL: &str = "mail";
/// On a note: the id of the mail that it acknowledges.
pub(crate) const ACKS: &str = "acks";
/// `true` on a notice: mail that each workstream acknowledges separately.
pub(crate) const TO_EACH: &str = "to_each";
/// On a note: the id of the notice that it acknowledges. To older readers, `acks` would mean every workstream.
pub(crate) const ACKS_NOTICE: &str = "acks_notice";
/// On a decision: the id of the question that it answers. On a note: of the question that it leaves open.
pub(crate) const ANSWERS: &str = "answers";
/// `human` on an answer.
pub(crate) const AUTHOR: &str = "author";
/// `true` on a decision that is pinned from the start.
pub(crate) const PINNED: &str = "pinned";
/// On a note: the id of the decision that it pins.
pub(crate) const PINS: &str = "pins";
/// On a note: the id of the decision that it unpins.
pub(crate) const UNPINS: &str = "unpins";
/// On a note: the id of the event whose text it removes.
pub(crate) const REDACTS: &str = "redacts";
/// The ids of the events whose text this one repeats.
pub(crate) const COPIED_FROM: &str = "copied_from";
/// On an imported event: a hash that identifies the source's record, in the form of an event id.
pub(crate) const IMPORT_SOURCE: &str = "import_source";
/// On an imported entry: a hash of its imported text, in the form of an event id.
pub(crate) const IMPORT_HASH: &str = "import_hash";
/// `true` if the writer declared that what looks like a credential in the text is not one.
pub(crate) const ALLOW_SECRET: &str = "allow_secret";
/// On a note: the project's short name.
pub(crate) const PROJECT_NAME: &str = "project_name";
/// On a note: `true` archives the project, and `false` restores it.
pub(crate) const PROJECT_ARCHIVED: &str = "project_archived";
/// On a note in the source of a merge: the target's key.
pub(crate) const PROJECT_MERGED_INTO: &str = "project_merged_into";
/// On that note: the id of the target's note, without which the merge has no effect.
pub(crate) const PROJECT_MERGE_RECEIPT: &str = "project_merge_receipt";
/// On a note in the target of a merge: the source's key.
pub(crate) const PROJECT_MERGED_FROM: &str = "project_merged_from";
/// On the first note of a detached checkout's project: the key of the project that it left.
pub(crate) const PROJECT_DETACHED_FROM: &str = "project_detached_from";

/// The fields by which a note records an operation on another event.
pub(super) const BOOKKEEPING_FIELDS: [&str; 7] =
    [ACKS, ACKS_NOTICE, REDACTS, PINS, UNPINS, RETRACTS, ACCOMPANIES];

/// The fields, standard or optional, whose strings determine an event's effect. A string in any other field is
/// text, which is scanned for secrets and removed by redaction, unless it is an event id.
pub(super) const STRUCTURAL_FIELDS: &[&str] =
    &["id", "type", "workstream", "risk", "status", "ts", SESSION, AUTHOR];
