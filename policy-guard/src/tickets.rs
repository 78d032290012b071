//! Single-use tickets, which carry a call from one request to the next.

use std::{
    collections::{HashMap, VecDeque},
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use crate::fingerprint::Fingerprint;

/// Past this many the oldest is dropped, and its call is decided and asked about afresh.
const MAX_TICKETS: usize = 10_000;
const LIFETIME: Duration = Duration::from_secs(15 * 60);

/// What a ticket says of its call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// A question was put to the caller's user.
    Asked,
    /// The handler stopped for more input.
    Running { approved: bool },
}

#[derive(Clone, Default)]
pub(crate) struct Tickets(Arc<Mutex<Book>>);

#[derive(Default)]
struct Book {
    open: HashMap<String, (Fingerprint, Stage, Instant)>,
    oldest_first: VecDeque<String>,
}

impl Tickets {
    /// `None` if the system gives no random bytes.
    pub(crate) fn issue(&self, call: Fingerprint, stage: Stage) -> Option<String> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).ok()?;
        let ticket = format!("{:032x}", u128::from_le_bytes(random));
        let mut book = self.lock();
        book.open.insert(ticket.clone(), (call, stage, Instant::now()));
        book.oldest_first.push_back(ticket.clone());
        if book.oldest_first.len() > MAX_TICKETS
            && let Some(oldest) = book.oldest_first.pop_front()
        {
            book.open.remove(&oldest);
        }
        Some(ticket)
    }

    /// Uses the ticket up, if it was issued for this very call.
    pub(crate) fn redeem(&self, ticket: &str, call: Fingerprint) -> Option<Stage> {
        let mut book = self.lock();
        book.open.get(ticket).filter(|(issued_for, ..)| *issued_for == call)?;
        let (_, stage, issued) = book.open.remove(ticket)?;
        (issued.elapsed() < LIFETIME).then_some(stage)
    }

    fn lock(&self) -> MutexGuard<'_, Book> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lets a handler that stops for more input go on in a later request, as the same call.
pub struct Continuation {
    pub(crate) tickets: Tickets,
    pub(crate) call: Fingerprint,
    pub(crate) approved: bool,
}

impl Continuation {
    /// A ticket for [`Invocation::resume`](crate::Invocation::resume), good once and only with
    /// the same `state`, which is whatever the handler needs back. `None` if none can be made.
    pub fn ticket(self, state: Option<&str>) -> Option<String> {
        self.tickets.issue(self.call.at(state), Stage::Running { approved: self.approved })
    }
}

impl fmt::Debug for Continuation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Continuation").finish_non_exhaustive()
    }
}
