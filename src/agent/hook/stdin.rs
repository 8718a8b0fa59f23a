//! Standard input with a timeout, since a client may leave the pipe open after the payload.

use std::io::{self, Read};
use std::time::Duration;

/// Reports the end of input once no byte has arrived for `idle_timeout`.
#[derive(Debug)]
pub(crate) struct TimeoutStdin {
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix can poll standard input"))]
    pub(crate) idle_timeout: Duration,
}

#[cfg(unix)]
impl Read for TimeoutStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};

        let timeout = Timespec::try_from(self.idle_timeout).map_err(io::Error::other)?;
        // Reads the descriptor directly: `poll` cannot see bytes in the buffer of `io::Stdin`.
        let stdin = rustix::stdio::stdin();
        let ready_count = poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&timeout))?;
        if ready_count == 0 {
            return Ok(0);
        }
        Ok(rustix::io::read(stdin, buffer)?)
    }
}

#[cfg(not(unix))]
impl Read for TimeoutStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        io::stdin().read(buffer)
    }
}
