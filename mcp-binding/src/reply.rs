//! Translates the guard's answers into MCP results.

use policy_guard::{RunError, Status};
use rmcp::{
    ErrorData,
    model::{CallToolResponse, CallToolResult, ContentBlock, ErrorCode, MetaObject},
};

const DECISION_KEY: &str = "gavel/decision";

/// A refused tool call is a result, so that the model gets to read it. It has no
/// `structuredContent`, which some clients check against the output schema even on an error.
pub(crate) fn tool_result(error: RunError<ErrorData>) -> Result<CallToolResponse, ErrorData> {
    let RunError::Refused(refusal) = error else {
        return Err(protocol_error(error));
    };
    let mut meta = MetaObject::new();
    meta.0.insert(DECISION_KEY.to_owned(), refusal.details());
    let mut result = CallToolResult::error(vec![ContentBlock::text(refusal.message())]);
    result.meta = Some(meta);
    Ok(CallToolResponse::Complete(result))
}

pub(crate) fn protocol_error(error: RunError<ErrorData>) -> ErrorData {
    match error {
        RunError::Handler(error) => error,
        RunError::Refused(refusal) => {
            let code = match refusal.status() {
                Status::Invalid => ErrorCode::INVALID_PARAMS,
                _ => ErrorCode::INVALID_REQUEST,
            };
            ErrorData::new(code, refusal.message().to_owned(), Some(refusal.details()))
        }
        other => ErrorData::internal_error(other.to_string(), None),
    }
}
