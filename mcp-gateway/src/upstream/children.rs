//! Every server that this process has started, each watched until it has gone.

use std::io;

use tokio::{io::AsyncWriteExt, process::ChildStdin};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

use super::process::{Process, ServerCommand};
use crate::{error::Error, protocol::lines::Lines};

#[derive(Clone, Default)]
pub(crate) struct Children {
    stop: CancellationToken,
    watchers: TaskTracker,
}

/// A server's process, with its standard input and output.
pub(crate) struct Child {
    pub(crate) output: Lines,
    /// To be dropped once the server is `ending`, which is how it is asked to.
    pub(crate) input: Input,
    pub(crate) life: Life,
}

/// Dropping it stops the server.
pub(crate) struct Life {
    stop: DropGuard,
    /// The server is of no more use. Cancelling this also ends it.
    pub(crate) ending: CancellationToken,
    pub(crate) gone: CancellationToken,
}

impl Life {
    /// Waits for the server to go, so that its successor finds its files and ports free.
    pub(crate) async fn close(&self) {
        self.stop.token().cancel();
        self.gone.cancelled().await;
    }
}

impl Children {
    /// Cancelled when all are to stop, so that none is started again.
    pub(crate) fn stop_token(&self) -> CancellationToken {
        self.stop.child_token()
    }

    pub(crate) async fn stop_all(&self) {
        self.stop.cancel();
        self.watchers.close();
        self.watchers.wait().await;
    }

    /// `end` is given the tokens for "asked to stop" and "ending", and returns when the server has gone.
    pub(super) fn watch<F>(
        &self,
        end: impl FnOnce(CancellationToken, CancellationToken) -> F,
    ) -> Life
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let (stop, gone) = (self.stop_token(), CancellationToken::new());
        let (ending, signal) = (stop.child_token(), gone.clone().drop_guard());
        let ended = end(stop.clone(), ending.clone());
        self.watchers.spawn(async move {
            ended.await;
            drop(signal);
        });
        Life { stop: stop.drop_guard(), ending, gone }
    }

    pub(crate) fn spawn(&self, command: &ServerCommand) -> Result<Child, Error> {
        let (mut process, output, input) = Process::spawn(command)?;
        let (input, program) = (Input::new(input)?, command.program());
        let life = self.watch(async move |stop, ending| {
            ending.run_until_cancelled(process.exited()).await;
            let was_asked = stop.is_cancelled();
            ending.cancel();
            if let Some(status) = process.end().await
                && (!was_asked || status.code().is_some_and(|code| code != 0))
            {
                tracing::warn!("the server `{program}` stopped ({status})");
            }
        });
        Ok(Child { output: Lines::new(output), input, life })
    }
}

/// A server's standard input.
pub(crate) struct Input(#[cfg(unix)] crate::output::Descriptor, #[cfg(not(unix))] ChildStdin);

impl Input {
    fn new(input: ChildStdin) -> io::Result<Self> {
        #[cfg(unix)]
        let input = crate::output::Descriptor::new(input.into_owned_fd()?)?;
        Ok(Self(input))
    }

    pub(crate) async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if bytes.len() > 4096 {
            self.0.widen();
        }
        self.0.write_all(bytes).await
    }

    /// Returns once the server has read all that was written. Only Linux tells.
    pub(super) async fn drained(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        self.0.drained().await?;
        Ok(())
    }
}
