//! Who answers an ask.

use std::{fmt, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Approval, Approvals};
use crate::audit::Entry;

pub(crate) const DEFAULT_CHANNEL: &str = "default";
const DEFAULT_MAX_GRANT: Duration = Duration::from_secs(8 * 3600);

type Notify = Arc<dyn Fn(&Approval, &Approvals) + Send + Sync>;

/// Who approves the asks whose `via` names it.
///
/// With neither [`users`](Self::users) nor [`roles`](Self::roles), anyone may answer; with either,
/// a listed user or anyone with a listed role. An approver who has a tenant answers only that
/// tenant's calls.
///
/// ```
/// use policy_guard::{Channel, Guard, Policy};
///
/// let policy = Policy::compile("shop.policy", "ask refund.issue via finance")?;
/// let finance = Channel::new("finance").roles(["finance"]).approvers(2);
/// let guard = Guard::builder(policy).channel(finance).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Channel {
    pub(crate) terms: Terms,
    pub(crate) expires: Duration,
    pub(crate) wait: Duration,
    pub(crate) notify: Vec<Notify>,
}

/// Kept with each approval, so that a process with no configuration can hold an answer to them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub(crate) name: String,
    users: Vec<String>,
    roles: Vec<String>,
    pub(crate) approvers: usize,
    requester_may_answer: bool,
    #[serde(default, skip_serializing_if = "Duration::is_zero")]
    pub(crate) max_grant: Duration,
}

/// A person who answers an ask. The host must have verified who they are.
#[derive(Clone)]
#[must_use]
pub struct Approver(pub(crate) Person);

/// Apart from [`Approver`], so that a host cannot deserialize one from what a client sent.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Person {
    pub(crate) user: String,
    pub(crate) tenant: Option<String>,
    pub(crate) roles: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) source: Option<String>,
}

/// Who made the call.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Requester {
    pub(crate) user: Option<String>,
    pub(crate) tenant: Option<String>,
    pub(crate) agent: Option<String>,
}

impl Requester {
    /// The start of an audit entry about one of their calls.
    pub(crate) fn entry(&self, call: &str, action: &str, time: u64) -> Entry {
        let Self { user, tenant, agent } = self.clone();
        let (call, action) = (call.to_owned(), action.to_owned());
        Entry { time, call, action, user, tenant, agent, ..Entry::default() }
    }
}

impl Channel {
    /// A channel with one approver and an hour to answer and run. Only on the one named `default`
    /// may the requester answer, and may an answer stand as a grant, for up to 8 hours.
    pub fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        let requester_may_answer = name == DEFAULT_CHANNEL;
        let (users, roles) = Default::default();
        let max_grant = if requester_may_answer { DEFAULT_MAX_GRANT } else { Duration::ZERO };
        let terms = Terms { name, users, roles, approvers: 1, requester_may_answer, max_grant };
        Self { terms, expires: Duration::from_secs(3600), wait: Duration::ZERO, notify: Vec::new() }
    }

    /// Lets these users answer.
    pub fn users(mut self, users: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.terms.users.extend(users.into_iter().map(Into::into));
        self
    }

    /// Lets anyone with one of these roles answer.
    pub fn roles(mut self, roles: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.terms.roles.extend(roles.into_iter().map(Into::into));
        self
    }

    /// Sets how many different people must approve. One rejection is enough to refuse.
    pub fn approvers(mut self, count: usize) -> Self {
        self.terms.approvers = count;
        self
    }

    /// Sets whether the user who made the call may be one of them.
    pub fn requester_may_answer(mut self, may: bool) -> Self {
        self.terms.requester_may_answer = may;
        self
    }

    /// Sets how long after the ask the call can be approved and run.
    pub fn expires(mut self, after: Duration) -> Self {
        self.expires = after;
        self
    }

    /// Sets the longest that a [grant](crate::Grant) may stand. Zero allows none.
    pub fn max_grant(mut self, longest: Duration) -> Self {
        self.terms.max_grant = longest;
        self
    }

    /// Keeps a call open for this long, so that it runs as soon as it is approved. After that it
    /// is refused as pending. With several channels, the longest wait holds.
    pub fn wait(mut self, longest: Duration) -> Self {
        self.wait = longest;
        self
    }

    /// Calls `notify` for each new approval, on the thread of the call, so it must not block.
    pub fn notify(
        mut self,
        notify: impl Fn(&Approval, &Approvals) + Send + Sync + 'static,
    ) -> Self {
        self.notify.push(Arc::new(notify));
        self
    }

    /// Why nothing could ever be approved on it, if that is so.
    pub(crate) fn flaw(&self) -> Option<&'static str> {
        let Terms { users, roles, approvers, .. } = &self.terms;
        if *approvers == 0 {
            Some("it needs at least one approver")
        } else if self.expires.is_zero() {
            Some("it expires at once")
        } else if roles.is_empty() && (1..*approvers).contains(&users.len()) {
            Some("it needs more approvers than it has users")
        } else {
            None
        }
    }
}

impl fmt::Debug for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Channel").field("name", &self.terms.name).finish_non_exhaustive()
    }
}

impl Terms {
    pub(crate) fn admits(&self, approver: &Person, requester: &Requester) -> bool {
        self.obstacle(approver, requester).is_none()
    }

    /// Why this person cannot answer here, as a clause addressed to them.
    pub(crate) fn obstacle(
        &self,
        approver: &Person,
        requester: &Requester,
    ) -> Option<&'static str> {
        let is_open = self.users.is_empty() && self.roles.is_empty();
        let is_listed = self.users.contains(&approver.user)
            || approver.roles.iter().any(|role| self.roles.contains(role));
        let is_requester = requester.user.as_ref() == Some(&approver.user);
        if approver.tenant.is_some() && approver.tenant != requester.tenant {
            Some("the call is not your tenant's")
        } else if is_requester && !self.requester_may_answer {
            Some("you made this call, and somebody else must approve it")
        } else {
            (!is_open && !is_listed).then_some("it lists neither you nor any of your roles")
        }
    }

    /// Whether the caller's own word, given through their client, is all that it needs.
    pub(crate) fn is_the_users(&self) -> bool {
        *self == Self { max_grant: self.max_grant, ..Channel::new(DEFAULT_CHANNEL).terms }
    }
}

impl Approver {
    /// A person with no tenant and no roles.
    pub fn new(user: impl Into<String>) -> Self {
        Self(Person { user: user.into(), tenant: None, roles: Vec::new(), source: None })
    }

    /// Confines them to one tenant's calls.
    pub fn tenant(mut self, tenant: impl Into<String>) -> Self {
        self.0.tenant = Some(tenant.into());
        self
    }

    /// Sets their roles.
    pub fn roles(mut self, roles: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.roles = roles.into_iter().map(Into::into).collect();
        self
    }

    /// Names the list of people that they are on. Their answers stop counting once the store's
    /// [directory](crate::Store::directory) says that they have left it, or lost the role.
    pub fn source(mut self, source: impl Into<String>) -> Self {
        self.0.source = Some(source.into());
        self
    }
}

/// Shows no value, so that identities stay out of logs.
impl fmt::Debug for Approver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Approver").finish_non_exhaustive()
    }
}
