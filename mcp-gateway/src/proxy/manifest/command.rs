//! A tool that is a command.

use std::{future::pending, sync::Arc, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::{ChildStdin, ChildStdout},
    sync::{Semaphore, oneshot},
    time::sleep,
};

use super::output::{Failure, MAX_OUTPUT};
use crate::{
    json::Json,
    upstream::{
        inbox::Options,
        process::{Process, ServerCommand},
    },
};

const TOKEN_VARIABLE: &str = "GAVEL_TOKEN";

/// How long output is still read after the command's exit, should a stray process hold the pipe.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Dropping the future ends the command, and all that it started.
pub(super) async fn run(
    command: &ServerCommand,
    input: Json,
    options: &Options,
    turns: &Arc<Semaphore>,
) -> Result<Vec<u8>, Failure> {
    let turn = Arc::clone(turns).acquire_owned().await.map_err(|_| Failure::Cancelled)?;
    let mut command = command.clone();
    if let Some(token) = &options.token {
        command = command.with_variable(TOKEN_VARIABLE, token.expose());
    }
    let (mut process, stdout, stdin) = Process::spawn(&command)?;
    options.delivery.send();
    let (mut caller, outcome) = oneshot::channel();
    // A task of its own has time for SIGTERM, which `docker run` needs to stop its container.
    tokio::spawn(async move {
        let outcome = tokio::select! {
            outcome = collect(&mut process, stdout) => outcome,
            () = feed(stdin, input) => Err(Failure::Cancelled),
            () = caller.closed() => Err(Failure::Cancelled),
        };
        process.stop().await;
        drop((turn, caller.send(outcome)));
    });
    outcome.await.unwrap_or(Err(Failure::Cancelled))
}

/// Never returns: a command need not read its input.
async fn feed(mut stdin: ChildStdin, input: Json) {
    let _ = stdin.write_all(&[input.bytes(), &b"\n"[..]].concat()).await;
    drop(stdin);
    pending().await
}

async fn collect(process: &mut Process, stdout: ChildStdout) -> Result<Vec<u8>, Failure> {
    let (mut stdout, mut output) = (stdout.take(MAX_OUTPUT as u64 + 1), Vec::new());
    let long_gone = async {
        let _ = process.exited().await;
        sleep(LAST_WORDS).await;
    };
    tokio::select! {
        biased;
        read = stdout.read_to_end(&mut output) => drop(read?),
        () = long_gone => {}
    }
    if output.len() > MAX_OUTPUT {
        return Err(Failure::TooLarge);
    }
    match process.exited().await? {
        status if status.success() => Ok(output),
        status => Err(Failure::Exit(status, output)),
    }
}
