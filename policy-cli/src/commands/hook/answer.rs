//! Gives the host an answer in time, whatever goes wrong.
//!
//! Most hosts run the call if a hook crashes or is slow. So the work is on another thread, and
//! this one turns its panic or its silence into exit status 2 with a reason.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use agent_hooks::{Answer, Host};
use policy_eval::printable;

use super::{Options, decide};
use crate::commands::Status;
use crate::error::Error;

/// Beyond any wait for an approval.
pub(super) const DEADLINE: Duration = Duration::from_secs(10);

/// As a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// What the working thread tells this one.
pub(super) enum News {
    /// The call has run, so a failure can stop nothing.
    HasRun,
    Observing(bool),
    WaitingUntil(Instant),
    Done(Result<Ruling, Error>),
}

pub(super) enum Ruling {
    Silence,
    Grant,
    Ask(String),
    Deny(String),
}

pub(super) fn run(host: Host, options: Options) -> Result<Status, Error> {
    mcp_gateway::warn_on_stderr();
    let is_observing = options.observe;
    Ok(supervise(host, is_observing, DEADLINE, move |news| decide::run(host, &options, news)))
}

fn supervise(
    host: Host,
    mut is_observing: bool,
    patience: Duration,
    work: impl FnOnce(&Sender<News>) -> Result<Ruling, Error> + Send + 'static,
) -> Status {
    let (sender, news) = mpsc::channel();
    let worker = thread::Builder::new().stack_size(STACK_BYTES);
    // A thread that cannot start drops the sender, as one that panics does.
    let _ = worker.spawn(move || sender.send(News::Done(work(&sender))));
    let (mut start, mut has_run) = (Instant::now(), false);
    let fault = loop {
        let left = start.saturating_duration_since(Instant::now())
            + patience.saturating_sub(start.elapsed());
        match news.recv_timeout(left) {
            Ok(News::HasRun) => has_run = true,
            Ok(News::Observing(is_so)) => is_observing = is_so,
            Ok(News::WaitingUntil(until)) => start = until,
            Ok(News::Done(Ok(ruling))) => match print(host, &ruling) {
                Ok(()) => return Status::Success,
                Err(error) => break Error::Write(error).to_string(),
            },
            Ok(News::Done(Err(error))) => break explained(&error),
            Err(RecvTimeoutError::Timeout) => {
                break format!(
                    "there was no answer within {} s. Check that the store is not locked or out \
                     of reach, with `gavel doctor`",
                    patience.as_secs()
                );
            }
            Err(RecvTimeoutError::Disconnected) => {
                break "it failed inside, which is a bug in gavel. Please report it".to_owned();
            }
        }
    };
    let (status, text) = match (is_observing, has_run) {
        (true, _) => (Status::Success, format!("gavel did not record this call: {fault}")),
        (_, true) => (Status::Found, format!("gavel did not record how this call ended: {fault}")),
        _ => (
            Status::Failed,
            format!("gavel blocked this call, since it could not decide: {fault}. Tell the user."),
        ),
    };
    // If neither can be written, the status is all that is left. Copilot shows only the first.
    if matches!(status, Status::Failed) {
        let _ = print(host, &Ruling::Deny(text.clone()));
    }
    let _ = writeln!(io::stderr(), "{text}");
    status
}

fn print(host: Host, ruling: &Ruling) -> io::Result<()> {
    let text = match ruling {
        Ruling::Silence => None,
        Ruling::Grant => host.answer(Answer::Grant),
        Ruling::Ask(reason) => host.answer(Answer::Ask(reason)),
        Ruling::Deny(reason) => host.answer(Answer::Deny(reason)),
    };
    text.map_or(Ok(()), |text| writeln!(io::stdout(), "{text}").and_then(|()| io::stdout().flush()))
}

/// On one line, with what to do.
fn explained(error: &Error) -> String {
    let text = match error {
        Error::Compile(error) => {
            let first = error
                .diagnostics()
                .first()
                .map(|it| format!("{}:{}: {}", it.file(), it.line(), it.message()));
            format!(
                "the policy has a mistake ({}). Correct it; `gavel check` shows more",
                first.unwrap_or_default()
            )
        }
        Error::Payload(..) => format!("{error}. Run `gavel hook install` again"),
        _ => format!("{error}. Correct that, or see `gavel doctor`"),
    };
    printable(&text).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_or_a_hang_blocks_unless_it_only_observes() {
        let faults: [fn(&Sender<News>) -> _; 2] = [
            |_| panic!("a bug"),
            |_| loop {
                thread::park();
            },
        ];
        for fault in faults {
            let status =
                |observes| supervise(Host::Codex, observes, Duration::from_millis(50), fault) as u8;
            assert_eq!([status(false), status(true)], [2, 0]);
        }
    }
}
