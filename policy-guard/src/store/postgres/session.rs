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
use tokio_postgres::{
    Client, Row, SimpleQueryMessage,
    types::{ToSql, Type},
};

use super::{tables::Value, target::Target};
use crate::store::StoreError;

const CONNECT_WAIT: Duration = Duration::from_secs(4);
/// Longer than the server's own limit, whose error leaves the connection usable.
const ANSWER_WAIT: Duration = Duration::from_secs(5);
const MAX_UNANSWERED: usize = 256;

type Answer<T> = Result<T, tokio_postgres::Error>;

pub(super) struct ClientThread {
    client: Arc<Client>,
    /// Writes that were sent, oldest first. Not waiting for each saves its round trip.
    unanswered: VecDeque<Pin<Box<dyn Future<Output = Answer<u64>> + Send>>>,
    pub(super) has_failed: bool,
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
        let (config, tls) = (target.config()?, target.tls.clone());
        let ((reply, connected), (open, closed)) = (mpsc::channel(), oneshot::channel());
        let drive = async move {
            match config.connect(tls).await {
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
        Ok(Self { client, unanswered: VecDeque::new(), has_failed: false, _open: open })
    }

    pub(super) fn is_usable(&self) -> bool {
        !self.has_failed && !self.client.is_closed()
    }

    /// Runs statements in one round trip, and gives the first column of every row.
    pub(super) fn run(&mut self, sql: &str) -> Result<Vec<String>, StoreError> {
        Ok(self.pairs(sql)?.into_iter().map(|(first, _)| first).collect())
    }

    /// The same, with the second column too.
    pub(super) fn pairs(&mut self, sql: &str) -> Result<Vec<(String, Option<String>)>, StoreError> {
        let messages = self.ask(async |client| client.simple_query(sql).await)?;
        let pair = |message: &SimpleQueryMessage| {
            let SimpleQueryMessage::Row(row) = message else { return None };
            let column = |at: usize| row.try_get(at).ok().flatten().map(str::to_owned);
            Some((column(0)?, column(1)))
        };
        Ok(messages.iter().filter_map(pair).collect())
    }

    pub(super) fn rows<T>(
        &mut self,
        sql: &str,
        values: &[Value],
        read: impl Fn(&Row) -> Answer<T>,
    ) -> Result<Vec<T>, StoreError> {
        self.ask(async |client| {
            client.query_typed(sql, &typed(values)).await?.iter().map(read).collect()
        })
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
    pub(super) fn tell(&mut self, sql: String, values: Vec<Value>) -> Result<(), StoreError> {
        let client = Arc::clone(&self.client);
        let mut write = Box::pin(async move { client.execute_typed(&sql, &typed(&values)).await });
        match start(write.as_mut()) {
            Poll::Ready(answer) => drop(self.check(Some(answer))?),
            Poll::Pending => self.unanswered.push_back(write),
        }
        self.settle(MAX_UNANSWERED)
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
        let answer = answer.ok_or_else(silent).and_then(|it| it.map_err(|error| explain(&error)));
        self.has_failed |= answer.is_err();
        answer
    }
}

fn typed(values: &[Value]) -> Vec<(&(dyn ToSql + Sync), Type)> {
    values.iter().map(|(value, kind)| (&**value as _, kind.clone())).collect()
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
