//! Finds from the client's first request, and its answer, whether the two sides share an era.

use bytes::Bytes;
use mcp_calls::reply::{INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND};

use crate::{
    json::Json,
    protocol::{
        eras::{RESOURCE_NOT_FOUND, fit},
        greeting::{Greeting, VERSION},
        message::{Era, Key, Request, Response, UNSUPPORTED_VERSION},
        server_info::ServerInfo,
    },
    upstream::discover_request,
};

const PROBE_ID: Json = Json::literal("\"gavel-probe\"");

#[derive(Default)]
pub(super) enum Opening {
    #[default]
    Unseen,
    Sent(Opener),
    /// The opener's answer may be of the other era, and is held back while gavel finds out.
    Probing(Opener, Answer),
    Settled,
}

pub(super) struct Opener {
    line: Bytes,
    id: Key,
    method: String,
    /// The client has sent another request, so it is too late to translate.
    has_followers: bool,
}

pub(super) struct Answer {
    line: Bytes,
    /// For a success, the line that a stateless client would need.
    fitted: Option<Bytes>,
    code: Option<i32>,
}

/// What becomes of a line from the server.
pub(super) enum Step {
    /// This goes to the client, in its place.
    Pass(Bytes),
    /// This goes to the server.
    Probe(Json),
    /// The server speaks this era. The opener is served again, or else this answer passes.
    Translate(Era, Result<Bytes, Bytes>),
}

impl Opening {
    pub(super) fn request(&mut self, request: &Request, line: &Bytes) {
        match self {
            Self::Unseen if request.method == "ping" => {}
            Self::Unseen => {
                let opens = matches!(&*request.method, "initialize" | "server/discover")
                    || request.meta().get(VERSION).is_given();
                let (line, id, method) =
                    (line.clone(), Key::of(&request.id), request.method.clone());
                *self = if opens {
                    Self::Sent(Opener { line, id, method, has_followers: false })
                } else {
                    Self::Settled
                };
            }
            Self::Probing(opener, _) => opener.has_followers = true,
            Self::Sent(_) | Self::Settled => *self = Self::Settled,
        }
    }

    /// Whether `server/discover` is unanswered. An older server may ignore it, or exit.
    pub(super) fn awaits_discovery(&self) -> bool {
        matches!(self, Self::Probing(..))
            || matches!(self, Self::Sent(it) if it.method == "server/discover")
    }

    pub(super) fn is_settled(&self) -> bool {
        matches!(self, Self::Settled)
    }

    pub(super) fn response(&mut self, response: &Response, line: Bytes) -> Step {
        let (id, code) = (Key::of(&response.id), response.error_code());
        let is_stateless = || {
            response.result.as_ref().is_ok_and(|it| ServerInfo::read(Era::Stateless, it).is_some())
        };
        match std::mem::replace(self, Self::Settled) {
            Self::Sent(opener) if opener.id == id => {
                let may_be_era = match &*opener.method {
                    "server/discover" if is_stateless() || code == Some(UNSUPPORTED_VERSION) => {
                        false
                    }
                    "server/discover" => return Step::Translate(Era::Session, Ok(opener.line)),
                    "initialize" => code.is_some(),
                    // An older server may answer without a handshake.
                    _ if let Ok(result) = &response.result => result.get("resultType").is_absent(),
                    _ => matches!(
                        code,
                        Some(
                            METHOD_NOT_FOUND
                                | INVALID_REQUEST
                                | INVALID_PARAMS
                                | RESOURCE_NOT_FOUND
                        )
                    ),
                };
                if !may_be_era {
                    return Step::Pass(line);
                }
                let fitted = response.result.is_ok().then(|| {
                    let answer =
                        fit(Response::new(response.result.clone()), &opener.method, Era::Stateless);
                    [answer.write(response.id.clone()).bytes(), &b"\n"[..]].concat().into()
                });
                *self = Self::Probing(opener, Answer { line, fitted, code });
                Step::Probe(discover_request(&Greeting::own()).write(PROBE_ID))
            }
            Self::Probing(opener, answer) if id == Key::of(&PROBE_ID) => {
                probed(opener, answer, is_stateless())
            }
            other => {
                *self = other;
                Step::Pass(line)
            }
        }
    }

    /// For when no answer to `server/discover` will come.
    pub(super) fn give_up(&mut self) -> Step {
        match std::mem::replace(self, Self::Settled) {
            Self::Sent(opener) => Step::Translate(Era::Session, Ok(opener.line)),
            Self::Probing(opener, answer) => probed(opener, answer, false),
            _ => Step::Pass(Bytes::new()),
        }
    }
}

fn probed(opener: Opener, answer: Answer, is_stateless: bool) -> Step {
    if opener.has_followers || is_stateless != (opener.method == "initialize") {
        return Step::Pass(answer.line);
    }
    if let Some(fitted) = answer.fitted {
        return Step::Translate(Era::Session, Err(fitted));
    }
    // A tool can give the other errors after it has run.
    let has_not_run = opener.method != "tools/call"
        || matches!(answer.code, Some(METHOD_NOT_FOUND | INVALID_REQUEST));
    let era = if is_stateless { Era::Stateless } else { Era::Session };
    Step::Translate(era, if has_not_run { Ok(opener.line) } else { Err(answer.line) })
}
