//! Translates the guard's answers into MCP results.

use policy_guard::{RunError, Status};
use rmcp::{
    ErrorData,
    model::{CallToolResponse, CallToolResult, ContentBlock, ErrorCode, MetaObject},
};

const DECISION_KEY: &str = "gavel/decision";

/// A tool call that failed, with its error or its `isError` result.
pub(crate) struct Failure(Box<Result<CallToolResponse, ErrorData>>);

/// Makes an `isError` result an error too, so that the guard counts it as a failure.
pub(crate) fn mark_failure(
    result: Result<CallToolResponse, ErrorData>,
) -> Result<CallToolResponse, Failure> {
    match result {
        Ok(CallToolResponse::Complete(CallToolResult { is_error: Some(true), .. })) | Err(_) => {
            Err(Failure(Box::new(result)))
        }
        Ok(response) => Ok(response),
    }
}

/// A refused tool call is a result, so that the model gets to read it. It has no
/// `structuredContent`, which some clients check against the output schema even on an error.
pub(crate) fn tool_result(error: RunError<Failure>) -> Result<CallToolResponse, ErrorData> {
    let refusal = match error {
        RunError::Refused(refusal) => refusal,
        RunError::Handler(Failure(result)) => return *result,
        _ => return Err(did_not_run()),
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
        _ => did_not_run(),
    }
}

fn did_not_run() -> ErrorData {
    ErrorData::internal_error("the guard did not run the call", None)
}
