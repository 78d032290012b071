//! A call that may run, as its handler receives it.

use std::fmt;

use serde_json::{Map, Value};

use crate::{Continuation, Deadline, Delivery, Object, Screen, Token};

/// A call that may run, as its handler receives it. Only a [`Guard`](crate::Guard) makes one.
pub struct Cleared {
    pub(crate) args: Object,
    pub(crate) continuation: Option<Continuation>,
    pub(crate) deadline: Deadline,
    pub(crate) delivery: Delivery,
    pub(crate) token: Option<Token>,
    pub(crate) screen: Option<Screen>,
    pub(crate) prompt: Option<String>,
}

impl Cleared {
    /// The arguments that were decided.
    pub fn args(&self) -> &Map<String, Value> {
        &self.args
    }

    /// Takes the arguments that were decided.
    pub fn into_args(self) -> Map<String, Value> {
        self.args
    }

    /// The time that the handler has, to pause while it waits for a person.
    pub fn deadline(&self) -> &Deadline {
        &self.deadline
    }

    /// For a handler that forwards the call, to say whether it has been sent.
    #[doc(hidden)]
    pub fn delivery(&self) -> &Delivery {
        &self.delivery
    }

    /// Why the host must ask its user first; see
    /// [`Invocation::host_prompts`](crate::Invocation::host_prompts).
    #[doc(hidden)]
    pub fn prompt(&self) -> Option<&str> {
        self.prompt.as_deref()
    }

    /// The token for the call's [connection](crate::Safeguards::connection), if it names one.
    pub fn token(&self) -> Option<&Token> {
        self.token.as_ref()
    }

    /// What the result must go through, if anything; see
    /// [`Invocation::screened_by_handler`](crate::Invocation::screened_by_handler).
    pub fn screen(&self) -> Option<&Screen> {
        self.screen.as_ref()
    }

    /// For a handler that may stop to ask for input. `None` in observe mode, and once taken.
    pub fn take_continuation(&mut self) -> Option<Continuation> {
        self.continuation.take()
    }
}

/// Shows no value, so that arguments stay out of logs.
impl fmt::Debug for Cleared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cleared").finish_non_exhaustive()
    }
}
