//! One function, with what the guard needs to know of it.

use std::{
    fmt::{self, Display},
    marker::PhantomData,
    pin::Pin,
    sync::Arc,
};

use policy_guard::Safeguards;
use rmcp::{
    handler::server::common::{schema_for_input, schema_for_output},
    model::{JsonObject, Tool, ToolAnnotations},
    schemars::JsonSchema,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::ToolCall;
use mcp_calls::FindResource;

/// The error is the text for the model.
type Running = Pin<Box<dyn Future<Output = Result<Value, String>> + Send>>;
pub(super) type Function = Box<dyn Fn(JsonObject, ToolCall) -> Running + Send + Sync>;

/// An async function from `I` to a result, as a tool; see [`TypedBuilder`](crate::TypedBuilder).
#[must_use]
pub struct TypedTool<I> {
    pub(super) parts: Parts,
    input: PhantomData<fn(I)>,
}

pub(super) struct Parts {
    pub(super) tool: Tool,
    pub(super) function: Function,
    pub(super) action: Option<String>,
    pub(super) resource: Option<FindResource>,
    pub(super) command: Option<String>,
    pub(super) workdir: Option<String>,
    pub(super) safeguards: Safeguards,
}

impl<I: DeserializeOwned + JsonSchema + 'static> TypedTool<I> {
    /// A tool whose schemas are those of the function's input and output, which must both be JSON
    /// objects. The model reads the function's error, as a result with `isError`.
    pub fn new<O, E, F>(
        name: impl Into<String>,
        description: impl Into<String>,
        function: impl Fn(I, ToolCall) -> F + Send + Sync + 'static,
    ) -> Self
    where
        O: Serialize + JsonSchema + 'static,
        E: Display,
        F: Future<Output = Result<O, E>> + Send + 'static,
    {
        let tool = Tool::new(name.into(), description.into(), input_schema::<I>())
            .with_raw_output_schema(schema_for_output::<O>());
        // serde's own messages quote values, so they are left out.
        let function: Function = Box::new(move |args, call| {
            let running = I::deserialize(args).ok().map(|input| function(input, call));
            Box::pin(async move {
                let running =
                    running.ok_or("The tool did not run: it cannot read its arguments.")?;
                let output = running.await.map_err(|error| error.to_string())?;
                serde_json::to_value(output)
                    .map_err(|_| "The tool ran, but its result cannot be written as JSON.".into())
            })
        });
        let (action, resource, command, workdir, safeguards) = Default::default();
        Self {
            parts: Parts { tool, function, action, resource, command, workdir, safeguards },
            input: PhantomData,
        }
    }

    /// Decides the tool as `action`, in place of `SERVER.TOOL`.
    pub fn action(mut self, action: impl Into<String>) -> Self {
        self.parts.action = Some(action.into());
        self
    }

    /// Works out `resource` from the input. It runs before the decision, so it should only compute.
    pub fn resource(mut self, find: impl Fn(&I) -> String + Send + Sync + 'static) -> Self {
        let find = move |args: &JsonObject| I::deserialize(args).ok().map(|input| find(&input));
        self.parts.resource = Some(Arc::new(find));
        self
    }

    /// Says that this argument is a shell line; see
    /// [`BindingBuilder::command`](crate::BindingBuilder::command).
    pub fn command(mut self, argument: impl Into<String>) -> Self {
        self.parts.command = Some(argument.into());
        self
    }

    /// Says that this argument is the directory in which the shell line starts.
    pub fn workdir(mut self, argument: impl Into<String>) -> Self {
        self.parts.workdir = Some(argument.into());
        self
    }

    /// Needs an approval on `channel` for every call; see [`Safeguards::channel`].
    pub fn channel(self, channel: impl Into<String>) -> Self {
        self.safeguards(Safeguards::new().channel(channel))
    }

    /// Sets the hints, which clients see, and the policy as `tool.*` and `scope`.
    pub fn hints(mut self, hints: ToolAnnotations) -> Self {
        self.parts.tool.annotations = Some(hints);
        self
    }

    /// Adds safeguards, such as a connection or a timeout; they [combine](Safeguards::or).
    pub fn safeguards(mut self, safeguards: Safeguards) -> Self {
        self.parts.safeguards = self.parts.safeguards.or(&safeguards);
        self
    }
}

/// One that is not an object's comes back empty, for the builder to refuse.
fn input_schema<I: JsonSchema + 'static>() -> JsonObject {
    let mut schema = schema_for_input::<I>().map(Arc::unwrap_or_clone).unwrap_or_default();
    // A struct with no fields would take any argument, and a decoy can satisfy an `allow`.
    if schema.keys().all(|key| key == "type" || key == "$schema") {
        schema.insert("properties".into(), json!({}));
        schema.insert("additionalProperties".into(), json!(false));
    }
    schema
}

impl<I> fmt::Debug for TypedTool<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypedTool").field("name", &self.parts.tool.name).finish_non_exhaustive()
    }
}
