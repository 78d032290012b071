//! What a host sends before and after a call.

use policy_guard::Outcome;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use crate::Host;

/// The most that a host may send, a call's result included.
pub const MAX_PAYLOAD_BYTES: usize = 64 << 20;

/// One call of a tool, before it runs or after.
pub struct Event {
    /// How the call ended, or `None` if it has yet to run.
    pub end: Option<Outcome>,
    /// Whether an ask is known to reach the host's user.
    pub can_prompt: bool,
    pub(crate) host: Host,
    pub(crate) tool: String,
    pub(crate) input: Value,
    /// Where relative paths start. The model can move it.
    pub(crate) directory: Option<String>,
    /// Each server and tool that its name may stand for.
    pub(crate) mcp: Vec<(String, String)>,
    session: Option<String>,
    call: Option<String>,
}

/// Why a payload is no event. It quotes no argument.
#[derive(Debug, thiserror::Error)]
pub enum PayloadError {
    /// It is past [`MAX_PAYLOAD_BYTES`].
    #[error("it is larger than {} MiB", MAX_PAYLOAD_BYTES >> 20)]
    TooLarge,
    /// It is not JSON.
    #[error("it is not JSON: {0}")]
    Syntax(serde_json::Error),
    /// It is JSON of another shape.
    #[error("it is not an event about a tool as this host sends them")]
    Shape,
}

/// The fields that any host sends.
#[derive(Deserialize)]
pub(crate) struct Payload {
    pub(crate) hook_event_name: Option<String>,
    #[serde(alias = "sessionId")]
    session_id: Option<String>,
    tool_use_id: Option<String>,
    cwd: Option<String>,
    #[serde(alias = "toolName")]
    tool_name: String,
    #[serde(default, alias = "toolArgs")]
    tool_input: Value,
    #[serde(default)]
    pub(crate) tool_response: Value,
    #[serde(default, alias = "toolResult")]
    pub(crate) tool_result: Value,
    pub(crate) error: Option<IgnoredAny>,
    pub(crate) timestamp: Option<IgnoredAny>,
    pub(crate) mcp_context: Option<McpContext>,
}

#[derive(Deserialize)]
pub(crate) struct McpContext {
    pub(crate) server_name: String,
    pub(crate) tool_name: String,
}

/// Whether a payload is from after a call, even if the call's result cannot be read.
pub fn is_after_call(payload: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Marks {
        #[serde(alias = "toolResult", alias = "tool_result")]
        tool_response: Option<IgnoredAny>,
        error: Option<IgnoredAny>,
    }
    let marks = serde_json::from_slice::<Marks>(payload).ok();
    payload.trim_ascii_start().starts_with(b"{")
        && marks.is_some_and(|it| it.tool_response.or(it.error).is_some())
}

impl Payload {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, PayloadError> {
        if bytes.len() > MAX_PAYLOAD_BYTES {
            return Err(PayloadError::TooLarge);
        }
        // A list would be read as the fields in their order.
        let value: Value = serde_json::from_slice(bytes).map_err(PayloadError::Syntax)?;
        let payload = value.is_object().then(|| serde_json::from_value::<Self>(value).ok());
        payload.flatten().filter(|it| !it.tool_name.is_empty()).ok_or(PayloadError::Shape)
    }

    pub(crate) fn into_event(self, host: Host, end: Option<Outcome>) -> Event {
        let Self { session_id, tool_use_id, cwd, tool_name, tool_input, .. } = self;
        let inner = tool_input.as_str().and_then(|it| serde_json::from_str(it).ok());
        Event {
            end,
            can_prompt: false,
            host,
            tool: tool_name,
            input: inner.filter(Value::is_object).unwrap_or(tool_input),
            directory: cwd.filter(|it| it.starts_with('/')),
            mcp: Vec::new(),
            session: session_id,
            call: tool_use_id,
        }
    }
}

impl Event {
    /// The same before and after a call. Where the host gives none, the call itself is its name.
    pub fn id(&self) -> String {
        let call = self.call.as_deref().map_or_else(|| self.input.clone(), Value::from);
        serde_json::json!([self.host.name(), self.session, self.tool, call]).to_string()
    }
}

/// Each way to read `name` as a server, `separator` and a tool.
pub(crate) fn splits(name: &str, separator: &str) -> Vec<(String, String)> {
    let starts = name.char_indices().map(|(at, _)| at);
    let halves =
        starts.filter_map(|at| Some((name.get(..at)?, name.get(at..)?.strip_prefix(separator)?)));
    // A name has at most a few hundred bytes. A longer one is taken for the host's own.
    let halves =
        halves.filter(|(server, tool)| name.len() < 1024 && !server.is_empty() && !tool.is_empty());
    halves.map(|(server, tool)| (server.to_owned(), tool.to_owned())).collect()
}
