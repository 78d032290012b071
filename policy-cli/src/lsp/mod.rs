//! The language server.

mod completion;
mod document;
mod options;
mod server;
mod wire;

use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use lsp_server::Message;
use policy_eval::tooling::Catalogs;

use self::server::Server;
use crate::error::Error;

/// Documents are checked once the client has been silent this long, so a burst costs one check.
const PAUSE: Duration = Duration::from_millis(50);

/// Serves until `exit` or the end of input. Says whether `shutdown` came first.
pub(crate) fn serve(catalogs: Catalogs, out: &mut impl Write) -> Result<bool, Error> {
    let (sender, frames) = mpsc::sync_channel(16);
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| wire::read_frame(&mut input).transpose())
            .try_for_each(|frame| sender.send(frame))
    });
    let mut server = Server::new(catalogs);
    loop {
        let next = if server.has_unchecked() {
            frames.recv_timeout(PAUSE)
        } else {
            frames.recv().map_err(RecvTimeoutError::from)
        };
        match next {
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => server.check_documents(),
            Ok(frame) => {
                match wire::decode(&frame.map_err(Error::reading(Path::new("standard input")))?) {
                    Ok(Message::Notification(note)) if note.method == "exit" => break,
                    Ok(message) => server.receive(message),
                    Err(refusal) => wire::write_frame(out, &refusal)?,
                }
            }
        }
        server.take_outbox().iter().try_for_each(|message| message.write(out))?;
    }
    Ok(server.is_shut_down())
}
