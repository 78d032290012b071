//! Compiles gavel policies to a decision tree that answers allow, ask or deny.
//!
//! ```
//! use policy_eval::{Policy, Request, Verdict};
//!
//! let policy = Policy::compile("agent.policy", "
//!     allow git.*
//!     deny  git.push where args.force = true because \"it rewrites history\"
//! ")?;
//! let args = serde_json::json!({ "force": true });
//! let decision = policy.decide(&Request::new("git.push").user("ana").args(&args));
//! assert_eq!(decision.verdict(), Verdict::Deny);
//! assert_eq!(decision.reason(), Some("it rewrites history"));
//! # Ok::<(), policy_eval::CompileError>(())
//! ```
//!
//! Compile once and share the [`Policy`]. Deciding does no I/O, waits for no lock and cannot fail.
//! Its cost does not grow with the number of rules that differ by action, `=`, `in`, `under` or
//! `at`, and grows with the logarithm of those that differ by range. Rules that no index suits are
//! scanned, so no policy takes exponential time or memory.
//!
//! A call is a [`Request`], a JSON [value](Policy::decide_value) or [text](Policy::decide_json),
//! or your own type that implements [`Call`]. One with a [`command`](Request::command) is a shell
//! line, and is decided as its [steps](Policy::steps). That needs the default feature `shell`.

mod analysis;
mod builder;
mod catalog;
mod charge;
mod condition;
mod coverage;
mod decision;
mod doubt;
mod expectation;
mod explain;
mod grounds;
#[doc(hidden)]
pub mod kinds;
mod layer;
mod lint;
mod matching;
mod policy;
mod reach;
mod request;
mod rule;
mod shell;
mod side_tree;
#[doc(hidden)]
pub mod tooling;
mod tree;
mod truth;
mod walk;
mod wording;

pub use builder::{CompileError, PolicyBuilder};
pub use charge::Charge;
pub use decision::Decision;
pub use doubt::Doubt;
pub use expectation::Expectation;
pub use explain::{Explanation, RuleTrace, TestTrace};
#[doc(hidden)]
pub use grounds::Grounds;
pub use policy::Policy;
pub use policy_lang::{Diagnostic, MAX_POLICY_BYTES, Root, Severity, Verdict};
#[doc(hidden)]
pub use policy_lang::{printable, quote};
pub use request::{
    AsValue, Call, Fields, Items, JsonRequest, MAX_REQUEST_BYTES, MAX_REQUEST_DEPTH, Request,
    RequestError, Value, request_from_assignments,
};
pub use rule::{Rule, RuleKind, either_matches, pattern_matches};
pub use shell::Step;
#[doc(hidden)]
pub use shell::{Effect, Effects, Split};
pub use truth::Truth;
