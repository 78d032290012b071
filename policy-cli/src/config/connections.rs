//! `[connections.NAME]`: where the tokens come from for the tools that name it.

use serde::Deserialize;
use toml::Spanned;

use super::Config;
use crate::error::Error;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [connections.crm]")]
pub(super) struct Table {
    env: Option<Spanned<String>>,
    token_url: Option<Spanned<String>>,
    client_id: Option<String>,
    client_secret_env: Option<Spanned<String>>,
    pub(super) audience: Option<String>,
    pub(super) resource: Option<String>,
}

pub(super) enum Provider<'t> {
    Env(&'t Spanned<String>),
    OAuth { url: &'t Spanned<String>, id: &'t str, secret_env: &'t Spanned<String> },
}

impl Table {
    pub(super) fn secret_variable(&self) -> Option<&Spanned<String>> {
        self.env.as_ref().or(self.client_secret_env.as_ref())
    }

    fn provider(&self) -> Result<Provider<'_>, &'static str> {
        let has_target = self.audience.is_some() || self.resource.is_some();
        match (&self.env, &self.token_url, self.client_id.as_deref(), &self.client_secret_env) {
            (Some(variable), None, None, None) if !has_target => Ok(Provider::Env(variable)),
            (Some(_), ..) => Err("a connection with `env` takes no other key"),
            (None, _, Some(""), _) => Err("`client_id` is empty"),
            (None, Some(url), Some(id), Some(secret_env)) => {
                Ok(Provider::OAuth { url, id, secret_env })
            }
            (None, ..) => Err("a connection needs `env`, or all of `token_url`, `client_id` and \
                 `client_secret_env`"),
        }
    }
}

impl Config {
    pub(super) fn check_connections(&self) -> Result<(), Error> {
        self.keys.connections.values().try_for_each(|table| self.provider(table).map(drop))
    }

    pub(crate) fn has_connections(&self) -> bool {
        !self.keys.connections.is_empty()
    }

    pub(crate) fn has_connection(&self, name: &str) -> bool {
        self.keys.connections.contains_key(name)
    }

    pub(super) fn provider<'t>(&self, table: &'t Spanned<Table>) -> Result<Provider<'t>, Error> {
        table.get_ref().provider().map_err(|cause| self.source.error(table.span(), cause))
    }
}
