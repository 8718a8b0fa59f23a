//! Withholds a part of the context from a resumed session whose history already contains it.

use super::listed_ids::find_listed_ids;
use super::payload::HookPayload;
use super::session_context::PartRenderer;
use crate::store::fleet::context_receipt::{ContextReceipt, ContextReceiptFile};
use crate::store::hub::Hub;
use crate::util::error::Result;
use crate::util::hash::compute_sha256_hex;
use crate::view::session_start::ContextPart;

/// The only source that keeps the session's history. OpenCode, whose context is in no history, never sends it.
const RESUME_SOURCE: &str = "resume";

#[derive(Debug)]
pub(super) struct DeliveredPart {
    pub(super) text: String,
    /// Whether the session got `text` at an earlier start, and must not get it again.
    pub(super) is_repeated: bool,
}

#[derive(Debug)]
pub(super) struct ContextDelivery<'a> {
    pub(super) hub: &'a Hub,
    pub(super) payload: &'a HookPayload,
    /// Receipts are kept only for a session that the fleet tracks.
    pub(super) is_tracked: bool,
}

impl ContextDelivery<'_> {
    /// `now` is in Unix seconds.
    pub(super) fn deliver_part(&self, renderer: &PartRenderer, now: i64) -> Result<DeliveredPart> {
        let part = renderer.get_part();
        if let Some(receipt) = self.read_resumable_receipt(part) {
            // Rendered as of the same time, an unchanged state has the same text although its ages have grown.
            let text = renderer.render_text(receipt.unix_seconds)?;
            if compute_sha256_hex(&text) == receipt.text_hash {
                return Ok(DeliveredPart { text, is_repeated: true });
            }
        }
        let text = renderer.render_text(now)?;
        if text.is_empty() {
            self.remove_receipt(part);
        } else if self.is_tracked {
            let receipt = ContextReceipt {
                text_hash: compute_sha256_hex(&text),
                unix_seconds: now,
                transcript_bytes: self.read_transcript_bytes(),
                listed_ids: find_listed_ids(&text).into_iter().map(str::to_owned).collect(),
            };
            self.hub.get_diagnostics().ignore_failure(self.open_receipt_file(part).write_receipt(&receipt));
        }
        Ok(DeliveredPart { text, is_repeated: false })
    }

    pub(super) fn remove_receipt(&self, part: ContextPart) {
        if self.is_tracked {
            self.hub.get_diagnostics().ignore_failure(self.open_receipt_file(part).remove_receipt());
        }
    }

    /// Returns the ids that the session's last copy of `part` lists.
    pub(super) fn list_delivered_ids(&self, part: ContextPart) -> Vec<String> {
        self.open_receipt_file(part).read_receipt().unwrap_or_default().listed_ids
    }

    /// Returns the receipt, if the session resumes a history that contains its text.
    fn read_resumable_receipt(&self, part: ContextPart) -> Option<ContextReceipt> {
        if !self.is_tracked || self.payload.source != RESUME_SOURCE {
            return None;
        }
        let receipt = self.open_receipt_file(part).read_receipt()?;
        // A transcript that has not grown since cannot contain the text.
        if receipt.transcript_bytes.is_some() && self.read_transcript_bytes() <= receipt.transcript_bytes {
            return None;
        }
        Some(receipt)
    }

    fn read_transcript_bytes(&self) -> Option<u64> {
        Some(self.payload.transcript_path.metadata().ok()?.len())
    }

    fn open_receipt_file(&self, part: ContextPart) -> ContextReceiptFile<'_> {
        ContextReceiptFile::new(self.hub, &self.payload.session_id, part as u32)
    }
}
