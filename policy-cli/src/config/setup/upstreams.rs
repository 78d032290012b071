//! How the gateway reaches each upstream, and its pins.

use std::num::NonZeroUsize;

use mcp_gateway::{Endpoint, Pins, SessionLimits, UpstreamPlan};
use toml::Spanned;

use super::endpoint::EndpointKeys;
use crate::config::Config;
use crate::config::upstreams::{Table, Upstream};
use crate::error::Error;
use crate::input::read_tool_list;

const DEFAULT_MAX_SESSIONS: usize = 256;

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
    pub(crate) fn upstream(&self, name: &str) -> Result<Upstream<'_>, Error> {
        let missing = || Error::NoUpstream { path: self.source.path.clone(), name: name.into() };
        self.upstreams().find(|it| it.name() == name).ok_or_else(missing)
    }
}

impl Upstream<'_> {
    /// Looks up no secret.
    pub(super) fn check(&self) -> Result<(), Error> {
        let endpoint = self.config.check_endpoint(&self.table.endpoint_keys(self.name))?;
        let (Endpoint::Http(url), Some(name)) = (endpoint, &self.table.connection) else {
            return Ok(());
        };
        url.takes_connection().map_err(|error| self.config.source.error(name.span(), error))
    }

    fn endpoint(&self) -> Result<Endpoint, Error> {
        let (config, table) = (self.config, self.table);
        match (config.endpoint(&table.endpoint_keys(self.name))?, &table.connection) {
            (Endpoint::Http(url), Some(name)) => {
                let connection = config.upstream_connection(name)?;
                let (settings, provider) =
                    (connection.get_ref().settings(), config.connection(connection)?);
                let scopes = table.scopes.as_deref().unwrap_or_default();
                Ok(url.with_connection(name.get_ref(), scopes, &settings, provider)?.into())
            }
            (endpoint, _) => Ok(endpoint),
        }
    }

    pub(crate) fn url(&self) -> Result<&str, Error> {
        let cause = "only an upstream with a `url` has a login";
        let url = self.table.url.as_ref().map(|url| url.get_ref().as_str());
        url.ok_or_else(|| self.config.source.error(self.name.span(), cause))
    }

    /// Its URL, if a login for that would be used.
    pub(crate) fn login_url(&self) -> Result<&str, Error> {
        if self.has_connection() || self.table.secret_variables().next().is_some() {
            let cause = "this upstream has `connection`, `token_env` or `headers_env`, so a login \
                would not be used";
            return Err(self.config.source.error(self.name.span(), cause));
        }
        self.url()
    }

    /// Looks up its secrets.
    pub(crate) fn plan(&self) -> Result<UpstreamPlan, Error> {
        let Table { per_session, max_sessions, max_sessions_per_principal, .. } = self.table;
        let in_all = max_sessions.map_or(DEFAULT_MAX_SESSIONS, NonZeroUsize::get);
        let for_each = max_sessions_per_principal.map_or(in_all.div_ceil(2), NonZeroUsize::get);
        Ok(UpstreamPlan {
            endpoint: self.endpoint()?,
            per_session: per_session.then_some(SessionLimits { in_all, for_each }),
            is_prefixed: self.config.is_prefixed(self.name()),
        })
    }

    pub(crate) fn pins(&self, only_reports: bool) -> Result<Option<Pins>, Error> {
        let Some(path) = self.catalog() else { return Ok(None) };
        Ok(Some(Pins::new(self.name(), read_tool_list(&path)?, only_reports)))
    }
}
