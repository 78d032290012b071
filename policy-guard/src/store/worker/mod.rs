//! The threads that wait for a store on its callers' behalf.

#![cfg_attr(
    not(any(feature = "sqlite", feature = "postgres")),
    allow(dead_code, reason = "only a durable store starts a worker")
)]

mod backlog;
mod lanes;
mod task;

use std::{
    mem,
    sync::{Arc, Mutex, mpsc},
    thread::{self, JoinHandle},
    time::Instant,
};

use self::backlog::{Backlog, Post};
pub(super) use self::task::{Submitted, Task};
use self::{lanes::Lanes, task::Job};
use super::{
    Scope, StoreError,
    connection::{Connection, lock},
};

/// The most jobs, and the most posts, that may wait.
const MAX_WAITING: usize = 100_000;

pub(super) struct Worker {
    lanes: Arc<Lanes>,
    inbox: Arc<Mutex<Inbox>>,
    /// Writes the posts, and does the upkeep.
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Inbox {
    posts: Vec<Post>,
    drains: Vec<mpsc::Sender<Result<(), StoreError>>>,
    /// The posts that the thread has taken and not yet written.
    backlog: usize,
    is_closed: bool,
}

pub(super) fn stopped() -> StoreError {
    StoreError::failed("its thread has stopped")
}

fn overloaded() -> StoreError {
    StoreError::Failed(format!("{MAX_WAITING} writes are already waiting for it"))
}

pub(super) fn warn_lost(count: usize, error: &StoreError) {
    tracing::warn!("{count} of the calls' outcomes could not be recorded: {error}");
}

impl Worker {
    pub(super) fn start(connection: Arc<Connection>) -> Result<Self, StoreError> {
        let inbox = Arc::<Mutex<Inbox>>::default();
        let lanes = Lanes::new(Arc::clone(&connection));
        let shared = (Arc::clone(&lanes), Arc::clone(&inbox));
        let thread = thread::Builder::new().name("gavel-store".into());
        let thread = thread.spawn(move || serve(&connection, &shared.0, &shared.1));
        Ok(Self { lanes, inbox, thread: Some(thread.map_err(StoreError::failed)?) })
    }

    pub(super) fn submit(&self, scope: Scope, job: Box<dyn Job>) {
        self.lanes.submit(scope, job);
    }

    pub(super) fn post(&self, post: Post) {
        let mut inbox = lock(&self.inbox);
        let waiting = inbox.posts.len() + inbox.backlog;
        if waiting >= MAX_WAITING {
            drop(inbox);
            return warn_lost(1, &overloaded());
        }
        inbox.posts.push(post);
        drop(inbox);
        // With others waiting, the thread has already set itself a time to come back.
        if waiting == 0 {
            self.wake();
        }
    }

    pub(super) fn drain(&self) -> Result<(), StoreError> {
        let (reply, answer) = mpsc::channel();
        lock(&self.inbox).drains.push(reply);
        self.wake();
        answer.recv().unwrap_or_else(|_| Err(stopped()))
    }

    fn wake(&self) {
        self.thread.as_ref().inspect(|handle| handle.thread().unpark());
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        lock(&self.inbox).is_closed = true;
        self.wake();
        let threads: Vec<_> = self.thread.take().into_iter().chain(self.lanes.close()).collect();
        // A job may have held the last clone of the store, and the others may be waiting for it.
        if threads.iter().all(|it| it.thread().id() != thread::current().id()) {
            threads.into_iter().for_each(|thread| drop(thread.join()));
        }
    }
}

fn serve(connection: &Connection, lanes: &Lanes, inbox: &Mutex<Inbox>) {
    connection.worker.get_or_init(thread::current);
    let mut backlog = Backlog::default();
    loop {
        let (drains, is_closed) = {
            let mut inbox = lock(inbox);
            inbox.posts.drain(..).for_each(|post| backlog.push(post));
            inbox.backlog = backlog.len();
            (mem::take(&mut inbox.drains), inbox.is_closed)
        };
        let is_forced = is_closed || !drains.is_empty();
        let is_due =
            |due: Option<Instant>| due.is_some_and(|due| is_forced || due <= Instant::now());
        let has_posts = is_due(backlog.due);
        // A post may build on any job that was submitted before it.
        if has_posts || is_forced {
            lanes.settle();
        }
        let written = if has_posts { backlog.write(connection) } else { Ok(()) };
        if is_due(connection.upkeep_due()) {
            connection.upkeep();
        }
        let error = written.err().map(|failure| failure.error);
        for reply in drains {
            drop(reply.send(error.as_ref().map_or(Ok(()), |error| Err(error.duplicate()))));
        }
        if is_closed {
            return error.iter().for_each(|error| warn_lost(backlog.len(), error));
        }
        rest(inbox, &backlog, connection.upkeep_due());
    }
}

fn rest(inbox: &Mutex<Inbox>, backlog: &Backlog, upkeep_due: Option<Instant>) {
    let mut inbox = lock(inbox);
    inbox.backlog = backlog.len();
    // Checked here because work that parks, as a query does, uses up a wake-up.
    let has_mail = !(inbox.posts.is_empty() && inbox.drains.is_empty());
    if has_mail || inbox.is_closed {
        return;
    }
    drop(inbox);
    match backlog.due.into_iter().chain(upkeep_due).min() {
        Some(due) => thread::park_timeout(due.saturating_duration_since(Instant::now())),
        None => thread::park(),
    }
}
