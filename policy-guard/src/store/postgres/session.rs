//! One connection to the database, used by blocking on it with a time limit.
//!
//! A thread of its own drives the socket, so callers need no runtime and may be inside one.

use std::{
    collections::VecDeque,
    error::Error,
    iter,
    pin::{Pin, pin},
    sync::{Arc, mpsc},
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
    time::{Duration, Instant},
};

use futures_channel::oneshot;
use tokio_postgres::{Client, SimpleQueryMessage};

use super::target::Target;
use crate::store::StoreError;

const CONNECT_WAIT: Duration = Duration::from_secs(4);
/// Longer than the server's own limit, whose error leaves the connection usable.
const ANSWER_WAIT: Duration = Duration::from_secs(5);
const SETTINGS: &str = "SET statement_timeout = '4s'; SET tcp_keepalives_idle = 30;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'";
const MAX_UNANSWERED: usize = 256;

type Answer<T> = Result<T, tokio_postgres::Error>;

pub(super) struct ClientThread {
    pub(super) client: Arc<Client>,
    /// Writes that were sent, oldest first. Not waiting for each saves its round trip.
    unanswered: VecDeque<Pin<Box<dyn Future<Output = Answer<u64>> + Send>>>,
    /// Whether a request has failed since this was last reset.
    pub(super) has_failed: bool,
    pub(super) has_timed_out: bool,
    /// Dropping it closes the socket, even to a server that does not answer.
    _open: oneshot::Sender<()>,
}

fn explain(error: &(dyn Error + 'static)) -> StoreError {
    let causes = iter::successors(Some(error), |&error| error.source());
    // A server's details can quote a row, so only its first line is kept.
    let lines = causes.filter_map(|cause| cause.to_string().lines().next().map(str::to_owned));
    StoreError::Failed(lines.collect::<Vec<_>>().join(": "))
}

fn silent() -> StoreError {
    StoreError::failed("the database did not answer in time")
}

impl ClientThread {
    pub(super) fn connect(target: &Target) -> Result<Self, StoreError> {
        let (target, (reply, connected), (open, closed)) =
            (target.clone(), mpsc::channel(), oneshot::channel());
        let drive = async move {
            match target.config.connect(target.tls).await {
                Ok((client, connection)) => {
                    drop(reply.send(Ok(client)));
                    // The client reports a broken connection.
                    drop(connection.await);
                }
                Err(error) => drop(reply.send(Err(explain(&error)))),
            }
        };
        let run = move || {
            if let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build()
            {
                runtime.spawn(drive);
                runtime.block_on(closed).unwrap_or_default();
                runtime.shutdown_background();
            }
        };
        thread::Builder::new()
            .name("gavel-postgres".into())
            .spawn(run)
            .map_err(StoreError::failed)?;
        let client = Arc::new(connected.recv_timeout(CONNECT_WAIT).map_err(|_| silent())??);
        let mut session = Self {
            client,
            unanswered: VecDeque::new(),
            has_failed: false,
            has_timed_out: false,
            _open: open,
        };
        session.run(SETTINGS)?;
        Ok(session)
    }

    pub(super) fn is_usable(&self) -> bool {
        !self.has_timed_out && !self.client.is_closed()
    }

    /// Runs statements in one round trip, and gives the first column of every row.
    pub(super) fn run(&mut self, sql: &str) -> Result<Vec<String>, StoreError> {
        let messages = self.ask(async |client| client.simple_query(sql).await)?;
        let first_column = |message: &SimpleQueryMessage| match message {
            SimpleQueryMessage::Row(row) => row.try_get(0).ok().flatten().map(str::to_owned),
            _ => None,
        };
        Ok(messages.iter().filter_map(first_column).collect())
    }

    /// Fails too if an earlier write did.
    pub(super) fn ask<T>(
        &mut self,
        request: impl AsyncFnOnce(&Client) -> Answer<T>,
    ) -> Result<T, StoreError> {
        let client = Arc::clone(&self.client);
        let mut request = pin!(request(&client));
        let early = start(request.as_mut());
        self.settle(0)?;
        match early {
            Poll::Ready(answer) => self.check(Some(answer)),
            Poll::Pending => self.check(wait(request)),
        }
    }

    /// Sends a write, whose failure a later request reports.
    pub(super) fn tell(
        &mut self,
        write: impl Future<Output = Answer<u64>> + Send + 'static,
    ) -> Result<(), StoreError> {
        let mut write = Box::pin(write);
        match start(write.as_mut()) {
            Poll::Ready(answer) => drop(self.check(Some(answer))?),
            Poll::Pending => self.unanswered.push_back(write),
        }
        self.settle(MAX_UNANSWERED)
    }

    pub(super) fn roll_back(&mut self) {
        self.unanswered.clear();
        if self.is_usable() {
            drop(self.run("ROLLBACK"));
        }
    }

    fn settle(&mut self, keep: usize) -> Result<(), StoreError> {
        while self.unanswered.len() > keep
            && let Some(mut write) = self.unanswered.pop_front()
        {
            self.check(wait(write.as_mut()))?;
        }
        Ok(())
    }

    fn check<T>(&mut self, answer: Option<Answer<T>>) -> Result<T, StoreError> {
        self.has_timed_out |= answer.is_none();
        let answer = answer.ok_or_else(silent).and_then(|it| it.map_err(|error| explain(&error)));
        self.has_failed |= answer.is_err();
        answer
    }
}

/// The client sends a request when it is first polled.
fn start<F: Future>(request: Pin<&mut F>) -> Poll<F::Output> {
    request.poll(&mut Context::from_waker(Waker::noop()))
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

fn wait<F: Future + ?Sized>(mut request: Pin<&mut F>) -> Option<F::Output> {
    let (waker, deadline) =
        (Arc::new(Unpark(thread::current())).into(), Instant::now() + ANSWER_WAIT);
    loop {
        if let Poll::Ready(answer) = request.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(answer);
        }
        thread::park_timeout(deadline.checked_duration_since(Instant::now())?);
    }
}
