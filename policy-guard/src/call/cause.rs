//! Why a call did not run: broadly, as a status, and exactly, as a cause.

/// What became of a call that did not run. Its [`Cause`] says why.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// The call is not permitted, or could not be checked or recorded.
    Denied,
    /// The call waits for approval, and runs when it is repeated after that.
    Pending,
    /// A person was asked, and did not approve it.
    Rejected,
    /// The call would pass a limit.
    Limited,
    /// The call is malformed; a corrected one may run.
    Invalid,
}

impl Status {
    /// The status as JSON spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Denied => "denied",
            Self::Pending => "pending",
            Self::Rejected => "rejected",
            Self::Limited => "limited",
            Self::Invalid => "invalid",
        }
    }
}

/// Why a call did not run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The rules deny it.
    Policy,
    /// It would pass a limit.
    Limit,
    /// It waits for a person.
    AwaitingApproval,
    /// A person said no.
    Rejected,
    /// The approval that was to be resumed is not open.
    ApprovalEnded,
    /// Too many of its caller's calls wait for approval.
    TooManyApprovals,
    /// It is malformed, or does not fit its schema.
    InvalidCall,
    /// Its server lists no such tool.
    UnknownTool,
    /// Its tool differs from the definition that was reviewed.
    Pin,
    /// A before hook stopped it.
    Hook,
    /// An authorizer said no, or failed.
    Authorizer,
    /// The host barred it, with [`Invocation::denied`](crate::Invocation::denied).
    Host,
    /// A safeguard or a channel that it needs cannot be used.
    Configuration,
    /// The store could not record it.
    Store,
    /// Its server is down, or gives no list of its tools.
    ServerDown,
    /// No token could be had for it.
    Credential,
    /// Its time ran out before it could be sent.
    Unsent,
}

impl Cause {
    /// The cause as JSON spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Policy => "policy",
            Self::Limit => "limit",
            Self::AwaitingApproval => "awaiting_approval",
            Self::Rejected => "rejected",
            Self::ApprovalEnded => "approval_ended",
            Self::TooManyApprovals => "too_many_approvals",
            Self::InvalidCall => "invalid_call",
            Self::UnknownTool => "unknown_tool",
            Self::Pin => "pin",
            Self::Hook => "hook",
            Self::Authorizer => "authorizer",
            Self::Host => "host",
            Self::Configuration => "configuration",
            Self::Store => "store",
            Self::ServerDown => "server_down",
            Self::Credential => "credential",
            Self::Unsent => "unsent",
        }
    }

    /// The status of a call that is refused for this cause.
    pub fn status(self) -> Status {
        match self {
            Self::AwaitingApproval => Status::Pending,
            Self::Rejected => Status::Rejected,
            Self::Limit | Self::TooManyApprovals => Status::Limited,
            Self::InvalidCall | Self::UnknownTool | Self::Pin => Status::Invalid,
            _ => Status::Denied,
        }
    }

    /// Whether the status, and any verdict, say as much.
    pub(crate) fn is_usual(self) -> bool {
        matches!(
            self,
            Self::Policy
                | Self::Host
                | Self::Limit
                | Self::AwaitingApproval
                | Self::Rejected
                | Self::InvalidCall
        )
    }

    /// Whether something is out of order, so that the same call may run later.
    pub fn is_outage(self) -> bool {
        matches!(self, Self::Store | Self::ServerDown | Self::Credential | Self::Unsent)
    }
}
