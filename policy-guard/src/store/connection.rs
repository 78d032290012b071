//! Lets threads take turns at a pool of backends, and keeps their failures apart.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    thread::Thread,
    time::Instant,
};

use super::{
    Access, Scope, StoreError, Transaction,
    backend::{Backend, Work},
};

pub(super) struct Connection {
    first: Mutex<State>,
    /// Each is used only while those before it are busy.
    others: Vec<Mutex<State>>,
    turn: AtomicUsize,
    /// How often the store was found to be down. Whoever waits for a turn while this grows shares
    /// that failure, instead of waiting out a time-out of their own.
    outages: AtomicU64,
    /// Is woken when the backend's upkeep falls due sooner.
    pub(super) worker: OnceLock<Thread>,
    upkeep_due: Mutex<Option<Instant>>,
}

struct State {
    backend: Box<dyn Backend>,
    outage: Option<StoreError>,
}

pub(super) struct Failure {
    pub(super) error: StoreError,
    /// The work did not fail: its transaction could not begin or commit.
    pub(super) is_outage: bool,
}

/// Work's panics are caught inside these locks, so no state is left half changed.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn contain(work: &mut Work<'_>, records: &mut dyn Transaction) -> Result<(), StoreError> {
    catch_unwind(AssertUnwindSafe(|| work(records)))
        .unwrap_or_else(|_| Err(StoreError::failed("a transaction panicked")))
}

impl Connection {
    pub(super) fn new<B: Backend + 'static>(
        first: B,
        others: impl IntoIterator<Item = B>,
    ) -> Arc<Self> {
        let state = |backend: B| Mutex::new(State { backend: Box::new(backend), outage: None });
        Arc::new(Self {
            upkeep_due: Mutex::new(first.upkeep_due()),
            first: state(first),
            others: others.into_iter().map(state).collect(),
            turn: AtomicUsize::new(0),
            outages: AtomicU64::new(0),
            worker: OnceLock::new(),
        })
    }

    /// How many transactions can run at once.
    pub(super) fn size(&self) -> usize {
        1 + self.others.len()
    }

    fn free(&self) -> MutexGuard<'_, State> {
        let mut all = std::iter::once(&self.first).chain(&self.others);
        all.find_map(|state| state.try_lock().ok()).unwrap_or_else(|| {
            let turn = self.turn.fetch_add(1, Relaxed) % self.size();
            lock(self.others.get(turn).unwrap_or(&self.first))
        })
    }

    pub(super) fn transact(&self, scope: &Scope, work: &mut Work<'_>) -> Result<(), Failure> {
        let outages = self.outages.load(Relaxed);
        let mut state = self.free();
        if let Some(error) = &state.outage
            && self.outages.load(Relaxed) != outages
        {
            return Err(Failure { error: error.duplicate(), is_outage: true });
        }
        let mut is_outage = true;
        let outcome = self.using(&mut state, |backend| {
            backend.transact(scope, &mut |records| {
                contain(work, records).inspect_err(|_| is_outage = false)
            })
        });
        state.outage = outcome.as_ref().err().filter(|_| is_outage).map(StoreError::duplicate);
        if state.outage.is_some() {
            self.outages.fetch_add(1, Relaxed);
        }
        outcome.map_err(|error| Failure { error, is_outage })
    }

    /// `None`, without running `work`, if it would have to wait.
    pub(super) fn try_transact(
        &self,
        access: Access,
        work: &mut Work<'_>,
    ) -> Option<Result<(), StoreError>> {
        let mut state = self.first.try_lock().ok()?;
        self.using(&mut state, |backend| {
            backend.try_transact(access, &mut |records| contain(work, records))
        })
    }

    pub(super) fn is_alive(&self, instance: &str) -> Result<bool, StoreError> {
        self.free().backend.is_alive(instance)
    }

    pub(super) fn upkeep_due(&self) -> Option<Instant> {
        *lock(&self.upkeep_due)
    }

    pub(super) fn upkeep(&self) {
        self.using(&mut lock(&self.first), |backend| backend.upkeep());
    }

    pub(super) fn leave(&self) {
        self.using(&mut lock(&self.first), |backend| backend.leave());
    }

    fn using<T>(&self, state: &mut State, job: impl FnOnce(&mut dyn Backend) -> T) -> T {
        let before = state.backend.upkeep_due();
        let outcome = job(&mut *state.backend);
        let due = state.backend.upkeep_due();
        if due != before {
            *lock(&self.upkeep_due) = due;
            self.worker.get().inspect(|worker| worker.unpark());
        }
        outcome
    }
}
