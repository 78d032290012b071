//! Posted work that is not written yet.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use super::warn_lost;
use crate::store::{
    Scope, StoreError, Transaction,
    connection::{Connection, Failure},
};

pub(in crate::store) type Post =
    (Scope, Box<dyn Fn(&mut dyn Transaction) -> Result<(), StoreError> + Send>);

/// How long a post waits for others to share its commit.
const LINGER: Duration = Duration::from_millis(5);
const RETRY: Duration = Duration::from_millis(250);
const BATCH: usize = 256;
/// Work that fails this often while the store is up will never succeed.
const TRIES: u8 = 20;

#[derive(Default)]
pub(super) struct Backlog {
    /// Each with the number of times that it has failed.
    posts: VecDeque<(Post, u8)>,
    pub(super) due: Option<Instant>,
}

impl Backlog {
    pub(super) fn len(&self) -> usize {
        self.posts.len()
    }

    pub(super) fn push(&mut self, post: Post) {
        self.posts.push_back((post, 0));
        self.due.get_or_insert_with(|| Instant::now() + LINGER);
    }

    /// Tries to write everything, and keeps what is worth another try.
    pub(super) fn write(&mut self, connection: &Connection) -> Result<(), Failure> {
        let (mut outcome, mut failed, mut batch) = (Ok(()), VecDeque::new(), BATCH);
        while !self.posts.is_empty() {
            let count = batch.min(self.posts.len());
            let posts = self.posts.iter().take(count).map(|(post, _)| post);
            let scope = Scope::union(posts.clone().map(|(scope, _)| scope));
            let written = connection.transact(&scope, &mut |records| {
                posts.clone().try_for_each(|(_, work)| work(records))
            });
            match written {
                Ok(()) => drop(self.posts.drain(..count)),
                Err(failure) if failure.is_outage => {
                    outcome = Err(failure);
                    break;
                }
                // One by one, so that the one at fault holds up no other.
                Err(_) if count > 1 => batch = 1,
                Err(failure) => {
                    match self.posts.pop_front() {
                        Some((post, tries)) if tries + 1 < TRIES => {
                            failed.push_back((post, tries + 1))
                        }
                        _ => warn_lost(1, &failure.error),
                    }
                    outcome = Err(failure);
                }
            }
        }
        failed.into_iter().rev().for_each(|post| self.posts.push_front(post));
        self.due = (!self.posts.is_empty()).then(|| Instant::now() + RETRY);
        outcome
    }
}
