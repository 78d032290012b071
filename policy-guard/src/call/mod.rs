//! What a host hands in, and what it gets back.

pub(crate) mod args_text;
pub(crate) mod bounds;
pub(crate) mod caller;
mod cause;
mod cleared;
pub(crate) mod continuation;
mod delivery;
pub(crate) mod digits;
pub(crate) mod fingerprint;
pub(crate) mod hints;
pub(crate) mod invocation;
mod outcome;
pub(crate) mod question;
pub(crate) mod refusal;
pub(crate) mod shell;
pub(crate) mod wait;

pub use self::{
    caller::{Caller, Principal},
    cause::{Cause, Status},
    cleared::Cleared,
    continuation::Continuation,
    delivery::Delivery,
    hints::Hints,
    invocation::Invocation,
    outcome::Outcome,
    question::Question,
    refusal::Refusal,
};
