//! `[connections.NAME]`: where the tokens come from for the tools and upstreams that name it.

use serde::Deserialize;
use toml::Spanned;

use super::Config;
use crate::error::Error;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Grant {
    ClientCredentials,
    TokenExchange,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [connections.crm]")]
pub(super) struct Table {
    env: Option<Spanned<String>>,
    grant: Option<Grant>,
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

    pub(super) fn is_exchange(&self) -> bool {
        self.grant == Some(Grant::TokenExchange)
    }

    /// Every value, and not where in the file it stands.
    #[cfg(feature = "full")]
    pub(super) fn settings(&self) -> String {
        let Self { env, grant, token_url, client_id, client_secret_env, audience, resource } = self;
        let spanned =
            [env, token_url, client_secret_env].map(|it| it.as_ref().map(Spanned::get_ref));
        format!("{:?}", (spanned, grant, client_id, audience, resource))
    }

    fn provider(&self) -> Result<Provider<'_>, &'static str> {
        let has_options =
            self.audience.is_some() || self.resource.is_some() || self.grant.is_some();
        match (&self.env, &self.token_url, self.client_id.as_deref(), &self.client_secret_env) {
            (Some(variable), None, None, None) if !has_options => Ok(Provider::Env(variable)),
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
        let has_jwt = self.keys.auth.as_ref().is_some_and(|it| it.get_ref().jwt.is_some());
        for table in self.keys.connections.values() {
            self.provider(table)?;
            if table.get_ref().is_exchange() && !has_jwt {
                let cause =
                    "`token_exchange` needs [auth.jwt], or no caller has a token to exchange";
                return Err(self.source.error(table.span(), cause));
            }
        }
        Ok(())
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
