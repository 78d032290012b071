//! What a command or an endpoint gave, as a tool's result.

use std::{io, process::ExitStatus};

use serde_json::json;

use crate::{
    error::{Error, UrlError},
    json::Json,
};

/// Longer output is refused whole: fields could not be redacted from a piece of JSON.
pub(super) const MAX_OUTPUT: usize = 4 << 20;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("the command failed ({0})")]
    Exit(ExitStatus, Vec<u8>),
    #[error("the endpoint answered with HTTP status {0}")]
    Status(u16, Vec<u8>),
    #[error("the endpoint cannot be reached: {0}")]
    Unreachable(String),
    #[error("the endpoint did not answer, and may have acted on the call: {0}")]
    Cut(String),
    #[error("the tool ran, but its output is larger than {} MiB", MAX_OUTPUT >> 20)]
    TooLarge,
    #[error("the command's outcome cannot be read: {0}")]
    Unread(#[from] io::Error),
    #[error("the call was cancelled")]
    Cancelled,
    #[error(transparent)]
    Url(#[from] UrlError),
    #[error(transparent)]
    Start(#[from] Error),
}

pub(super) fn result(outcome: Result<Vec<u8>, Failure>) -> Json {
    let text = |output: &[u8]| json!({ "type": "text", "text": String::from_utf8_lossy(output) });
    match outcome {
        Ok(output) => {
            let result = Json::from(json!({ "content": [text(&output)], "isError": false }));
            let data =
                Some(Json::new(output).repaired()).filter(|it| it.is_object() && it.is_valid());
            result.with("structuredContent", data.unwrap_or_default())
        }
        Err(failure) => {
            let mut content = vec![text(format!("gavel: {failure}").as_bytes())];
            // A block of its own, so that JSON stays JSON for redaction.
            if let Failure::Exit(_, output) | Failure::Status(_, output) = &failure
                && !output.is_empty()
            {
                content.push(text(output));
            }
            json!({ "content": content, "isError": true }).into()
        }
    }
}
