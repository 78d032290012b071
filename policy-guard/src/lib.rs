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
//! This crate knows nothing of MCP; `mcp-binding` puts a guard in front of an rmcp server.

mod bounds;
mod builder;
mod caller;
mod cleared;
mod error;
mod fingerprint;
mod guard;
mod hints;
mod inventory;
mod invocation;
mod question;
mod refusal;
mod schema;
mod store;
mod tickets;

pub use builder::{GuardBuilder, Mode};
pub use caller::{Caller, Principal};
pub use cleared::Cleared;
pub use error::{BuildError, RunError};
pub use guard::Guard;
pub use hints::Hints;
pub use inventory::{ActionSummary, ArgumentSummary, Cut, Inventory, RuleSummary, Spread};
pub use invocation::Invocation;
pub use policy_eval::{Policy, Verdict};
pub use question::Question;
pub use refusal::{Refusal, Status};
pub use store::{Store, StoreError};
pub use tickets::Continuation;

type Object = serde_json::Map<String, serde_json::Value>;
