//! The client on our own standard input and output.

use std::{io, sync::Arc, time::Duration};

use mcp_calls::reply::INVALID_REQUEST;
use policy_guard::Caller;
use tokio::{
    io::{AsyncWrite, AsyncWriteExt},
    task::JoinHandle,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::{
    client::Client,
    dispatch::{self, Dispatcher, MAX_REQUEST_BYTES, REQUEST_OVERHEAD},
    outbox::{MAX_UNREAD, Outbox, Reader},
};
use crate::{
    error::Error,
    json::Json,
    log::dropped,
    output::WriteTimeout,
    protocol::{
        lines::{Lines, Piece},
        message::{Message, Request, Response, Unreadable},
    },
    sync::Quota,
};

/// How long answers are still waited for once the client's input has ended.
pub(crate) const LINGER: Duration = Duration::from_secs(5);

/// Nobody else waits for this client, so it may well be busy for a while.
const WRITE_SECONDS: u32 = 300;

/// How long a request waits for others to end, when too many are open.
const ROOM_PATIENCE: Duration = Duration::from_secs(1);

/// Small messages are written together, up to this size.
const BATCH_BYTES: usize = 64 << 10;

type Output = Box<dyn AsyncWrite + Send + Unpin>;

pub(crate) struct Stdio {
    pub(crate) input: Lines,
    pub(crate) client: Arc<Client>,
    is_observing: bool,
    requests: Arc<Quota>,
    writer: JoinHandle<io::Result<()>>,
}

impl Stdio {
    pub(crate) fn open(is_observing: bool) -> io::Result<Self> {
        let (input, mut output) = streams()?;
        if !is_observing {
            output = Box::new(WriteTimeout::new(output, WRITE_SECONDS));
        }
        let client =
            Client::new(Outbox::new(Arc::default(), !is_observing), CancellationToken::new());
        let (reader, gone) = (client.outbox.reader(), Arc::clone(&client));
        let writer = tokio::spawn(async move {
            let written = write(&reader, output).await;
            gone.outbox.abandon();
            gone.hung_up.cancel();
            written
        });
        Ok(Self { input, client, is_observing, requests: Arc::default(), writer })
    }

    /// Serves the client until its input ends, or up to a request that `ends_here`, which is put
    /// back. Says whether there was one.
    pub(crate) async fn serve(
        &mut self,
        dispatcher: Dispatcher,
        caller: &Arc<Caller>,
        ends_here: impl Fn(&Request) -> bool,
    ) -> bool {
        let client = Arc::clone(&self.client);
        let goes_on = loop {
            client.outbox.unread.down_to(MAX_UNREAD).await;
            let line = match client.hung_up.run_until_cancelled(self.input.next()).await.flatten() {
                Some(Piece::Line(line)) => line,
                Some(Piece::Part(_, outline)) => {
                    let refusal = Response::error(
                        INVALID_REQUEST,
                        "gavel: the message is larger than 16 MiB",
                    );
                    if let Some(outline) = outline {
                        self.reject(&dispatcher, Message::outlined(outline), &refusal);
                    }
                    continue;
                }
                None => {
                    client.hung_up.cancel();
                    break false;
                }
            };
            let text = Json::new(line.clone());
            match dispatch::read(&text, self.is_observing) {
                Ok(Message::Request(request)) if ends_here(&request) => {
                    self.input.put_back(line);
                    break true;
                }
                Ok(Message::Request(request)) => self.request(&dispatcher, request, caller).await,
                Ok(Message::Notification(notification)) => dispatcher.notification(notification),
                Ok(Message::Response(response)) => dispatcher.response(response),
                Err(_) if text.is_absent() => {}
                Err(_) if text.items().next().is_some() => {
                    let refusal = dispatch::rejection(&text);
                    for item in text.items().take(1_000) {
                        self.reject(&dispatcher, Message::outlined(item), &refusal);
                    }
                }
                Err(unreadable) => {
                    self.reject(&dispatcher, unreadable, &dispatch::rejection(&text))
                }
            }
            // Lines that are buffered already would otherwise never let another task run.
            tokio::task::consume_budget().await;
        };
        dispatcher.running.close();
        if !goes_on {
            let _ = timeout(LINGER, dispatcher.running.wait()).await;
        }
        dispatcher.closed.cancel();
        dispatcher.running.wait().await;
        goes_on
    }

    async fn request(&self, dispatcher: &Dispatcher, request: Request, caller: &Arc<Caller>) {
        let (size, outbox) = (request.frame().len() + REQUEST_OVERHEAD, &self.client.outbox);
        // Waiting for longer would also keep out the cancellations and answers that make room.
        let _ = timeout(ROOM_PATIENCE, self.requests.down_to(MAX_REQUEST_BYTES - size)).await;
        match self.requests.take(size, MAX_REQUEST_BYTES) {
            Some(share) => {
                dispatcher.request(request, Arc::clone(caller), Arc::clone(outbox), share)
            }
            None => {
                dropped(format_args!("a request: its client has too many open"));
                outbox.answer(
                    request.id,
                    &Response::failure("the request did not run: too many are open"),
                );
            }
        }
    }

    fn reject(&self, dispatcher: &Dispatcher, message: Unreadable, refusal: &Response) {
        let why = refusal
            .result
            .as_ref()
            .err()
            .and_then(|it| it.get("message").string())
            .unwrap_or_default();
        let why = why.trim_start_matches("gavel: ");
        if message.is_answer && !message.id.is_absent() {
            return dispatcher.unreadable_answer(&message.id, why);
        }
        dropped(format_args!("a line from the client: {why}"));
        // Without an id the error would answer nothing, and some clients stop at one.
        if !message.id.is_absent() {
            self.client.outbox.answer(message.id, refusal);
        }
    }

    /// Waits for the client to read what is left. Unless observing, it has to keep reading.
    pub(crate) async fn close(mut self) -> Result<(), Error> {
        let outbox = &self.client.outbox;
        outbox.finish();
        loop {
            let before = outbox.unread.used();
            match timeout(LINGER, &mut self.writer).await {
                Ok(Ok(Err(error))) if error.kind() == io::ErrorKind::TimedOut => {
                    return Err(Error::NotRead);
                }
                Ok(_) => return Ok(()),
                Err(_) if self.is_observing || outbox.unread.used() < before => {}
                Err(_) => return Err(Error::NotRead),
            }
        }
    }
}

async fn write(reader: &Reader, mut output: Output) -> io::Result<()> {
    let mut batch = Vec::new();
    while let Some(first) = reader.next().await {
        let (mut next, mut shares) = (Some(first), Vec::new());
        while let Some(message) = next {
            if message.text.len() < BATCH_BYTES {
                batch.extend_from_slice(&message.text);
            } else {
                output.write_all(&std::mem::take(&mut batch)).await?;
                output.write_all(&message.text).await?;
            }
            batch.extend((!message.is_verbatim).then_some(b'\n'));
            shares.push(message.share);
            next = (batch.len() < BATCH_BYTES && message.text.len() < BATCH_BYTES)
                .then(|| reader.try_next())
                .flatten();
        }
        output.write_all(&batch).await?;
        output.flush().await?;
        batch.clear();
    }
    Ok(())
}

/// Pipes and sockets go on the event loop. Tokio would read and write them on another thread.
#[cfg(unix)]
fn streams() -> io::Result<(Lines, Output)> {
    use std::{
        fs::File,
        os::{fd::AsFd, unix::fs::FileTypeExt},
    };

    use tokio::net::{UnixStream, unix::pipe};

    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let input = match input.metadata()?.file_type() {
        kind if kind.is_fifo() => Lines::new(pipe::Receiver::from_file(input)?),
        kind if kind.is_socket() => {
            rustix::io::ioctl_fionbio(&input, true)?;
            Lines::new(UnixStream::from_std(std::os::fd::OwnedFd::from(input).into())?)
        }
        _ => Lines::new(tokio::io::stdin()),
    };
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let kind = output.metadata()?.file_type();
    if kind.is_fifo() || kind.is_socket() {
        return Ok((input, Box::new(crate::output::Descriptor::new(output.into())?)));
    }
    Ok((input, Box::new(tokio::io::stdout())))
}

#[cfg(not(unix))]
fn streams() -> io::Result<(Lines, Output)> {
    Ok((Lines::new(tokio::io::stdin()), Box::new(tokio::io::stdout())))
}
