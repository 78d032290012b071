//! Enforces a gavel policy around a handler.
//!
//! A [`Guard`] decides each call and runs the handler itself, on the arguments that it decided.
//! A call that does not run comes back as a [`Refusal`], with a message for the model.
//!
//! ```
//! use policy_guard::{Caller, Guard, Invocation, Policy, RunError};
//! use serde_json::json;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let policy = Policy::compile("shop.policy", "allow refund.issue where args.amount <= 50")?;
//! let guard = Guard::new(policy)?;
//!
//! let call = Invocation::new("refund.issue")
//!     .caller(Caller::new().user("ana"))
//!     .args(json!({"amount": 900}));
//! let result = guard.run(call, async |cleared| serde_json::to_string(cleared.args())).await;
//! assert!(matches!(result, Err(RunError::Refused(_))));
//! # Ok(())
//! # }
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Describe a call | [`Invocation`], [`Caller`] |
//! | Have people answer asks | [`Channel`], [`Approvals`], [`Grant`], [`Question`] |
//! | Keep state past the process | [`Store`], [`AuditLog`], [`Inventory`] |
//! | Time, validate or redact a call | [`Safeguards`], [`Guard::run_json`] |
//! | Give a handler a token | [`CredentialProvider`] |
//! | Change the policy while running | [`Guard::reload`], [`Guard::watch`] |
//! | Try another policy beside it | [`Guard::set_shadow`], [`Guard::watch_shadow`] |
//! | Run the call yourself | [`Guard::admit`], [`Guard::finish`] |
//! | Count or log what happens | [`Event`], [`Cause`] |
//! | Test your own code | [`testing`] |
//!
//! Its futures run on any executor, and are `Send` if the handler and its results are. The
//! features `sqlite` and `postgres` add durable stores, and `oauth` and `webhook` add HTTP clients.
//! All are off by default.
//!
//! This crate knows nothing of MCP; `mcp-binding` puts a guard in front of an rmcp server.

mod approvals;
mod audit;
mod background;
mod builder;
mod call;
mod clock;
mod contact;
mod credentials;
mod error;
mod event;
mod guard;
#[cfg(any(feature = "oauth", feature = "webhook"))]
mod http;
mod ids;
mod inventory;
mod janitor;
mod limits;
mod mode;
mod pipeline;
mod quote;
mod reload;
mod rule_ref;
mod safeguards;
mod store;
pub mod testing;
#[cfg(feature = "tls")]
mod trust;

#[cfg(feature = "webhook")]
pub use approvals::webhook::{Webhook, WebhookError};
pub use approvals::{
    AnswerError, Approval, Approvals, Approver, Channel, ChannelProgress, Grant, GrantOffer,
};
pub use audit::{
    AuditEntry, AuditError, AuditFinding, AuditHead, AuditLog, AuditQuery, AuditRule,
    ParseHeadError, Verification,
};
pub use builder::GuardBuilder;
pub use call::{
    Caller, Cause, Cleared, Continuation, Hints, Invocation, Outcome, Question, Refusal, Status,
};
#[doc(hidden)]
pub use call::{Delivery, Principal};
pub use clock::Clock;
#[cfg(feature = "oauth")]
pub use credentials::{ClientCredentials, TokenExchange};
pub use credentials::{CredentialError, CredentialProvider, CredentialRequest, EnvToken, Token};
pub use error::{BuildError, RunError};
pub use event::Event;
pub use guard::Guard;
pub use inventory::{
    ActionSummary, ArgumentSummary, Cut, Findings, Inventory, RuleSummary, Selection, Spread,
};
pub use inventory::{DifferenceSummary, ShadowSummary, VerdictSummary};
#[doc(hidden)]
pub use inventory::{Steps, Tally};
pub use limits::{LimitUsage, RateLimit};
pub use mode::Mode;
pub use policy_eval::{self, CompileError, Policy, PolicyBuilder, RequestError, Verdict};
#[doc(hidden)]
pub use reload::WatchedFiles;
pub use reload::Watcher;
#[doc(hidden)]
pub use safeguards::{Cap, Layout, schema::schema_slips};
pub use safeguards::{Deadline, HookCall, Paused, Safeguards, Screen, Withheld};
#[cfg(feature = "local")]
#[doc(hidden)]
pub use store::local;
pub use store::{Listing, Store, StoreError};
#[cfg(feature = "tls")]
#[doc(hidden)]
pub use trust::trusted_roots;

type Object = serde_json::Map<String, serde_json::Value>;
