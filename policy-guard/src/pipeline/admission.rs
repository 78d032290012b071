//! The one transaction before a call: its limits, its approval and its audit entry.
//!
//! They are written together or not at all, so nothing is counted or used up for a call that has
//! no record, and two processes cannot both take what only one may have.

use std::time::Instant;

use policy_eval::Verdict;

use super::offer::Offer;
use crate::{
    Approval, Cause, Channel, Clock, Invocation, StoreError,
    audit::{self, Entry},
    call::{
        continuation::{self, Clearance},
        fingerprint::Fingerprint,
        invocation::Round,
    },
    clock::micros_since,
    limits::{Charges, Excess, Reservation},
    store::{Directory, Key, Table, Taken, Transaction},
};

/// Open approvals for one caller. Each rejection takes a person, so those need no bound.
pub(super) const MAX_OPEN: usize = 100;

/// A call that the rules allow or ask about.
pub(super) struct Admission {
    pub(super) call: Invocation,
    pub(super) fingerprint: Fingerprint,
    /// Who must approve by the rules, and who must if a limit asks.
    pub(super) channels: Vec<Channel>,
    pub(super) default_channel: Option<Channel>,
    pub(super) reason: Option<String>,
    /// The steps of a shell line that need approval.
    pub(super) steps: Vec<String>,
    /// `None` if no grant can cover it.
    pub(super) offer: Option<Offer>,
    /// The channels that a safeguard or a limit asks for.
    pub(super) other_channels: Vec<String>,
    /// `None` if it cannot open an approval.
    pub(super) origin: Option<String>,
    pub(super) directory: Option<Directory>,
    pub(super) charges: Charges,
    pub(super) entry: Entry,
    pub(super) run: String,
    /// `None` if its host runs it.
    pub(super) instance: Option<String>,
    pub(super) clock: Clock,
    pub(super) started: Instant,
    /// Its host is to ask the user.
    pub(super) is_prompted: bool,
    /// What it has spent, which it gets back if it does not run.
    pub(super) reserved: Vec<Reservation>,
    pub(super) taken: Taken,
}

pub(super) enum Ruling {
    Cleared(Clearance),
    Pending {
        id: String,
        key: String,
        expires: u64,
        /// The approval, and the channels that have not been told of it yet.
        news: Option<(Box<Approval>, Vec<Channel>)>,
    },
    /// With the approver's reason, or `None` if the caller's own user said no.
    Rejected(Option<String>),
    Limited(Excess),
    TooManyOpen,
    /// The approval that was to be resumed has ended.
    Ended,
}

pub(super) struct Committed {
    pub(super) admission: Box<Admission>,
    pub(super) ruling: Ruling,
    /// False for a later request of a call that the inventory has counted.
    pub(super) is_new: bool,
}

impl Admission {
    /// All that [`commit`](Self::commit) depends on, and that a refund puts back.
    pub(super) fn keys(&self) -> Vec<Key> {
        let Self { fingerprint, channels, default_channel, .. } = self;
        // The prefix stands for the count of the caller's open approvals.
        let may_open = !channels.is_empty() || default_channel.is_some();
        let approvals = [Some(fingerprint.key()), fingerprint.former_key()]
            .into_iter()
            .chain([may_open.then(|| fingerprint.caller_prefix())]);
        let approvals = approvals.flatten().map(|key| (Table::Approvals, key));
        let mut keys: Vec<_> = approvals.chain(self.charges.keys()).collect();
        keys.extend(self.offer.iter().map(|offer| (Table::Grants, offer.key.clone())));
        if let Round::Resume { ticket, .. } = &self.call.round {
            keys.push((Table::Continuations, ticket.clone()));
        }
        // Any other run has a new id.
        if self.instance.is_none() {
            keys.push((Table::Running, self.run.clone()));
        }
        keys
    }

    pub(super) fn commit(
        mut self: Box<Self>,
        records: &mut dyn Transaction,
    ) -> Result<Committed, StoreError> {
        // Read under the store's lock, so that no total is judged at a time already past.
        self.entry.time = self.clock.now();
        let fresh_id = self.entry.call.clone();
        let continued = self.continued(records)?;
        let ruling = match continued.clone() {
            Some(clearance) => Ruling::Cleared(clearance),
            None => self.rule(records)?,
        };
        self.entry.latency_us = micros_since(self.started);
        self.entry.cause = match &ruling {
            Ruling::Cleared(_) => None,
            Ruling::Pending { .. } => Some(Cause::AwaitingApproval),
            Ruling::Rejected(_) => Some(Cause::Rejected),
            Ruling::Limited(_) => Some(Cause::Limit),
            Ruling::TooManyOpen => Some(Cause::TooManyApprovals),
            Ruling::Ended => Some(Cause::ApprovalEnded),
        };
        let cleared = match continued {
            Some(_) => "continued",
            None if self.is_prompted => "prompted",
            None => "cleared",
        };
        self.entry.status = self.entry.cause.map_or(cleared, |cause| cause.status().as_str());
        match ruling {
            Ruling::Cleared(_) => {
                let reserved = std::mem::take(&mut self.reserved);
                audit::begin(records, &self.run, self.instance.as_deref(), &self.entry, reserved)?;
            }
            _ => audit::append(records, &self.entry)?,
        }
        Ok(Committed { is_new: self.entry.call == fresh_id, admission: self, ruling })
    }

    /// A later round of a call that was cleared. If the policy now wants a channel that did not
    /// approve, it is a new call.
    fn continued(
        &mut self,
        records: &mut dyn Transaction,
    ) -> Result<Option<Clearance>, StoreError> {
        let Round::Resume { ticket, state } = &self.call.round else { return Ok(None) };
        let issued_for = self.fingerprint.at(state.as_deref());
        let clearance =
            continuation::redeem(records, ticket, &issued_for, self.entry.time, &self.taken)?;
        let clearance = clearance.filter(|clearance| {
            self.channels.iter().all(|channel| clearance.channels.contains(&channel.terms.name))
        });
        clearance.iter().for_each(|clearance| self.entry.call.clone_from(&clearance.call));
        Ok(clearance)
    }

    fn rule(&mut self, records: &mut dyn Transaction) -> Result<Ruling, StoreError> {
        let now = self.entry.time;
        if let Some(excess) = self.charges.check(records, now)? {
            if self.entry.verdict < Some(excess.verdict) {
                (self.entry.verdict, self.entry.unsure) = (Some(excess.verdict), false);
                (self.entry.rule, self.reason) = (Some(excess.rule.clone()), excess.reason.clone());
                self.entry.doubts.clear();
            }
            let asked = self.default_channel.take().filter(|_| excess.verdict == Verdict::Ask);
            let Some(asked) = asked else { return Ok(Ruling::Limited(excess)) };
            // A grant never beats a limit.
            self.offer = None;
            self.other_channels.push(asked.terms.name.clone());
            if self.channels.iter().all(|channel| channel.terms.name != asked.terms.name) {
                self.channels.push(asked);
            }
        }
        // Even a call that needs no approval by now ends the one that it has, or it could run twice.
        if let Some(refusal) = self.take_approval(records)? {
            return Ok(refusal);
        }
        let caller = (self.entry.user.as_deref(), self.entry.tenant.as_deref());
        self.reserved = self.charges.reserve(records, now, caller)?;
        let channels = self.channels.iter().map(|channel| channel.terms.name.clone()).collect();
        Ok(Ruling::Cleared(Clearance { call: self.entry.call.clone(), channels }))
    }
}
