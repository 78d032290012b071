//! JSON-RPC's envelope. Members that gavel does not know stay in it.

use mcp_calls::reply::{INTERNAL_ERROR, Reply};
use std::{sync::Arc, time::Instant};

use futures::future::BoxFuture;
use serde_json::{Value, json};

use crate::{
    error::Error,
    json::{Json, Members},
};

/// The bound on a line, on a server's JSON body and on one event.
pub(crate) const MAX_MESSAGE: usize = 16 << 20;

pub(crate) const CANCELLED: &str = "notifications/cancelled";
pub(crate) const INITIALIZED: &str = "notifications/initialized";
pub(crate) const PROGRESS: &str = "notifications/progress";
pub(crate) const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
pub(crate) const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
pub(crate) const PROMPTS_CHANGED: &str = "notifications/prompts/list_changed";
pub(crate) const RESOURCES_CHANGED: &str = "notifications/resources/list_changed";
pub(crate) const RESOURCE_UPDATED: &str = "notifications/resources/updated";

pub(crate) const HEADER_MISMATCH: i32 = -32020;
pub(crate) const MISSING_CAPABILITY: i32 = -32021;
pub(crate) const UNSUPPORTED_VERSION: i32 = -32022;

const FRAME: Json = Json::literal(r#"{"jsonrpc":"2.0"}"#);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Era {
    /// Up to 2025-11-25: `initialize`, and requests from server to client.
    Session,
    /// From 2026-07-28: each request describes its client.
    Stateless,
}

pub(crate) enum Message {
    Request(Request),
    Notification(Request),
    Response(Response),
}

/// A request or, if its id is absent, a notification.
#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) id: Json,
    pub(crate) method: String,
    pub(crate) params: Json,
    /// Why it cannot be decided, as a clause.
    pub(crate) flaw: Option<&'static str>,
    /// The HTTP header that it came with.
    pub(crate) traceparent: Option<String>,
    pub(crate) waiting: Waiting,
    frame: Json,
}

/// Says whether a request's token still stands for the same caller.
pub(crate) type Recheck = Arc<dyn Fn() -> BoxFuture<'static, bool> + Send + Sync>;

/// What a request needs if it has to wait for an approval.
#[derive(Clone, Default)]
pub(crate) struct Waiting {
    /// Set once it has begun to.
    pub(crate) until: Option<Instant>,
    pub(crate) recheck: Option<Recheck>,
}

pub(crate) struct Response {
    pub(crate) id: Json,
    pub(crate) result: Result<Json, Json>,
    /// That of the server which wrote it. `None` for gavel's own, which suits neither yet.
    pub(crate) era: Option<Era>,
    /// A reload ended a wait that had until then, and the new configuration should take it up.
    pub(crate) waits_until: Option<Box<Instant>>,
    frame: Json,
}

/// What is known of a text that is no message.
pub(crate) struct Unreadable {
    pub(crate) id: Json,
    /// Nothing in it shows that it is a request.
    pub(crate) is_answer: bool,
}

impl Message {
    /// Reads the top level, and nothing below it.
    pub(crate) fn read(frame: Json) -> Result<Self, Unreadable> {
        let [mut id, mut method, mut params, mut result, mut error] = [Json::ABSENT; 5];
        let mut members: Members = frame.members();
        for (key, value) in members.by_ref() {
            match key.as_str().as_deref() {
                Some("id") => id = value.detached(),
                Some("method") => method = value,
                Some("params") => params = value,
                Some("result") => result = value,
                Some("error") => error = value,
                _ => {}
            }
        }
        let response = |id, result, frame| {
            Self::Response(Response { id, result, era: None, waits_until: None, frame })
        };
        match method.string() {
            _ if !members.is_whole() => {}
            Some(method) if id.is_absent() || is_id(&id) => {
                let kind = if id.is_absent() { Self::Notification } else { Self::Request };
                return Ok(kind(Request {
                    id,
                    method,
                    params,
                    flaw: None,
                    traceparent: None,
                    waiting: Waiting::default(),
                    frame,
                }));
            }
            _ if method.is_given() => {}
            _ if error.is_given() => return Ok(response(id, Err(error), frame)),
            _ if !result.is_absent() => return Ok(response(id, Ok(result), frame)),
            _ => {}
        }
        let is_answer = !method.is_given() && params.is_absent();
        Err(Unreadable { id: if is_id(&id) { id } else { Json::ABSENT }, is_answer })
    }

    /// What a message's outline tells of it.
    pub(crate) fn outlined(outline: Json) -> Unreadable {
        match Self::read(outline) {
            Ok(Self::Request(it) | Self::Notification(it)) => {
                Unreadable { id: it.id, is_answer: false }
            }
            Ok(Self::Response(it)) => Unreadable { id: it.id, is_answer: true },
            Err(unreadable) => unreadable,
        }
    }
}

fn is_id(id: &Json) -> bool {
    (id.is_string() || id.is_number()) && id.is_valid()
}

/// An id or a token, equal to every other spelling of itself.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key(String);

impl Key {
    pub(crate) fn of(id: &Json) -> Self {
        Self(match id.as_str() {
            Some(text) => format!("\"{text}"),
            None => String::from_utf8_lossy(id.bytes()).trim_end_matches(".0").to_owned(),
        })
    }
}

impl Request {
    /// One of gavel's own.
    pub(crate) fn new(method: &str, params: impl Into<Json>) -> Self {
        let (method, params) = (method.to_owned(), params.into());
        Self {
            id: Json::ABSENT,
            frame: FRAME.with("method", &*method),
            method,
            params,
            flaw: None,
            traceparent: None,
            waiting: Waiting::default(),
        }
    }

    /// The whole message, as it came.
    pub(crate) fn frame(&self) -> &Json {
        &self.frame
    }

    pub(crate) fn meta(&self) -> Json {
        self.params.get("_meta")
    }

    /// Leaves out a `_meta` that `edit` has emptied.
    pub(crate) fn edit_meta(&mut self, edit: impl FnOnce(&Json) -> Json) {
        let before = self.meta();
        let after = edit(&before);
        if after != before {
            let after = if after == Json::EMPTY { Json::ABSENT } else { after };
            self.params = self.params.with("_meta", after);
        }
    }

    /// Its text, as a notification if `id` is absent.
    pub(crate) fn write(&self, id: Json) -> Json {
        self.frame.with_all([("id", id), ("params", self.params.clone())]).on_one_line()
    }
}

impl Response {
    pub(crate) fn new(result: Result<Json, Json>) -> Self {
        Self { id: Json::ABSENT, result, era: None, waits_until: None, frame: FRAME }
    }

    pub(crate) fn ok(result: impl Into<Json>) -> Self {
        Self::new(Ok(result.into()))
    }

    pub(crate) fn error(code: i32, message: &str) -> Self {
        Self::new(Err(json!({ "code": code, "message": message }).into()))
    }

    pub(crate) fn error_with(code: i32, message: &str, data: Value) -> Self {
        Self::new(Err(json!({ "code": code, "message": message, "data": data }).into()))
    }

    /// A failure that is not the client's.
    pub(crate) fn failure(cause: impl std::fmt::Display) -> Self {
        Self::error(INTERNAL_ERROR, &format!("gavel: {cause}"))
    }

    /// The whole message, as it came.
    pub(crate) fn frame(&self) -> &Json {
        &self.frame
    }

    pub(crate) fn error_code(&self) -> Option<i32> {
        self.result.as_ref().err()?.get("code").parse()
    }

    /// Edits the result, if it is an object.
    pub(crate) fn map(mut self, edit: impl FnOnce(&Json) -> Json) -> Self {
        if let Some(result) = self.result.as_mut().ok().filter(|result| result.is_object()) {
            *result = edit(result);
        }
        self
    }

    /// Leaves out the envelope's unknown members, which no safeguard looks at.
    pub(crate) fn bare(self) -> Self {
        Self { frame: FRAME, ..self }
    }

    pub(crate) fn write(&self, id: Json) -> Json {
        let (result, error) = match self.result.clone() {
            Ok(result) => (result, Json::ABSENT),
            Err(error) => (Json::ABSENT, error),
        };
        self.frame.with_all([("id", id), ("result", result), ("error", error)]).on_one_line()
    }
}

impl From<Reply> for Response {
    fn from(reply: Reply) -> Self {
        Self::error_with(reply.code, &reply.message, reply.details)
    }
}

/// The server's own error is passed on unchanged.
impl From<Error> for Response {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(own) => Self::new(Err(own)),
            other => Self::failure(other),
        }
    }
}
