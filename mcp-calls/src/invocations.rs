//! Translates MCP requests into the guard's invocations.
//!
//! What will not be run is marked on the invocation and still goes to the guard, so that every
//! call takes one road.

use std::{convert::Infallible, future::ready, sync::Arc};

use policy_guard::{Caller, Cause, Guard, Hints, Invocation, RunError, Safeguards, Screen};

use crate::{
    GET_PROMPT, GuardedServer, Object, READ_RESOURCE, actions::is_ambiguous, reply::Reply,
};

/// What a tool's definition tells the guard.
#[derive(Clone)]
pub struct Definition {
    /// From its annotations.
    pub hints: Hints,
    /// Of its arguments.
    pub input_schema: Arc<Object>,
    /// Of its `structuredContent`.
    pub output_schema: Option<Arc<Object>>,
}

/// Why a call has no [`Definition`].
#[derive(Clone)]
pub enum Missing {
    /// The server's list lacks the tool.
    NotListed,
    /// The tool differs from its pin.
    Unpinned,
    /// The server gave no list.
    ListFailed,
    /// The server cannot be used now, as this clause says.
    Unavailable(String),
}

impl Missing {
    fn explain(&self) -> (Cause, &str) {
        match self {
            Self::NotListed => (Cause::UnknownTool, "there is no such tool"),
            Self::Unpinned => (Cause::Pin, "there is no such tool"),
            Self::ListFailed => (
                Cause::ServerDown,
                "the server could not list its tools, so the call could not be checked",
            ),
            Self::Unavailable(why) => (Cause::ServerDown, why),
        }
    }
}

/// Makes the invocations of one request.
pub struct Invocations<'s> {
    server: &'s GuardedServer,
    caller: Option<Arc<Caller>>,
}

impl<'s> Invocations<'s> {
    /// `caller` is `None` for one who could not be identified.
    pub fn new(server: &'s GuardedServer, caller: Option<Arc<Caller>>) -> Self {
        Self { server, caller }
    }

    /// Who is calling, if that is known.
    pub fn caller(&self) -> Option<&Arc<Caller>> {
        self.caller.as_ref()
    }

    /// The server's guard.
    pub fn guard(&self) -> &'s Guard {
        &self.server.guard
    }

    /// A request that is known by its method alone.
    pub fn method(&self, method: &str) -> Invocation {
        self.by_caller(self.server.actions.own(method))
    }

    /// A read of a resource that is not known yet.
    pub fn any_resource(&self) -> Invocation {
        self.safeguarded(self.method(READ_RESOURCE), READ_RESOURCE).scope("read")
    }

    /// A read of this resource.
    pub fn resource(&self, uri: &str) -> Invocation {
        let call = self.any_resource().resource(uri);
        if has_dot_segment(uri) {
            // `file:///public/../secret` would pass for `like "file:///public/*"`.
            return call.invalid("its URI has a `.` or `..` segment");
        }
        call
    }

    /// A request for this prompt, with its arguments left open.
    pub fn prompt(&self, name: &str) -> Invocation {
        self.safeguarded(self.method(GET_PROMPT), GET_PROMPT).scope("read").resource(name)
    }

    /// A call of a tool with its arguments and resource left open.
    pub fn tool(&self, name: &str, definition: Definition) -> Invocation {
        let call = self.named_tool(name).hints(definition.hints).schema(definition.input_schema);
        match definition.output_schema {
            Some(schema) => call.output_schema(schema),
            None => call,
        }
    }

    /// A call of a tool, to which `with_args` adds the arguments.
    pub fn tool_call(
        &self,
        name: &str,
        definition: Result<Definition, Missing>,
        with_args: impl FnOnce(Invocation) -> Invocation,
    ) -> Invocation {
        let call = with_args(match definition {
            Ok(definition) if let Some(why) = self.misnamed_argument(name, &definition) => {
                self.tool(name, definition).barred(Cause::Configuration, &why)
            }
            Ok(definition) => self.tool(name, definition),
            Err(missing) => {
                let (cause, why) = missing.explain();
                self.named_tool(name).barred(cause, why)
            }
        });
        let call =
            self.server.commands.get(name).into_iter().fold(call, Invocation::command_argument);
        let call =
            self.server.workdirs.get(name).into_iter().fold(call, Invocation::workdir_argument);
        match self.server.resources.get(name).cloned() {
            Some(find) => call.resource_from(move |args| find(args)),
            None => call,
        }
    }

    /// With a slip in the name of `workdir`, paths would be judged from the wrong directory.
    fn misnamed_argument(&self, tool: &str, definition: &Definition) -> Option<String> {
        let listed =
            definition.input_schema.get("properties")?.as_object().filter(|it| !it.is_empty())?;
        let named = [("command", self.server.commands.get(tool)?)].into_iter();
        let mut named = named.chain(self.server.workdirs.get(tool).map(|it| ("workdir", it)));
        let (setting, argument) = named.find(|(_, argument)| !listed.contains_key(*argument))?;
        Some(format!(
            "its `{setting}` is set to the argument {argument:?}, which the tool does not take"
        ))
    }

    /// Takes `call` through the guard, with nothing to run.
    ///
    /// # Errors
    /// With the guard's refusal.
    pub async fn require(&self, call: Invocation) -> Result<(), Reply> {
        self.guard().run(call, |_| ready(Ok::<_, Infallible>(()))).await.map_err(Reply::of)
    }

    /// For a request that is barred whatever the policy says. An observer neither refuses nor
    /// counts it.
    ///
    /// # Errors
    /// Unless observing.
    pub async fn refuse(&self, call: Invocation) -> Result<(), Reply> {
        if self.server.is_observing() { Ok(()) } else { self.require(call).await }
    }

    /// For a request whose method is unknown, or whose parameters are malformed.
    ///
    /// # Errors
    /// Unless observing, with the code that clients expect when they probe for a method.
    pub async fn refuse_unknown(&self, method: &str) -> Result<(), Reply> {
        let why = "the guard does not understand this method or its parameters";
        let refused = self.refuse(self.method(method).denied(why)).await;
        refused.map_err(|reply| Reply { code: crate::reply::METHOD_NOT_FOUND, ..reply })
    }

    /// For a method that no rule covers.
    ///
    /// # Errors
    /// When the caller is not known.
    pub async fn require_caller(&self, method: &str) -> Result<(), Reply> {
        if self.caller.is_some() { Ok(()) } else { self.refuse(self.method(method)).await }
    }

    /// Puts a request for a list on record, before it is served.
    ///
    /// # Errors
    /// When the caller is not known, or the store fails.
    pub async fn note_list(&self, method: &str) -> Result<(), Reply> {
        self.require_caller(method).await?;
        let noted = self.guard().note_list_request(&self.method(method)).await;
        noted.map_err(|refusal| Reply::of(RunError::Refused(refusal)))
    }

    /// Makes the caller the owner of a task, whose result is to go through `screen`.
    pub fn own_task(&self, task: &str, screen: Option<Screen>) {
        if let Some(caller) = &self.caller {
            self.server.tasks.record(caller.principal(), task, screen);
        }
    }

    /// The task's screen, if the task is the caller's.
    pub fn find_task(&self, task: &str) -> Option<Option<Screen>> {
        self.server.tasks.find(self.caller.as_ref()?.principal(), task)
    }

    /// Gives the task's screen.
    ///
    /// # Errors
    /// The same for someone else's task as for one that does not exist.
    pub async fn require_owner(&self, method: &str, task: &str) -> Result<Option<Screen>, Reply> {
        if let Some(screen) = self.find_task(task) {
            return Ok(screen);
        }
        let call = self.method(method).invalid("this caller has no such task");
        self.refuse(call).await.map(|()| None)
    }

    fn named_tool(&self, name: &str) -> Invocation {
        let actions = &self.server.actions;
        let (action, is_mapped) = (actions.of(name), actions.is_mapped(name));
        // A tool named `issue.close` must not inherit the rules for another tool that the host
        // mapped to `github.issue.close`.
        if (is_mapped || !actions.is_taken(&action)) && !is_ambiguous(name) {
            let call = self.safeguarded(self.by_caller(action), name);
            return if is_mapped { call.tool(actions.own(name)) } else { call };
        }
        // An observer still counts the call. The `*` keeps it apart from the action that it
        // resembles, and out of suggested rules.
        let marked = self.server.is_observing() && !action.contains('*');
        self.by_caller(if marked { format!("{action}*") } else { action })
            .denied("a policy cannot tell this tool's name from other actions")
    }

    fn safeguarded(&self, call: Invocation, name: &str) -> Invocation {
        let mut matching = self.server.safeguards.matching(name);
        match matching.next() {
            Some(first) => call.safeguards(matching.fold(first.clone(), Safeguards::or)),
            None => call,
        }
    }

    fn by_caller(&self, action: String) -> Invocation {
        let call = Invocation::new(action).screened_by_handler();
        match &self.caller {
            Some(caller) => call.caller(Arc::clone(caller)),
            None => call.denied("the caller could not be identified"),
        }
    }
}

/// Reads the URI as the most lenient server would: decoded, with `\` for `/`, and without the
/// tabs, line ends and trailing spaces that URL parsers drop.
fn has_dot_segment(uri: &str) -> bool {
    let uri = uri.replace(|c: char| c.is_ascii_control(), "");
    let decoded = percent_encoding::percent_decode_str(uri.trim()).decode_utf8_lossy();
    let mut segments = decoded.split(['/', '\\', '?', '#']);
    segments.any(|segment| matches!(segment, "." | ".."))
}
