//! Frames in and refusals out. `lsp_server`'s reader allocates whatever length a header claims,
//! and cannot go on after a bad body.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};
use policy_eval::MAX_POLICY_BYTES;
use serde::Deserialize;
use serde_json::{Value, json};

/// Room for the largest policy with its quotes and line ends escaped.
const MAX_BODY_BYTES: u64 = 4 * MAX_POLICY_BYTES as u64;
const MAX_HEADER_BYTES: u64 = 8 << 10;

/// The next body, or none at the end of input. After an error, no frame can be found again.
pub(super) fn read_frame(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut length = None;
    for line in input.by_ref().take(MAX_HEADER_BYTES).lines() {
        match line?.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse::<u64>().ok();
            }
            Some(_) => {}
            None => break,
        }
    }
    let length = length.ok_or_else(|| io::Error::other("a message has no Content-Length"))?;
    if length > MAX_BODY_BYTES {
        let most = MAX_BODY_BYTES >> 20;
        return Err(io::Error::other(format!("a message is larger than {most} MiB")));
    }
    let mut body = Vec::new();
    if (input.take(length).read_to_end(&mut body)? as u64) < length {
        return Err(io::Error::other("it ends inside a message"));
    }
    Ok(Some(body))
}

/// The message, or the error response that it gets.
pub(super) fn decode(body: &[u8]) -> Result<Message, Value> {
    let refusal = |id: Option<&Value>, code: ErrorCode, message: &str| json!({"jsonrpc": "2.0", "id": id, "error": {"code": code as i32, "message": message}});
    let json: Value = serde_json::from_slice(body)
        .map_err(|error| refusal(None, ErrorCode::ParseError, &error.to_string()))?;
    let id = json.get("id");
    match Message::deserialize(&json) {
        // A request whose id cannot be read would pass for a notification.
        Ok(Message::Notification(_)) if id.is_some() => {}
        Ok(message) if json.is_object() => return Ok(message),
        _ => {}
    }
    let id = id.filter(|id| id.is_number() || id.is_string());
    Err(refusal(id, ErrorCode::InvalidRequest, "not a request, a response or a notification"))
}

pub(super) fn write_frame(out: &mut impl Write, body: &Value) -> io::Result<()> {
    let body = body.to_string();
    write!(out, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    out.flush()
}
