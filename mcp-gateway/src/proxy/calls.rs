//! Reads the parts of a request that the decision needs.

use mcp_calls::{Completion, Invocations, Missing, Reference};
use policy_guard::Invocation;

use crate::{
    json::Json,
    protocol::{message::Request, tool::Tool},
};

/// What a request that the policy decides is about.
pub(super) enum Subject {
    Tool(String),
    Prompt(String),
    Resource(String),
}

impl Subject {
    /// `None` for any other method, and for malformed parameters.
    pub(super) fn of(request: &Request) -> Option<Self> {
        let named = |key| request.params.get(key).string();
        match &*request.method {
            "tools/call" => named("name").map(Self::Tool),
            "prompts/get" => named("name").map(Self::Prompt),
            "resources/read"
            | "resources/subscribe"
            | "resources/directory/read"
            | "skills/get" => named("uri").map(Self::Resource),
            _ => None,
        }
    }

    /// `tool` is asked for only if this is one.
    pub(super) fn call(
        &self,
        calls: &Invocations<'_>,
        params: &Json,
        tool: Result<&Tool, &Missing>,
    ) -> Invocation {
        let with_args = |call: Invocation| match params.get("arguments").repaired() {
            none if none.is_absent() => call,
            text => call.args_text(&String::from_utf8_lossy(text.bytes())),
        };
        match self {
            Self::Tool(name) => {
                calls.tool_call(name, tool.map(Tool::definition).map_err(Missing::clone), with_args)
            }
            Self::Prompt(name) => with_args(calls.prompt(name)),
            Self::Resource(uri) => calls.resource(uri),
        }
    }
}

/// An observer counts a call once, however many rounds it takes.
pub(super) fn observed(call: Invocation, params: &Json) -> Invocation {
    let [state, responses] = params.get_all(["requestState", "inputResponses"]);
    if state.is_given() || responses.members().next().is_some() {
        call.continuing("", None)
    } else {
        call
    }
}

pub(super) fn completion(params: &Json) -> Option<Completion> {
    let [reference, argument, context] = params.get_all(["ref", "argument", "context"]);
    let [kind, name, uri] = reference.get_all(["type", "name", "uri"]);
    let reference = match &*kind.as_str()? {
        "ref/prompt" => Reference::Prompt(name.string()?),
        "ref/resource" => Reference::Resource(uri.string()?),
        _ => Reference::Unknown,
    };
    let earlier = context
        .get("arguments")
        .members()
        .map(|(name, value)| Some((name.string()?, value.string()?.into())));
    Some(Completion {
        reference,
        argument: argument.get("name").string()?,
        earlier: earlier.collect::<Option<_>>()?,
    })
}
