//! Finds what the guard and the gateway would hold against a server's tools.

use std::path::Path;

use mcp_gateway::{ToolList, tool_name_flaw};
use policy_eval::quote;
use policy_guard::schema_slips;
use serde_json::Value;

use crate::config::Config;
use crate::warnings::{Code, Warning};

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
