//! What tasks share: locks, quotas and registries.

use std::{
    collections::{BTreeMap, HashMap},
    pin::pin,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError, Weak,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use policy_guard::{Caller, Principal};
use tokio::sync::Notify;

/// No update under these locks can be left half done, so a poisoned one is still good.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How much of something is in use. The bound comes with each use, since a reload can change it.
#[derive(Default)]
pub(crate) struct Quota {
    used: AtomicUsize,
    freed: Notify,
}

/// Given back when it is dropped.
pub(crate) struct Share {
    quota: Arc<Quota>,
    amount: usize,
}

impl Quota {
    pub(crate) fn take(self: &Arc<Self>, amount: usize, bound: usize) -> Option<Share> {
        let add = |used: usize| used.checked_add(amount).filter(|total| *total <= bound);
        self.used.fetch_update(SeqCst, SeqCst, add).ok()?;
        Some(Share { quota: Arc::clone(self), amount })
    }

    pub(crate) fn used(&self) -> usize {
        self.used.load(SeqCst)
    }

    /// Returns once no more than `most` is in use.
    pub(crate) async fn down_to(&self, most: usize) {
        while self.used() > most {
            let freed = pin!(self.freed.notified());
            if self.used() > most {
                freed.await;
            }
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.quota.used.fetch_sub(self.amount, SeqCst);
        self.quota.freed.notify_waiters();
    }
}

/// A quota for each principal, for as long as it is in use.
#[derive(Default)]
pub(crate) struct Quotas(Mutex<HashMap<Principal, Weak<Quota>>>);

impl Quotas {
    pub(crate) fn of(&self, principal: &Principal) -> Arc<Quota> {
        let mut all = lock(&self.0);
        if let Some(quota) = all.get(principal).and_then(Weak::upgrade) {
            return quota;
        }
        if all.len() == all.capacity() {
            all.retain(|_, quota| quota.strong_count() > 0);
        }
        let quota = Arc::default();
        all.insert(principal.clone(), Arc::downgrade(&quota));
        quota
    }
}

/// Without authentication all clients are one principal, which no cap for each should hold back.
pub(crate) fn is_anonymous(caller: &Caller) -> bool {
    caller.principal() == Caller::new().principal()
}

/// Things that each stay for as long as whoever added them wants, oldest first.
pub(crate) struct Registry<T>(Arc<Mutex<(u64, BTreeMap<u64, T>)>>);

/// Dropping it takes its thing out of the registry.
pub(crate) struct Registered<T>(Registry<T>, u64);

impl<T> Default for Registry<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Clone> Registry<T> {
    pub(crate) fn add(&self, thing: T) -> Registered<T> {
        let (last, all) = &mut *lock(&self.0);
        *last += 1;
        all.insert(*last, thing);
        Registered(Self(Arc::clone(&self.0)), *last)
    }

    pub(crate) fn all(&self) -> Vec<T> {
        lock(&self.0).1.values().cloned().collect()
    }

    pub(crate) fn last(&self, fits: impl Fn(&T) -> bool) -> Option<T> {
        lock(&self.0).1.values().rfind(|thing| fits(thing)).cloned()
    }
}

impl<T> Drop for Registered<T> {
    fn drop(&mut self) {
        let removed = lock(&self.0.0).1.remove(&self.1);
        // Not under the lock, since the thing may hold others that are registered.
        drop(removed);
    }
}
