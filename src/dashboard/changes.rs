//! The stream of server-sent events that tells a page to fetch itself again.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use http_body_util::BodyExt;
use hyper::body::{Body, Bytes, Frame};
use tokio::sync::mpsc;

use super::ref_watcher::RefWatcher;
use super::responses::{EVENT_STREAM_TYPE, Response, build_streaming_response};
use crate::service::workspace::Workspace;
use crate::util::error::Result;
use crate::view::watch::{POLL_INTERVAL, read_hub_version};

/// Liveness changes without a write. A message also detects a client that has vanished.
const MAX_MESSAGE_INTERVAL: Duration = Duration::from_mins(1);
/// A hub can have many repos, so their refs are polled less often than its files.
const POLLS_PER_REF_CHECK: u32 = 4;
const CHANGE_MESSAGE: Bytes = Bytes::from_static(b"data: changed\n\n");

struct MessageStream {
    receiver: mpsc::Receiver<Bytes>,
}

impl Body for MessageStream {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let message = std::task::ready!(self.receiver.poll_recv(context));
        Poll::Ready(message.map(|bytes| Ok(Frame::data(bytes))))
    }
}

/// The first message is immediate, since the hub can have changed after the page was rendered.
pub(super) fn open_change_stream(workspace: Workspace) -> Result<Response> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::Builder::new().spawn(move || send_changes(&workspace, &sender))?;
    Ok(build_streaming_response(EVENT_STREAM_TYPE, MessageStream { receiver }.boxed()))
}

/// Polls the hub until the client disconnects.
fn send_changes(workspace: &Workspace, sender: &mpsc::Sender<Bytes>) {
    loop {
        // The page reports a hub that cannot be read, so here that is only one more version.
        let sent_version = read_hub_version(workspace).ok();
        let ref_watcher = RefWatcher::new(workspace.get_hub());
        if sender.blocking_send(CHANGE_MESSAGE).is_err() {
            return;
        }
        let send_time = Instant::now();
        for poll_count in 1.. {
            std::thread::sleep(POLL_INTERVAL);
            if sender.is_closed()
                || send_time.elapsed() >= MAX_MESSAGE_INTERVAL
                || read_hub_version(workspace).ok() != sent_version
                || (poll_count % POLLS_PER_REF_CHECK == 0 && ref_watcher.has_changed())
            {
                break;
            }
        }
    }
}
