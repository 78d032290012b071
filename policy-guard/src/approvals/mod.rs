//! Approvals that outlive the request, and the people who answer them.

mod channel;
mod record;
mod view;
#[cfg(feature = "webhook")]
pub(crate) mod webhook;

pub use self::{
    channel::{Approver, Channel},
    view::{Approval, ChannelProgress},
};
pub(crate) use self::{
    channel::{DEFAULT_CHANNEL, Requester, Terms},
    record::{HeldCall, Record},
};
use crate::{
    Clock, Store, StoreError,
    store::{Access, Table, Transaction},
};

const MAX_REASON_CHARS: usize = 1_000;

/// The approvals in a store. Every method blocks, and an answer is on disk when it returns.
#[derive(Debug, Clone)]
pub struct Approvals {
    pub(crate) store: Store,
    pub(crate) clock: Clock,
}

/// Why an answer was not taken.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AnswerError {
    /// It never existed, or it has run, expired or been rejected.
    #[error("no approval with this id is open: it may have run, expired or been rejected")]
    NotOpen,
    /// None of its channels lets this person answer.
    #[error(
        "you may not answer this approval: its channel needs another user, role or tenant, or \
         somebody other than the user who made the call"
    )]
    NotAllowed,
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Store {
    /// The approvals here, for a process that answers them and guards nothing.
    pub fn approvals(&self) -> Approvals {
        Approvals { store: self.clone(), clock: Clock::system() }
    }
}

impl Approvals {
    /// Those that wait for an answer or for their call to be repeated, oldest first.
    ///
    /// # Errors
    /// When the store fails.
    pub fn list(&self) -> Result<Vec<Approval>, StoreError> {
        let (now, mut open) = (self.clock.now(), Vec::new());
        self.expire()?;
        self.store.transact(Access::Read, |records| {
            open.clear();
            for record in Record::all(records, "")?.into_iter().filter(|it| now < it.expires) {
                let held = records.get(Table::HeldCalls, &record.id)?;
                open.extend(held.map(|held| Approval { record, held }));
            }
            Ok(())
        })?;
        open.sort_by_key(|approval| approval.record.created);
        Ok(open)
    }

    /// How many are open, without reading their calls.
    ///
    /// # Errors
    /// When the store fails.
    pub fn count(&self) -> Result<u64, StoreError> {
        let (now, mut count) = (self.clock.now(), 0);
        self.store.transact(Access::Read, |records| {
            records.scan(Table::Approvals, |_, record: Record| {
                count += u64::from(record.is_open(now));
            })
        })?;
        Ok(count)
    }

    /// Adds one person's approval, on each channel that lets them answer. A second one from the
    /// same user changes nothing.
    ///
    /// # Errors
    /// When the approval is not open, they may not answer it, or the store fails.
    pub fn approve(&self, id: &str, approver: &Approver) -> Result<Approval, AnswerError> {
        self.answer(id, approver, |records, record, now| {
            if record.approvers.iter().any(|earlier| earlier.user == approver.0.user) {
                return Ok(());
            }
            record.approvers.push(approver.0.clone());
            let status = if record.is_approved() { "approved" } else { "answered" };
            record.log(records, status, Some(&approver.0.user), now)
        })
    }

    /// Ends the approval, even one that is approved and has yet to run. Until it would have
    /// expired, a repeat of the call is refused with `reason`, which is cut at 1,000 characters.
    ///
    /// # Errors
    /// As for [`approve`](Self::approve).
    pub fn reject(
        &self,
        id: &str,
        approver: &Approver,
        reason: Option<&str>,
    ) -> Result<Approval, AnswerError> {
        self.answer(id, approver, |records, record, now| {
            record.rejection = Some(reason.unwrap_or("").chars().take(MAX_REASON_CHARS).collect());
            records.delete(Table::HeldCalls, id)?;
            record.log(records, "rejected", Some(&approver.0.user), now)
        })
    }

    fn answer(
        &self,
        id: &str,
        approver: &Approver,
        change: impl Fn(&mut dyn Transaction, &mut Record, u64) -> Result<(), StoreError>,
    ) -> Result<Approval, AnswerError> {
        let mut answer = Err(AnswerError::NotOpen);
        self.store.transact(Access::Durable, |records| {
            let now = self.clock.now();
            let Some((record, held)) = Record::open(records, id, now)? else { return Ok(()) };
            let mut approval = Approval { record, held };
            answer = Err(AnswerError::NotAllowed);
            if approval.may_answer(approver) {
                change(records, &mut approval.record, now)?;
                approval.record.save(records)?;
                answer = Ok(approval);
            }
            Ok(())
        })?;
        answer
    }

    /// Erases those whose time is up. Most often none is, and the write lock is not taken.
    pub(crate) fn expire(&self) -> Result<(), StoreError> {
        let (now, mut is_due) = (self.clock.now(), false);
        self.store.transact(Access::Read, |records| {
            records.scan(Table::Approvals, |_, record: Record| is_due |= record.expires <= now)
        })?;
        if !is_due {
            return Ok(());
        }
        self.store.transact(Access::Durable, |records| {
            Record::all(records, "")?.iter().try_for_each(|it| it.expire(records, now).map(drop))
        })
    }
}
