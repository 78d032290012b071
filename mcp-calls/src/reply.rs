//! What a client is told of a call that has no result.

use std::convert::Infallible;

use policy_guard::{RunError, Status};
use serde_json::{Value, json};

/// JSON-RPC's code for a message that is not JSON.
pub const PARSE_ERROR: i32 = -32700;
/// JSON-RPC's code for a request that is malformed, and MCP's for one that is refused.
pub const INVALID_REQUEST: i32 = -32600;
/// JSON-RPC's code for an unknown method.
pub const METHOD_NOT_FOUND: i32 = -32601;
/// JSON-RPC's code for malformed parameters.
pub const INVALID_PARAMS: i32 = -32602;
/// JSON-RPC's code for a failure that is not the client's.
pub const INTERNAL_ERROR: i32 = -32603;

/// In a result's `_meta`, it says that the call did not run.
pub const DECISION_KEY: &str = "gavel/decision";
pub(crate) const OUTCOME_KEY: &str = "gavel/outcome";

/// A refusal, or word of a result that is withheld.
#[derive(Debug)]
pub struct Reply {
    /// For a JSON-RPC error.
    pub code: i32,
    /// For the model.
    pub message: String,
    /// Where the details go in a result's `_meta`.
    pub key: &'static str,
    /// For programs.
    pub details: Value,
}

impl Reply {
    /// The guard's part of `error`.
    ///
    /// # Errors
    /// With the handler's own error, if it is that.
    pub fn split<E>(error: RunError<E>) -> Result<Self, E> {
        let (code, message, key, details) = match error {
            RunError::Handler(error) => return Err(error),
            RunError::Refused(refusal) => {
                let is_invalid = refusal.status() == Status::Invalid;
                let code = if is_invalid { INVALID_PARAMS } else { INVALID_REQUEST };
                (code, refusal.message().to_owned(), DECISION_KEY, refusal.details())
            }
            RunError::Withheld(withheld) => {
                let status = if withheld.is_timeout() { "timeout" } else { "withheld" };
                let details = json!({ "status": status });
                (INTERNAL_ERROR, withheld.message().to_owned(), OUTCOME_KEY, details)
            }
            _ => {
                let message = "the guard did not run the call".to_owned();
                (INTERNAL_ERROR, message, DECISION_KEY, json!({ "status": "denied" }))
            }
        };
        Ok(Self { code, message, key, details })
    }

    /// For an error that cannot be a handler's.
    pub fn of(error: RunError<Infallible>) -> Self {
        let Ok(reply) = Self::split(error);
        reply
    }

    /// A tool call ends with a result, so that the model gets to read it. It has no
    /// `structuredContent`, which some clients check against the output schema even on an error.
    pub fn tool_result(self) -> Value {
        let content = json!([{ "type": "text", "text": self.message }]);
        json!({ "content": content, "isError": true, "_meta": { self.key: self.details } })
    }
}
