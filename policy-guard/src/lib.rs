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
//! | Have people answer asks | [`Channel`], [`Approvals`], [`Question`] |
//! | Keep state past the process | [`Store`], [`AuditLog`], [`Inventory`] |
//! | Time, validate or redact a call | [`Safeguards`], [`Guard::run_json`] |
//! | Give a handler a token | [`CredentialProvider`] |
//! | Change the policy while running | [`Guard::reload`], [`Guard::watch`] |
//! | Test your own code | [`testing`] |
//!
//! Its futures run on any executor, and are `Send` if the handler and its results are. The
//! features `sqlite` and `postgres` add durable stores, and `oauth` and `webhook` add HTTP clients.
//! All are off by default.
//!
//! This crate knows nothing of MCP; `mcp-binding` puts a guard in front of an rmcp server.

mod admission;
mod approvals;
mod args_text;
mod audit;
mod bounds;
mod builder;
mod caller;
mod cleared;
mod clock;
mod continuation;
mod credentials;
mod digits;
mod enforce;
mod error;
mod execution;
mod fingerprint;
mod guard;
mod hints;
#[cfg(any(feature = "oauth", feature = "webhook"))]
mod http;
mod ids;
mod inventory;
mod invocation;
mod janitor;
mod limits;
mod loaded;
mod question;
mod refusal;
mod schema;
mod store;
pub mod testing;
mod watch;
#[cfg(feature = "webhook")]
mod webhook;

pub use approvals::{AnswerError, Approval, Approvals, Approver, Channel, ChannelProgress};
pub use audit::{AuditError, AuditFinding, AuditHead, AuditLog, ParseHeadError, Verification};
pub use builder::{GuardBuilder, Mode};
pub use caller::Caller;
#[doc(hidden)]
pub use caller::Principal;
pub use cleared::Cleared;
pub use clock::Clock;
pub use continuation::Continuation;
#[cfg(feature = "oauth")]
pub use credentials::ClientCredentials;
pub use credentials::{CredentialError, CredentialProvider, CredentialRequest, EnvToken, Token};
pub use error::{BuildError, RunError};
#[doc(hidden)]
pub use execution::{Cap, Delivery};
pub use execution::{Deadline, HookCall, Paused, Safeguards, Screen, Withheld};
pub use guard::Guard;
pub use hints::Hints;
pub use inventory::{ActionSummary, ArgumentSummary, Cut, Inventory, RuleSummary, Spread};
pub use invocation::Invocation;
pub use limits::RateLimit;
pub use policy_eval::{self, CompileError, Policy, PolicyBuilder, RequestError, Verdict};
pub use question::Question;
pub use refusal::{Refusal, Status};
#[doc(hidden)]
pub use schema::schema_slips;
pub use store::{Store, StoreError};
pub use watch::Watcher;
#[cfg(feature = "webhook")]
pub use webhook::{Webhook, WebhookError};

type Object = serde_json::Map<String, serde_json::Value>;
