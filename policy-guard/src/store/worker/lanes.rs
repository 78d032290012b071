//! The threads that run submitted jobs. Jobs that wait together share a commit.

use std::{
    collections::{BTreeSet, HashSet, VecDeque},
    mem,
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::{MAX_WAITING, overloaded, task::Job};
use crate::store::{
    Key, Scope, StoreError,
    connection::{Connection, lock},
};

/// How long a job may wait for its turn.
const PATIENCE: Duration = Duration::from_secs(5);
const GROUP_JOBS: usize = 256;
/// Each is a lock in the database.
const GROUP_KEYS: usize = 128;
/// The connections that are left for outcomes, the inventory and the chain.
const SPARE: usize = 2;

pub(super) struct Lanes {
    connection: Arc<Connection>,
    state: Mutex<State>,
    has_work: Condvar,
    has_finished: Condvar,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Waiting>,
    /// The keys of the groups under way. A job that needs one waits here, not at the database.
    busy: HashSet<Key>,
    unfinished: BTreeSet<u64>,
    submitted: u64,
    threads: Vec<JoinHandle<()>>,
    idle: usize,
    is_closed: bool,
}

struct Waiting {
    number: u64,
    since: Instant,
    scope: Scope,
    job: Box<dyn Job>,
}

impl Lanes {
    pub(super) fn new(connection: Arc<Connection>) -> Arc<Self> {
        let (state, has_work, has_finished) = Default::default();
        Arc::new(Self { connection, state, has_work, has_finished })
    }

    pub(super) fn submit(self: &Arc<Self>, scope: Scope, job: Box<dyn Job>) {
        let mut state = lock(&self.state);
        let mut refusal = (state.waiting.len() >= MAX_WAITING).then(overloaded);
        let most = self.connection.size().saturating_sub(SPARE).max(1);
        if state.idle == 0 && state.threads.len() < most {
            let lanes = Arc::clone(self);
            match thread::Builder::new().name("gavel-store".into()).spawn(move || lanes.serve()) {
                Ok(thread) => state.threads.push(thread),
                Err(error) if state.threads.is_empty() => refusal = Some(StoreError::failed(error)),
                Err(_) => {}
            }
        }
        if let Some(refusal) = refusal {
            drop(state);
            return job.finish(Err(refusal));
        }
        state.submitted += 1;
        let number = state.submitted;
        state.unfinished.insert(number);
        state.waiting.push_back(Waiting { number, since: Instant::now(), scope, job });
        self.has_work.notify_one();
    }

    /// Waits for every job that has been submitted so far.
    pub(super) fn settle(&self) {
        let state = lock(&self.state);
        let last = state.submitted;
        let is_pending = |it: &mut State| it.unfinished.first().is_some_and(|first| *first <= last);
        drop(self.has_finished.wait_while(state, is_pending));
    }

    /// Gives the threads, which end once no job is left.
    pub(super) fn close(&self) -> Vec<JoinHandle<()>> {
        let mut state = lock(&self.state);
        state.is_closed = true;
        self.has_work.notify_all();
        mem::take(&mut state.threads)
    }

    fn serve(&self) {
        let mut state = lock(&self.state);
        loop {
            let late = state.waiting.partition_point(|it| it.since.elapsed() > PATIENCE);
            let (late, group) = (Vec::from_iter(state.waiting.drain(..late)), state.take_group());
            if late.is_empty() && group.is_empty() {
                if state.is_closed {
                    return;
                }
                state.idle += 1;
                state = self.has_work.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle -= 1;
                continue;
            }
            if !state.waiting.is_empty() {
                self.has_work.notify_one();
            }
            drop(state);
            if !late.is_empty() {
                let error = StoreError::failed("it is too busy: a write waited 5 s for its turn");
                self.refuse(late, &error);
            }
            if !group.is_empty() {
                self.run(group);
            }
            state = lock(&self.state);
        }
    }

    fn run(&self, mut group: Vec<Waiting>) {
        let scope = Scope::union(group.iter().map(|it| &it.scope));
        let mut errors = Vec::with_capacity(group.len());
        let committed = self.connection.transact(&scope, &mut |records| {
            if let [only] = &mut *group {
                return only.job.run(records);
            }
            for Waiting { job, .. } in &mut group {
                let error = job.run(records).err();
                records.end_job(error.is_some());
                errors.push(error);
            }
            Ok(())
        });
        let mut state = lock(&self.state);
        scope.keys.iter().flatten().for_each(|key| _ = state.busy.remove(key));
        // Once the store is found down, none is left to wait out a time-out of its own.
        let is_outage = committed.as_ref().is_err_and(|failure| failure.is_outage);
        group.extend(if is_outage { mem::take(&mut state.waiting) } else { VecDeque::new() });
        drop(state);
        let mut errors = errors.into_iter();
        self.finish(group, || match &committed {
            Ok(()) => errors.next().flatten().map_or(Ok(()), Err),
            Err(failure) => Err(failure.error.duplicate()),
        });
    }

    fn refuse(&self, jobs: Vec<Waiting>, error: &StoreError) {
        self.finish(jobs, || Err(error.duplicate()));
    }

    fn finish(&self, jobs: Vec<Waiting>, mut result: impl FnMut() -> Result<(), StoreError>) {
        let mut state = lock(&self.state);
        jobs.iter().for_each(|it| _ = state.unfinished.remove(&it.number));
        drop(state);
        self.has_finished.notify_all();
        jobs.into_iter().for_each(|it| it.job.finish(result()));
    }
}

impl State {
    /// The oldest jobs whose keys are free. One with no keys goes alone.
    fn take_group(&mut self) -> Vec<Waiting> {
        if self.waiting.front().is_some_and(|it| it.scope.keys.is_none()) {
            return Vec::from_iter(self.waiting.pop_front());
        }
        let (mut taken, mut passed_over) = (HashSet::new(), HashSet::new());
        let mut chosen = Vec::new();
        for (at, waiting) in self.waiting.iter().enumerate() {
            match &waiting.scope.keys {
                _ if chosen.len() == GROUP_JOBS || taken.len() >= GROUP_KEYS => break,
                None if chosen.is_empty() => {
                    chosen.push(at);
                    break;
                }
                None => {}
                // A later job must not keep overtaking one that needs several keys.
                Some(keys)
                    if keys.iter().any(|it| self.busy.contains(it) || passed_over.contains(it)) =>
                {
                    passed_over.extend(keys);
                }
                Some(keys) => {
                    taken.extend(keys);
                    chosen.push(at);
                }
            }
        }
        self.busy.extend(taken.into_iter().cloned());
        let mut group: Vec<_> =
            chosen.iter().rev().filter_map(|at| self.waiting.remove(*at)).collect();
        group.reverse();
        group
    }
}
