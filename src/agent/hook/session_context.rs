//! The text that a session starts from. It has two parts, since a client limits the size of one hook response.

use std::sync::Arc;

use crate::model::lifecycle::LiveSet;
use crate::model::names::SessionId;
use crate::service::query::names::read_project_name;
use crate::service::query::session_facts::{SessionFact, list_session_facts};
use crate::service::snapshot::HubSnapshot;
use crate::service::workspace::Workspace;
use crate::store::identity::{Checkout, WorkstreamIdentity};
use crate::store::ledger::Ledger;
use crate::store::project::settings::read_settings;
use crate::util::diagnostics::{Code, Diagnostic, Diagnostics, Level};
use crate::util::error::Result;
use crate::util::text::format_headline;
use crate::view::renderer::ViewRenderer;
use crate::view::session_estimate::{GUARANTEED_OPEN_ITEM_COUNT, can_overflow_first_part};
use crate::view::session_start::{ContextPart, PartRequest, get_part_timeout, render_part};

const MAX_WARNING_CHARS: usize = 300;

/// Renders one part of a session's context.
#[derive(Debug)]
pub(super) struct PartRenderer<'a> {
    workspace: &'a Workspace,
    checkout: &'a Checkout,
    part: ContextPart,
    renderer: ViewRenderer<'a>,
    facts: Vec<SessionFact>,
}

impl<'a> PartRenderer<'a> {
    pub(super) fn for_first_part(
        workspace: &'a Workspace,
        snapshot: &Arc<HubSnapshot>,
        checkout: &'a Checkout,
        session_id: &SessionId,
    ) -> Result<Self> {
        let session_facts = list_session_facts(workspace, snapshot, checkout, session_id)?;
        let mut renderer = Self::new(workspace, snapshot, checkout, ContextPart::First)?;
        renderer.facts.extend(session_facts);
        Ok(renderer)
    }

    /// Returns `None`, without loading any view, if the ledger is too small to need a second part.
    pub(super) fn for_second_part(
        workspace: &'a Workspace,
        snapshot: &Arc<HubSnapshot>,
        checkout: &'a Checkout,
    ) -> Result<Option<Self>> {
        if !can_overflow_first_part(snapshot, checkout)? {
            return Ok(None);
        }
        Ok(Some(Self::new(workspace, snapshot, checkout, ContextPart::Second)?))
    }

    fn new(
        workspace: &'a Workspace,
        snapshot: &Arc<HubSnapshot>,
        checkout: &'a Checkout,
        part: ContextPart,
    ) -> Result<Self> {
        let renderer = ViewRenderer::new(workspace, snapshot)?;
        renderer.reset_plugin_timeout(get_part_timeout(&renderer, &checkout.identity.project_key)?);
        Ok(Self { workspace, checkout, part, renderer, facts: Vec::new() })
    }

    pub(super) fn get_part(&self) -> ContextPart {
        self.part
    }

    /// If a configured view fails, the first part adds a `Code::DigestFallback` warning.
    pub(super) fn render_text(&self, unix_seconds: i64) -> Result<String> {
        let request = PartRequest {
            project_key: &self.checkout.identity.project_key,
            part: self.part,
            session_facts: &self.facts,
            unix_seconds,
        };
        let output = render_part(&self.renderer, request)?;
        if self.part == ContextPart::First {
            for cause in &output.fallback_causes {
                self.workspace.get_diagnostics().add_warning(Code::DigestFallback, cause);
            }
        }
        Ok(output.text)
    }
}

/// Both parts, for a reader without a size limit.
#[derive(Debug)]
pub(crate) struct SessionContext {
    pub(crate) model_text: String,
    pub(crate) log_summary: String,
}

impl SessionContext {
    pub(crate) fn build(
        workspace: &Workspace,
        snapshot: &Arc<HubSnapshot>,
        checkout: &Checkout,
        session_id: &SessionId,
    ) -> Result<Self> {
        let now = snapshot.get_unix_seconds();
        let mut model_text =
            PartRenderer::for_first_part(workspace, snapshot, checkout, session_id)?.render_text(now)?;
        if let Some(renderer) = PartRenderer::for_second_part(workspace, snapshot, checkout)? {
            let second_text = renderer.render_text(now)?;
            if !second_text.is_empty() {
                model_text.extend(["\n", &second_text]);
            }
        }
        let ledger = snapshot.get_ledger(&checkout.identity.project_key)?;
        Ok(Self { log_summary: format_log_summary(&model_text, &ledger), model_text })
    }
}

/// Returns the diagnostics that explain why a context is not as configured, most important first.
pub(crate) fn list_context_warnings(diagnostics: &Diagnostics) -> Vec<Diagnostic> {
    let all_diagnostics = diagnostics.list();
    let mut warnings = Vec::new();
    for code in [Code::DigestFallback, Code::Read, Code::View] {
        for diagnostic in &all_diagnostics {
            if diagnostic.code == code && diagnostic.level >= Level::Warning {
                warnings.push(diagnostic.clone());
            }
        }
    }
    warnings
}

/// Formats the line that the client shows to the user.
pub(super) fn format_user_message(
    workspace: &Workspace,
    identity: &WorkstreamIdentity,
    ledger: &Ledger,
) -> String {
    let mut message = format!(
        "▸ Director: {} · {} open-item(s), {} need-you · project {}",
        identity.workstream_id,
        ledger.count_live_rows(LiveSet::OpenItems),
        ledger.count_live_rows(LiveSet::OpenEscalations),
        read_project_name(workspace.get_hub(), &identity.project_key)
    );
    if read_settings(workspace.get_hub(), &identity.project_key).is_archived {
        message.push_str(" (archived)");
    }
    for warning in list_context_warnings(workspace.get_diagnostics()) {
        message.push_str(" · ");
        message.push_str(&format_headline(&warning.format_with_hints(), MAX_WARNING_CHARS));
    }
    message
}

pub(super) fn format_log_summary(model_text: &str, ledger: &Ledger) -> String {
    let mut summary = format!("injected {} bytes", model_text.len());
    let open_item_count = ledger.count_live_rows(LiveSet::OpenItems);
    if open_item_count > GUARANTEED_OPEN_ITEM_COUNT {
        summary.push_str(&format!(
            "; {open_item_count} open items exceed the {GUARANTEED_OPEN_ITEM_COUNT} that are always listed"
        ));
    }
    summary
}
