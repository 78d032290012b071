//! What the guard is told of each tool.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use agent_hooks::Mapping;
use mcp_calls::{Object, Settings};
use mcp_gateway::tool_name_flaw;
use policy_eval::pattern_matches;
use policy_guard::Safeguards;
use serde_json::Value;
use toml::Spanned;

use crate::config::Config;
use crate::config::tools::Table;
use crate::error::Error;

impl Table {
    fn safeguards(&self) -> Safeguards {
        fn set<T>(
            all: Safeguards,
            key: Option<T>,
            to: fn(Safeguards, T) -> Safeguards,
        ) -> Safeguards {
            key.into_iter().fold(all, to)
        }
        let all = Safeguards::new().redact(&self.redact);
        let all = set(all, self.timeout.as_ref().map(|it| it.0), Safeguards::timeout);
        let all = set(all, self.max_result_bytes.map(usize::from), Safeguards::max_result_bytes);
        let all = set(all, self.validate_input, Safeguards::validate_input);
        let all = set(all, self.validate_output, Safeguards::validate_output);
        let all = set(all, self.allow_undeclared_arguments, Safeguards::allow_undeclared_arguments);
        let all = set(all, self.connection.as_ref().map(Spanned::get_ref), Safeguards::connection);
        set(all, self.scopes.as_ref().map(Spanned::get_ref), Safeguards::scopes)
    }
}

impl Config {
    pub(super) fn check_renames(&self) -> Result<(), Error> {
        let mut taken = BTreeSet::new();
        for (key, table) in &self.keys.tools {
            let Some(name) = &table.name else { continue };
            let server = key.get_ref().split('.').next();
            let cause = if key.get_ref().contains('*') {
                "`name` is for one tool, so its table's key cannot hold `*`".to_owned()
            } else if name.get_ref().is_empty() {
                "this cannot be empty".to_owned()
            } else if let Some(flaw) = tool_name_flaw(None, name.get_ref()) {
                flaw
            } else if !taken.insert((server, name.get_ref())) {
                "another tool of this server is given the same `name`".to_owned()
            } else {
                continue;
            };
            return Err(self.source.error(name.span(), cause));
        }
        Ok(())
    }

    /// What a hook can apply of a tool's tables. It never sees a result in time.
    pub(crate) fn mapping(&self, server: &str, tool: &str) -> Mapping {
        let mut tables = self.tables(server);
        tables.retain(|(tools, _)| pattern_matches(tools, tool));
        tables.sort_by_key(|(tools, _)| tools.contains('*'));
        let first =
            |key: fn(&Table) -> Option<&String>| tables.iter().find_map(|(_, it)| key(it)).cloned();
        Mapping {
            action: first(|it| it.action.as_ref()),
            resource: first(|it| it.resource.as_ref()),
            command: first(|it| it.command.as_ref()),
            workdir: first(|it| it.workdir.as_ref().map(Spanned::get_ref)),
        }
    }

    /// All that the file tells the guard of one server's tools.
    pub(crate) fn settings(&self, server: &str, default_timeout: Option<Duration>) -> Settings {
        let mut settings = Settings { actions: self.mapped_actions(server), ..Settings::default() };
        for (tools, table) in self.tables(server) {
            settings.safeguards.push((tools.to_owned(), table.safeguards()));
            let of_tools = |argument: &String| (tools.to_owned(), argument.clone());
            settings.commands.extend(table.command.as_ref().map(of_tools));
            settings.workdirs.extend(table.workdir.as_ref().map(Spanned::get_ref).map(of_tools));
            if let Some(argument) = table.resource.clone() {
                let find = move |args: &Object| as_resource(args.get(&argument)?);
                settings.resources.push((tools.to_owned(), Arc::new(find)));
            }
        }
        let fallback = default_timeout.map(|limit| ("*".into(), Safeguards::new().timeout(limit)));
        settings.safeguards.extend(fallback);
        settings
    }
}

/// Anything but a string or a whole number leaves `resource` unknown.
fn as_resource(argument: &Value) -> Option<String> {
    match argument {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if !number.is_f64() => Some(number.to_string()),
        _ => None,
    }
}
