//! Splits a stream into lines, in bounded memory.

use std::io;

use bytes::{Bytes, BytesMut};
use memchr::memchr;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::message::MAX_MESSAGE;
use crate::json::{Json, Outline};

const READ_BYTES: usize = 64 << 10;

/// The pieces, one after another, are every byte of the stream.
pub(crate) enum Piece {
    /// With its line end, unless the stream ended first.
    Line(Bytes),
    /// Of a line past the bound. Its last part comes with the line's outline.
    Part(Bytes, Option<Json>),
}

impl Piece {
    pub(crate) fn bytes(&self) -> &Bytes {
        let (Self::Line(bytes) | Self::Part(bytes, _)) = self;
        bytes
    }
}

pub(crate) struct Lines {
    input: Box<dyn AsyncRead + Send + Unpin>,
    buffer: BytesMut,
    /// This much of the buffer has no line end.
    searched: usize,
    too_long: Option<Outline>,
    /// A line that was put back.
    next: Option<Bytes>,
}

impl Lines {
    pub(crate) fn new(input: impl AsyncRead + Send + Unpin + 'static) -> Self {
        let input = Box::new(input);
        Self { input, buffer: BytesMut::new(), searched: 0, too_long: None, next: None }
    }

    /// Makes `line` the next one.
    pub(crate) fn put_back(&mut self, line: Bytes) {
        self.next = Some(line);
    }

    /// `None` at the end, which a failure to read is too. Nothing is lost if this is dropped.
    pub(crate) async fn next(&mut self) -> Option<Piece> {
        if let Some(line) = self.next.take() {
            return Some(Piece::Line(line));
        }
        loop {
            let unsearched = self.buffer.get(self.searched..).unwrap_or_default();
            if let Some(found) = memchr(b'\n', unsearched) {
                return Some(self.take(self.searched + found + 1, true));
            }
            self.searched = self.buffer.len();
            if self.searched > MAX_MESSAGE || self.searched > 0 && self.too_long.is_some() {
                return Some(self.take(self.searched, false));
            }
            if self.fill().await.inspect_err(log_failure).unwrap_or(0) == 0 {
                let has_rest = self.searched > 0 || self.too_long.is_some();
                return has_rest.then(|| self.take(self.searched, true));
            }
        }
    }

    async fn fill(&mut self) -> io::Result<usize> {
        if self.buffer.capacity() - self.buffer.len() < READ_BYTES / 16 {
            self.buffer.reserve(READ_BYTES);
        }
        self.input.read_buf(&mut self.buffer).await
    }

    fn take(&mut self, length: usize, ends_line: bool) -> Piece {
        let bytes = self.buffer.split_to(length).freeze();
        self.searched = 0;
        if length > READ_BYTES {
            // Or the few bytes that follow would keep the large buffer in memory.
            self.buffer = BytesMut::from(&*self.buffer);
        }
        if self.too_long.is_none() && ends_line && bytes.trim_ascii_end().len() <= MAX_MESSAGE {
            return Piece::Line(bytes);
        }
        self.too_long.get_or_insert_default().add(&bytes);
        Piece::Part(bytes, self.too_long.take_if(|_| ends_line).map(|it| Json::new(it.finish())))
    }
}

fn log_failure(error: &io::Error) {
    tracing::warn!("cannot read any more messages: {error}");
}
