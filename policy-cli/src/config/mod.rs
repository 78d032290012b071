//! `gavel.toml`. Each table has a file of its own, and a field in [`Keys`].

mod auth;
mod channels;
mod connections;
mod console;
mod context;
mod http;
mod manifest;
mod search_model;
#[cfg(feature = "full")]
mod setup;
mod source;
mod store;
mod tools;
mod upstreams;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

#[cfg(feature = "full")]
pub(crate) use self::channels::parse_span;
use self::source::Source;
#[cfg(feature = "full")]
pub(crate) use self::store::{has_password, password_variables};
pub(crate) use self::tools::ToolsKey;
#[cfg(feature = "full")]
pub(crate) use self::upstreams::Upstream;
use crate::error::Error;

/// Without a file, nothing is set. Secrets are looked up only by the command that needs them.
#[derive(Default)]
pub(crate) struct Config {
    source: Source,
    keys: Keys,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keys {
    policies: Vec<PathBuf>,
    shadow: Option<Layers>,
    store: Option<Spanned<String>>,
    store_env: Option<Spanned<String>>,
    retention: Option<channels::Span>,
    mode: ModeName,
    discovery: bool,
    search_model: Option<search_model::Table>,
    cwd: Option<Spanned<PathBuf>>,
    context: context::Table,
    http: Option<http::Table>,
    metrics: Option<http::Metrics>,
    auth: Option<Spanned<auth::Table>>,
    console: Option<Spanned<console::Table>>,
    channels: BTreeMap<String, Spanned<channels::Table>>,
    connections: BTreeMap<String, Spanned<connections::Table>>,
    manifest: manifest::Tables,
    tools: BTreeMap<Spanned<String>, tools::Table>,
    upstreams: upstreams::Tables,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a policy file, or a list of them")]
enum Layers {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ModeName {
    #[default]
    Enforce,
    Observe,
    Production,
}

impl Config {
    pub(crate) fn load(path: Option<&Path>) -> Result<Self, Error> {
        let Some(path) = path else { return Ok(Self::default()) };
        let source = Source::read(path)?;
        let config = Self { keys: source.parse()?, source };
        config.check_store()?;
        config.cwd()?;
        config.check_channels()?;
        config.check_connections()?;
        config.check_manifest()?;
        config.check_tools()?;
        config.check_upstreams()?;
        #[cfg(feature = "full")]
        config.check_servers()?;
        Ok(config)
    }

    /// Whether neither its file nor a secret's has been changed since it was read.
    pub(crate) fn is_as_saved(&self) -> bool {
        self.source.is_as_saved()
    }

    /// Absolute where that is possible, and empty if there is no file.
    pub(crate) fn path(&self) -> PathBuf {
        std::path::absolute(&self.source.path).unwrap_or_else(|_| self.source.path.clone())
    }

    pub(crate) fn policies(&self) -> impl Iterator<Item = PathBuf> {
        self.keys.policies.iter().map(|path| self.source.resolve(path))
    }

    /// The layers of the shadow policy: those `given` on the command line, or else its own.
    pub(crate) fn shadow(&self, given: &[PathBuf]) -> Vec<PathBuf> {
        match &self.keys.shadow {
            Some(Layers::One(path)) if given.is_empty() => vec![self.source.resolve(path)],
            Some(Layers::Several(all)) if given.is_empty() => {
                all.iter().map(|it| self.source.resolve(it)).collect()
            }
            _ => given.to_vec(),
        }
    }

    pub(crate) fn retention(&self) -> Option<Duration> {
        self.keys.retention.as_ref().map(|span| span.0)
    }

    pub(crate) fn metrics(&self) -> Option<std::net::SocketAddr> {
        self.keys.metrics.as_ref().map(|table| table.listen)
    }

    pub(crate) fn secret_files(&self) -> impl Iterator<Item = PathBuf> {
        self.secret_variables()
            .filter_map(|name| source::secret_file(&name))
            .chain(self.source.read_files())
    }

    pub(crate) fn discovery(&self) -> bool {
        self.keys.discovery
    }

    /// The environment variables that hold gavel's own secrets, which no server should inherit.
    pub(crate) fn secret_variables(&self) -> impl Iterator<Item = String> {
        let auth = self.keys.auth.iter().flat_map(|it| it.get_ref().secret_variables());
        let webhooks = self.keys.channels.values().flat_map(|it| it.get_ref().secret_variables());
        let tokens = self.keys.connections.values().filter_map(|it| it.get_ref().secret_variable());
        let named = self
            .keys
            .store_env
            .iter()
            .chain(auth)
            .chain(self.keys.console.iter().flat_map(|it| it.get_ref().secret_variables()))
            .chain(self.keys.search_model.iter().flat_map(|it| &it.token_env))
            .chain(webhooks)
            .chain(tokens)
            .chain(self.keys.upstreams.values().flat_map(upstreams::Table::secret_variables))
            .chain(manifest::secret_variables(&self.keys.manifest))
            .map(|name| name.get_ref().as_str());
        let holds_url = |name: &&str| std::env::var(name).is_ok_and(|it| it.contains("://"));
        let names = named.flat_map(|name| [name.to_owned(), source::file_variable(name)]);
        names.chain(Some("GAVEL_STORE").filter(holds_url).map(str::to_owned))
    }
}
