//! A call that did not run, told to the model and to programs.

use std::{
    collections::BTreeSet,
    time::{Duration, SystemTime},
};

use policy_eval::{Decision, Doubt, Verdict, printable};
use serde_json::{Value, json};

use crate::{
    Cause, Object, Status, StoreError,
    audit::Entry,
    call::wait::Wait,
    clock::{rfc3339, system_time},
    limits::Excess,
    quote::quote,
    rule_ref::RuleRef,
};

pub(crate) const NO_SUCH_APPROVAL: &str = "this caller has no such open approval";
const GIVE_UP: &str = "Do not retry it or work around it; tell the user.";

/// A call that did not run. It holds no argument's value, except that the message for a shell
/// line quotes the step that decided.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    cause: Cause,
    message: String,
    facts: Box<Facts>,
}

#[derive(Debug, Clone, Default)]
struct Facts {
    policy: Option<PolicyView>,
    approval: Option<String>,
    expires: Option<u64>,
    retry_after: Option<Duration>,
    rejection: Option<String>,
    wait: Option<Wait>,
}

/// What the policy said.
#[derive(Debug, Clone)]
struct PolicyView {
    verdict: Verdict,
    unsure: bool,
    rule: Option<Value>,
    reason: Option<String>,
    doubts: Vec<String>,
    doubted: Vec<String>,
}

/// The attributes in doubt, each once.
pub(crate) fn attributes(doubts: &[Doubt]) -> Vec<String> {
    let names: BTreeSet<_> = doubts.iter().map(Doubt::attribute).collect();
    names.into_iter().map(str::to_owned).collect()
}

impl PolicyView {
    fn new(verdict: Verdict, rule: Option<&RuleRef>, reason: Option<&str>) -> Self {
        let rule = rule.map(|it| json!({"file": it.file, "line": it.line, "text": it.text}));
        Self {
            verdict,
            unsure: false,
            rule,
            reason: reason.map(Into::into),
            doubts: Vec::new(),
            doubted: Vec::new(),
        }
    }

    fn doubting(self, unsure: bool, doubts: &[Doubt]) -> Self {
        Self {
            unsure,
            doubts: doubts.iter().map(Doubt::to_string).collect(),
            doubted: attributes(doubts),
            ..self
        }
    }

    fn ground(&self) -> String {
        match (&self.reason, self.rule.as_ref().and_then(|rule| rule.get("text")?.as_str())) {
            (Some(reason), _) => printable(reason).into_owned(),
            (None, Some(text)) => quote(text),
            (None, None) => "no rule allows it".to_owned(),
        }
    }
}

impl Refusal {
    /// What became of the call.
    pub fn status(&self) -> Status {
        self.cause.status()
    }

    /// Why the call did not run.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// For the model: why the call did not run, and what to do next.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The policy's verdict, or `None` if the call was refused for another cause.
    pub fn verdict(&self) -> Option<Verdict> {
        self.facts.policy.as_ref().map(|policy| policy.verdict)
    }

    /// What the policy could not be sure of, such as "args.amount is missing".
    pub fn doubts(&self) -> impl Iterator<Item = &str> {
        self.facts.policy.iter().flat_map(|policy| &policy.doubts).map(String::as_str)
    }

    /// The approval that the call waits for, or that was rejected.
    pub fn approval_id(&self) -> Option<&str> {
        self.facts.approval.as_deref()
    }

    /// When a pending approval ends.
    pub fn expires_at(&self) -> Option<SystemTime> {
        self.facts.expires.map(system_time)
    }

    /// How long until a limit has room for the call, if it ever will.
    pub fn retry_after(&self) -> Option<Duration> {
        self.facts.retry_after
    }

    /// For programs: an object with `status`; with `cause` unless that is the usual one for the
    /// status; with `verdict`, `unsure`, `rule`, `reason` and `doubts` if the policy decided; and
    /// with `approvalId`, `expiresAt`, `retryAfterSeconds` and `rejection` where they apply.
    pub fn details(&self) -> Value {
        let Facts { policy, approval, expires, retry_after, rejection, .. } = &*self.facts;
        let mut details = Object::new();
        let mut add = |key: &str, value| details.insert(key.into(), value);
        add("status", json!(self.status().as_str()));
        if let Some(PolicyView { verdict, unsure, rule, reason, doubts, .. }) = policy {
            add("verdict", json!(verdict.as_str()));
            add("unsure", json!(unsure));
            add("rule", json!(rule));
            add("reason", json!(reason));
            add("doubts", json!(doubts));
        }
        let optional = [
            ("cause", json!((!self.cause.is_usual()).then(|| self.cause.as_str()))),
            ("approvalId", json!(approval)),
            ("expiresAt", json!(expires.map(rfc3339))),
            ("retryAfterSeconds", json!(retry_after.map(|wait| wait.as_secs()))),
            ("rejection", json!(rejection)),
        ];
        details.extend(
            optional.into_iter().filter(|(_, it)| !it.is_null()).map(|(key, it)| (key.into(), it)),
        );
        details.into()
    }

    pub(crate) fn doubted(&self) -> &[String] {
        self.facts.policy.as_ref().map_or(&[], |policy| &policy.doubted)
    }

    /// The deciding statement, as `FILE:LINE`.
    pub(crate) fn rule_place(&self) -> Option<String> {
        let rule = self.facts.policy.as_ref()?.rule.as_ref()?;
        Some(format!("{}:{}", rule.get("file")?.as_str()?, rule.get("line")?))
    }

    fn new(action: &str, cause: Cause, why: &str, next: &str, facts: Facts) -> Self {
        let message = format!("{} did not run: {why}. {next}", quote(action));
        Self { cause, message, facts: Box::new(facts) }
    }

    pub(crate) fn waiting(&self) -> Option<&Wait> {
        self.facts.wait.as_ref()
    }

    pub(crate) fn with_wait(mut self, wait: Option<Wait>) -> Self {
        self.facts.wait = wait;
        self
    }

    pub(crate) fn advising(mut self, advice: Option<String>) -> Self {
        advice.iter().for_each(|advice| self.message.extend([" ", advice]));
        self
    }

    /// For a cause other than the policy's verdict.
    pub(crate) fn undecided(action: &str, cause: Cause, why: &str) -> Self {
        let next = match cause.status() {
            _ if cause.is_outage() => "Try again later, and tell the user.",
            Status::Invalid => "Correct the call before you try again.",
            Status::Limited | Status::Pending => {
                "Tell the user, and try again once some are answered."
            }
            Status::Denied | Status::Rejected => "Do not retry it; tell the user.",
        };
        Self::new(action, cause, why, next, Facts::default())
    }

    /// `error` goes to the operator, and not to the model.
    pub(crate) fn unrecorded(action: &str, error: &StoreError) -> Self {
        tracing::error!(%error, "calls are refused until they can be recorded");
        let why = "the guard's store is out of reach, so the call could not be recorded";
        Self::undecided(action, Cause::Store, why)
    }

    pub(crate) fn unsent(action: &str, limit: Duration) -> Self {
        let limit = humantime::format_duration(limit);
        tracing::warn!(action = %quote(action), %limit, "a call timed out unsent, and did not run");
        Self::undecided(action, Cause::Unsent, &format!("it could not be sent within {limit}"))
    }

    pub(crate) fn ended(action: &str) -> Self {
        Self::undecided(action, Cause::ApprovalEnded, NO_SUCH_APPROVAL)
    }

    pub(crate) fn denied(action: &str, decision: Decision<'_>, doubts: &[Doubt]) -> Self {
        let rule = decision.rule().map(RuleRef::from);
        let policy = PolicyView::new(Verdict::Deny, rule.as_ref(), decision.reason());
        let policy = policy.doubting(decision.is_unsure(), doubts);
        let next = if doubts.is_empty() {
            GIVE_UP.to_owned()
        } else {
            format!(
                "The policy could not be sure: {}. If an argument is at fault, correct it and \
                 try again; otherwise tell the user.",
                policy.doubts.join("; ")
            )
        };
        let why = format!("the policy denies it ({})", policy.ground());
        Self::new(
            action,
            Cause::Policy,
            &why,
            &next,
            Facts { policy: Some(policy), ..Facts::default() },
        )
    }

    pub(crate) fn pending(
        entry: &Entry,
        reason: Option<&str>,
        doubts: &[Doubt],
        id: String,
        expires: u64,
    ) -> Self {
        let policy = PolicyView::new(Verdict::Ask, entry.rule.as_ref(), reason);
        let policy = policy.doubting(entry.unsure, doubts);
        let why = format!("it needs a person's approval ({})", policy.ground());
        let next = format!(
            "Tell the user that approval {id} is waiting, until {}. Once it is approved, repeat \
             this call with exactly the same arguments.",
            rfc3339(expires)
        );
        let facts = Facts {
            policy: Some(policy),
            approval: Some(id),
            expires: Some(expires),
            ..Facts::default()
        };
        Self::new(&entry.action, Cause::AwaitingApproval, &why, &next, facts)
    }

    /// `reason` is an approver's; without one it was the caller's own user who said no.
    pub(crate) fn rejected(entry: &Entry, reason: Option<&str>) -> Self {
        let why = match reason {
            None => "the user did not approve it".to_owned(),
            Some("") => "an approver rejected it".to_owned(),
            Some(reason) => format!("an approver rejected it, saying: {}", printable(reason)),
        };
        let rejection = reason.filter(|reason| !reason.is_empty()).map(Into::into);
        let facts = Facts { approval: entry.approval.clone(), rejection, ..Facts::default() };
        Self::new(&entry.action, Cause::Rejected, &why, GIVE_UP, facts)
    }

    pub(crate) fn limited(action: &str, excess: &Excess, now: u64) -> Self {
        let policy = PolicyView::new(excess.verdict, Some(&excess.rule), excess.reason.as_deref());
        let wait =
            excess.retry_at.map(|at| Duration::from_secs(at.saturating_sub(now).div_ceil(1000)));
        let next = match (&excess.problem, excess.retry_at.zip(wait)) {
            (Some(problem), _) => format!("The call could not be counted: {problem}."),
            (None, Some((at, wait))) => {
                format!("Retry in {}, at {}.", humantime::format_duration(wait), rfc3339(at))
            }
            (None, None) => format!("Waiting will not help. {GIVE_UP}"),
        };
        let why = format!("it would pass a limit ({})", policy.ground());
        let facts = Facts { policy: Some(policy), retry_after: wait, ..Facts::default() };
        Self::new(action, Cause::Limit, &why, &next, facts)
    }
}
