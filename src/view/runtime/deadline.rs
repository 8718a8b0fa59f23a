//! Wall-clock limits. Fuel does not bound a run's duration, since host calls differ in cost and users can raise it.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use wasmtime::component::Component;
use wasmtime::{Engine, Store};

use super::error::ViewError;
use crate::util::error::{Context, Result};

/// A number of epochs that no process reaches.
const UNLIMITED_EPOCH_COUNT: u64 = u32::MAX as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::view) struct Deadline {
    expiry_time: Instant,
    timeout: Duration,
}

impl Deadline {
    pub(in crate::view) fn start(timeout: Duration) -> Self {
        Self { expiry_time: Instant::now() + timeout, timeout }
    }

    pub(in crate::view) fn ensure_not_expired(self) -> Result<(), ViewError> {
        if self.get_remaining_time().is_zero() {
            return Err(self.create_error());
        }
        Ok(())
    }

    pub(super) fn create_error(self) -> ViewError {
        ViewError::TimedOut { timeout: self.timeout }
    }

    fn get_remaining_time(self) -> Duration {
        self.expiry_time.saturating_duration_since(Instant::now())
    }
}

/// Interrupts the component of a store at a deadline, unless it is dropped before.
#[derive(Debug)]
pub(super) struct InterruptTimer {
    cancel_sender: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl InterruptTimer {
    /// Starts no thread if there is no `deadline`.
    pub(super) fn start<T>(store: &mut Store<T>, deadline: Option<Deadline>) -> Result<Option<Self>> {
        let Some(deadline) = deadline else {
            store.set_epoch_deadline(UNLIMITED_EPOCH_COUNT);
            return Ok(None);
        };
        deadline.ensure_not_expired()?;
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |_| Err(deadline.create_error().into()));
        let engine = store.engine().clone();
        let (cancel_sender, cancel_receiver) = mpsc::channel();
        let thread = thread::Builder::new()
            .spawn(move || {
                if cancel_receiver.recv_timeout(deadline.get_remaining_time())
                    == Err(RecvTimeoutError::Timeout)
                {
                    engine.increment_epoch();
                }
            })
            .context("cannot start the timer thread")?;
        Ok(Some(Self { cancel_sender, thread: Some(thread) }))
    }
}

impl Drop for InterruptTimer {
    fn drop(&mut self) {
        // Both calls fail only if the thread has ended. Joining keeps it from interrupting a later run.
        let _ = self.cancel_sender.send(());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// Returns `None` at `deadline`. The compiler cannot be interrupted, so its thread is then abandoned.
pub(super) fn compile_before_deadline(
    engine: &Engine,
    bytes: Vec<u8>,
    deadline: Deadline,
) -> Result<Option<Component>> {
    let engine = engine.clone();
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || sender.send(Component::from_binary(&engine, &bytes)).ok())
        .context("cannot start the compiler thread")?;
    match receiver.recv_timeout(deadline.get_remaining_time()) {
        Ok(result) => Ok(Some(result.map_err(ViewError::InvalidComponent)?)),
        Err(_) => Ok(None),
    }
}
