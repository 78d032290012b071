//! What waits for a client to read it. Adding to it never waits, so no client holds up another.

use std::{
    collections::VecDeque,
    pin::pin,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use policy_eval::quote;
use tokio::sync::Notify;

use crate::{
    json::Json,
    log::dropped,
    protocol::message::{MAX_MESSAGE, Request, Response},
    sync::{Quota, Share, lock},
};

/// The bound on all that one caller has not read.
pub(crate) const MAX_UNREAD: usize = 4 * MAX_MESSAGE;

/// What the queue needs for a message, besides its text.
const OVERHEAD: usize = 128;

/// How many notifications are kept for a client that has no stream open.
const MAX_UNHEARD: usize = 32;

pub(crate) struct Outbox {
    state: Mutex<State>,
    changed: Notify,
    pub(super) unread: Arc<Quota>,
    /// Only valid JSON goes out, with nothing in its strings that a parser could stop at.
    is_strict: bool,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Outgoing>,
    /// The last one is given the messages.
    readers: Vec<u64>,
    last_reader: u64,
    is_finished: bool,
}

pub(super) struct Outgoing {
    pub(super) text: Bytes,
    /// It has its line end already, if it is to have one.
    pub(super) is_verbatim: bool,
    /// To be kept until the text has been written.
    pub(super) share: Option<Share>,
}

impl Outbox {
    pub(super) fn new(unread: Arc<Quota>, is_strict: bool) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), changed: Notify::new(), unread, is_strict })
    }

    /// The error is a clause that says why the message is not sent.
    pub(crate) fn send(&self, mut message: Json) -> Result<(), &'static str> {
        if self.is_strict {
            message =
                Some(message.repaired()).filter(Json::is_valid).ok_or("it is not valid JSON")?;
        }
        self.push(message.bytes().clone(), false, MAX_UNREAD)
    }

    pub(crate) fn notify(&self, notification: &Request) {
        let message = notification.write(Json::ABSENT);
        let state = lock(&self.state);
        let is_unheard = state.readers.is_empty();
        if is_unheard && state.waiting.iter().any(|waiting| waiting.text == message.bytes()) {
            return;
        }
        let is_full = is_unheard && state.waiting.len() >= MAX_UNHEARD;
        drop(state);
        let sent = if is_full { Err("the client has no stream open") } else { self.send(message) };
        if let Err(why) = sent {
            dropped(format_args!("the notification {}: {why}", quote(&notification.method)));
        }
    }

    /// An answer that cannot be sent becomes an error.
    pub(crate) fn answer(&self, id: Json, response: &Response) {
        let Err(why) = self.send(response.write(id.clone())) else { return };
        dropped(format_args!("an answer: {why}"));
        let cause =
            format!("the request may have had its effect, but its answer was dropped: {why}");
        let _ = self.push(Response::failure(cause).write(id).bytes().clone(), false, usize::MAX);
    }

    /// Sends bytes as they are. The sender keeps to the bound, by waiting for [`room`](Self::room).
    pub(crate) fn pass(&self, bytes: Bytes) {
        // It fails only once the client has gone, which has been logged.
        let _ = self.push(bytes, true, usize::MAX);
    }

    fn push(&self, text: Bytes, is_verbatim: bool, bound: usize) -> Result<(), &'static str> {
        let share = self.unread.take(text.len() + OVERHEAD, bound);
        let share = Some(share.ok_or("the client has left 64 MiB unread")?);
        let mut state = lock(&self.state);
        if state.is_finished {
            return Err("the client has gone");
        }
        state.waiting.push_back(Outgoing { text, is_verbatim, share });
        self.changed.notify_waiters();
        Ok(())
    }

    /// Returns once the client is nearly up to date.
    pub(crate) async fn room(&self) {
        self.unread.down_to(1 << 20).await;
    }

    pub(crate) fn is_read(&self) -> bool {
        !lock(&self.state).readers.is_empty()
    }

    pub(super) fn is_finished(&self) -> bool {
        lock(&self.state).is_finished
    }

    /// Takes no more. What waits can still be read.
    pub(super) fn finish(&self) {
        lock(&self.state).is_finished = true;
        self.changed.notify_waiters();
    }

    /// Nobody will read any more.
    pub(super) fn abandon(&self) {
        self.finish();
        if let unread @ 1.. = std::mem::take(&mut lock(&self.state).waiting).len() {
            dropped(format_args!("{unread} unread messages of a client that has gone"));
        }
    }

    /// A client that reconnects may not have closed its earlier stream, so the latest one wins.
    pub(super) fn reader(self: &Arc<Self>) -> Reader {
        let mut state = lock(&self.state);
        state.last_reader += 1;
        let number = state.last_reader;
        state.readers.push(number);
        Reader { outbox: Arc::clone(self), number }
    }
}

pub(super) struct Reader {
    outbox: Arc<Outbox>,
    number: u64,
}

impl Reader {
    /// `None` once the outbox is finished, and has nothing left for this reader.
    pub(super) async fn next(&self) -> Option<Outgoing> {
        loop {
            let changed = pin!(self.outbox.changed.notified());
            let was_finished = self.outbox.is_finished();
            match self.try_next() {
                None if !was_finished => changed.await,
                next => return next,
            }
        }
    }

    pub(super) fn try_next(&self) -> Option<Outgoing> {
        let mut state = lock(&self.outbox.state);
        if state.readers.last() == Some(&self.number) { state.waiting.pop_front() } else { None }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        lock(&self.outbox.state).readers.retain(|number| *number != self.number);
        self.outbox.changed.notify_waiters();
    }
}
