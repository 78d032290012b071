//! Our own standard input and output, on the event loop wherever the system allows.

#[cfg(unix)]
mod socket;

use std::io;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio_util::sync::CancellationToken;

const READ_AHEAD_BYTES: usize = 64 << 10;

type Reader = Box<dyn AsyncRead + Send + Unpin>;
type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// The streams to and from the client. `hung_up` is cancelled at the end of the input.
///
/// Input is read ahead, since rmcp does not look at it while a handshake waits for the server.
pub(crate) fn streams(hung_up: CancellationToken) -> io::Result<(DuplexStream, Writer)> {
    let (mut input, output) = open()?;
    let (mut ahead, behind) = tokio::io::duplex(READ_AHEAD_BYTES);
    tokio::spawn(async move {
        // An error ends the input too.
        let _ = tokio::io::copy(&mut input, &mut ahead).await;
        // Completes a last message that lacks its line end.
        let _ = ahead.write_all(b"\n").await;
        hung_up.cancel();
    });
    Ok((behind, output))
}

fn open() -> io::Result<(Reader, Writer)> {
    // Node gives its children sockets, which rmcp would read on another thread.
    #[cfg(unix)]
    if let (Some(input), Some(output)) = (socket::of(io::stdin()), socket::of(io::stdout())) {
        input.set_nonblocking(true)?;
        output.set_nonblocking(true)?;
        let input = tokio::net::UnixStream::from_std(input)?;
        return Ok((Box::new(input), Box::new(socket::Output::new(output))));
    }
    let (input, output) = rmcp::transport::io::stdio_pipes();
    Ok((Box::new(input), Box::new(output)))
}
