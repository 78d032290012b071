//! Standard streams that are Unix sockets.

use std::{
    io::{self, ErrorKind, Write},
    os::{fd::AsFd, unix::net::UnixStream},
    pin::Pin,
    task::{Context, Poll},
};

use tokio::io::AsyncWrite;

/// A second handle on `stream`, if it is a Unix socket.
pub(super) fn of(stream: impl AsFd) -> Option<UnixStream> {
    let socket = UnixStream::from(stream.as_fd().try_clone_to_owned().ok()?);
    socket.local_addr().is_ok().then_some(socket)
}

/// A non-blocking socket that is on the event loop only while it is full. Otherwise the client
/// would wake us each time that it reads.
pub(super) struct Output {
    socket: UnixStream,
    while_full: Option<tokio::net::UnixStream>,
}

impl Output {
    pub(super) fn new(socket: UnixStream) -> Self {
        Self { socket, while_full: None }
    }
}

impl AsyncWrite for Output {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let mut watched = match self.while_full.take() {
            Some(watched) => watched,
            None => match self.socket.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    tokio::net::UnixStream::from_std(self.socket.try_clone()?)?
                }
                written => return Poll::Ready(written),
            },
        };
        let written = Pin::new(&mut watched).poll_write(context, bytes);
        self.while_full = written.is_pending().then_some(watched);
        written
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
