//! A pipe or a socket that is on the event loop only while it is full. Otherwise its reader would
//! wake us each time that it reads.

use std::{
    fs::File,
    io::{self, ErrorKind, Write},
    os::fd::OwnedFd,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::{io::AsyncWrite, net::unix::pipe::Sender};

pub(crate) struct Descriptor {
    file: File,
    while_full: Option<Sender>,
}

impl Descriptor {
    pub(crate) fn new(descriptor: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&descriptor, true)?;
        Ok(Self { file: descriptor.into(), while_full: None })
    }

    /// Only its readiness is used, which a socket has too.
    fn watch(&self) -> io::Result<Sender> {
        Sender::from_file_unchecked(self.file.try_clone()?)
    }

    /// Returns once a pipe's reader has taken all that was written, or has gone.
    ///
    /// No event says so. But a pipe of one page is writable only when it is empty.
    #[cfg(target_os = "linux")]
    pub(crate) async fn drained(&self) -> io::Result<()> {
        let is_drained = || rustix::io::ioctl_fionread(&self.file).is_ok_and(|unread| unread == 0);
        while !is_drained() {
            let is_one_page = rustix::pipe::fcntl_setpipe_size(&self.file, 1).is_ok();
            if self.watch()?.ready(tokio::io::Interest::WRITABLE).await?.is_write_closed() {
                return Err(ErrorKind::BrokenPipe.into());
            }
            if !is_drained() {
                let pause = std::time::Duration::from_millis(if is_one_page { 1 } else { 5 });
                tokio::time::sleep(pause).await;
            }
        }
        Ok(())
    }

    /// Lets a pipe hold its usual 64 KiB again, so that a long message is not read page by page.
    #[cfg(target_os = "linux")]
    pub(crate) fn widen(&self) {
        let _ = rustix::pipe::fcntl_setpipe_size(&self.file, 64 << 10);
    }
}

impl AsyncWrite for Descriptor {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        loop {
            match self.file.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                written => {
                    self.while_full = None;
                    return Poll::Ready(written);
                }
            }
            let watched = self.while_full.take().map_or_else(|| self.watch(), Ok)?;
            ready!(self.while_full.insert(watched).poll_write_ready(context))?;
            self.while_full = None;
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
