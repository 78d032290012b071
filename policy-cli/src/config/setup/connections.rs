//! The guard's token providers.

use policy_guard::{ClientCredentials, EnvToken, GuardBuilder};

use crate::config::Config;
use crate::config::connections::Provider;
use crate::error::Error;

impl Config {
    /// Gives the guard a provider for each. Their secrets are read now, and nothing is sent.
    pub(crate) fn connect(&self, mut guard: GuardBuilder) -> Result<GuardBuilder, Error> {
        for (name, table) in &self.keys.connections {
            guard = match self.provider(table)? {
                Provider::Env(variable) => {
                    // The provider's own error shows the name, which may be the value.
                    let token = EnvToken::new(variable.get_ref());
                    guard.connection(name, token.map_err(|_| self.source.unset("env", variable))?)
                }
                Provider::OAuth { url, id, secret_env } => {
                    let secret = self.source.secret("client_secret_env", secret_env)?;
                    let mut client = ClientCredentials::new(url.get_ref(), id, &secret)
                        .map_err(|error| self.source.error(url.span(), error))?;
                    if let Some(audience) = &table.get_ref().audience {
                        client = client.audience(audience);
                    }
                    if let Some(resource) = &table.get_ref().resource {
                        client = client.resource(resource);
                    }
                    guard.connection(name, client)
                }
            };
        }
        Ok(guard)
    }
}
