//! Collects what components write to standard error or pass to `explain`, for `view --debug`.

use std::sync::{Arc, Mutex, PoisonError};

use crate::util::limits::MIB;

const MAX_GUEST_LOG_BYTES: usize = MIB;

/// Clones share one buffer.
#[derive(Clone, Debug, Default)]
pub(crate) struct GuestLog {
    bytes: Arc<Mutex<Vec<u8>>>,
}

impl GuestLog {
    pub(super) fn append_bytes(&self, new_bytes: &[u8]) {
        let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let byte_count = new_bytes.len().min(MAX_GUEST_LOG_BYTES - bytes.len());
        bytes.extend_from_slice(&new_bytes[..byte_count]);
    }

    pub(crate) fn get_text(&self) -> String {
        let bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        if bytes.len() == MAX_GUEST_LOG_BYTES {
            text.push_str(&format!("\n(truncated at {MAX_GUEST_LOG_BYTES} bytes)"));
        }
        text
    }
}
