//! `[upstreams.NAME]`: the MCP servers behind `gavel serve`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use super::{Config, connections};
use crate::error::Error;

pub(super) type Tables = BTreeMap<Spanned<String>, Table>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [upstreams.git]")]
pub(super) struct Table {
    pub(super) command: Option<Vec<String>>,
    pub(super) url: Option<Spanned<String>>,
    pub(super) cwd: Option<PathBuf>,
    pub(super) env: BTreeMap<String, String>,
    pub(super) env_from: BTreeMap<String, Spanned<String>>,
    pub(super) token_env: Option<Spanned<String>>,
    pub(super) headers_env: BTreeMap<String, Spanned<String>>,
    pub(super) connection: Option<Spanned<String>>,
    pub(super) scopes: Option<Vec<String>>,
    pub(super) prefix: Option<bool>,
    pub(super) per_session: bool,
    pub(super) max_sessions: Option<NonZeroUsize>,
    pub(super) max_sessions_per_principal: Option<NonZeroUsize>,
    pub(super) catalog: Option<PathBuf>,
}

impl Table {
    pub(super) fn secret_variables(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.token_env.iter().chain(self.headers_env.values())
    }
}

/// One `[upstreams.NAME]`, of which nothing has been looked up yet.
pub(crate) struct Upstream<'c> {
    pub(super) config: &'c Config,
    pub(super) name: &'c Spanned<String>,
    pub(super) table: &'c Table,
}

impl Config {
    pub(super) fn check_upstreams(&self) -> Result<(), Error> {
        let (upstreams, manifest) = (&self.keys.upstreams, &self.keys.manifest);
        for (name, table) in upstreams {
            let cause = if manifest.contains_key(name) {
                "an upstream and a manifest cannot have the same name"
            } else if table.prefix == Some(false) && upstreams.len() + manifest.len() > 1 {
                "`prefix = false` needs this to be the only server, or names could clash"
            } else if table.max_sessions.is_some() && !table.per_session {
                "`max_sessions` needs `per_session = true`"
            } else if table.max_sessions_per_principal.is_some() && !table.per_session {
                "`max_sessions_per_principal` needs `per_session = true`"
            } else if table.scopes.is_some() && table.connection.is_none() {
                "`scopes` needs a `connection`"
            } else if table.connection.is_some() && table.url.is_none() {
                "`connection` goes only with `url`"
            } else {
                table
                    .connection
                    .iter()
                    .try_for_each(|it| self.upstream_connection(it).map(drop))?;
                continue;
            };
            return Err(self.source.error(name.span(), cause));
        }
        Ok(())
    }

    pub(super) fn upstream_connection(
        &self,
        name: &Spanned<String>,
    ) -> Result<&Spanned<connections::Table>, Error> {
        let cause = match self.keys.connections.get(name.get_ref()) {
            Some(table) if !table.get_ref().is_exchange() => return Ok(table),
            Some(_) => "a handshake has no caller whose token could be exchanged: name this \
                connection under [tools.\"SERVER.*\"]"
                .to_owned(),
            None => format!("there is no [connections.{}]", name.get_ref()),
        };
        Err(self.source.error(name.span(), cause))
    }

    /// Upstreams, then manifests.
    pub(crate) fn server_names(&self) -> impl Iterator<Item = &str> {
        self.keys.upstreams.keys().chain(self.keys.manifest.keys()).map(|it| it.get_ref().as_str())
    }

    pub(crate) fn is_prefixed(&self, server: &str) -> bool {
        !self.upstreams().any(|it| it.name() == server && it.table.prefix == Some(false))
    }

    pub(crate) fn upstreams(&self) -> impl Iterator<Item = Upstream<'_>> {
        self.keys.upstreams.iter().map(|(name, table)| Upstream { config: self, name, table })
    }
}

impl Upstream<'_> {
    pub(crate) fn name(&self) -> &str {
        self.name.get_ref()
    }

    pub(crate) fn is_stdio(&self) -> bool {
        self.table.command.is_some()
    }

    pub(crate) fn has_connection(&self) -> bool {
        self.table.connection.is_some()
    }

    pub(crate) fn catalog(&self) -> Option<PathBuf> {
        self.table.catalog.as_ref().map(|path| self.config.source.resolve(path))
    }
}
