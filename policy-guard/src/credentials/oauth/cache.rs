//! Tokens by their scopes and user, and who waits for those that are on their way.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use futures_channel::oneshot::{self, Receiver, Sender};
use sha2::{Digest, Sha256};

use super::grant::{Grant, Scopes};
use crate::{CredentialError, Token, clock::later};

/// Bounds the threads too, since each request under way holds a slot.
pub(super) const MAX_SLOTS: usize = 64;

type Answer = Result<Token, CredentialError>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) scopes: Scopes,
    /// The digest of the token that was exchanged. A name would not do: two users can share one.
    subject: Option<[u8; 32]>,
}

impl Key {
    pub(super) fn new(scopes: Scopes, subject: Option<&Token>) -> Self {
        Self { scopes, subject: subject.map(|it| Sha256::digest(it.expose()).into()) }
    }
}

pub(super) struct Cache {
    slots: Mutex<HashMap<Key, Slot>>,
    capacity: usize,
}

enum Slot {
    Awaited(Vec<Sender<Answer>>),
    /// The range has a start, so that a clock set back does not prolong a token.
    Held(Token, Range<u64>),
}

pub(super) enum Lookup {
    Fresh(Token),
    UnderWay(Receiver<Answer>),
    /// Whoever gets this must see to it that the slot is settled.
    Missing(Receiver<Answer>),
}

impl Cache {
    pub(super) fn new(capacity: usize) -> Self {
        Self { slots: Mutex::default(), capacity }
    }

    pub(super) fn look_up(&self, key: &Key, now: u64) -> Result<Lookup, CredentialError> {
        let mut slots = self.lock();
        match slots.get_mut(key) {
            Some(Slot::Held(token, fresh)) if fresh.contains(&now) && !token.is_rejected() => {
                return Ok(Lookup::Fresh(token.clone()));
            }
            Some(Slot::Awaited(waiting)) => {
                let (sender, answer) = oneshot::channel();
                waiting.push(sender);
                return Ok(Lookup::UnderWay(answer));
            }
            Some(Slot::Held(..)) => {}
            None => make_room(&mut slots, self.capacity)?,
        }
        let (sender, answer) = oneshot::channel();
        slots.insert(key.clone(), Slot::Awaited(vec![sender]));
        Ok(Lookup::Missing(answer))
    }

    /// A token's life counts from when it was `asked` for. A failure is not kept.
    pub(super) fn settle(&self, key: &Key, asked: u64, grant: Result<Grant, CredentialError>) {
        let awaited = match &grant {
            Ok(Grant { token, reusable_for }) => {
                let held = Slot::Held(token.clone(), asked..later(asked, *reusable_for));
                self.lock().insert(key.clone(), held)
            }
            Err(_) => self.lock().remove(key),
        };
        let Some(Slot::Awaited(waiting)) = awaited else { return };
        let answer = grant.map(|grant| grant.token);
        for sender in waiting {
            // A call that has given up needs no answer.
            let _ = sender.send(answer.clone());
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Key, Slot>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Drops the token that is the first to go stale.
fn make_room(slots: &mut HashMap<Key, Slot>, capacity: usize) -> Result<(), CredentialError> {
    if slots.len() < capacity {
        return Ok(());
    }
    let held = slots.iter().filter_map(|(key, slot)| match slot {
        Slot::Held(_, fresh) => Some((fresh.end, key)),
        Slot::Awaited(_) => None,
    });
    let first = held.min_by_key(|(end, _)| *end).map(|(_, key)| key.clone());
    let busy = || CredentialError::new(format!("{capacity} token requests are already under way"));
    slots.remove(&first.ok_or_else(busy)?);
    Ok(())
}
