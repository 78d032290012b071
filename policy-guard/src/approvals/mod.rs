//! Approvals that outlive the request, and the people who answer them.

mod channel;
mod grant;
mod record;
#[cfg(feature = "webhook")]
mod slack;
mod view;
mod vote;
#[cfg(feature = "webhook")]
pub(crate) mod webhook;

use std::time::Duration;

use policy_eval::quote;

pub use self::{
    channel::{Approver, Channel},
    grant::{Grant, GrantOffer},
    view::{Approval, ChannelProgress},
};
pub(crate) use self::{
    channel::{DEFAULT_CHANNEL, Requester, Terms},
    grant::{Coverage, GrantRecord},
    record::{HeldCall, Overtaken, Record},
    vote::Vote,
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
    /// The policy has changed, and this statement denies the call.
    #[error("the policy now denies this call: {}", quote(.0))]
    Denied(String),
    /// It can be approved only once.
    #[error(
        "this call can be approved only once: its channel has no `max_grant`, a limit asks, the \
         policy is unsure, or its rules have changed"
    )]
    NoGrant,
    /// Its channels allow a grant of at most this long.
    #[error("a grant for this call can last at most {}", humantime::format_duration(*.0))]
    GrantTooLong(Duration),
    /// No grant with this id stands.
    #[error("no grant with this id stands: it may have ended or been revoked")]
    NoSuchGrant,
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
                open.extend(
                    held.map(|held| Approval::read(records, (record, held), now)).transpose()?,
                );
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
    /// same user does not count twice.
    ///
    /// # Errors
    /// When the approval is not open, they may not answer it, the policy now denies the call, or
    /// the store fails.
    pub fn approve(&self, id: &str, approver: &Approver) -> Result<Approval, AnswerError> {
        self.approve_for(id, approver, Duration::ZERO)
    }

    /// Approves the call, and the later ones that its [offer](Approval::grant_offer) covers. The
    /// [`Grant`] starts once each channel has its quorum of such answers, and lasts as long as
    /// the shortest that it needs. Zero means once.
    ///
    /// # Errors
    /// As for [`approve`](Self::approve), and when no grant of that length is on offer.
    pub fn approve_for(
        &self,
        id: &str,
        approver: &Approver,
        lasting: Duration,
    ) -> Result<Approval, AnswerError> {
        let vote = Vote::new(&approver.0, lasting, self.store.directory.as_ref());
        self.answer(id, approver, |records, approval, now| {
            let max = approval.grant_offer().map(|offer| offer.max());
            match (approval.denied_by(), max) {
                (Some(rule), _) => return Err(AnswerError::Denied(rule.to_owned())),
                (_, None) if !lasting.is_zero() => return Err(AnswerError::NoGrant),
                (_, Some(max)) if lasting > max => return Err(AnswerError::GrantTooLong(max)),
                _ => {}
            }
            let (Approval { record, held, .. }, user) = (approval, &approver.0.user);
            let earlier = record.approvers.iter().position(|it| it.person.user == *user);
            let earlier = earlier.map(|at| record.approvers.remove(at));
            record.approvers.push(vote.clone());
            if earlier.as_ref() != Some(&vote) {
                let status = if record.is_approved() { "approved" } else { "answered" };
                record.log(records, status, Some(user), now)?;
            }
            // Once used, these votes must not bring back a grant that is revoked.
            if GrantRecord::create(records, (record, held), &record.approvers, now)? {
                record.approvers.iter_mut().for_each(|vote| vote.lasting = Duration::ZERO);
            }
            Ok(())
        })
    }

    /// Ends the approval, even one that is approved and has yet to run, and any grant that came
    /// from it. Until it would have expired, a repeat of the call is refused with `reason`, which
    /// is cut at 1,000 characters.
    ///
    /// # Errors
    /// When the approval is not open, they may not answer it, or the store fails.
    pub fn reject(
        &self,
        id: &str,
        approver: &Approver,
        reason: Option<&str>,
    ) -> Result<Approval, AnswerError> {
        let user = Some(&*approver.0.user);
        self.answer(id, approver, |records, Approval { record, .. }, now| {
            record.rejection = Some(reason.unwrap_or("").chars().take(MAX_REASON_CHARS).collect());
            records.delete(Table::HeldCalls, id)?;
            for grant in GrantRecord::all(records)?.iter().filter(|it| it.ids().any(|it| it == id))
            {
                grant.end(records, "revoked", user, now)?;
            }
            Ok(record.log(records, "rejected", user, now)?)
        })
    }

    fn answer(
        &self,
        id: &str,
        approver: &Approver,
        change: impl Fn(&mut dyn Transaction, &mut Approval, u64) -> Result<(), AnswerError>,
    ) -> Result<Approval, AnswerError> {
        self.change(|records, now| {
            let open = Record::open(records, id, now)?.ok_or(AnswerError::NotOpen)?;
            let mut approval = Approval::read(records, open, now)?;
            if !approval.may_answer(approver) {
                return Err(AnswerError::NotAllowed);
            }
            approval.record.recheck(records, self.store.directory.as_ref(), now)?;
            change(records, &mut approval, now)?;
            approval.record.save(records)?;
            Ok(Approval::read(records, (approval.record, approval.held), now)?)
        })
    }

    /// The grants that stand, oldest first.
    ///
    /// # Errors
    /// When the store fails.
    pub fn grants(&self) -> Result<Vec<Grant>, StoreError> {
        let mut all = Vec::new();
        self.expire()?;
        self.store
            .transact(Access::Read, |records| GrantRecord::all(records).map(|it| all = it))?;
        let mut grants: Vec<_> = all.into_iter().map(Grant).collect();
        grants.sort_by_key(Grant::created_at);
        Ok(grants)
    }

    /// Ends a grant. A call that it came from, and that has yet to run, is pending again.
    ///
    /// # Errors
    /// When no such grant stands, they [may not](Grant::may_revoke) end it, or the store fails.
    pub fn revoke(&self, id: &str, approver: &Approver) -> Result<Grant, AnswerError> {
        self.change(|records, now| {
            let mut all = GrantRecord::all(records)?.into_iter();
            let found = all.find(|it| it.ids().any(|it| it == id) && now < it.expires());
            let grant = Grant(found.ok_or(AnswerError::NoSuchGrant)?);
            if !grant.may_revoke(approver) {
                return Err(AnswerError::NotAllowed);
            }
            grant.0.end(records, "revoked", Some(&approver.0.user), now)?;
            for id in grant.ids() {
                if let Some((record, _)) = Record::open(records, id, now)? {
                    Record { approvers: Vec::new(), is_accepted: false, ..record }.save(records)?;
                }
            }
            Ok(grant)
        })
    }

    /// One durable transaction, which only a failure of the store takes back.
    fn change<T>(
        &self,
        work: impl Fn(&mut dyn Transaction, u64) -> Result<T, AnswerError>,
    ) -> Result<T, AnswerError> {
        let mut answer = Err(AnswerError::NotOpen);
        self.store.transact(Access::Durable, |records| {
            answer = match work(records, self.clock.now()) {
                Err(AnswerError::Store(error)) => return Err(error),
                other => other,
            };
            Ok(())
        })?;
        answer
    }

    /// Erases the approvals and grants whose time is up, and the votes that no longer count.
    /// Most often there are none, and the write lock is not taken.
    pub(crate) fn expire(&self) -> Result<(), StoreError> {
        let (now, directory, mut is_due) = (self.clock.now(), self.store.directory.as_ref(), false);
        self.store.transact(Access::Read, |records| {
            records
                .scan(Table::Approvals, |_, it: Record| is_due |= it.is_stale(directory, now))?;
            records.scan(Table::Grants, |_, it: GrantRecord| is_due |= it.is_stale(directory, now))
        })?;
        if !is_due {
            return Ok(());
        }
        self.store.transact(Access::Durable, |records| {
            for mut record in Record::all(records, "")? {
                if !record.expire(records, now)? {
                    record.recheck(records, directory, now)?;
                }
            }
            for grant in GrantRecord::all(records)? {
                let channels = grant.channels.clone();
                grant.renew(records, channels, directory, now)?;
            }
            Ok(())
        })
    }
}
