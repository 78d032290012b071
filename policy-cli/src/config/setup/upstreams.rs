//! How the gateway reaches each upstream, and its pins.

use std::num::NonZeroUsize;

use mcp_gateway::{Pins, SessionLimits, UpstreamPlan};
use toml::Spanned;

use super::endpoint::EndpointKeys;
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

impl Upstream<'_> {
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

    pub(crate) fn pins(&self, only_reports: bool) -> Result<Option<Pins>, Error> {
        let Some(path) = self.catalog() else { return Ok(None) };
        Ok(Some(Pins::new(self.name(), read_tool_list(&path)?, only_reports)))
    }
}
