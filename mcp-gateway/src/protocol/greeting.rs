//! What a client says of itself, and what a server is told of it, in either era.

use serde_json::json;

use super::message::{Era, Request};
use crate::json::Json;

/// The revisions that gavel speaks, oldest first. Their names sort as their dates do.
pub(crate) const VERSIONS: [&str; 5] =
    ["2024-11-05", "2025-03-26", "2025-06-18", LAST_WITH_SESSIONS, LATEST];
pub(crate) const LAST_WITH_SESSIONS: &str = "2025-11-25";
pub(crate) const LATEST: &str = "2026-07-28";
pub(crate) const FIRST_WITH_FORMS: &str = "2025-06-18";

pub(crate) const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub(crate) const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
pub(crate) const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
pub(crate) const TASKS: &str = "io.modelcontextprotocol/tasks";
const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";

/// What a server can ask of a client only within an era.
const QUESTIONS: [&str; 3] = ["roots", "sampling", "elicitation"];

/// A client's version, name and capabilities.
#[derive(Clone)]
pub(crate) struct Greeting {
    pub(crate) era: Era,
    pub(crate) version: &'static str,
    pub(crate) capabilities: Json,
    client: Json,
    /// The client's own `initialize`, if it sent one.
    initialize: Option<Request>,
}

/// gavel's name and version.
pub(crate) fn gavel() -> Json {
    json!({ "name": "gavel", "version": env!("CARGO_PKG_VERSION") }).into()
}

impl Greeting {
    /// The gateway as a client in its own right, which can be asked nothing.
    pub(crate) fn own() -> Self {
        let (era, version) = (Era::Session, LAST_WITH_SESSIONS);
        Self { era, version, capabilities: Json::EMPTY, client: gavel(), initialize: None }
    }

    /// A version that has no sessions, or that gavel does not know, becomes the last that has.
    pub(crate) fn from_initialize(request: &Request) -> Self {
        let [version, capabilities, client] =
            request.params.get_all(["protocolVersion", "capabilities", "clientInfo"]);
        let known = VERSIONS.into_iter().find(|it| *it != LATEST && version.is(it));
        let (era, version) = (Era::Session, known.unwrap_or(LAST_WITH_SESSIONS));
        Self { era, version, capabilities, client, initialize: Some(request.clone()) }
    }

    pub(crate) fn from_meta(meta: &Json) -> Self {
        let [capabilities, client] = meta.get_all([CAPABILITIES, CLIENT_INFO]);
        let (capabilities, client) = (capabilities.detached(), client.detached());
        Self { era: Era::Stateless, version: LATEST, capabilities, client, initialize: None }
    }

    pub(crate) fn takes_tasks(&self) -> bool {
        self.capabilities.get("extensions").get(TASKS).is_given()
    }

    /// A client that names no mode of elicitation takes forms.
    pub(crate) fn takes_forms(&self) -> bool {
        let modes = self.capabilities.get("elicitation");
        let [form, url] = modes.get_all(["form", "url"]);
        self.version >= FIRST_WITH_FORMS
            && modes.is_object()
            && (form.is_given() || !url.is_given())
    }

    /// The client's capabilities that a server of this era is not told of.
    pub(crate) fn withheld_from(&self, server: Era) -> Vec<&'static str> {
        let is_withheld = |it: &&str| server != self.era && self.capabilities.get(it).is_given();
        QUESTIONS.into_iter().filter(is_withheld).collect()
    }

    pub(crate) fn initialize(&self) -> Request {
        let version = self.version.min(LAST_WITH_SESSIONS);
        let mut request = self.initialize.clone().unwrap_or_else(|| {
            let capabilities = self.capabilities_for(Era::Session);
            let params = [("capabilities", capabilities), ("clientInfo", self.client())];
            Request::new("initialize", Json::EMPTY.with_all(params))
        });
        request.params = request.params.with("protocolVersion", version);
        request
    }

    /// Adds or removes the keys that belong to an era. What a stateless client says of itself in
    /// this request stands, and so does every other key.
    pub(crate) fn fit(&self, meta: &Json, server: Era) -> Json {
        if server == Era::Session {
            return without_client(meta);
        }
        let [version, capabilities, client] = meta.get_all([VERSION, CAPABILITIES, CLIENT_INFO]);
        if version.is(LATEST) && capabilities.is_given() {
            return meta.clone();
        }
        let capabilities = Some(capabilities).filter(Json::is_given);
        meta.with_all([
            (VERSION, LATEST.into()),
            (CLIENT_INFO, if client.is_given() { client } else { self.client() }),
            (CAPABILITIES, capabilities.unwrap_or_else(|| self.capabilities_for(server))),
        ])
    }

    /// Takes out of a request what its client says of itself, for a server that others use too.
    pub(crate) fn hide(&self, meta: &Json) -> Json {
        let meta = without_client(meta);
        if !self.takes_tasks() {
            return meta;
        }
        meta.with(CAPABILITIES, json!({ "extensions": { TASKS: {} } }))
    }

    fn client(&self) -> Json {
        if self.client.is_object() { self.client.clone() } else { gavel() }
    }

    fn capabilities_for(&self, server: Era) -> Json {
        if server == self.era {
            return self.capabilities.clone();
        }
        self.capabilities.with_all(QUESTIONS.map(|question| (question, Json::ABSENT)))
    }
}

/// By any of these keys, a server of both eras would take a request for a stateless one.
fn without_client(meta: &Json) -> Json {
    let keys = [VERSION, LOG_LEVEL, CLIENT_INFO, CAPABILITIES];
    if meta.get_all(keys).iter().all(Json::is_absent) {
        return meta.clone();
    }
    meta.with_all(keys.map(|key| (key, Json::ABSENT)))
}
