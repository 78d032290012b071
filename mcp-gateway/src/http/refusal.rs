//! The answers to requests that never reach a handler. None repeats what the request held.

use std::time::Duration;

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use rmcp::{
    ErrorData,
    model::{JsonRpcError, RequestId},
};

pub(super) enum Refusal {
    Host,
    Origin,
    TokenInQuery,
    Token { header: String, reason: &'static str },
    TooFast(Duration),
    TooManySessions,
    Unavailable(&'static str),
    TooLarge,
    TooSlow,
    Message(Option<RequestId>, ErrorData),
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let plain = |status: StatusCode, text: &'static str| (status, text).into_response();
        match self {
            Self::Host => plain(
                StatusCode::FORBIDDEN,
                "this Host is not allowed: see `public_url` and `hosts` under [http]",
            ),
            Self::Origin => plain(
                StatusCode::FORBIDDEN,
                "this Origin is not allowed: see `origins` under [http]",
            ),
            Self::TokenInQuery => plain(
                StatusCode::BAD_REQUEST,
                "a token goes in the Authorization header, never in the URL",
            ),
            Self::Token { header, reason } => {
                (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, header)], reason)
                    .into_response()
            }
            Self::TooFast(wait) => {
                let retry = [(header::RETRY_AFTER, wait.as_millis().div_ceil(1000).to_string())];
                (StatusCode::TOO_MANY_REQUESTS, retry, "too many requests").into_response()
            }
            Self::TooManySessions => {
                plain(StatusCode::TOO_MANY_REQUESTS, "too many open sessions: close some")
            }
            Self::Unavailable(reason) => plain(StatusCode::SERVICE_UNAVAILABLE, reason),
            Self::TooLarge => plain(StatusCode::PAYLOAD_TOO_LARGE, "the body is larger than 4 MiB"),
            Self::TooSlow => plain(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in full"),
            Self::Message(id, error) => {
                (StatusCode::BAD_REQUEST, Json(JsonRpcError::new(id, error))).into_response()
            }
        }
    }
}
