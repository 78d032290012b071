//! The configured servers, and what is known of their tools.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use policy_eval::pattern_matches;
use policy_eval::tooling::{CatalogError, Catalogs};
use serde_json::Value;

use crate::config::{Config, ToolsKey};
use crate::error::Error;
use crate::input::{CatalogArgs, read_catalog};
use crate::warnings::{Code, Warning};

/// What a `[tools]` table can name besides a server's tools.
const METHODS: [&str; 2] = ["resources/read", "prompts/get"];

pub(crate) struct Servers<'c> {
    config: &'c Config,
    /// Under the tools' own names.
    catalogs: Catalogs,
    catalogued: BTreeSet<String>,
    flaws: Vec<Warning>,
}

#[derive(clap::Args)]
pub(crate) struct ServerArgs {
    /// A gavel.toml, for its catalogs and action names
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(flatten)]
    catalogs: CatalogArgs,
}

impl ServerArgs {
    pub(crate) fn catalogs(&self) -> Result<Catalogs, Error> {
        Ok(Servers::load(&Config::load(self.config.as_deref())?, &self.catalogs)?.catalogs())
    }
}

impl<'c> Servers<'c> {
    pub(crate) fn new(config: &'c Config) -> Self {
        Self {
            config,
            catalogs: Catalogs::default(),
            catalogued: BTreeSet::new(),
            flaws: Vec::new(),
        }
    }

    /// With every catalog that is on disk. `--tools` takes the place of a configured one.
    pub(crate) fn load(config: &'c Config, given: &CatalogArgs) -> Result<Self, Error> {
        let mut servers = Self::new(config);
        for (server, path) in given.files() {
            servers.add_file(server, path)?;
        }
        for upstream in config.upstreams() {
            if let Some(path) = upstream.catalog().filter(|_| !servers.has_catalog(upstream.name()))
            {
                servers.add_file(upstream.name(), &path)?;
            }
        }
        servers.add_manifests()?;
        Ok(servers)
    }

    /// `file` holds the catalog, if one does.
    #[cfg_attr(not(feature = "full"), expect(unused_variables, reason = "no flaws are sought"))]
    pub(crate) fn add(
        &mut self,
        server: &str,
        catalog: &Value,
        file: Option<&Path>,
    ) -> Result<(), CatalogError> {
        self.catalogs.add(server, catalog)?;
        #[cfg(feature = "full")]
        self.flaws.extend(crate::flaws::of_catalog(self.config, server, catalog, file));
        self.catalogued.insert(server.to_owned());
        Ok(())
    }

    pub(crate) fn add_file(&mut self, server: &str, path: &Path) -> Result<(), Error> {
        let added = self.add(server, &read_catalog(path)?, Some(path));
        added.map_err(|error| Error::Catalog { path: path.to_owned(), cause: error.to_string() })
    }

    /// Adds each manifest that has no catalog yet.
    pub(crate) fn add_manifests(&mut self) -> Result<(), Error> {
        for (server, catalog) in self.config.manifest_catalogs()? {
            if !self.has_catalog(&server) {
                let bad = |cause| Error::Catalog { path: server.clone().into(), cause };
                self.add(&server, &catalog, None).map_err(|error| bad(error.to_string()))?;
            }
        }
        Ok(())
    }

    pub(crate) fn has_catalog(&self, server: &str) -> bool {
        self.catalogued.contains(server)
    }

    /// The catalogs, with each tool under the action that it is decided as.
    pub(crate) fn catalogs(&self) -> Catalogs {
        let mut renamed = self.catalogs.clone();
        for server in &self.catalogued {
            let mapped = self.config.mapped_actions(server);
            for tool in self.tools(server) {
                if let Some((_, action)) = mapped.iter().find(|it| pattern_matches(&it.0, tool)) {
                    renamed.rename(&format!("{server}.{tool}"), action);
                }
            }
        }
        renamed
    }

    /// Without a catalog, a server may have any tool.
    pub(crate) fn applies(&self, key: &ToolsKey, server: &str) -> bool {
        if !self.has_catalog(server) {
            return key.could_match(server);
        }
        let mut names = self.tools(server).chain(self.config.manifest_tools(server)).chain(METHODS);
        names.any(|name| pattern_matches(key.pattern, &format!("{server}.{name}")))
    }

    pub(crate) fn warnings(&self) -> Vec<Warning> {
        [self.dead_tables(), self.flaws.clone()].concat()
    }

    /// None if no server is known: the file is then for `gavel wrap`, which names its own.
    fn dead_tables(&self) -> Vec<Warning> {
        let mut servers: BTreeSet<_> = self.config.server_names().collect();
        servers.extend(self.catalogued.iter().map(String::as_str));
        let is_dead = |key: &ToolsKey| {
            !servers.is_empty() && !servers.iter().any(|server| self.applies(key, server))
        };
        let describe = |key: ToolsKey| {
            let (what, help) = if servers.iter().any(|server| key.could_match(server)) {
                ("tool", "write the tool's name as its server lists it, not its action")
            } else {
                ("configured server", "start the key with a server's name and a dot")
            };
            let name = key.pattern;
            let message = format!("the table for `{name}` matches no {what}, so it has no effect");
            Warning {
                code: Code::DeadTable,
                file: None,
                line: Some(key.line),
                message,
                help: help.into(),
            }
        };
        self.config.tools_keys().into_iter().filter(is_dead).map(describe).collect()
    }

    fn tools(&self, server: &str) -> impl Iterator<Item = &str> {
        let actions = self.catalogs.actions();
        actions.filter_map(move |(action, _)| action.strip_prefix(server)?.strip_prefix('.'))
    }
}
