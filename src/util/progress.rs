//! Progress of slow tasks. Lower layers report it, and a front end may display it.

use std::fmt::Debug;

pub(crate) trait ProgressDisplay: Debug + Send + Sync {
    /// The task ends when the result is dropped.
    fn start_task(&self, label: &str, total_bytes: Option<u64>) -> Box<dyn ProgressTask>;
}

pub(crate) trait ProgressTask: Debug {
    fn set_position(&mut self, completed_bytes: u64);
}

/// A running task, which does nothing if the front end has no display.
#[derive(Debug)]
pub(crate) struct Progress {
    task: Option<Box<dyn ProgressTask>>,
}

impl Progress {
    pub(super) fn new(task: Option<Box<dyn ProgressTask>>) -> Self {
        Self { task }
    }

    pub(crate) fn set_position(&mut self, completed_bytes: u64) {
        if let Some(task) = &mut self.task {
            task.set_position(completed_bytes);
        }
    }
}
