//! Translates the guard's answers into MCP results.

use policy_guard::{RunError, Status, Withheld};
use rmcp::{
    ErrorData,
    model::{CallToolResponse, CallToolResult, ContentBlock, ErrorCode, MetaObject},
};
use serde_json::{Value, json};

const DECISION_KEY: &str = "gavel/decision";
/// Apart from the decision, whose presence says that a call did not run.
pub(crate) const OUTCOME_KEY: &str = "gavel/outcome";

/// A tool call that failed, with its error or its `isError` result.
pub(crate) struct Failure(pub(crate) Box<Result<CallToolResponse, ErrorData>>);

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
        RunError::Withheld(withheld) => return Ok(withheld_result(&withheld).into()),
        _ => return Err(did_not_run()),
    };
    Ok(error_result(refusal.message(), DECISION_KEY, refusal.details()).into())
}

pub(crate) fn withheld_result(withheld: &Withheld) -> CallToolResult {
    error_result(withheld.message(), OUTCOME_KEY, outcome(withheld))
}

fn error_result(message: &str, key: &str, details: Value) -> CallToolResult {
    let mut meta = MetaObject::new();
    meta.0.insert(key.to_owned(), details);
    let mut result = CallToolResult::error(vec![ContentBlock::text(message)]);
    result.meta = Some(meta);
    result
}

fn outcome(withheld: &Withheld) -> Value {
    json!({"status": if withheld.is_timeout() { "timeout" } else { "withheld" }})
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
        RunError::Withheld(withheld) => {
            ErrorData::internal_error(withheld.message().to_owned(), Some(outcome(&withheld)))
        }
        _ => did_not_run(),
    }
}

fn did_not_run() -> ErrorData {
    ErrorData::internal_error("the guard did not run the call", None)
}
