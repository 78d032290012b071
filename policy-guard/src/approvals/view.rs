//! An approval as its approvers see it.

use std::{fmt, time::SystemTime};

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{
    Approver, GrantOffer,
    grant::GrantRecord,
    record::{HeldCall, Overtaken, Record},
};
use crate::{
    StoreError,
    call::digits,
    clock::{rfc3339, system_time},
    store::Transaction,
};

/// A call that waits for approval, or that has it and has yet to run.
///
/// It holds the arguments, which are the model's own text: escape them wherever they are shown.
#[derive(Clone)]
pub struct Approval {
    pub(crate) record: Record,
    pub(crate) held: HeldCall,
    /// When the grant that covers it ends.
    pub(crate) granted: Option<u64>,
}

impl Approval {
    pub(crate) fn read(
        records: &mut dyn Transaction,
        (record, held): (Record, HeldCall),
        now: u64,
    ) -> Result<Self, StoreError> {
        let granted = GrantRecord::until(records, record.grant_key.as_deref(), now)?;
        Ok(Self { record, held, granted })
    }

    /// Its id.
    pub fn id(&self) -> &str {
        &self.record.id
    }

    /// The action.
    pub fn action(&self) -> &str {
        &self.record.action
    }

    /// What would run, if that has a name apart from the action.
    pub fn tool(&self) -> Option<&str> {
        self.held.tool.as_deref()
    }

    /// The exact arguments that would run.
    pub fn args(&self) -> &Map<String, Value> {
        &self.held.args
    }

    /// Each number in [`args`](Self::args), in order, as the caller wrote it. There are none if
    /// `args` prints them all that way.
    #[doc(hidden)]
    pub fn digits(&self) -> impl Iterator<Item = &str> {
        digits::each(self.held.digits.as_ref())
    }

    /// Puts those digits into `json`, which is `args` or this whole approval, serialized.
    #[doc(hidden)]
    pub fn restore_digits(&self, json: &str) -> String {
        // In a whole approval, no other number comes before the arguments.
        digits::restore(json, self.digits())
    }

    /// What is acted on, if the host said.
    pub fn resource(&self) -> Option<&str> {
        self.held.resource.as_deref()
    }

    /// For a shell line, each step that needs approval, as one line of text.
    pub fn steps(&self) -> &[String] {
        &self.held.steps
    }

    /// The user who made the call.
    pub fn user(&self) -> Option<&str> {
        self.record.requester.user.as_deref()
    }

    /// That user's tenant.
    pub fn tenant(&self) -> Option<&str> {
        self.record.requester.tenant.as_deref()
    }

    /// The agent that made the call for them.
    pub fn agent(&self) -> Option<&str> {
        self.record.requester.agent.as_deref()
    }

    /// The text of the statement that asked.
    pub fn rule(&self) -> Option<&str> {
        self.held.rule.as_deref()
    }

    /// That statement's `because`.
    pub fn reason(&self) -> Option<&str> {
        self.held.reason.as_deref()
    }

    /// Each channel, with how many approvals it has and how many it needs.
    pub fn channels(&self) -> impl Iterator<Item = ChannelProgress<'_>> {
        self.record.channels.iter().map(|terms| ChannelProgress {
            name: &terms.name,
            approvals: self.record.answers(terms),
            needed: terms.approvers,
        })
    }

    /// The users who have approved.
    pub fn approved_by(&self) -> impl Iterator<Item = &str> {
        self.record.approvers.iter().map(|vote| &*vote.person.user)
    }

    /// Whether every channel has approved or a grant covers it, so that repeating the call runs it.
    pub fn is_approved(&self) -> bool {
        let is_granted = self.granted.is_some() && self.record.rejection.is_none();
        (self.record.is_approved() || is_granted) && self.denied_by().is_none()
    }

    /// What [`approve_for`](crate::Approvals::approve_for) would cover, if it can be used.
    pub fn grant_offer(&self) -> Option<GrantOffer> {
        let coverage = self.held.coverage.as_ref().filter(|_| self.record.grant_key.is_some())?;
        GrantOffer::new(coverage, self.record.channels.iter())
    }

    /// When the grant that covers this call ends, if one does.
    pub fn granted_until(&self) -> Option<SystemTime> {
        self.granted.map(system_time)
    }

    /// The statement that denies the call, if the policy has changed to one that does.
    pub fn denied_by(&self) -> Option<&str> {
        match &self.record.overtaken {
            Some(Overtaken::Denied(rule)) => Some(rule),
            _ => None,
        }
    }

    /// Whether the policy has changed to one that allows the call without asking.
    pub fn is_unneeded(&self) -> bool {
        self.record.overtaken == Some(Overtaken::Allowed)
    }

    /// Whether one of its channels lets this person answer.
    pub fn may_answer(&self, approver: &Approver) -> bool {
        self.record.channels.iter().any(|it| it.admits(&approver.0, &self.record.requester))
    }

    /// For the console: each channel on which this person cannot answer, and why.
    #[doc(hidden)]
    pub fn obstacles(&self, approver: &Approver) -> Vec<(&str, &'static str)> {
        let Record { channels, requester, .. } = &self.record;
        channels
            .iter()
            .filter_map(|it| Some((&*it.name, it.obstacle(&approver.0, requester)?)))
            .collect()
    }

    /// When the call was first made.
    pub fn created_at(&self) -> SystemTime {
        system_time(self.record.created)
    }

    /// When it ends, if it has not run by then.
    pub fn expires_at(&self) -> SystemTime {
        system_time(self.record.expires)
    }
}

/// How far an [`Approval`] has come on one of its channels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChannelProgress<'a> {
    name: &'a str,
    approvals: usize,
    needed: usize,
}

impl<'a> ChannelProgress<'a> {
    /// The channel's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// How many people have approved on it.
    pub fn approvals(&self) -> usize {
        self.approvals
    }

    /// How many must approve in all.
    pub fn needed(&self) -> usize {
        self.needed
    }
}

impl Serialize for Approval {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let channel = |ChannelProgress { name, approvals, needed }| json!({"name": name, "approvals": approvals, "needed": needed});
        let mut approval = json!({
            "id": self.id(),
            "action": self.action(),
            "tool": self.tool(),
            "status": if self.is_approved() { "approved" } else { "pending" },
            "args": self.args(),
            "resource": self.resource(),
            "user": self.user(),
            "tenant": self.tenant(),
            "agent": self.agent(),
            "rule": self.rule(),
            "reason": self.reason(),
            "channels": self.channels().map(channel).collect::<Vec<_>>(),
            "approvedBy": self.approved_by().collect::<Vec<_>>(),
            "createdAt": rfc3339(self.record.created),
            "expiresAt": rfc3339(self.record.expires),
        });
        let offer =
            |it: GrantOffer| json!({"covers": it.covers(), "maxSeconds": it.max().as_secs()});
        let optional = [
            ("steps", (!self.steps().is_empty()).then(|| json!(self.steps()))),
            ("grantOffer", self.grant_offer().map(offer)),
            ("grantedUntil", self.granted.map(|it| json!(rfc3339(it)))),
            ("deniedBy", self.denied_by().map(Value::from)),
            ("unneeded", self.is_unneeded().then_some(Value::Bool(true))),
        ];
        if let Some(fields) = approval.as_object_mut() {
            fields.extend(optional.into_iter().filter_map(|(key, it)| Some((key.into(), it?))));
        }
        approval.serialize(serializer)
    }
}

/// Shows no value, so that arguments stay out of logs.
impl fmt::Debug for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut approval = f.debug_struct("Approval");
        approval.field("id", &self.id()).field("action", &self.action()).finish_non_exhaustive()
    }
}
