//! The token providers of the guard and of upstreams.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use policy_guard::{
    ClientCredentials, CredentialError, CredentialProvider, CredentialRequest, GuardBuilder, Token,
    TokenExchange,
};
use toml::Spanned;

use crate::config::Config;
use crate::config::connections::{Provider, Table};
use crate::config::source::{read_secret, secret_file};
use crate::error::Error;

type Make = Box<dyn Fn(&str) -> Result<Tokens, CredentialError> + Send + Sync>;

/// A provider that is made anew when its secret's file changes.
pub(super) struct Rotating {
    file: Option<PathBuf>,
    make: Make,
    current: Mutex<(String, Arc<Tokens>)>,
}

enum Tokens {
    Fixed(Token),
    Own(ClientCredentials),
    Exchanged(TokenExchange),
}

impl Rotating {
    fn provider(&self) -> Result<Arc<Tokens>, CredentialError> {
        let secret = self.file.as_deref().map(read_secret).transpose();
        let secret = secret.map_err(|flaw| CredentialError::new(format!("its file {flaw}")))?;
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(secret) = secret.filter(|secret| *secret != current.0) {
            let provider = Arc::new((self.make)(&secret)?);
            *current = (secret, provider);
        }
        Ok(Arc::clone(&current.1))
    }
}

impl CredentialProvider for Rotating {
    async fn token(&self, request: CredentialRequest<'_>) -> Result<Token, CredentialError> {
        let provider = self.provider()?;
        match &*provider {
            Tokens::Fixed(token) => Ok(token.clone()),
            Tokens::Own(client) => client.token(request).await,
            Tokens::Exchanged(exchange) => exchange.token(request).await,
        }
    }
}

impl Config {
    /// Gives the guard a provider for each. Their secrets are read now, and nothing is sent.
    pub(crate) fn connect(&self, mut guard: GuardBuilder) -> Result<GuardBuilder, Error> {
        for (name, table) in &self.keys.connections {
            guard = guard.connection(name, self.connection(table)?);
        }
        Ok(guard)
    }

    pub(super) fn connection(&self, table: &Spanned<Table>) -> Result<Rotating, Error> {
        match self.provider(table)? {
            Provider::Env(variable) => {
                let make = Box::new(|secret: &str| Ok(Tokens::Fixed(Token::new(secret))));
                self.rotating("env", variable, variable, make)
            }
            Provider::OAuth { url, id, secret_env } => {
                let (table, to) = (table.get_ref(), url.get_ref().clone());
                let (id, audience, resource) =
                    (id.to_owned(), table.audience.clone(), table.resource.clone());
                let is_exchange = table.is_exchange();
                let make = Box::new(move |secret: &str| {
                    let client = ClientCredentials::new(&to, &id, secret)?;
                    let client = audience.iter().fold(client, |it, to| it.audience(to));
                    let client = resource.iter().fold(client, |it, to| it.resource(to));
                    Ok(if is_exchange {
                        Tokens::Exchanged(TokenExchange::new(client))
                    } else {
                        Tokens::Own(client)
                    })
                });
                self.rotating("client_secret_env", secret_env, url, make)
            }
        }
    }

    /// `blamed` is the key at fault if the provider cannot be made.
    fn rotating(
        &self,
        key: &str,
        variable: &Spanned<String>,
        blamed: &Spanned<String>,
        make: Make,
    ) -> Result<Rotating, Error> {
        let secret = self.source.secret(key, variable)?;
        let provider = make(&secret).map_err(|error| self.source.error(blamed.span(), error))?;
        let file = secret_file(variable.get_ref());
        Ok(Rotating { file, make, current: Mutex::new((secret, Arc::new(provider))) })
    }
}
