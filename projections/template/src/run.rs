//! The state that all values of one run share.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use view_support::Request;

#[derive(Debug)]
pub(crate) struct RunState {
    pub(crate) request: Request,
    /// The budget for `view()` and `truncate_bytes`: the request's, less the template's other output.
    fitting_budget_bytes: AtomicUsize,
    /// The size of the largest text that was fitted into that budget in this attempt.
    max_fitted_bytes: AtomicUsize,
    /// The total size of those texts.
    total_fitted_bytes: AtomicUsize,
}

impl RunState {
    pub(crate) fn new(request: Request) -> Self {
        let budget_bytes = request.budget.unwrap_or_default() as usize;
        Self {
            request,
            fitting_budget_bytes: budget_bytes.into(),
            max_fitted_bytes: 0.into(),
            total_fitted_bytes: 0.into(),
        }
    }

    /// Returns `None` if the request has no budget.
    pub(crate) fn get_fitting_budget(&self) -> Option<usize> {
        self.request.budget?;
        Some(self.fitting_budget_bytes.load(Relaxed))
    }

    pub(crate) fn record_fitted_text(&self, text: &str) {
        self.max_fitted_bytes.fetch_max(text.len(), Relaxed);
        self.total_fitted_bytes.fetch_add(text.len(), Relaxed);
    }

    /// Returns whether `output_bytes` exceeds the request's budget, and another attempt can reduce it.
    pub(crate) fn reduce_fitting_budget(&self, output_bytes: usize) -> bool {
        let Some(budget_bytes) = self.request.budget else {
            return false;
        };
        let excess_bytes = output_bytes.saturating_sub(budget_bytes as usize);
        let max_fitted_bytes = self.max_fitted_bytes.swap(0, Relaxed);
        let total_fitted_bytes = self.total_fitted_bytes.swap(0, Relaxed);
        if excess_bytes == 0 || total_fitted_bytes == 0 {
            return false;
        }
        // The largest text gives up its proportional share of the excess.
        let reduction_bytes =
            (excess_bytes as u64 * max_fitted_bytes as u64).div_ceil(total_fitted_bytes as u64);
        self.fitting_budget_bytes.store(max_fitted_bytes.saturating_sub(reduction_bytes as usize), Relaxed);
        true
    }
}
