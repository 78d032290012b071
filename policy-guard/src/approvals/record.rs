//! An approval as the store keeps it.
//!
//! A [`Record`] is found by its caller and call, so that a repeat finds it. The arguments are
//! apart, in a [`HeldCall`] under the approval's id, and are deleted as soon as it ends.

use std::{collections::BTreeMap, ops::ControlFlow};

use serde::{Deserialize, Serialize};

use super::{
    channel::{Requester, Terms},
    grant::Coverage,
    vote::{self, Vote},
};
use crate::{
    Hints, Invocation, Object, StoreError,
    audit::{self, Entry, Kind},
    call::caller::StoredCaller,
    call::digits::Digits,
    call::hints::GivenHints,
    call::shell::ShellArguments,
    store::{Directory, Table, Taken, Transaction},
};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) id: String,
    /// The caller's digest, a slash, and the call's.
    pub(crate) key: String,
    /// The id of the call in the audit log.
    pub(crate) call: String,
    pub(crate) action: String,
    pub(crate) requester: Requester,
    pub(crate) channels: Vec<Terms>,
    pub(crate) approvers: Vec<Vote>,
    pub(crate) created: u64,
    pub(crate) expires: u64,
    /// When each channel was first asked. A limit or a reload can add one later.
    pub(crate) asked: BTreeMap<String, u64>,
    /// Set once somebody has said no, to their reason or nothing.
    pub(crate) rejection: Option<String>,
    /// False in a record of version 0.1.0, whose key took 10.50 and 10.5 for the same number.
    #[serde(default)]
    pub(crate) binds_digits: bool,
    /// The caller's own user said yes, and the call then could not be sent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_accepted: bool,
    /// Where a grant that covers the call would be, if one can.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) grant_key: Option<String>,
    /// What a policy that was loaded since says instead of asking. Only a repeat decides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) overtaken: Option<Overtaken>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Overtaken {
    Allowed,
    /// By this statement.
    Denied(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HeldCall {
    pub(crate) key: String,
    pub(crate) tool: Option<String>,
    pub(crate) args: Object,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) digits: Option<Digits>,
    pub(crate) resource: Option<String>,
    pub(crate) scope: Option<String>,
    pub(crate) hints: Option<GivenHints>,
    /// The call had safeguards of its own, or digits, which resuming it would leave out.
    pub(crate) must_be_repeated: bool,
    /// The statement that asked.
    pub(crate) rule: Option<String>,
    pub(crate) reason: Option<String>,
    #[serde(default, skip_serializing_if = "ShellArguments::is_unset")]
    pub(crate) shell: ShellArguments,
    /// The steps of its shell line that need approval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) steps: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) coverage: Option<Coverage>,
    /// The configuration that asked. With the rest, it lets that one decide again on a reload.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) origin: Option<String>,
    #[serde(default)]
    pub(crate) caller: StoredCaller,
    /// The channels that a safeguard or a limit asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) other_channels: Vec<String>,
}

impl HeldCall {
    /// The call again, with no caller.
    pub(crate) fn invocation(&self, action: &str) -> Invocation {
        let Self { tool, args, resource, scope, hints, shell, .. } = self.clone();
        let mut call = Invocation::new(action);
        (call.tool, call.args, call.resource) = (tool, args, resource);
        (call.scope, call.hints, call.shell) = (scope, hints.map(Hints), shell);
        call
    }
}

impl Record {
    /// The approval with this id, unless it has ended.
    pub(crate) fn open(
        records: &mut dyn Transaction,
        id: &str,
        now: u64,
    ) -> Result<Option<(Self, HeldCall)>, StoreError> {
        let Some(held) = records.get::<HeldCall>(Table::HeldCalls, id)? else { return Ok(None) };
        let record = records.get::<Self>(Table::Approvals, &held.key)?;
        Ok(record.filter(|it| it.id == id && now < it.expires).map(|record| (record, held)))
    }

    /// Those whose keys start with `prefix`, ended or not.
    pub(crate) fn all(
        records: &mut dyn Transaction,
        prefix: &str,
    ) -> Result<Vec<Self>, StoreError> {
        let mut found = Vec::new();
        records.scan_from(Table::Approvals, prefix, |key, record| {
            if !key.starts_with(prefix) {
                return ControlFlow::Break(());
            }
            found.push(record);
            ControlFlow::Continue(())
        })?;
        Ok(found)
    }

    pub(crate) fn answers(&self, channel: &Terms) -> usize {
        let given =
            self.approvers.iter().filter(|it| it.counts_on(channel, &self.requester)).count();
        given.max(usize::from(self.is_accepted && channel.is_the_users()))
    }

    /// A rejected one is kept until it expires, but is no longer open.
    pub(crate) fn is_open(&self, now: u64) -> bool {
        now < self.expires && self.rejection.is_none()
    }

    pub(crate) fn is_approved(&self) -> bool {
        let is_met = |channel: &Terms| self.answers(channel) >= channel.approvers;
        self.rejection.is_none() && !self.channels.is_empty() && self.channels.iter().all(is_met)
    }

    /// Whether [`recheck`](Self::recheck) or [`expire`](Self::expire) would change it.
    pub(crate) fn is_stale(&self, directory: Option<&Directory>, now: u64) -> bool {
        let (mut votes, ballot) = (self.approvers.clone(), (&*self.channels, &self.requester));
        self.expires <= now || !vote::recheck(&mut votes, ballot, directory).is_empty()
    }

    /// Withdraws the votes of people who have since been removed or lost a role.
    pub(crate) fn recheck(
        &mut self,
        records: &mut dyn Transaction,
        directory: Option<&Directory>,
        now: u64,
    ) -> Result<(), StoreError> {
        for user in vote::recheck(&mut self.approvers, (&self.channels, &self.requester), directory)
        {
            self.log(records, "withdrawn", Some(&user), now)?;
            self.save(records)?;
        }
        Ok(())
    }

    pub(crate) fn save(&self, records: &mut dyn Transaction) -> Result<(), StoreError> {
        records.put(Table::Approvals, &self.key, self)
    }

    /// A user's no leaves no record, yet must keep an earlier yes to that call from coming back.
    pub(crate) fn note_decline(records: &mut dyn Transaction, key: &str) -> Result<(), StoreError> {
        records.put(Table::Meta, &declines_key(key), &crate::ids::fresh())
    }

    /// Removes it for a call that is to run.
    pub(crate) fn take(
        &self,
        records: &mut dyn Transaction,
        taken: &Taken,
    ) -> Result<(), StoreError> {
        if let Some(held) = records.get::<HeldCall>(Table::HeldCalls, &self.id)? {
            let declines = declines_key(&self.key);
            taken.expect(Table::Meta, &declines, records.get_text(Table::Meta, &declines)?);
            taken.keep(Table::Approvals, &self.key, self)?;
            taken.keep(Table::HeldCalls, &self.id, &held)?;
        }
        self.remove(records)
    }

    pub(crate) fn remove(&self, records: &mut dyn Transaction) -> Result<(), StoreError> {
        records.delete(Table::HeldCalls, &self.id)?;
        records.delete(Table::Approvals, &self.key)
    }

    /// Removes it if its time is up, and says whether it was.
    pub(crate) fn expire(
        &self,
        records: &mut dyn Transaction,
        now: u64,
    ) -> Result<bool, StoreError> {
        if now < self.expires {
            return Ok(false);
        }
        if self.rejection.is_none() {
            self.log(records, "expired", None, now)?;
        }
        self.remove(records).map(|()| true)
    }

    pub(crate) fn log(
        &self,
        records: &mut dyn Transaction,
        status: &'static str,
        approver: Option<&str>,
        now: u64,
    ) -> Result<(), StoreError> {
        let entry = Entry {
            event: Kind::Approval,
            status,
            approval: Some(self.id.clone()),
            approver: approver.map(str::to_owned),
            latency_us: now.saturating_sub(self.created).saturating_mul(1000),
            ..self.requester.entry(&self.call, &self.action, now)
        };
        audit::append(records, &entry)
    }
}

/// Calls share 256 of these, which bounds them. At worst a user is asked again.
fn declines_key(key: &str) -> String {
    format!("declines/{}", key.get(key.len().saturating_sub(2)..).unwrap_or_default())
}
