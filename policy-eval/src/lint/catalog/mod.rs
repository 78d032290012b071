//! What servers say of their tools.

mod listing;
mod schema;
mod search;
mod values;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde_json::{Value, json};

use self::schema::Schema;
pub(super) use self::search::Found;
pub(super) use self::values::{Kinds, Values};
use crate::matching::Glob;

/// The tools of any number of servers.
#[derive(Clone, Debug, Default)]
pub struct Catalogs {
    /// Each server's actions for reading a resource and for getting a prompt.
    servers: BTreeMap<String, [String; 2]>,
    tools: Vec<Tool>,
}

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
pub(super) struct Tool {
    pub(super) action: String,
    /// `SERVER.TOOL`, whatever it was renamed to.
    pub(super) listed_as: String,
    description: Option<String>,
    pub(super) schema: Schema,
    /// What every request for it holds: its scope and hints.
    pub(super) call: Value,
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
        let others = ["resources/read", "prompts/get"].map(|it| format!("{server}.{it}"));
        self.servers.insert(server.to_owned(), others);
        Ok(())
    }

    /// Gives the tool `SERVER.TOOL` a configured action name. Several tools may share one.
    pub fn rename(&mut self, action: &str, to: &str) {
        for tool in self.tools.iter_mut().filter(|tool| tool.listed_as == action) {
            to.clone_into(&mut tool.action);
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

    pub(super) fn tools(&self) -> &[Tool] {
        &self.tools
    }

    /// The actions of the tools, resources and prompts.
    pub(super) fn every_action(&self) -> impl Iterator<Item = &str> {
        let tools = self.tools.iter().map(|tool| &tool.action);
        tools.chain(self.servers.values().flatten()).map(String::as_str)
    }

    pub(super) fn prompt_actions(&self) -> impl Iterator<Item = &str> {
        self.servers.values().map(|[_, prompts]| prompts.as_str())
    }

    /// A pattern's server and the rest of it, if it names one server and that has a catalog.
    pub(super) fn split<'p>(&self, pattern: &'p str) -> Option<(&'p str, &'p str)> {
        pattern.split_once('.').filter(|(server, _)| self.servers.contains_key(*server))
    }

    /// Whether every tool that a pattern can match is here.
    pub(super) fn describes(&self, pattern: &str) -> bool {
        self.split(pattern).is_some() || self.tools.iter().any(|tool| tool.action == pattern)
    }
}

impl Tool {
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

    pub(super) fn arguments(&self) -> &[(String, Option<String>)] {
        self.arguments.get_or_init(|| self.schema.listing())
    }
}
