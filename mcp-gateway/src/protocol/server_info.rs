//! What a server says of itself, and what a client is told of it, in either era.

use serde_json::json;

use super::{
    greeting::{self, FIRST_WITH_FORMS, Greeting, LAST_WITH_SESSIONS, LATEST, TASKS, VERSIONS},
    message::{Era, PROMPTS_CHANGED, RESOURCES_CHANGED, TOOLS_CHANGED},
};
use crate::json::Json;

pub(crate) const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";

/// Each list's capability, its key in a subscription's filter, and word of its change.
pub(crate) const LISTS: [(&str, &str, &str); 3] = [
    ("tools", "toolsListChanged", TOOLS_CHANGED),
    ("prompts", "promptsListChanged", PROMPTS_CHANGED),
    ("resources", "resourcesListChanged", RESOURCES_CHANGED),
];

/// The result of `initialize` or of `server/discover`.
#[derive(Clone)]
pub(crate) struct ServerInfo {
    pub(crate) era: Era,
    result: Json,
}

impl ServerInfo {
    /// `None` if `result` names no version that will do.
    pub(crate) fn read(era: Era, result: &Json) -> Option<Self> {
        let is_sound = match era {
            Era::Session => result.get("protocolVersion").is_string(),
            Era::Stateless => result.get("supportedVersions").items().any(|it| it.is(LATEST)),
        };
        is_sound.then(|| Self { era, result: result.detached() })
    }

    /// The gateway offers everything, since a reload can add any server.
    pub(crate) fn own(client: Era) -> Self {
        let mut capabilities = json!({
            "completions": {},
            "extensions": { TASKS: {} },
            "logging": {},
            "prompts": {},
            "resources": { "subscribe": true },
            "tools": {},
        });
        if let (Era::Session, Some(capabilities)) = (client, capabilities.as_object_mut()) {
            let tasks = json!({ "cancel": {}, "requests": { "tools": { "call": {} } } });
            capabilities.insert("tasks".into(), tasks);
        }
        let result = json!({ "protocolVersion": LAST_WITH_SESSIONS, "capabilities": capabilities });
        Self { era: Era::Session, result: Json::from(result).with("serverInfo", greeting::gavel()) }
    }

    pub(crate) fn version(&self) -> String {
        self.result.get("protocolVersion").string().unwrap_or_else(|| LATEST.to_owned())
    }

    pub(crate) fn capabilities(&self) -> Json {
        self.result.get("capabilities")
    }

    /// Its name and version.
    pub(crate) fn name(&self) -> Json {
        let name = match self.era {
            Era::Session => self.result.get("serverInfo"),
            Era::Stateless => self.result.get("_meta").get(SERVER_INFO),
        };
        if name.is_object() { name } else { greeting::gavel() }
    }

    /// Says that these lists can change, of those that the server has.
    pub(crate) fn with_changing(mut self, lists: &[&str]) -> Self {
        let changing =
            |list: Json| if list.is_object() { list.with("listChanged", Json::TRUE) } else { list };
        for list in lists {
            self.result = self.result.update("capabilities", |all| all.update(list, changing));
        }
        self
    }

    /// As a gateway tells it, which speaks each version whatever its server does.
    pub(crate) fn for_any_version(mut self, client: &Greeting) -> Self {
        self.result = match self.era {
            Era::Session => self.result.with("protocolVersion", client.version),
            Era::Stateless => self.result.with("supportedVersions", json!(VERSIONS)),
        };
        self
    }

    /// The answer to this client's `initialize` or `server/discover`.
    pub(crate) fn result_for(&self, client: &Greeting) -> Json {
        if client.era == self.era {
            // gavel's own asks need forms, whichever version the server speaks.
            let lacks_forms = client.takes_forms() && *self.version() < *FIRST_WITH_FORMS;
            let version = lacks_forms.then(|| self.result.with("protocolVersion", client.version));
            return version.unwrap_or_else(|| self.result.clone());
        }
        let capabilities = self.capabilities().with("tasks", Json::ABSENT);
        let told = self.result.with("capabilities", capabilities);
        match client.era {
            Era::Session => told.with_all([
                ("protocolVersion", client.version.into()),
                ("serverInfo", self.name()),
                ("supportedVersions", Json::ABSENT),
            ]),
            Era::Stateless => told.with_all([
                ("supportedVersions", json!(VERSIONS).into()),
                ("_meta", told.get("_meta").with(SERVER_INFO, self.name())),
                ("protocolVersion", Json::ABSENT),
                ("serverInfo", Json::ABSENT),
            ]),
        }
    }
}
