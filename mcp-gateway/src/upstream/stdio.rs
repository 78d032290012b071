//! Messages to and from a server's process.
//!
//! What waits to be written stays in a queue, from which it can be withdrawn. A request leaves the
//! queue only when the server has read all before it, so no more than one lies in the pipe.

use std::{
    collections::BTreeMap,
    io,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use policy_guard::Delivery;
use tokio::{sync::Notify, time::sleep};
use tokio_util::sync::CancellationToken;

use super::{
    children::Input,
    inbox::{Inbox, Reply},
};
use crate::{
    error::Error,
    json::Json,
    log::dropped,
    protocol::{
        lines::{Lines, Piece},
        message::{MAX_MESSAGE, Message},
    },
    sync::{Quota, Share, lock},
};

/// The bound on what waits for one server.
const MAX_QUEUED: usize = 8 * MAX_MESSAGE;

/// What the queue needs for a message, besides its text.
const OVERHEAD: usize = 256;

/// How long output is still read after the server's end, should a stray process hold the pipe.
pub(crate) const LAST_WORDS: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    added: Notify,
    size: Arc<Quota>,
}

#[derive(Default)]
struct State {
    last_place: u64,
    waiting: BTreeMap<u64, Queued>,
    /// The id of what was written last, if that was a request.
    latest: Option<u64>,
}

struct Queued {
    message: Json,
    request: Option<(u64, Delivery)>,
    _share: Share,
}

impl Queue {
    /// Returns the message's place. A request comes with its id.
    pub(super) fn push(
        &self,
        message: Json,
        request: Option<(u64, Delivery)>,
    ) -> Result<u64, Error> {
        let share = self.size.take(message.len() + OVERHEAD, MAX_QUEUED).ok_or(Error::Backlog)?;
        let mut state = lock(&self.state);
        state.last_place += 1;
        let place = state.last_place;
        state.waiting.insert(place, Queued { message, request, _share: share });
        self.added.notify_one();
        Ok(place)
    }

    /// Sends what needs no answer.
    pub(super) fn tell(&self, message: Json, server: &str) {
        if let Err(error) = self.push(message, None) {
            dropped(format_args!("a message for `{server}`: {error}"));
        }
    }

    /// Whether the message was still here, and so will never be sent.
    pub(super) fn withdraw(&self, place: u64) -> bool {
        lock(&self.state).waiting.remove(&place).is_some()
    }

    fn take(&self) -> Option<Json> {
        let mut state = lock(&self.state);
        let (_, Queued { message, request, .. }) = state.waiting.pop_first()?;
        // Under the lock, so that a request is either withdrawn or known to be sent.
        state.latest = request.map(|(id, delivery)| {
            delivery.send();
            id
        });
        Some(message)
    }

    async fn write_to(&self, mut input: Input) -> io::Result<()> {
        loop {
            while lock(&self.state).waiting.is_empty() {
                self.added.notified().await;
            }
            input.drained().await?;
            if let Some(message) = self.take() {
                input.write(&[message.bytes(), &b"\n"[..]].concat()).await?;
            }
        }
    }
}

/// Runs until the server is `gone`, and then closes the inbox.
pub(super) async fn run(
    (output, input): (Lines, Input),
    (ending, gone): (CancellationToken, CancellationToken),
    queue: Arc<Queue>,
    inbox: Arc<Inbox>,
) {
    let writing = async {
        ending.run_until_cancelled(queue.write_to(input)).await;
        ending.cancel();
        gone.cancelled().await;
        sleep(LAST_WORDS).await;
    };
    tokio::select! {
        () = pin!(read(output, &ending, &queue, &inbox)) => ending.cancel(),
        () = writing => {}
    }
    inbox.close();
}

async fn read(
    mut output: Lines,
    ending: &CancellationToken,
    queue: &Arc<Queue>,
    inbox: &Arc<Inbox>,
) {
    let send = |reply: Option<Reply>| {
        let (queue, name) = (Arc::clone(queue), Arc::clone(&inbox.name));
        reply.map(|reply| tokio::spawn(async move { reply.await.map(|it| queue.tell(it, &name)) }));
    };
    let receive = |json| {
        let latest = lock(&queue.state).latest;
        send(inbox.receive(Message::read(json), latest));
    };
    while let Some(piece) = output.next().await {
        match piece {
            Piece::Line(line) => match Json::new(line) {
                blank if blank.is_absent() => {}
                batch if batch.is_array() && batch.is_valid() => batch.items().for_each(receive),
                message => receive(message),
            },
            Piece::Part(_, outline) => send(outline.and_then(|it| inbox.receive_too_large(it))),
        }
        // Lines that are buffered already would otherwise never let another task run.
        tokio::task::consume_budget().await;
        ending.run_until_cancelled(inbox.listener.ready()).await;
    }
}
