//! What `check` and `doctor` warn of, besides the lints of a policy.

use std::path::{Path, PathBuf};

use mcp_gateway::{ToolList, tool_name_flaw};
use policy_eval::quote;
use policy_guard::schema_slips;
use serde_json::Value;

use crate::config::Config;

#[derive(Clone)]
pub(crate) struct Warning {
    pub(crate) code: Code,
    /// `None` for the configuration.
    pub(crate) file: Option<PathBuf>,
    pub(crate) line: Option<usize>,
    pub(crate) message: String,
    pub(crate) help: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Code {
    DeadTable,
    SchemaSlip,
    ToolName,
}

impl Code {
    pub(crate) const ALL: [Self; 3] = [Self::DeadTable, Self::SchemaSlip, Self::ToolName];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::DeadTable => "dead-tools-table",
            Self::SchemaSlip => "schema-slip",
            Self::ToolName => "tool-name",
        }
    }

    pub(crate) fn summary(self) -> &'static str {
        match self {
            Self::DeadTable => "A `[tools]` table that applies to no tool",
            Self::SchemaSlip => "A part of a tool's schema that cannot be checked",
            Self::ToolName => "A tool name that model providers refuse",
        }
    }
}

pub(crate) const TELL_AUTHORS: &str = "ask the server's authors to correct the definition";

/// What is wrong with a server's tools. A catalog that cannot be read at all is an error elsewhere.
pub(crate) fn of_catalog(
    config: &Config,
    server: &str,
    catalog: &Value,
    file: Option<&Path>,
) -> Vec<Warning> {
    let list = ToolList::from_catalog(catalog).unwrap_or_default();
    let mut warnings = Vec::new();
    let mut warn = |code, message, help: &str| {
        warnings.push(Warning {
            code,
            file: file.map(Path::to_owned),
            line: None,
            message,
            help: help.to_owned(),
        });
    };
    // With discovery, a model is given the names only as text.
    let shows_names = !config.discovery() && config.server_names().any(|it| it == server);
    let (prefix, renames) = (config.is_prefixed(server).then_some(server), config.renames(server));
    for tool in list.tools() {
        let key = quote(&format!("{server}.{}", tool.name));
        let schemas =
            [("input", Some(&tool.input_schema)), ("output", tool.output_schema.as_ref())];
        for ((kind, schema), is_checked) in
            schemas.into_iter().zip(config.validates(server, &tool.name))
        {
            for slip in schema.filter(|_| is_checked).iter().flat_map(|it| schema_slips(it)) {
                warn(
                    Code::SchemaSlip,
                    format!("in the {kind} schema of {key}, {slip}"),
                    TELL_AUTHORS,
                );
            }
        }
        let shown = renames.get(&tool.name).unwrap_or(&tool.name);
        if let Some(flaw) = tool_name_flaw(prefix, shown).filter(|_| shows_names) {
            warn(Code::ToolName, flaw, &format!("give it another with `name` under [tools.{key}]"));
        }
    }
    warnings
}
