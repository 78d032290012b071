//! Translates the guard's answers into MCP results.

use mcp_calls::reply::Reply;
use policy_guard::RunError;
use rmcp::{
    ErrorData,
    model::{CallToolResponse, CallToolResult, ContentBlock, ErrorCode, MetaObject},
};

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

/// A refused tool call is a result, so that the model gets to read it.
pub(crate) fn tool_result(error: RunError<Failure>) -> Result<CallToolResponse, ErrorData> {
    let Reply { message, key, details, .. } = match Reply::split(error) {
        Ok(reply) => reply,
        Err(Failure(result)) => return *result,
    };
    let mut result = CallToolResult::error(vec![ContentBlock::text(message)]);
    result.meta.insert(MetaObject::new()).0.insert(key.to_owned(), details);
    Ok(result.into())
}

pub(crate) fn protocol_error(error: RunError<ErrorData>) -> ErrorData {
    Reply::split(error).map_or_else(|own| own, error_data)
}

pub(crate) fn error_data(reply: Reply) -> ErrorData {
    ErrorData::new(ErrorCode(reply.code), reply.message, Some(reply.details))
}
