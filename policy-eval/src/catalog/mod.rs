//! What servers say of their tools.

mod listing;
mod schema;
mod search;
mod shape;
mod values;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use policy_lang::tree::{Attribute, Root};
use serde_json::{Value, json};

use self::schema::Schema;
pub(crate) use self::search::Found;
pub(crate) use self::values::{Kinds, Values};
use crate::matching::Glob;

/// The tools of any number of servers.
#[derive(Clone, Debug, Default)]
pub struct Catalogs {
    /// Each server's reading of a resource and getting of a prompt, as tools with no arguments.
    servers: BTreeMap<String, Vec<Tool>>,
    tools: Vec<Tool>,
}

pub(crate) static NONE: Catalogs = Catalogs { servers: BTreeMap::new(), tools: Vec::new() };

/// Why a catalog cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CatalogError {
    /// No action could start with this name.
    #[error("{} cannot name a server: it needs a name with no `.` or `*`", policy_lang::quote(.0))]
    ServerName(String),
    /// The JSON is something else.
    #[error("this is not a `tools/list` result: it has no `tools` array")]
    NoTools,
    /// The tool at this place, counted from 1, has no name.
    #[error("tool {0} of the list has no `name`")]
    Unnamed(usize),
    /// Tools on later pages would be reported as unknown.
    #[error("this is one page of a longer list (it has a `nextCursor`); `gavel tools` joins them")]
    Partial,
}

#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub(crate) action: String,
    /// `SERVER.TOOL`, whatever it was renamed to.
    pub(crate) listed_as: String,
    description: Option<String>,
    pub(crate) schema: Schema,
    /// What every request for it holds: its scope and hints.
    pub(crate) call: Value,
    arguments: OnceLock<Vec<(String, Option<String>)>>,
}

impl Catalogs {
    /// Adds a `tools/list` result, which may be in its JSON-RPC response or be just the array.
    /// On an error nothing is added.
    pub fn add(&mut self, server: &str, tools_list_result: &Value) -> Result<(), CatalogError> {
        if server.is_empty() || server.contains(['.', '*']) {
            return Err(CatalogError::ServerName(server.to_owned()));
        }
        let result = tools_list_result.get("result").unwrap_or(tools_list_result);
        let list = result.get("tools").unwrap_or(result).as_array().ok_or(CatalogError::NoTools)?;
        if result.get("nextCursor").and_then(Value::as_str).is_some_and(|it| !it.is_empty()) {
            return Err(CatalogError::Partial);
        }
        let read = |(at, tool)| Tool::read(server, tool).ok_or(CatalogError::Unnamed(at));
        self.tools.extend((1..).zip(list).map(read).collect::<Result<Vec<_>, _>>()?);
        let methods = ["resources/read", "prompts/get"].into_iter().filter_map(|name| {
            let mut tool = json!({"name": name, "inputSchema": {"properties": {}}});
            tool.as_object_mut()?.insert("annotations".into(), json!({"readOnlyHint": true}));
            Tool::read(server, &tool)
        });
        self.servers.insert(server.to_owned(), methods.collect());
        Ok(())
    }

    /// Gives the tool `SERVER.TOOL` a configured action name. Several tools may share one.
    pub fn rename(&mut self, action: &str, to: &str) {
        for tool in self.tools.iter_mut().filter(|tool| tool.listed_as == action) {
            to.clone_into(&mut tool.action);
            tool.call.get_mut("action").into_iter().for_each(|action| *action = to.into());
        }
    }

    /// Each tool's action and description, in the order of the catalogs.
    pub fn actions(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.tools.iter().map(|tool| (tool.action.as_str(), tool.description.as_deref()))
    }

    /// The arguments of the tools that a pattern matches, sorted, as a policy spells them. Each
    /// comes with its type and description.
    pub fn arguments(&self, action_pattern: &str) -> Vec<(String, Option<String>)> {
        let glob = Glob::new(action_pattern);
        let tools = self.tools.iter().filter(|tool| glob.matches(&tool.action));
        let mut arguments: Vec<_> = tools.flat_map(Tool::arguments).collect();
        arguments.sort_by_key(|argument| &argument.0);
        arguments.dedup_by_key(|argument| &argument.0);
        arguments.into_iter().cloned().collect()
    }

    pub(crate) fn tools(&self) -> &[Tool] {
        &self.tools
    }

    /// The request, with the `scope` and hints that it lacks taken from its action's tool.
    pub fn complete(&self, request: &Value) -> Value {
        let action = request.get("action").and_then(Value::as_str);
        let tool = self.tools.iter().chain(self.methods()).find(|it| Some(&*it.action) == action);
        let mut request = request.clone();
        if let Some(tool) = tool {
            fill_in(&mut request, &tool.call);
        }
        request
    }

    pub(crate) fn methods(&self) -> impl Iterator<Item = &Tool> {
        self.servers.values().flatten()
    }

    /// The actions of the tools, resources and prompts.
    pub(crate) fn every_action(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().chain(self.methods()).map(|tool| tool.action.as_str())
    }

    pub(crate) fn prompt_actions(&self) -> impl Iterator<Item = &str> {
        self.methods().map(|it| it.action.as_str()).filter(|it| it.ends_with(".prompts/get"))
    }

    /// Patterns for every action that these catalogs speak for.
    pub(crate) fn territory(&self) -> Vec<String> {
        let renamed = self.tools.iter().filter(|tool| self.split(&tool.action).is_none());
        let servers = self.servers.keys().map(|server| format!("{server}.*"));
        servers.chain(renamed.map(|tool| tool.action.clone())).collect()
    }

    /// A pattern's server and the rest of it, if it names one server and that has a catalog.
    pub(crate) fn split<'p>(&self, pattern: &'p str) -> Option<(&'p str, &'p str)> {
        pattern.split_once('.').filter(|(server, _)| self.servers.contains_key(*server))
    }

    /// Whether every tool that a pattern can match is here.
    pub(crate) fn describes(&self, pattern: &str) -> bool {
        self.split(pattern).is_some() || self.tools.iter().any(|tool| tool.action == pattern)
    }
}

fn fill_in(object: &mut Value, from: &Value) {
    if let (Value::Object(fields), Value::Object(others)) = (object, from) {
        for (key, other) in others {
            fill_in(fields.entry(key).or_insert_with(|| other.clone()), other);
        }
    }
}

impl Tool {
    pub(crate) fn server(&self) -> &str {
        self.listed_as.split('.').next().unwrap_or_default()
    }

    pub(crate) fn only_reads(&self) -> bool {
        self.call.get("scope").is_some_and(|scope| scope == "read")
    }

    /// Whether the attribute is an argument that its schema rules out.
    pub(crate) fn lacks(&self, attribute: &Attribute) -> bool {
        attribute.root == Root::Args && matches!(self.schema.find(&attribute.keys), Found::Missing)
    }

    /// Whether the attribute is an argument that its schema lists.
    pub(crate) fn takes(&self, attribute: &Attribute) -> bool {
        attribute.root == Root::Args && matches!(self.schema.find(&attribute.keys), Found::Taken(_))
    }

    fn read(server: &str, tool: &Value) -> Option<Self> {
        let action = format!("{server}.{}", tool.get("name")?.as_str()?);
        let hint = |name| tool.get("annotations")?.get(name)?.as_bool();
        let read_only = hint("readOnlyHint").unwrap_or(false);
        let call = json!({
            "action": action,
            "scope": if read_only { "read" } else { "write" },
            "tool": {
                "read_only": read_only,
                "destructive": !read_only && hint("destructiveHint").unwrap_or(true),
                "idempotent": hint("idempotentHint").unwrap_or(false),
                "open_world": hint("openWorldHint").unwrap_or(true),
            },
        });
        Some(Self {
            listed_as: action.clone(),
            action,
            description: tool.get("description").and_then(Value::as_str).map(str::to_owned),
            schema: Schema::read(tool.get("inputSchema").unwrap_or(&Value::Null)),
            call,
            arguments: OnceLock::new(),
        })
    }

    pub(crate) fn arguments(&self) -> &[(String, Option<String>)] {
        self.arguments.get_or_init(|| self.schema.listing())
    }
}
