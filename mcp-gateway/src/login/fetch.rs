//! One bounded request of the flow. No error quotes a URL or an answer: either can hold a secret.

use std::time::Duration;

use reqwest::{
    Method, RequestBuilder, Response,
    header::{ACCEPT, CONNECTION},
};
use serde_json::Value;
use url::Url;

use crate::{
    error::Error,
    http_client::{Redirects, client, is_loopback},
    upstream::endpoint::describe,
};

const PATIENCE: Duration = Duration::from_secs(10);
const MAX_BODY_KIB: usize = 256;

/// From RFC 6749, 7591 and 8707.
const ERROR_CODES: [&str; 13] = [
    "access_denied",
    "invalid_client",
    "invalid_client_metadata",
    "invalid_grant",
    "invalid_redirect_uri",
    "invalid_request",
    "invalid_scope",
    "invalid_target",
    "server_error",
    "temporarily_unavailable",
    "unauthorized_client",
    "unsupported_grant_type",
    "unsupported_response_type",
];

pub(super) struct Reply {
    pub(super) status: u16,
    /// Null unless it is JSON.
    pub(super) body: Value,
}

impl Reply {
    pub(super) fn text(&self, field: &str) -> Option<&str> {
        self.body.get(field)?.as_str().filter(|text| !text.is_empty())
    }

    pub(super) fn list(&self, field: &str) -> Vec<String> {
        let items = self.body.get(field).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(|item| Some(item.as_str()?.to_owned())).collect()
    }

    pub(super) fn require_success(&self, who: &str) -> Result<(), Error> {
        if (200..300).contains(&self.status) && self.text("error").is_none() {
            return Ok(());
        }
        Err(fault(format!("{who} refused with status {}{}", self.status, code(self.text("error")))))
    }
}

/// The error code in brackets, if it is a standard one.
pub(super) fn code(given: Option<&str>) -> String {
    let known = ERROR_CODES.into_iter().find(|code| given == Some(code));
    known.map(|code| format!(" ({code})")).unwrap_or_default()
}

pub(super) fn fault(cause: impl Into<String>) -> Error {
    Error::Credential(cause.into())
}

pub(super) fn request(method: Method, url: &Url) -> Result<RequestBuilder, Error> {
    let client = client(is_loopback(url), Redirects::SameOrigin)?;
    // A code or a refresh token is sent once, so not on a connection that may have idled out.
    Ok(client.request(method, url.clone()).header(CONNECTION, "close").timeout(PATIENCE))
}

pub(super) async fn send(who: &str, request: RequestBuilder) -> Result<Response, Error> {
    request.send().await.map_err(|error| unanswered(who, &error))
}

pub(super) async fn json(who: &str, request: RequestBuilder) -> Result<Reply, Error> {
    let mut response = send(who, request.header(ACCEPT, "application/json")).await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| unanswered(who, &error))? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BODY_KIB << 10 {
            return Err(fault(format!("{who} sent more than {MAX_BODY_KIB} KiB")));
        }
    }
    let body = serde_json::from_slice(&body).unwrap_or_default();
    Ok(Reply { status: response.status().as_u16(), body })
}

fn unanswered(who: &str, error: &reqwest::Error) -> Error {
    fault(format!("{who} did not answer: {}", describe(error)))
}
