//! The part of an admission that finds, opens or uses up an approval or a grant.

use super::admission::{Admission, MAX_OPEN, Ruling};
use crate::{
    Approval, Channel, StoreError,
    approvals::{GrantRecord, HeldCall, Record, Requester, Terms, Vote},
    audit::Entry,
    call::{caller::StoredCaller, invocation::Round},
    clock, ids,
    store::{Table, Transaction},
};

impl Admission {
    /// Whether the caller's own user can settle it in their client.
    pub(super) fn is_the_users(&self) -> bool {
        self.call.attended && self.channels.iter().all(|channel| channel.terms.is_the_users())
    }

    /// Uses up the call's approval, or says why the call cannot run.
    pub(super) fn take_approval(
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
            (None, _) => {
                return (!self.needs_no_answer(records)?).then(|| self.open(records)).transpose();
            }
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
        let has_changed = (std::mem::replace(&mut record.channels, terms) != record.channels)
            | !newly_asked.is_empty()
            | record.overtaken.take().is_some()
            | self.match_offer(&mut record);
        record.recheck(records, self.directory.as_ref(), now)?;
        let answer = match &self.call.round {
            Round::Answer { ticket, accepted, lasting } if *ticket == record.id => {
                Some((*accepted, *lasting))
            }
            _ => None,
        }
        .filter(|_| self.is_the_users());
        let user = record.requester.user.as_deref();
        if let Some((false, _)) = answer {
            record.log(records, "rejected", user, now)?;
            Record::note_decline(records, &record.key)?;
            return record.remove(records).map(|()| Some(Ruling::Rejected(None)));
        }
        if let Some((true, lasting)) = answer {
            record.log(records, "approved", user, now)?;
            record.is_accepted = true;
            if !lasting.is_zero()
                && let Some(held) = records.get(Table::HeldCalls, &record.id)?
            {
                let votes = [Vote::in_client(&record.requester, lasting)];
                GrantRecord::create(records, (&record, &held), &votes, now)?;
            }
        } else if !self.channels.is_empty()
            && !record.is_approved()
            && !self.needs_no_answer(records)?
        {
            if has_changed {
                record.save(records)?;
            }
            self.offer.take_if(|_| record.grant_key.is_none());
            let held = if newly_asked.is_empty() {
                None
            } else {
                records.get(Table::HeldCalls, &record.id)?
            };
            return Ok(Some(pending(record, held, newly_asked)));
        }
        record.take(records, &self.taken).map(|()| None)
    }

    /// Whether a grant covers the call, or its host will ask.
    fn needs_no_answer(&mut self, records: &mut dyn Transaction) -> Result<bool, StoreError> {
        if self.use_grant(records)? {
            return Ok(true);
        }
        self.is_prompted =
            self.call.host_prompts && self.channels.iter().all(|it| it.terms.is_the_users());
        Ok(self.is_prompted)
    }

    /// Whether a grant covers the call, on the channels that are in force now.
    fn use_grant(&mut self, records: &mut dyn Transaction) -> Result<bool, StoreError> {
        let Some(offer) = &self.offer else { return Ok(false) };
        if let Some(grant) = records.get::<GrantRecord>(Table::Grants, &offer.key)? {
            let grant =
                grant.renew(records, self.terms(), self.directory.as_ref(), self.entry.time)?;
            self.entry.grant = grant.map(|grant| grant.id);
        }
        Ok(self.entry.grant.is_some())
    }

    /// An approver may have read the offer, so one that has changed is dropped and not replaced.
    /// Says whether it was.
    fn match_offer(&self, record: &mut Record) -> bool {
        record
            .grant_key
            .take_if(|key| self.offer.as_ref().is_none_or(|it| it.key != *key))
            .is_some()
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
            grant_key: self.offer.as_ref().map(|offer| offer.key.clone()),
            overtaken: None,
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
            coverage: self.offer.as_ref().map(|offer| offer.coverage.clone()),
            origin: self.origin.clone(),
            caller: StoredCaller::of(&call.caller),
            other_channels: self.other_channels.clone(),
        };
        record.save(records)?;
        records.put(Table::HeldCalls, &record.id, &held)?;
        record.log(records, "requested", None, now)?;
        self.entry.approval = Some(record.id.clone());
        Ok(pending(record, Some(held), channels))
    }
}

fn pending(record: Record, held: Option<HeldCall>, newly_asked: Vec<Channel>) -> Ruling {
    let (id, key, expires) = (record.id.clone(), record.key.clone(), record.expires);
    let news = held.map(|held| (Box::new(Approval { record, held, granted: None }), newly_asked));
    Ruling::Pending { id, key, expires, news }
}
