//! Reads the one JSON-RPC message in a POST.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use futures::TryStreamExt;
use rmcp::ErrorData;
use serde_json::Value;

use super::refusal::Refusal;

const MAX_BYTES: usize = 4 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);

pub(super) async fn read(body: Body) -> Result<(Vec<u8>, Value), Refusal> {
    let bytes =
        tokio::time::timeout(TIMEOUT, collect(body)).await.map_err(|_| Refusal::TooSlow)??;
    let error = match serde_json::from_slice(&bytes) {
        Ok(message @ Value::Object(_)) => return Ok((bytes, message)),
        Ok(_) => ErrorData::invalid_request("the body must be one message, not a batch", None),
        Err(_) => ErrorData::parse_error("the body is not JSON, or nests too deeply", None),
    };
    Err(Refusal::Message(None, error))
}

async fn collect(body: Body) -> Result<Vec<u8>, Refusal> {
    if body.size_hint().lower() > MAX_BYTES as u64 {
        return Err(Refusal::TooLarge);
    }
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.try_next().await.map_err(|_| Refusal::TooSlow)? {
        if bytes.len() + chunk.len() > MAX_BYTES {
            return Err(Refusal::TooLarge);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
