//! Waits for the effects of background processes.

use std::time::{Duration, Instant};

const WAIT_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

#[track_caller]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    let start_time = Instant::now();
    while !condition() {
        assert!(start_time.elapsed() < WAIT_TIMEOUT, "condition is still false after {WAIT_TIMEOUT:?}");
        std::thread::sleep(POLL_INTERVAL);
    }
}
