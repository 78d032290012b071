//! A call that ran, or may have, and has no result to show.

use std::time::Duration;

use crate::quote::quote;

/// The handler began, but it ran out of time or its result did not pass. Unlike a
/// [`Refusal`](crate::Refusal), the call may have had its effect. It holds nothing of the result.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Withheld {
    message: String,
    is_timeout: bool,
}

impl Withheld {
    /// For the model: what happened, and what to do next.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Whether the handler ran out of time.
    pub fn is_timeout(&self) -> bool {
        self.is_timeout
    }

    pub(crate) fn timed_out(action: &str, limit: Duration) -> Self {
        let (action, limit) = (quote(action), humantime::format_duration(limit));
        tracing::warn!(%action, %limit, "a call timed out");
        let message = format!(
            "{action} timed out after {limit}. It may have had its effect all the same: check \
             before you repeat it, and tell the user."
        );
        Self { message, is_timeout: true }
    }

    pub(crate) fn because(action: &str, why: &str) -> Self {
        let action = quote(action);
        tracing::warn!(%action, %why, "withheld a result");
        let message = format!(
            "{action} ran, but its result is withheld: {why}. It may have had its effect: check \
             before you repeat it, and tell the user."
        );
        Self { message, is_timeout: false }
    }
}
