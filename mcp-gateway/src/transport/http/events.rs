//! An outbox as a stream of server-sent events.

use std::{
    collections::VecDeque,
    convert::Infallible,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    body::Body,
    http::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderName},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures::{Stream, StreamExt, stream};
use tokio::time::{Instant, timeout};

use crate::{
    sync::{Quota, Share, lock},
    transport::outbox::{Outbox, Outgoing, Reader},
};

/// A comment this often keeps proxies from closing the stream, and finds a client that has gone.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// How long an event is kept for a client whose stream broke, and that retries every 3 s.
pub(super) const REPLAY_WINDOW: Duration = Duration::from_secs(10);

/// The bound on the events that all sessions keep.
const MAX_KEPT: usize = 32 << 20;

/// A message of this size is not copied into its event.
const LARGE: usize = 16 << 10;

/// One of a session's streams, which a client can take up where it broke off.
pub(super) struct Resumable {
    pub(super) number: u64,
    pub(super) outbox: Arc<Outbox>,
    sent: Mutex<Sent>,
    all_kept: Arc<Quota>,
}

#[derive(Default)]
struct Sent {
    count: u64,
    kept: VecDeque<(u64, Bytes, Instant, Share)>,
}

impl Resumable {
    pub(super) fn new(number: u64, outbox: Arc<Outbox>, all_kept: Arc<Quota>) -> Arc<Self> {
        Arc::new(Self { number, outbox, sent: Mutex::default(), all_kept })
    }

    /// Splits an event's id into its stream's number and its own.
    pub(super) fn place(event: &str) -> Option<(u64, u64)> {
        let (stream, event) = event.split_once('-')?;
        stream.parse().ok().zip(event.parse().ok())
    }

    pub(super) fn forget_old(&self) {
        let kept = &mut lock(&self.sent).kept;
        kept.retain(|(_, _, at, _)| at.elapsed() < REPLAY_WINDOW);
        kept.shrink_to_fit();
    }

    /// The events that follow the one numbered `after`, or else those still to come.
    pub(super) fn events(self: Arc<Self>, after: Option<u64>) -> impl Stream<Item = Bytes> + use<> {
        let (sent, number) = (lock(&self.sent), self.number);
        let missed =
            sent.kept.iter().filter(|(event, ..)| after.is_some_and(|after| *event > after));
        let missed = missed
            .flat_map(|(event, text, ..)| event_of(Some((number, *event)), text.clone(), None));
        let start = after.unwrap_or(sent.count);
        let priming = Bytes::from(format!("id: {number}-{start}\nretry: 3000\ndata:\n\n"));
        let first: Vec<_> = [priming].into_iter().chain(missed).collect();
        drop(sent);
        stream::iter(first)
            .chain(live(self.outbox.reader(), move |text| Some((number, self.keep(text)))))
    }

    fn keep(&self, text: &Bytes) -> u64 {
        let mut sent = lock(&self.sent);
        sent.count += 1;
        let (event, share) = (sent.count, self.all_kept.take(text.len() + 128, MAX_KEPT));
        sent.kept.extend(share.map(|share| (event, text.clone(), Instant::now(), share)));
        event
    }
}

/// For a request outside any session, whose `first` message has been read already.
pub(super) fn once(first: Option<Outgoing>, reader: Reader) -> impl Stream<Item = Bytes> {
    let first = first.into_iter().flat_map(|first| event_of(None, first.text, first.share));
    stream::iter(first).chain(live(reader, |_| None))
}

fn live(
    reader: Reader,
    number: impl Fn(&Bytes) -> Option<(u64, u64)>,
) -> impl Stream<Item = Bytes> {
    let events = stream::unfold((reader, number), async |(reader, number)| {
        let event = match timeout(KEEP_ALIVE, reader.next()).await {
            Ok(next) => next.map(|it| event_of(number(&it.text), it.text, it.share))?,
            Err(_) => vec![Bytes::from_static(b":\n\n")],
        };
        Some((stream::iter(event), (reader, number)))
    });
    events.flatten()
}

fn event_of(id: Option<(u64, u64)>, text: Bytes, share: Option<Share>) -> Vec<Bytes> {
    let id = id.map(|(stream, event)| format!("id: {stream}-{event}\n")).unwrap_or_default();
    let head = id + "data: ";
    if text.len() < LARGE {
        return vec![charged([head.as_bytes(), &text, b"\n\n"].concat().into(), share)];
    }
    vec![head.into(), charged(text, share), Bytes::from_static(b"\n\n")]
}

/// The text counts as unread until hyper has written it, and drops it.
fn charged(text: Bytes, share: Option<Share>) -> Bytes {
    struct Charged(Bytes, #[expect(dead_code, reason = "held until the text goes")] Option<Share>);
    impl AsRef<[u8]> for Charged {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    Bytes::from_owner(Charged(text, share))
}

/// `held` is dropped when the stream ends or its client goes.
pub(super) fn response(
    events: impl Stream<Item = Bytes> + Send + 'static,
    held: impl Send + 'static,
) -> Response {
    let events = events.map(move |event| {
        let _ = &held;
        Ok::<_, Infallible>(event)
    });
    let unbuffered = (HeaderName::from_static("x-accel-buffering"), "no");
    let headers = [(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache"), unbuffered];
    (headers, Body::from_stream(events)).into_response()
}
