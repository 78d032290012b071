//! The one transaction before a call: its limits, its approval and its audit entry.
//!
//! They are written together or not at all, so nothing is counted or used up for a call that has
//! no record, and two processes cannot both take what only one may have.

use std::time::Instant;

use policy_eval::Verdict;

use crate::{
    Approval, Cause, Channel, Clock, Invocation, StoreError,
    approvals::{HeldCall, Record, Requester, Terms},
    audit::{self, Entry},
    call::{
        continuation::{self, Clearance},
        fingerprint::Fingerprint,
        invocation::Round,
    },
    clock::{self, micros_since},
    ids,
    limits::{Charges, Excess, Reservation},
    store::{Key, Table, Taken, Transaction},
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
    pub(super) charges: Charges,
    pub(super) entry: Entry,
    pub(super) run: String,
    /// `None` if its host runs it.
    pub(super) instance: Option<String>,
    pub(super) clock: Clock,
    pub(super) started: Instant,
    /// What it has spent, which it gets back if it does not run.
    pub(super) reserved: Vec<Reservation>,
    pub(super) taken: Taken,
}

pub(super) enum Ruling {
    Cleared(Clearance),
    Pending {
        id: String,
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
        let cleared = if continued.is_some() { "continued" } else { "cleared" };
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

    /// Whether the caller's own user can settle it in their client.
    pub(super) fn is_the_users(&self) -> bool {
        self.call.attended && self.channels.iter().all(|channel| channel.terms.is_the_users())
    }

    /// Uses up the call's approval, or says why the call cannot run.
    fn take_approval(
        &mut self,
        records: &mut dyn Transaction,
    ) -> Result<Option<Ruling>, StoreError> {
        let now = self.entry.time;
        let mut found = records.get::<Record>(Table::Approvals, &self.fingerprint.key())?;
        if found.is_none()
            && let Some(key) = self.fingerprint.former_key()
        {
            found = records.get::<Record>(Table::Approvals, &key)?.filter(|it| !it.binds_digits);
        }
        let newly_asked = found.as_mut().map(|it| self.ask_channels(it)).unwrap_or_default();
        let found = match found {
            Some(record) if !record.expire(records, now)? => Some(record),
            _ => None,
        };
        let mut record = match (found, &self.call.round) {
            (Some(record), Round::Held(id)) if record.id != *id => return Ok(Some(Ruling::Ended)),
            (Some(record), _) => record,
            (None, Round::Held(_)) => return Ok(Some(Ruling::Ended)),
            (None, Round::Answer { accepted: false, .. }) => {
                Record::note_decline(records, &self.fingerprint.key())?;
                return Ok(Some(Ruling::Rejected(None)));
            }
            (None, _) if self.channels.is_empty() => return Ok(None),
            (None, _) => return self.open(records).map(Some),
        };
        // A rejection was of an ask. Once the rules allow the call outright, it is a new one.
        let follows_approval = matches!(self.call.round, Round::Answer { .. } | Round::Held(_));
        let may_be_asked = follows_approval || self.charges.may_ask() || !self.channels.is_empty();
        if record.rejection.is_some() && !may_be_asked {
            return Ok(None);
        }
        self.entry.call.clone_from(&record.call);
        self.entry.approval = Some(record.id.clone());
        if record.rejection.is_some() {
            return Ok(Some(Ruling::Rejected(record.rejection)));
        }
        // The answers so far are held to the policy and the channels that are in force now.
        let terms = self.terms();
        let has_changed = record.channels != terms;
        record.channels = terms;
        let answer = match &self.call.round {
            Round::Answer { ticket, accepted } if *ticket == record.id => Some(*accepted),
            _ => None,
        }
        .filter(|_| self.is_the_users());
        let user = record.requester.user.as_deref();
        if answer == Some(false) {
            record.log(records, "rejected", user, now)?;
            Record::note_decline(records, &record.key)?;
            return record.remove(records).map(|()| Some(Ruling::Rejected(None)));
        }
        if answer == Some(true) {
            record.log(records, "approved", user, now)?;
            record.is_accepted = true;
        } else if !self.channels.is_empty() && !record.is_approved() {
            if has_changed {
                record.save(records)?;
            }
            let (id, expires) = (record.id.clone(), record.expires);
            let held =
                if newly_asked.is_empty() { None } else { records.get(Table::HeldCalls, &id)? };
            let news = held.map(|held| (Box::new(Approval { record, held }), newly_asked));
            return Ok(Some(Ruling::Pending { id, expires, news }));
        }
        record.take(records, &self.taken).map(|()| None)
    }

    /// Holds the record to each channel's expiry, which may have been shortened since that
    /// channel was asked. Returns those that are asked for the first time.
    fn ask_channels(&self, record: &mut Record) -> Vec<Channel> {
        let is_new = |channel: &&Channel| !record.asked.contains_key(&channel.terms.name);
        let newly_asked = self.channels.iter().filter(is_new).cloned().collect();
        for channel in &self.channels {
            let asked = record.asked.entry(channel.terms.name.clone()).or_insert(self.entry.time);
            record.expires = record.expires.min(clock::later(*asked, channel.expires));
        }
        newly_asked
    }

    fn terms(&self) -> Vec<Terms> {
        self.channels.iter().map(|channel| channel.terms.clone()).collect()
    }

    fn open(&mut self, records: &mut dyn Transaction) -> Result<Ruling, StoreError> {
        let (now, call, key) = (self.entry.time, &self.call, self.fingerprint.key());
        let others = Record::all(records, &self.fingerprint.caller_prefix())?;
        if others.iter().filter(|other| other.is_open(now)).count() >= MAX_OPEN {
            return Ok(Ruling::TooManyOpen);
        }
        let Entry { user, tenant, agent, .. } = self.entry.clone();
        let mut record = Record {
            id: ids::fresh(),
            key: key.clone(),
            call: self.entry.call.clone(),
            action: call.action.clone(),
            requester: Requester { user, tenant, agent },
            channels: self.terms(),
            approvers: Vec::new(),
            created: now,
            expires: u64::MAX,
            asked: Default::default(),
            rejection: None,
            binds_digits: true,
            is_accepted: false,
        };
        let channels = self.ask_channels(&mut record);
        let held = HeldCall {
            key,
            tool: call.tool.clone(),
            args: call.args.clone(),
            digits: call.digits.clone(),
            resource: call.resource.clone(),
            scope: call.scope.clone(),
            hints: call.hints.map(|hints| hints.0),
            must_be_repeated: call.safeguards.is_some() || call.digits.is_some(),
            rule: self.entry.rule.as_ref().map(|rule| rule.text.clone()),
            reason: self.reason.clone(),
            shell: call.shell.clone(),
            steps: self.steps.clone(),
        };
        record.save(records)?;
        records.put(Table::HeldCalls, &record.id, &held)?;
        record.log(records, "requested", None, now)?;
        self.entry.approval = Some(record.id.clone());
        let (id, expires) = (record.id.clone(), record.expires);
        let news = Some((Box::new(Approval { record, held }), channels));
        Ok(Ruling::Pending { id, expires, news })
    }
}
