//! Gathers typed tools into a guarded server.

use std::{collections::BTreeMap, fmt, sync::Arc};

use rmcp::model::{Implementation, JsonObject, Tool};

use super::{TypedServer, TypedTool, tool::Parts};
use crate::{BindingBuilder, ConfigError, Guarded};

const MAX_NAME_BYTES: usize = 128;

/// Builds a guarded server from Rust functions; see [`BindingBuilder::typed`].
///
/// ```
/// use mcp_binding::{Binding, Channel, Guard, Policy, ToolCall, TypedTool};
/// use rmcp::schemars::{self, JsonSchema};
///
/// #[derive(serde::Deserialize, JsonSchema)]
/// struct Refund {
///     order: u64,
///     cents: u32,
/// }
///
/// #[derive(serde::Serialize, JsonSchema)]
/// struct Receipt {
///     refunded: u32,
/// }
///
/// async fn refund(input: Refund, _: ToolCall) -> Result<Receipt, String> {
///     Ok(Receipt { refunded: input.cents })
/// }
///
/// let policy = Policy::compile("shop.policy", "allow refund.issue where args.cents <= 5000")?;
/// let guard = Guard::builder(policy).channel(Channel::new("finance")).build()?;
/// let tool = TypedTool::new("refund", "Refunds an order", refund)
///     .action("refund.issue")
///     .resource(|input| format!("order/{}", input.order))
///     .channel("finance");
/// let server = Binding::builder("shop", guard).typed("1.0.0").tool(tool).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct TypedBuilder {
    binding: BindingBuilder,
    version: String,
    tools: Vec<Parts>,
}

impl BindingBuilder {
    /// Goes on to a server of [`TypedTool`]s, which gives clients its name and this `version`.
    pub fn typed(self, version: impl Into<String>) -> TypedBuilder {
        TypedBuilder { binding: self, version: version.into(), tools: Vec::new() }
    }
}

impl TypedBuilder {
    /// Adds a tool.
    pub fn tool<I>(mut self, tool: TypedTool<I>) -> Self {
        self.tools.push(tool.parts);
        self
    }

    /// Builds the server. Over HTTP, give each session a clone.
    ///
    /// # Errors
    /// As for [`BindingBuilder::build`], and when a tool's name or types are unusable.
    pub fn build(self) -> Result<Guarded<TypedServer>, ConfigError> {
        let (mut binding, mut tools) = (self.binding, BTreeMap::new());
        for Parts { tool, function, action, resource, command, workdir, safeguards } in self.tools {
            let name = tool.name.to_string();
            if let Some(flaw) =
                flaw(&tool).or(tools.contains_key(&name).then_some("it is given twice"))
            {
                return Err(ConfigError::TypedTool { tool: name, flaw });
            }
            if let Some(action) = action {
                binding = binding.action(&name, action);
            }
            if let Some(find) = resource {
                binding = binding.resource(&name, move |args| find(args));
            }
            if let Some(argument) = command {
                binding = binding.command(&name, argument);
            }
            if let Some(argument) = workdir {
                binding = binding.workdir(&name, argument);
            }
            binding = binding.safeguards(&name, safeguards);
            tools.insert(name, (tool, function));
        }
        let binding = binding.build()?;
        let info = Implementation::new(binding.shared.server.name(), self.version);
        Ok(binding.wrap(TypedServer { info, tools: Arc::new(tools) }))
    }
}

fn flaw(tool: &Tool) -> Option<&'static str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let is_object = |schema: &JsonObject| schema.get("type").is_some_and(|kind| kind == "object");
    if !(1..=MAX_NAME_BYTES).contains(&tool.name.len()) || !tool.name.chars().all(is_plain) {
        Some("its name must be 1 to 128 ASCII letters, digits, `_`, `-` and `.`")
    } else if !is_object(&tool.input_schema) {
        Some("its input must be a JSON object, such as a struct with named fields")
    } else if !tool.output_schema.as_deref().is_some_and(is_object) {
        // Before 2026-07-28, a client may reject the whole list over one such tool.
        Some("its output must be a JSON object, such as a struct with named fields")
    } else {
        None
    }
}

impl fmt::Debug for TypedBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypedBuilder").field("binding", &self.binding).finish_non_exhaustive()
    }
}
