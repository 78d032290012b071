//! Finds the era of a request, and refuses one that breaks its era's rules.

use std::sync::Arc;

use mcp_calls::reply::{INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND};
use serde_json::json;

use crate::protocol::{
    greeting::{CAPABILITIES, Greeting, LATEST, VERSION, VERSIONS},
    message::{Request, Response, UNSUPPORTED_VERSION},
};

/// A session keeps its `initialize` in memory.
const MAX_INITIALIZE: usize = 256 << 10;

const ONLY_IN_SESSIONS: [&str; 7] = [
    "initialize",
    "logging/setLevel",
    "ping",
    "resources/subscribe",
    "resources/unsubscribe",
    "tasks/list",
    "tasks/result",
];

pub(super) fn opens_session(request: &Request) -> bool {
    request.method == "initialize" && request.params.get("protocolVersion").is_string()
}

/// What the client says of itself in `request`, or else said when it opened `session`.
pub(super) fn greeting(
    request: &Request,
    session: Option<Arc<Greeting>>,
) -> Result<Arc<Greeting>, Response> {
    if opens_session(request) {
        if request.frame().len() > MAX_INITIALIZE {
            return Err(Response::error(
                INVALID_REQUEST,
                "gavel: `initialize` is larger than 256 KiB",
            ));
        }
        return Ok(Arc::new(Greeting::from_initialize(request)));
    }
    let meta = request.meta();
    let [version, capabilities] = meta.get_all([VERSION, CAPABILITIES]);
    if let Some(requested) = version.as_str().filter(|it| !VERSIONS.contains(&&**it)) {
        let requested: String = requested.chars().take(64).collect();
        let data = json!({ "requested": requested, "supported": VERSIONS });
        return Err(Response::error_with(
            UNSUPPORTED_VERSION,
            "Unsupported protocol version",
            data,
        ));
    }
    let unknown =
        || Response::error(METHOD_NOT_FOUND, "gavel: this revision of MCP has no such method");
    match session.filter(|_| !version.is(LATEST) && request.method != "server/discover") {
        Some(_) if matches!(&*request.method, "initialize" | "subscriptions/listen") => {
            Err(unknown())
        }
        Some(greeting) => Ok(greeting),
        // A client may ping before it opens a session.
        None if request.method == "ping" && version.is_absent() => Ok(Arc::new(Greeting::own())),
        None if !version.is_string() || !capabilities.is_object() => {
            let keys = [(VERSION, version.is_string()), (CAPABILITIES, capabilities.is_object())];
            let missing: Vec<_> =
                keys.into_iter().filter(|(_, is_there)| !is_there).map(|it| it.0).collect();
            let message =
                format!("gavel: outside a session, `_meta` needs {}", missing.join(" and "));
            Err(Response::error(INVALID_PARAMS, &message))
        }
        None if ONLY_IN_SESSIONS.contains(&&*request.method) => Err(unknown()),
        None => Ok(Arc::new(Greeting::from_meta(&meta))),
    }
}
