//! The servers that manifests describe.

use mcp_gateway::{Endpoint, Manifest, ManifestTool};
use toml::Spanned;

use super::endpoint::EndpointKeys;
use crate::config::Config;
use crate::config::manifest::{Table, enabled};
use crate::error::Error;

impl Table {
    pub(super) fn endpoint_keys(&self, name: &Spanned<String>) -> EndpointKeys<'_> {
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

impl Config {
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

    fn manifest_tool(&self, name: &Spanned<String>, table: &Table) -> Result<ManifestTool, Error> {
        let (input_schema, output_schema) = self.schemas(name, table)?;
        Ok(ManifestTool {
            name: name.get_ref().clone(),
            description: table.description.clone(),
            capabilities: table.capabilities.clone(),
            input_schema,
            output_schema,
            read_only: table.read_only,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_catalog_that_is_checked_is_the_one_that_is_served() {
        let text = "[manifest.ops]\nbare.command = ['a']\n\
            [manifest.ops.rich]\ncommand = ['a']\ndescription = 'd'\ncapabilities = ['c']\n\
            read_only = true\noutput_schema.type = 'object'\n\
            input_schema = { type = 'object', required = ['a'] }";
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let config = Config::load(Some(file.path())).unwrap();
        let tools = config.keys.manifest["ops"].iter();
        let served =
            Manifest::catalog(tools.map(|(name, it)| config.manifest_tool(name, it).unwrap()));
        assert_eq!(config.manifest_catalogs().unwrap(), [("ops".to_owned(), served)]);
    }
}
