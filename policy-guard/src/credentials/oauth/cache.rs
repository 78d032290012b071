//! Tokens by their scopes, and who waits for those that are on their way.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use futures_channel::oneshot::{self, Receiver, Sender};

use super::grant::{Grant, Scopes};
use crate::{CredentialError, Token, clock::later};

/// Bounds the threads too, since each request under way holds a slot.
pub(super) const MAX_SLOTS: usize = 64;

type Answer = Result<Token, CredentialError>;

#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<Scopes, Slot>>);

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
    pub(super) fn look_up(&self, scopes: &Scopes, now: u64) -> Result<Lookup, CredentialError> {
        let mut slots = self.lock();
        match slots.get_mut(scopes) {
            Some(Slot::Held(token, fresh)) if fresh.contains(&now) => {
                return Ok(Lookup::Fresh(token.clone()));
            }
            Some(Slot::Awaited(waiting)) => {
                let (sender, answer) = oneshot::channel();
                waiting.push(sender);
                return Ok(Lookup::UnderWay(answer));
            }
            Some(Slot::Held(..)) => {}
            None => make_room(&mut slots)?,
        }
        let (sender, answer) = oneshot::channel();
        slots.insert(scopes.clone(), Slot::Awaited(vec![sender]));
        Ok(Lookup::Missing(answer))
    }

    /// A token's life counts from when it was `asked` for. A failure is not kept.
    pub(super) fn settle(
        &self,
        scopes: &Scopes,
        asked: u64,
        grant: Result<Grant, CredentialError>,
    ) {
        let awaited = match &grant {
            Ok(Grant { token, reusable_for }) => {
                let held = Slot::Held(token.clone(), asked..later(asked, *reusable_for));
                self.lock().insert(scopes.clone(), held)
            }
            Err(_) => self.lock().remove(scopes),
        };
        let Some(Slot::Awaited(waiting)) = awaited else { return };
        let answer = grant.map(|grant| grant.token);
        for sender in waiting {
            // A call that has given up needs no answer.
            let _ = sender.send(answer.clone());
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Scopes, Slot>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Drops the token that is the first to go stale.
fn make_room(slots: &mut HashMap<Scopes, Slot>) -> Result<(), CredentialError> {
    if slots.len() < MAX_SLOTS {
        return Ok(());
    }
    let held = slots.iter().filter_map(|(scopes, slot)| match slot {
        Slot::Held(_, fresh) => Some((fresh.end, scopes)),
        Slot::Awaited(_) => None,
    });
    let first = held.min_by_key(|(end, _)| *end).map(|(_, scopes)| scopes.clone());
    let busy = || CredentialError::new(format!("{MAX_SLOTS} token requests are already under way"));
    slots.remove(&first.ok_or_else(busy)?);
    Ok(())
}
