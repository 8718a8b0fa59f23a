//! Draws the progress of slow tasks on standard error, if that is a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::util::progress::{ProgressDisplay, ProgressTask};

/// A task of known size that ends sooner than this draws nothing.
const DISPLAY_DELAY: Duration = Duration::from_secs(1);
const SPINNER_TICK_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) struct TerminalProgressDisplay;

#[derive(Debug)]
struct TerminalProgressTask {
    label: String,
    total_bytes: u64,
    start_time: Instant,
    bar: Option<ProgressBar>,
}

impl ProgressDisplay for TerminalProgressDisplay {
    fn start_task(&self, label: &str, total_bytes: Option<u64>) -> Box<dyn ProgressTask> {
        let mut task = TerminalProgressTask {
            label: label.to_owned(),
            total_bytes: total_bytes.unwrap_or(0),
            start_time: Instant::now(),
            bar: None,
        };
        if total_bytes.is_none() {
            let spinner = configure_bar(ProgressBar::new_spinner(), "{spinner} {msg} ({elapsed})", label);
            spinner.enable_steady_tick(SPINNER_TICK_INTERVAL);
            task.bar = Some(spinner);
        }
        Box::new(task)
    }
}

impl ProgressTask for TerminalProgressTask {
    fn set_position(&mut self, completed_bytes: u64) {
        if self.bar.is_none() && self.start_time.elapsed() > DISPLAY_DELAY {
            let bar = ProgressBar::new(self.total_bytes);
            self.bar = Some(configure_bar(bar, "{msg} {wide_bar} {percent}%", &self.label));
        }
        if let Some(bar) = &self.bar {
            bar.set_position(completed_bytes);
        }
    }
}

fn configure_bar(bar: ProgressBar, template: &str, label: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style).with_message(label.to_owned()).with_finish(ProgressFinish::AndClear)
}
