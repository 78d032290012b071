//! Translates MCP requests into the guard's invocations.
//!
//! What the binding will not run is marked on the invocation and still goes to the guard, so that
//! every call takes one road.

use std::sync::Arc;

use policy_guard::{Caller, Hints, Invocation, Mode, Principal, Safeguards};
use rmcp::model::{JsonObject, Tool};

use crate::{Context, binding::Shared, catalog::Missing};

const READ_RESOURCE: &str = "resources/read";
const GET_PROMPT: &str = "prompts/get";

/// Whether no pattern could tell a tool of this name from other actions.
pub(crate) fn is_ambiguous(tool: &str) -> bool {
    tool.contains('*') || tool == READ_RESOURCE || tool == GET_PROMPT
}

/// Makes the invocations of one request.
pub(crate) struct Invocations<'b> {
    binding: &'b Shared,
    /// `None` when the identity function failed.
    caller: Option<Arc<Caller>>,
}

impl<'b> Invocations<'b> {
    pub(crate) fn new(binding: &'b Shared, context: &Context) -> Self {
        let caller = (binding.identify)(context).map(Arc::new);
        Self { binding, caller }
    }

    /// For what rmcp asks without saying who wants to know.
    pub(crate) fn anonymous(binding: &'b Shared) -> Self {
        Self { binding, caller: None }
    }

    pub(crate) fn caller(&self) -> Option<&Arc<Caller>> {
        self.caller.as_ref()
    }

    pub(crate) fn principal(&self) -> Option<Principal> {
        self.caller.as_deref().map(Caller::principal)
    }

    pub(crate) fn is_identified(&self) -> bool {
        self.caller.is_some()
    }

    /// A request that is known by its method alone.
    pub(crate) fn method(&self, method: &str) -> Invocation {
        self.by_caller(self.action(method))
    }

    /// A read of a resource that is not known yet.
    pub(crate) fn any_resource(&self) -> Invocation {
        self.safeguarded(self.method(READ_RESOURCE), READ_RESOURCE).scope("read")
    }

    pub(crate) fn resource(&self, uri: &str) -> Invocation {
        let call = self.any_resource().resource(uri);
        if has_dot_segment(uri) {
            // `file:///public/../secret` would pass for `like "file:///public/*"`.
            return call.invalid("its URI has a `.` or `..` segment");
        }
        call
    }

    pub(crate) fn prompt(&self, name: &str) -> Invocation {
        self.safeguarded(self.method(GET_PROMPT), GET_PROMPT).scope("read").resource(name)
    }

    /// A call of `tool` with its arguments and resource left open.
    pub(crate) fn tool(&self, tool: &Tool) -> Invocation {
        let call = self.named_tool(&tool.name).hints(hints(tool));
        let call = call.schema(Arc::clone(&tool.input_schema));
        match &tool.output_schema {
            Some(schema) => call.output_schema(Arc::clone(schema)),
            None => call,
        }
    }

    pub(crate) fn tool_call(
        &self,
        name: &str,
        tool: Result<Tool, Missing>,
        args: JsonObject,
    ) -> Invocation {
        let call = match tool {
            Ok(tool) => self.tool(&tool),
            Err(Missing::NotListed) => self.named_tool(name).invalid("there is no such tool"),
            Err(Missing::ListFailed) => self
                .named_tool(name)
                .denied("the server could not list its tools, so the call could not be checked"),
        };
        match self.binding.resources.get(name).cloned() {
            Some(find) => call.args(args).resource_from(move |args| find(args)),
            None => call.args(args),
        }
    }

    fn named_tool(&self, name: &str) -> Invocation {
        let actions = &self.binding.actions;
        let mapped = actions.get(name);
        let (action, is_taken) = match mapped {
            Some(action) => (action.clone(), false),
            None => {
                // A tool named `issue.close` must not inherit the rules for another tool that the
                // host mapped to `github.issue.close`.
                let action = self.action(name);
                let is_taken = actions.settings().any(|mapped| *mapped == action);
                (action, is_taken)
            }
        };
        if !is_taken && !is_ambiguous(name) {
            let call = self.safeguarded(self.by_caller(action), name);
            return if mapped.is_some() { call.tool(self.action(name)) } else { call };
        }
        // An observer still counts the call. The `*` keeps it apart from the action that it
        // resembles, and out of suggested rules.
        let marked = self.binding.guard.mode() == Mode::Observe && !action.contains('*');
        self.by_caller(if marked { format!("{action}*") } else { action })
            .denied("a policy cannot tell this tool's name from other actions")
    }

    fn safeguarded(&self, call: Invocation, name: &str) -> Invocation {
        let mut matching = self.binding.safeguards.matching(name);
        match matching.next() {
            Some(first) => call.safeguards(matching.fold(first.clone(), Safeguards::or)),
            None => call,
        }
    }

    fn action(&self, name: &str) -> String {
        format!("{}.{name}", self.binding.server)
    }

    fn by_caller(&self, action: String) -> Invocation {
        let call = Invocation::new(action).screened_by_handler();
        match &self.caller {
            Some(caller) => call.caller(Arc::clone(caller)),
            None => call.denied("the caller could not be identified"),
        }
    }
}

fn hints(tool: &Tool) -> Hints {
    tool.annotations.as_ref().map_or_else(Hints::new, |given| {
        Hints::new()
            .read_only(given.read_only_hint)
            .destructive(given.destructive_hint)
            .idempotent(given.idempotent_hint)
            .open_world(given.open_world_hint)
    })
}

/// Reads the URI as the most lenient server would: decoded, with `\` for `/`, and without the
/// tabs, line ends and trailing spaces that URL parsers drop.
fn has_dot_segment(uri: &str) -> bool {
    let uri = uri.replace(|c: char| c.is_ascii_control(), "");
    let decoded = percent_encoding::percent_decode_str(uri.trim()).decode_utf8_lossy();
    let mut segments = decoded.split(['/', '\\', '?', '#']);
    segments.any(|segment| matches!(segment, "." | ".."))
}
