//! `[manifest.SERVER.TOOL]`: a command or an HTTP endpoint, served as a tool.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mcp_gateway::{Endpoint, Manifest, ManifestTool};
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use super::Config;
use super::endpoint::EndpointKeys;
use crate::error::Error;
use crate::input::read_text;

/// MCP's bound on a tool's name.
const MAX_NAME: usize = 128;

pub(super) type Tables = BTreeMap<Spanned<String>, Tools>;
type Tools = BTreeMap<Spanned<String>, Table>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [manifest.ops.disk_usage]")]
pub(super) struct Table {
    command: Option<Vec<String>>,
    url: Option<Spanned<String>>,
    cwd: Option<PathBuf>,
    env: BTreeMap<String, String>,
    env_from: BTreeMap<String, Spanned<String>>,
    token_env: Option<Spanned<String>>,
    headers_env: BTreeMap<String, Spanned<String>>,
    description: Option<String>,
    capabilities: Vec<String>,
    input_schema: Option<Value>,
    output_schema: Option<Value>,
    read_only: bool,
    enabled: Option<bool>,
}

impl Table {
    fn endpoint_keys(&self, name: &Spanned<String>) -> EndpointKeys<'_> {
        EndpointKeys {
            at: name.span(),
            command: self.command.as_ref(),
            url: self.url.as_ref(),
            cwd: self.cwd.as_ref(),
            env: &self.env,
            env_from: &self.env_from,
            token_env: self.token_env.as_ref(),
            headers_env: &self.headers_env,
        }
    }
}

pub(super) fn secret_variables(tables: &Tables) -> impl Iterator<Item = &Spanned<String>> {
    let tools = tables.values().flat_map(Tools::values);
    tools.flat_map(|table| table.token_env.iter().chain(table.headers_env.values()))
}

fn enabled(tools: &Tools) -> impl Iterator<Item = (&Spanned<String>, &Table)> {
    tools.iter().filter(|(_, table)| table.enabled != Some(false))
}

fn is_name(name: &str, marks: &[char]) -> bool {
    (1..=MAX_NAME).contains(&name.len())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(&it))
}

impl Config {
    pub(super) fn check_manifest(&self) -> Result<(), Error> {
        for (server, tools) in &self.keys.manifest {
            if !is_name(server.get_ref(), &['_', '-']) {
                let cause = "a server's name is made of letters, digits, `_` and `-`";
                return Err(self.source.error(server.span(), cause));
            }
            for (name, table) in tools {
                if !is_name(name.get_ref(), &['_', '-', '.']) {
                    let cause = "a tool's name is 1 to 128 letters, digits, `_`, `-` and `.`";
                    return Err(self.source.error(name.span(), cause));
                }
                self.check_endpoint(&table.endpoint_keys(name))?;
            }
        }
        Ok(())
    }

    /// Each server with its enabled tools, whose secrets are looked up.
    pub(crate) fn manifests(&self) -> Result<Vec<(String, Manifest)>, Error> {
        let tool = |(name, table): (_, &Table)| {
            Ok((self.manifest_tool(name, table)?, self.endpoint(&table.endpoint_keys(name))?))
        };
        let servers = self.keys.manifest.iter().map(|(server, tools)| {
            let tools = enabled(tools).map(tool).collect::<Result<Vec<_>, Error>>()?;
            Ok((server.get_ref().clone(), Manifest::new(tools)))
        });
        servers.collect()
    }

    /// The names of a server's tools, enabled or not.
    pub(crate) fn manifest_tools(&self, server: &str) -> Vec<&str> {
        let tools = self.keys.manifest.get(server).into_iter().flat_map(Tools::keys);
        tools.map(|name| name.get_ref().as_str()).collect()
    }

    /// Each enabled `SERVER.TOOL`, with what it runs or why that cannot be set up.
    pub(crate) fn manifest_endpoints(&self) -> Vec<(String, Result<Endpoint, Error>)> {
        let endpoints = self.keys.manifest.iter().flat_map(|(server, tools)| {
            enabled(tools).map(move |(name, table)| {
                let tool = format!("{}.{}", server.get_ref(), name.get_ref());
                (tool, self.endpoint(&table.endpoint_keys(name)))
            })
        });
        endpoints.collect()
    }

    /// Each server's `tools/list` result. No secret is looked up.
    pub(crate) fn manifest_catalogs(&self) -> Result<Vec<(String, Value)>, Error> {
        let servers = self.keys.manifest.iter().map(|(server, tools)| {
            let tools = enabled(tools).map(|(name, table)| self.manifest_tool(name, table));
            Ok((server.get_ref().clone(), Manifest::catalog(tools.collect::<Result<Vec<_>, _>>()?)))
        });
        servers.collect()
    }

    fn manifest_tool(&self, name: &Spanned<String>, table: &Table) -> Result<ManifestTool, Error> {
        let schema = |key: &str, given: &Option<Value>| {
            let schema = given.as_ref().map(|given| self.schema(given)).transpose();
            schema.map_err(|cause| self.source.error(name.span(), format!("`{key}`: {cause}")))
        };
        let any_object = || Map::from_iter([("type".into(), "object".into())]);
        Ok(ManifestTool {
            name: name.get_ref().clone(),
            description: table.description.clone(),
            capabilities: table.capabilities.clone(),
            input_schema: schema("input_schema", &table.input_schema)?.unwrap_or_else(any_object),
            output_schema: schema("output_schema", &table.output_schema)?,
            read_only: table.read_only,
        })
    }

    fn schema(&self, given: &Value) -> Result<Map<String, Value>, String> {
        let schema = match given {
            Value::String(path) => {
                let path = self.source.resolve(path);
                let text = read_text(&path, Error::ConfigTooLarge).map_err(|it| it.to_string())?;
                serde_json::from_str(text.strip_prefix('\u{FEFF}').unwrap_or(&text))
                    .map_err(|error| format!("{} is not JSON: {error}", path.display()))?
            }
            inline => inline.clone(),
        };
        // Otherwise the first sign of a slip would be that every call is refused.
        jsonschema::meta::validate(&schema).map_err(|error| {
            format!("not a valid JSON Schema at `#{}`: {error}", error.instance_path())
        })?;
        match schema {
            // Clients refuse a whole tool list over one schema of another type.
            Value::Object(it) if it.get("type").is_some_and(|kind| kind == "object") => Ok(it),
            _ => Err("expected a schema with type = \"object\", as a table or a JSON file".into()),
        }
    }
}
