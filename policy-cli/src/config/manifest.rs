//! `[manifest.SERVER.TOOL]`: a command or an HTTP endpoint, served as a tool.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use toml::Spanned;

use super::Config;
use crate::error::Error;
use crate::input::read_text;

/// MCP's bound on a tool's name.
const MAX_NAME: usize = 128;

pub(super) type Tables = BTreeMap<Spanned<String>, Tools>;
type Schema = Map<String, Value>;
type Tools = BTreeMap<Spanned<String>, Table>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [manifest.ops.disk_usage]")]
pub(super) struct Table {
    pub(super) command: Option<Vec<String>>,
    pub(super) url: Option<Spanned<String>>,
    pub(super) cwd: Option<PathBuf>,
    pub(super) env: BTreeMap<String, String>,
    pub(super) env_from: BTreeMap<String, Spanned<String>>,
    pub(super) token_env: Option<Spanned<String>>,
    pub(super) headers_env: BTreeMap<String, Spanned<String>>,
    pub(super) description: Option<String>,
    pub(super) capabilities: Vec<String>,
    pub(super) input_schema: Option<Value>,
    pub(super) output_schema: Option<Value>,
    pub(super) read_only: bool,
    pub(super) enabled: Option<bool>,
}

pub(super) fn secret_variables(tables: &Tables) -> impl Iterator<Item = &Spanned<String>> {
    let tools = tables.values().flat_map(Tools::values);
    tools.flat_map(|table| table.token_env.iter().chain(table.headers_env.values()))
}

pub(super) fn enabled(tools: &Tools) -> impl Iterator<Item = (&Spanned<String>, &Table)> {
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
            for name in tools.keys() {
                if !is_name(name.get_ref(), &['_', '-', '.']) {
                    let cause = "a tool's name is 1 to 128 letters, digits, `_`, `-` and `.`";
                    return Err(self.source.error(name.span(), cause));
                }
            }
        }
        Ok(())
    }

    /// The names of a server's tools, enabled or not.
    pub(crate) fn manifest_tools(&self, server: &str) -> Vec<&str> {
        let tools = self.keys.manifest.get(server).into_iter().flat_map(Tools::keys);
        tools.map(|name| name.get_ref().as_str()).collect()
    }

    /// Each server's `tools/list` result. No secret is looked up.
    pub(crate) fn manifest_catalogs(&self) -> Result<Vec<(String, Value)>, Error> {
        let servers = self.keys.manifest.iter().map(|(server, tools)| {
            let tools = enabled(tools).map(|(name, table)| self.definition(name, table));
            let tools = tools.collect::<Result<Value, _>>()?;
            Ok((server.get_ref().clone(), Value::from_iter([("tools", tools)])))
        });
        servers.collect()
    }

    /// As the gateway lists it, but without the gateway, which the small build lacks.
    fn definition(&self, name: &Spanned<String>, table: &Table) -> Result<Value, Error> {
        let (input_schema, output_schema) = self.schemas(name, table)?;
        let meta = (!table.capabilities.is_empty())
            .then(|| json!({ "gavel/capabilities": table.capabilities }));
        let members = [
            ("name", json!(name.get_ref())),
            ("description", json!(table.description)),
            ("inputSchema", input_schema.into()),
            ("outputSchema", json!(output_schema)),
            ("annotations", json!({ "readOnlyHint": table.read_only })),
            ("_meta", json!(meta)),
        ];
        Ok(members.into_iter().filter(|(_, value)| !value.is_null()).collect())
    }

    /// The tool's input schema, and its output schema.
    pub(super) fn schemas(
        &self,
        name: &Spanned<String>,
        table: &Table,
    ) -> Result<(Schema, Option<Schema>), Error> {
        let schema = |key: &str, given: &Option<Value>| {
            let schema = given.as_ref().map(|given| self.schema(given)).transpose();
            schema.map_err(|cause| self.source.error(name.span(), format!("`{key}`: {cause}")))
        };
        let any_object = || Map::from_iter([("type".into(), "object".into())]);
        let input = schema("input_schema", &table.input_schema)?.unwrap_or_else(any_object);
        Ok((input, schema("output_schema", &table.output_schema)?))
    }

    fn schema(&self, given: &Value) -> Result<Schema, String> {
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
        #[cfg(feature = "full")]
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
