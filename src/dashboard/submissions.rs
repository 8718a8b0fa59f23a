//! Keeps a form that is submitted twice from being recorded twice.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::actions::{ActionRequest, ActionResult};
use super::worker::WorkerResult;

const RETENTION_PERIOD: Duration = Duration::from_mins(1);

/// Locked while a worker runs the action.
type ResultSlot = Arc<Mutex<Option<ActionResult>>>;

#[derive(Debug)]
struct Submission {
    request: ActionRequest,
    start_time: Instant,
    result: ResultSlot,
}

#[derive(Debug, Default)]
pub(super) struct RecentSubmissions {
    submissions: Mutex<Vec<Submission>>,
}

impl RecentSubmissions {
    /// Equal requests run one after the other, so that the ledger can refuse the later one. It would accept a
    /// second reply that keeps its question open, so a repeated reply gets the first one's result.
    pub(super) fn run_once(
        &self,
        request: &ActionRequest,
        run_action: impl FnOnce() -> WorkerResult<ActionResult>,
    ) -> WorkerResult<ActionResult> {
        let slot = self.get_or_create_slot(request);
        let mut earlier_result = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(result) = earlier_result.as_ref() {
            return Ok(result.clone());
        }
        let result = run_action()?;
        if request.is_reply() {
            *earlier_result = Some(result.clone());
        } else {
            // This can have been an undo, after which the same reply is a new one.
            self.remove_finished_submissions(request);
        }
        Ok(result)
    }

    fn get_or_create_slot(&self, request: &ActionRequest) -> ResultSlot {
        let mut submissions = self.submissions.lock().unwrap_or_else(PoisonError::into_inner);
        submissions.retain(|submission| {
            submission.is_running() || submission.start_time.elapsed() < RETENTION_PERIOD
        });
        if let Some(submission) = submissions.iter().find(|submission| submission.request == *request) {
            return Arc::clone(&submission.result);
        }
        let result = ResultSlot::default();
        let start_time = Instant::now();
        submissions.push(Submission { request: request.clone(), start_time, result: Arc::clone(&result) });
        result
    }

    /// Removes those of the project of `request`.
    fn remove_finished_submissions(&self, request: &ActionRequest) {
        let project = request.form.get_field("project");
        let mut submissions = self.submissions.lock().unwrap_or_else(PoisonError::into_inner);
        submissions.retain(|submission| {
            submission.is_running() || submission.request.form.get_field("project") != project
        });
    }
}

impl Submission {
    fn is_running(&self) -> bool {
        Arc::strong_count(&self.result) > 1
    }
}
