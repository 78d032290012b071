//! The call that is decided, in each form that a host may hold it.

mod args;
mod borrowed;
mod error;
mod json;
mod reader;
mod value;

pub use borrowed::Request;
pub use error::RequestError;
pub use json::JsonRequest;
pub(crate) use value::Shape;
pub use value::{AsValue, Fields, Items, Value};

use policy_lang::Root;

/// The most JSON text that one request may take.
pub const MAX_REQUEST_BYTES: usize = 16 << 20;

/// How deep a request's lists and objects may nest, the request itself included.
pub const MAX_REQUEST_DEPTH: usize = 100;

/// A call to decide. Implement it to decide from your own type, with no JSON built.
///
/// ```
/// use policy_eval::{Call, Fields, Policy, Root, Value, Verdict};
///
/// struct Refund { clerk: String, amount: u64 }
///
/// impl Call for Refund {
///     fn action(&self) -> &str { "refund.issue" }
///     fn attribute(&self, root: Root) -> Value<'_> {
///         match root {
///             Root::User => Value::from(&self.clerk),
///             Root::Args => Value::object(self),
///             _ => Value::NULL,
///         }
///     }
/// }
///
/// impl Fields for Refund {
///     fn field(&self, key: &str) -> Value<'_> {
///         if key == "amount" { self.amount.into() } else { Value::NULL }
///     }
/// }
///
/// let policy = Policy::compile("shop.policy", "allow refund.issue where args.amount <= 50")?;
/// let refund = Refund { clerk: "ana".into(), amount: 20 };
/// assert_eq!(policy.decide(&refund).verdict(), Verdict::Allow);
/// # Ok::<(), policy_eval::CompileError>(())
/// ```
pub trait Call {
    /// What is being done, such as `git.commit`.
    fn action(&self) -> &str;

    /// The value at `root`, or [`Value::NULL`]. It must not change during a decision.
    fn attribute(&self, root: Root) -> Value<'_>;
}

/// Builds a JSON request from `ATTR=VALUE` words.
#[doc(hidden)]
pub fn request_from_assignments(
    action: &str,
    assignments: &[impl AsRef<str>],
) -> Result<serde_json::Value, RequestError> {
    policy_lang::request_from_assignments(action, assignments).map_err(RequestError::malformed)
}
