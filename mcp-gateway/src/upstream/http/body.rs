//! Reads a response's body, whole or as events, in bounded memory.

use std::time::Duration;

use bytes::{Buf, Bytes};
use memchr::memchr2;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{
    error::Error,
    json::Json,
    protocol::message::MAX_MESSAGE,
    upstream::{endpoint::describe, inbox::Listener},
};

/// A message past this size waits for its turn, so that few of them are in memory at once.
const LARGE: usize = 1 << 20;

/// The wait before a stream is taken up, unless the server names another within these bounds.
const PAUSE: Duration = Duration::from_secs(1);
const MIN_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(30);

/// Where a stream has got to.
pub(super) struct Place {
    pub(super) last_event: Option<String>,
    pub(super) pause: Duration,
}

impl Place {
    pub(super) const START: Self = Self { last_event: None, pause: PAUSE };
}

pub(super) struct Body<'c> {
    response: reqwest::Response,
    listener: &'c dyn Listener,
    turns: &'c Semaphore,
    turn: Option<SemaphorePermit<'c>>,
    unread: Bytes,
    follows_return: bool,
}

impl<'c> Body<'c> {
    pub(super) fn new(
        response: reqwest::Response,
        listener: &'c dyn Listener,
        turns: &'c Semaphore,
    ) -> Self {
        Self { response, listener, turns, turn: None, unread: Bytes::new(), follows_return: false }
    }

    /// More of a message of which `held` bytes have been read.
    async fn chunk(&mut self, held: usize) -> Result<Option<Bytes>, Error> {
        if held > MAX_MESSAGE {
            return Err(Error::TooLarge(MAX_MESSAGE));
        }
        if held > LARGE && self.turn.is_none() {
            self.turn = self.turns.acquire().await.ok();
        }
        self.listener.ready().await;
        self.response.chunk().await.map_err(|error| Error::Cut(describe(&error)))
    }

    pub(super) async fn whole(mut self) -> Result<Json, Error> {
        let mut text = Vec::new();
        while let Some(chunk) = self.chunk(text.len()).await? {
            text.extend_from_slice(&chunk);
        }
        Ok(Json::new(text))
    }

    /// The data of the next event that holds a message. `None` when the stream ends or breaks.
    pub(super) async fn event(&mut self, place: &mut Place) -> Result<Option<Json>, Error> {
        self.event_of("message", place).await
    }

    /// The data of the next event of this kind. Others are skipped.
    pub(super) async fn event_of(
        &mut self,
        kind: &str,
        place: &mut Place,
    ) -> Result<Option<Json>, Error> {
        let takes_unnamed = kind == "message";
        let (mut data, mut id, mut is_wanted) = (Vec::new(), None, takes_unnamed);
        self.turn = None;
        while let Some(mut line) = self.line(data.len()).await? {
            if line.is_empty() {
                // An event counts as seen only once it is whole.
                if let Some(id) = id.take() {
                    place.last_event = Some(id).filter(|id: &String| !id.is_empty());
                }
                let message = Json::new(std::mem::take(&mut data));
                if message.len() > MAX_MESSAGE {
                    return Err(Error::TooLarge(MAX_MESSAGE));
                }
                if std::mem::replace(&mut is_wanted, takes_unnamed) && !message.is_absent() {
                    return Ok(Some(message));
                }
                continue;
            }
            let value =
                line.split_off(line.iter().position(|byte| *byte == b':').unwrap_or(line.len()));
            let value = value.strip_prefix(b": ").or(value.strip_prefix(b":")).unwrap_or_default();
            let text = || String::from_utf8_lossy(value);
            match line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line) {
                b"data" => data.extend(value.iter().chain(b"\n")),
                b"event" => {
                    is_wanted = value == kind.as_bytes() || value.is_empty() && takes_unnamed
                }
                b"id" => id = Some(text().into_owned()),
                b"retry" if let Ok(millis) = text().parse() => {
                    place.pause = Duration::from_millis(millis).clamp(MIN_PAUSE, MAX_PAUSE);
                }
                _ => {}
            }
        }
        Ok(None)
    }

    async fn line(&mut self, held: usize) -> Result<Option<Vec<u8>>, Error> {
        let mut line = Vec::new();
        loop {
            if !self.unread.is_empty()
                && std::mem::take(&mut self.follows_return)
                && self.unread.starts_with(b"\n")
            {
                self.unread.advance(1);
            }
            let end = memchr2(b'\n', b'\r', &self.unread);
            line.extend_from_slice(&self.unread.split_to(end.unwrap_or(self.unread.len())));
            if let Ok(ending) = self.unread.try_get_u8() {
                self.follows_return = ending == b'\r';
                return Ok(Some(line));
            }
            self.unread = match self.chunk(held + line.len()).await {
                Ok(Some(chunk)) => chunk,
                Ok(None) | Err(Error::Cut(_)) => return Ok(None),
                Err(error) => return Err(error),
            };
        }
    }
}
