//! rmcp's line transport, with a short cut for tool calls and their results.
//!
//! rmcp finds a message's type by trying each in turn, and these two come late. A line that is
//! plainly one of them is read in one pass. Every other line is left to rmcp.

use std::{
    future::poll_fn,
    io,
    pin::{Pin, pin},
    sync::{Arc, Mutex},
    task::{Context, Poll, ready},
};

use rmcp::{
    RoleClient, RoleServer,
    model::{
        CallToolRequest, CallToolRequestMethod, CallToolRequestParams, CallToolResult,
        JsonRpcMessage, JsonRpcVersion2_0, RequestId,
    },
    service::{RxJsonRpcMessage, ServiceRole, TxJsonRpcMessage},
    transport::{Transport, async_rw::AsyncRwTransport},
};
use serde::Deserialize;
use tokio::io::{AsyncBufRead, AsyncRead, AsyncWrite, BufReader, ReadBuf};

use crate::lock;

/// A side of MCP, and the message that it receives most.
pub(crate) trait Side: ServiceRole {
    fn read_usual(line: &[u8]) -> Option<RxJsonRpcMessage<Self>>;
}

impl Side for RoleServer {
    fn read_usual(line: &[u8]) -> Option<RxJsonRpcMessage<Self>> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Call {
            #[serde(rename = "jsonrpc")]
            _version: JsonRpcVersion2_0,
            #[serde(rename = "method")]
            _method: CallToolRequestMethod,
            id: RequestId,
            params: CallToolRequestParams,
        }
        let Call { id, mut params, .. } = serde_json::from_slice(line).ok()?;
        let meta = params.meta.take();
        let mut request = CallToolRequest::new(params);
        if let Some(meta) = meta {
            request.extensions.insert(meta);
        }
        Some(JsonRpcMessage::request(request.into(), id))
    }
}

impl Side for RoleClient {
    fn read_usual(line: &[u8]) -> Option<RxJsonRpcMessage<Self>> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Answer {
            #[serde(rename = "jsonrpc")]
            _version: JsonRpcVersion2_0,
            id: RequestId,
            result: CallToolResult,
        }
        let Answer { id, result, .. } = serde_json::from_slice(line).ok()?;
        Some(JsonRpcMessage::response(result.into(), id))
    }
}

type Slot<S> = Arc<Mutex<Option<RxJsonRpcMessage<S>>>>;

pub(crate) struct Lines<S: Side, R: AsyncRead + Unpin, W: AsyncWrite> {
    inner: AsyncRwTransport<S, Sieve<S, R>, W>,
    caught: Slot<S>,
}

impl<S: Side, R: AsyncRead + Send + Unpin, W: AsyncWrite + Send + Unpin + 'static> Lines<S, R, W> {
    pub(crate) fn new(input: R, output: W) -> Self {
        let caught = Slot::<S>::default();
        let sieve =
            Sieve { input: BufReader::new(input), is_mid_line: false, caught: Arc::clone(&caught) };
        Self { inner: AsyncRwTransport::new(sieve, output), caught }
    }
}

impl<S: Side, R: AsyncRead + Send + Unpin, W: AsyncWrite + Send + Unpin + 'static> Transport<S>
    for Lines<S, R, W>
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<S>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<S>> {
        let mut by_rmcp = pin!(self.inner.receive());
        poll_fn(|context| match by_rmcp.as_mut().poll(context) {
            Poll::Pending => lock(&self.caught).take().map_or(Poll::Pending, |it| Some(it).into()),
            ready => ready,
        })
        .await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.inner.close().await
    }
}

/// Gives rmcp no more than a line at a time, so that the two ways keep messages in order.
struct Sieve<S: Side, R> {
    input: BufReader<R>,
    is_mid_line: bool,
    caught: Slot<S>,
}

impl<S: Side, R: AsyncRead + Unpin> AsyncRead for Sieve<S, R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { input, is_mid_line, caught } = &mut *self;
        let buffered = ready!(Pin::new(&mut *input).poll_fill_buf(context))?;
        let fitting = buffered.get(..out.remaining()).unwrap_or(buffered);
        let piece = fitting.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
        let (length, ends_line) = (piece.len(), piece.ends_with(b"\n"));
        let outcome = if ends_line
            && !*is_mid_line
            && let Some(message) = S::read_usual(piece)
        {
            *lock(caught) = Some(message);
            // No wake-up is owed: `receive` looks in the slot before it yields.
            Poll::Pending
        } else {
            out.put_slice(piece);
            Poll::Ready(Ok(()))
        };
        *is_mid_line = !ends_line;
        Pin::new(input).consume(length);
        outcome
    }
}

#[cfg(test)]
mod tests {
    use serde_json::to_value;
    use tokio::io::{AsyncWriteExt, duplex, sink};

    use super::*;

    const LINES: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}
{"jsonrpc":"2.0","id":"b","method":"tools/call","params":{"name":"a","arguments":{"k":1,"k":0.1},"_meta":{"progressToken":3}}}
{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"a","name":"b"}}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"a","arguments":null}}
{"jsonrpc":"2.0","method":"tools/call","params":{"name":"a"}}
{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"a"},"result":{}}
junk {"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"a"}}
{"jsonrpc":"2.0","id":6,"method":"prompts/get","params":{"name":"a"}}
{"jsonrpc":"2.0","id":7,"result":{"content":[{"type":"text","text":"é"}],"_meta":{"a":1}}}
{"jsonrpc":"2.0","id":8,"result":{"resultType":"input_required","requestState":"s"}}
{"jsonrpc":"2.0","id":9,"result":{"tools":[]}}
"#;

    async fn all<S: Side>(mut transport: impl Transport<S>) -> Vec<serde_json::Value> {
        let mut messages = Vec::new();
        while let Some(message) = transport.receive().await {
            messages.push(to_value(message).unwrap());
        }
        messages
    }

    async fn agrees_with_rmcp<S: Side>() {
        assert!(LINES.lines().any(|line| S::read_usual(line.as_bytes()).is_some()));
        let expected = all::<S>(AsyncRwTransport::new(LINES.as_bytes(), sink())).await;
        for chunk in 1..=LINES.len() {
            let (mut writer, reader) = duplex(chunk);
            tokio::spawn(async move { writer.write_all(LINES.as_bytes()).await });
            assert_eq!(all::<S>(Lines::new(reader, sink())).await, expected, "chunks of {chunk}");
        }
    }

    #[tokio::test]
    async fn the_short_cut_changes_no_message_and_no_order_however_the_input_is_cut() {
        agrees_with_rmcp::<RoleServer>().await;
        agrees_with_rmcp::<RoleClient>().await;
    }
}
