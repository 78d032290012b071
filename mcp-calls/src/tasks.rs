//! Remembers who was given which task; a server may let anyone use any task id.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use policy_guard::{Principal, Screen};

/// Past this many, the oldest task is forgotten and nobody can reach it.
const MAX_TASKS: usize = 100_000;

/// The owner is part of the key, because handlers of different sessions may use the same ids.
type Grant = Arc<(Principal, String)>;

/// Who was given which task.
#[derive(Default)]
pub struct TaskOwners {
    grants: Mutex<Grants>,
}

#[derive(Default)]
struct Grants {
    /// With the screen of the call that made the task, for its result.
    all: HashMap<Grant, Option<Screen>>,
    oldest_first: VecDeque<Grant>,
}

impl TaskOwners {
    pub(crate) fn record(&self, owner: Principal, task: &str, screen: Option<Screen>) {
        let grant = Arc::new((owner, task.to_owned()));
        let mut grants = self.lock();
        if grants.all.insert(Arc::clone(&grant), screen).is_none() {
            grants.oldest_first.push_back(grant);
        }
        if grants.all.len() > MAX_TASKS
            && let Some(oldest) = grants.oldest_first.pop_front()
        {
            grants.all.remove(&oldest);
        }
    }

    /// The task's screen, if the task is this caller's.
    pub(crate) fn find(&self, caller: Principal, task: &str) -> Option<Option<Screen>> {
        self.lock().all.get(&(caller, task.to_owned())).cloned()
    }

    fn lock(&self) -> MutexGuard<'_, Grants> {
        self.grants.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use policy_guard::Caller;

    use super::*;

    #[test]
    fn only_the_oldest_task_is_forgotten_past_the_bound() {
        let owners = TaskOwners::default();
        let owner = || Caller::new().principal();
        for task in 0..=MAX_TASKS {
            owners.record(owner(), &task.to_string(), None);
        }
        assert!(owners.find(owner(), "0").is_none());
        assert!(owners.find(owner(), "1").is_some());
        assert!(owners.find(owner(), &MAX_TASKS.to_string()).is_some());
    }
}
