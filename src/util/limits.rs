//! The largest inputs that director accepts. `docs/guarantees.md` lists them for users.

pub(crate) const KIB: usize = 1024;
pub(crate) const MIB: usize = 1024 * KIB;

pub(crate) const MAX_LINE_BYTES: usize = MIB;
pub(crate) const MAX_BODY_BYTES: usize = 64 * KIB;
/// Applies to an area, recipient, stage, next action, reason or `promoted_to`.
pub(crate) const MAX_FIELD_BYTES: usize = 4 * KIB;
pub(crate) const MAX_REF_COUNT: usize = 10_000;
pub(crate) const MAX_CHARTER_BYTES: usize = 4 * MIB;
/// A payload contains a complete tool result, and is parsed as a stream.
pub(crate) const MAX_HOOK_PAYLOAD_BYTES: usize = 64 * MIB;
/// Applies to `config.toml`, `.director.toml` and templates.
pub(crate) const MAX_CONFIG_BYTES: usize = MIB;
/// Applies to an agent client's settings file and to director's own JSON files.
pub(crate) const MAX_SETTINGS_BYTES: usize = 16 * MIB;
/// Applies to an imported file, and to all Markdown files of an imported directory together.
pub(crate) const MAX_IMPORT_BYTES: usize = 128 * MIB;
pub(crate) const MAX_DECISION_RECORD_BYTES: usize = 4 * MIB;
pub(crate) const MAX_COMPONENT_BYTES: usize = 64 * MIB;
/// In UTF-8 bytes, which also keeps the text below Claude Code's limit of 10,000 UTF-16 units.
pub(crate) const MAX_SESSION_CONTEXT_BYTES: usize = 9_950;
/// Leaves space for the rest of the hook's response. Messages that do not fit arrive at the next hook.
pub(crate) const MAX_MAIL_BYTES: usize = 5000;
