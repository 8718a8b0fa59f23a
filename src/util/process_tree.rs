//! Facts about other processes of this machine.

use std::fs;
use std::process::Command;

/// The positions in `/proc/PID/stat`, counted from the field after the program's name.
const PARENT_FIELD_INDEX: usize = 1;
const START_TIME_FIELD_INDEX: usize = 19;

#[derive(Debug)]
pub(crate) struct ProcessInfo {
    pub(crate) parent_id: u32,
    /// The process id with the start time, since ids are reused.
    pub(crate) unique_key: String,
}

pub(crate) fn read_process_info(process_id: u32) -> Option<ProcessInfo> {
    if !cfg!(target_os = "linux") {
        return query_process_info(process_id);
    }
    let bytes = fs::read(format!("/proc/{process_id}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // The program's name can contain spaces and parentheses.
    let (_, fields_text) = text.rsplit_once(')')?;
    let fields: Vec<&str> = fields_text.split_whitespace().collect();
    Some(ProcessInfo {
        parent_id: fields.get(PARENT_FIELD_INDEX)?.parse().ok()?,
        unique_key: format!("{process_id} {}", fields.get(START_TIME_FIELD_INDEX)?),
    })
}

fn query_process_info(process_id: u32) -> Option<ProcessInfo> {
    let mut command = Command::new("ps");
    command.args(["-o", "ppid=", "-o", "lstart=", "-p", &process_id.to_string()]);
    // The start time must have the same text for every caller.
    let output = command.env("LC_ALL", "C").env("TZ", "UTC").output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let (parent_id, start_time) = text.trim().split_once(' ')?;
    Some(ProcessInfo { parent_id: parent_id.parse().ok()?, unique_key: format!("{process_id} {start_time}") })
}

/// Returns the arguments of a process whose standard input and output are a terminal. Needs `/proc`.
pub(crate) fn read_terminal_process_arguments(process_id: u32) -> Option<Vec<String>> {
    for descriptor in [0, 1] {
        let path = fs::read_link(format!("/proc/{process_id}/fd/{descriptor}")).ok()?;
        if !path.starts_with("/dev/pts") && !path.to_string_lossy().starts_with("/dev/tty") {
            return None;
        }
    }
    let bytes = fs::read(format!("/proc/{process_id}/cmdline")).ok()?;
    Some(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
}
