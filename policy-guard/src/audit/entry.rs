//! What an entry says, and its form in JSON.

use std::{borrow::Cow, sync::Arc};

use policy_eval::Verdict;
use serde::{Deserialize, Serialize};

use super::AuditHead;
use crate::{Cause, rule_ref::RuleRef};

const MAX_NAME_BYTES: usize = 256;
const MAX_RULE_BYTES: usize = 512;
const MAX_DOUBTS: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct Entry {
    pub(crate) time: u64,
    pub(crate) event: Kind,
    pub(crate) call: String,
    pub(crate) action: String,
    pub(crate) tool: Option<String>,
    pub(crate) user: Option<String>,
    pub(crate) tenant: Option<String>,
    pub(crate) agent: Option<String>,
    /// The policy's hash.
    pub(crate) policy: Option<Arc<str>>,
    pub(crate) verdict: Option<Verdict>,
    pub(crate) unsure: bool,
    pub(crate) rule: Option<RuleRef>,
    pub(crate) status: &'static str,
    pub(crate) cause: Option<Cause>,
    /// Attributes, as the policy spells them.
    pub(crate) doubts: Vec<String>,
    /// Keyed, and in place of the arguments and the resource.
    pub(crate) digest: Option<String>,
    pub(crate) approval: Option<String>,
    pub(crate) grant: Option<String>,
    pub(crate) approver: Option<String>,
    pub(crate) latency_us: u64,
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    #[default]
    Decision,
    Approval,
    Grant,
    Outcome,
    List,
    Prune,
}

/// Whose call an entry is about.
#[derive(Serialize, Deserialize)]
pub(super) struct Subject<'a> {
    #[serde(borrow)]
    call: Cow<'a, str>,
    #[serde(borrow)]
    action: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<Cow<'a, str>>,
}

/// An entry as it is written, but for its time and its place in the chain.
#[derive(Default, Serialize)]
pub(super) struct Body<'a> {
    event: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'static str>,
    #[serde(flatten)]
    subject: Option<Subject<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unsure: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    doubts: Vec<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<RuleBody<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    digest: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grant: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approver: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    latency_us: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    through: Option<&'a AuditHead>,
}

#[derive(Serialize)]
struct RuleBody<'a> {
    file: &'a str,
    line: u32,
    text: Cow<'a, str>,
}

impl Entry {
    pub(super) fn subject(&self) -> Subject<'_> {
        Subject {
            call: Cow::Borrowed(&self.call),
            action: name(&self.action),
            user: self.user.as_deref().map(name),
            tenant: self.tenant.as_deref().map(name),
            agent: self.agent.as_deref().map(name),
        }
    }

    pub(super) fn body(&self) -> Body<'_> {
        Body {
            event: self.event,
            status: Some(self.status),
            subject: Some(self.subject()),
            tool: self.tool.as_deref().map(name),
            policy: self.policy.as_deref(),
            verdict: self.verdict.map(Verdict::as_str),
            unsure: self.unsure,
            cause: self.cause.map(Cause::as_str),
            doubts: self.doubts.iter().take(MAX_DOUBTS).map(|it| name(it)).collect(),
            rule: self.rule.as_ref().map(|RuleRef { file, line, text }| RuleBody {
                file,
                line: *line,
                text: rule_text(text),
            }),
            digest: self.digest.as_deref(),
            approval: self.approval.as_deref(),
            grant: self.grant.as_deref(),
            approver: self.approver.as_deref().map(name),
            latency_us: Some(self.latency_us),
            through: None,
        }
    }
}

impl<'a> Body<'a> {
    pub(super) fn outcome(of: Subject<'a>, status: &'static str, latency_us: Option<u64>) -> Self {
        let (status, subject) = (Some(status), Some(of));
        Self { event: Kind::Outcome, status, subject, latency_us, ..Self::default() }
    }

    pub(super) fn prune(through: &'a AuditHead) -> Self {
        Self { event: Kind::Prune, through: Some(through), ..Self::default() }
    }
}

pub(crate) fn rule_text(text: &str) -> Cow<'_, str> {
    cut(text, MAX_RULE_BYTES)
}

pub(crate) fn name(text: &str) -> Cow<'_, str> {
    cut(text, MAX_NAME_BYTES)
}

fn cut(text: &str, max_bytes: usize) -> Cow<'_, str> {
    match text.get(..text.floor_char_boundary(max_bytes)) {
        Some(start) if start.len() < text.len() => Cow::Owned(format!("{start}…")),
        _ => Cow::Borrowed(text),
    }
}
