//! Our own standard input and output, on the event loop wherever the system allows.

#[cfg(unix)]
mod socket;

use std::{io, time::Duration};

use rmcp::{RoleServer, Service, ServiceExt, service::ServerInitializeError};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio_util::sync::CancellationToken;

use crate::{Error, lines::Lines};

/// How long answers are still waited for once the client's input has ended.
const LINGER: Duration = Duration::from_secs(5);

const READ_AHEAD_BYTES: usize = 64 << 10;

type Reader = Box<dyn AsyncRead + Send + Unpin>;
type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// Serves the client until it leaves. `hung_up` is cancelled at the end of its input.
pub(crate) async fn serve(
    service: impl Service<RoleServer>,
    hung_up: CancellationToken,
) -> Result<(), Error> {
    let (input, output) = streams(hung_up)?;
    match service.serve(Lines::new(input, output)).await {
        Ok(running) => drop(running.waiting().await),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(_) => return Err(Error::NoSession),
    }
    Ok(())
}

/// Gives up on `session` a while after the client has hung up.
pub(crate) async fn lingering(
    hung_up: &CancellationToken,
    session: impl Future<Output = Result<(), Error>>,
) -> Result<(), Error> {
    let gave_up = async {
        hung_up.cancelled().await;
        tokio::time::sleep(LINGER).await;
    };
    tokio::select! {
        served = session => served,
        () = gave_up => Ok(()),
    }
}

/// Input is read ahead, since rmcp does not look at it while a handshake waits for the server.
fn streams(hung_up: CancellationToken) -> io::Result<(DuplexStream, Writer)> {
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
