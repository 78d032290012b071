//! `[upstreams.NAME]`: the MCP servers behind `gavel serve`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use mcp_gateway::{Pins, SessionLimits, UpstreamPlan, name_flaw};
use serde::Deserialize;
use toml::Spanned;

use super::Config;
use super::endpoint::EndpointKeys;
use crate::error::Error;
use crate::input::read_tool_list;

const DEFAULT_MAX_SESSIONS: usize = 256;

pub(super) type Tables = BTreeMap<Spanned<String>, Table>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [upstreams.git]")]
pub(super) struct Table {
    command: Option<Vec<String>>,
    url: Option<Spanned<String>>,
    cwd: Option<PathBuf>,
    env: BTreeMap<String, String>,
    env_from: BTreeMap<String, Spanned<String>>,
    token_env: Option<Spanned<String>>,
    headers_env: BTreeMap<String, Spanned<String>>,
    prefix: Option<bool>,
    per_session: bool,
    max_sessions: Option<NonZeroUsize>,
    max_sessions_per_principal: Option<NonZeroUsize>,
    catalog: Option<PathBuf>,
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

    pub(super) fn secret_variables(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.token_env.iter().chain(self.headers_env.values())
    }
}

/// One `[upstreams.NAME]`, of which nothing has been looked up yet.
pub(crate) struct Upstream<'c> {
    config: &'c Config,
    name: &'c Spanned<String>,
    table: &'c Table,
}

impl Config {
    pub(super) fn check_upstreams(&self) -> Result<(), Error> {
        let (upstreams, manifest) = (&self.keys.upstreams, &self.keys.manifest);
        for name in upstreams.keys().chain(manifest.keys()) {
            if let Some(flaw) = name_flaw(name.get_ref()) {
                return Err(self.source.error(name.span(), flaw));
            }
        }
        for (name, table) in upstreams {
            self.check_endpoint(&table.endpoint_keys(name))?;
            let cause = if manifest.contains_key(name) {
                "an upstream and a manifest cannot have the same name"
            } else if table.prefix == Some(false) && upstreams.len() + manifest.len() > 1 {
                "`prefix = false` needs this to be the only server, or names could clash"
            } else if table.max_sessions.is_some() && !table.per_session {
                "`max_sessions` needs `per_session = true`"
            } else if table.max_sessions_per_principal.is_some() && !table.per_session {
                "`max_sessions_per_principal` needs `per_session = true`"
            } else {
                continue;
            };
            return Err(self.source.error(name.span(), cause));
        }
        Ok(())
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

    /// Looks up its secrets.
    pub(crate) fn plan(&self) -> Result<UpstreamPlan, Error> {
        let Table { per_session, max_sessions, max_sessions_per_principal, .. } = self.table;
        let in_all = max_sessions.map_or(DEFAULT_MAX_SESSIONS, NonZeroUsize::get);
        let for_each = max_sessions_per_principal.map_or(in_all.div_ceil(2), NonZeroUsize::get);
        Ok(UpstreamPlan {
            endpoint: self.config.endpoint(&self.table.endpoint_keys(self.name))?,
            per_session: per_session.then_some(SessionLimits { in_all, for_each }),
            is_prefixed: self.config.is_prefixed(self.name()),
        })
    }

    pub(crate) fn catalog(&self) -> Option<PathBuf> {
        self.table.catalog.as_ref().map(|path| self.config.source.resolve(path))
    }

    pub(crate) fn pins(&self, only_reports: bool) -> Result<Option<Pins>, Error> {
        let Some(path) = self.catalog() else { return Ok(None) };
        Ok(Some(Pins::new(self.name(), read_tool_list(&path)?, only_reports)))
    }
}
