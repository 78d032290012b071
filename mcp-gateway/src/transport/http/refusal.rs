//! The answers to requests that never reach a handler. None repeats what the request held.

use std::time::Duration;

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};

use crate::{json::Json, log::dropped, protocol::message, telemetry::metrics};

pub(super) enum Refusal {
    Host,
    Origin,
    TokenInQuery,
    Token {
        header: String,
        reason: &'static str,
    },
    TooFast(Duration),
    /// The caller is at one of its bounds.
    TooMany(&'static str),
    Unavailable(&'static str),
    TooLarge,
    TooSlow,
    Method,
    NotAcceptable,
    NotJson,
    NoSession,
    UnknownSession,
    Message(StatusCode, Json),
}

impl Refusal {
    /// A JSON-RPC error for the request `id`, which may be absent.
    pub(super) fn message(id: Json, error: message::Response) -> Self {
        Self::Message(
            StatusCode::BAD_REQUEST,
            error.write(if id.is_absent() { Json::NULL } else { id }),
        )
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let response = self.response();
        metrics::note_rejection(response.status().as_str());
        response
    }
}

impl Refusal {
    fn response(self) -> Response {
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
                dropped(format_args!("a request with status 401: {reason}"));
                (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, header)], reason)
                    .into_response()
            }
            Self::TooFast(wait) => {
                let retry = [(header::RETRY_AFTER, wait.as_millis().div_ceil(1000).to_string())];
                (StatusCode::TOO_MANY_REQUESTS, retry, "too many requests").into_response()
            }
            Self::TooMany(reason) => {
                dropped(format_args!("a request with status 429: {reason}"));
                plain(StatusCode::TOO_MANY_REQUESTS, reason)
            }
            Self::Unavailable(reason) => plain(StatusCode::SERVICE_UNAVAILABLE, reason),
            Self::TooLarge => plain(StatusCode::PAYLOAD_TOO_LARGE, "the body is larger than 4 MiB"),
            Self::TooSlow => plain(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in full"),
            Self::Method => {
                let text = "expected POST, or GET or DELETE in a session";
                (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, POST, DELETE")], text)
                    .into_response()
            }
            Self::NotAcceptable => plain(
                StatusCode::NOT_ACCEPTABLE,
                "Accept must name text/event-stream and, for a POST, application/json",
            ),
            Self::NotJson => {
                plain(StatusCode::UNSUPPORTED_MEDIA_TYPE, "Content-Type must be application/json")
            }
            Self::NoSession => {
                plain(StatusCode::BAD_REQUEST, "Mcp-Session-Id is needed: send `initialize` first")
            }
            Self::UnknownSession => plain(StatusCode::NOT_FOUND, "there is no such session"),
            Self::Message(status, error) => {
                (status, [(header::CONTENT_TYPE, "application/json")], error.bytes().clone())
                    .into_response()
            }
        }
    }
}
