//! The guard's token providers.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use policy_guard::{
    ClientCredentials, CredentialError, CredentialProvider, CredentialRequest, GuardBuilder, Token,
};
use toml::Spanned;

use crate::config::Config;
use crate::config::connections::Provider;
use crate::config::source::{read_secret, secret_file};
use crate::error::Error;

type Make<P> = Box<dyn Fn(&str) -> Result<P, CredentialError> + Send + Sync>;

/// A provider that is made anew when its secret's file changes.
struct Rotating<P> {
    file: Option<PathBuf>,
    make: Make<P>,
    current: Mutex<(String, Arc<P>)>,
}

struct Fixed(Token);

impl CredentialProvider for Fixed {
    async fn token(&self, _: CredentialRequest<'_>) -> Result<Token, CredentialError> {
        Ok(self.0.clone())
    }
}

impl<P> Rotating<P> {
    fn provider(&self) -> Result<Arc<P>, CredentialError> {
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

impl<P: CredentialProvider> CredentialProvider for Rotating<P> {
    async fn token(&self, request: CredentialRequest<'_>) -> Result<Token, CredentialError> {
        self.provider()?.token(request).await
    }
}

impl Config {
    /// Gives the guard a provider for each. Their secrets are read now, and nothing is sent.
    pub(crate) fn connect(&self, mut guard: GuardBuilder) -> Result<GuardBuilder, Error> {
        for (name, table) in &self.keys.connections {
            guard = match self.provider(table)? {
                Provider::Env(variable) => {
                    let make = Box::new(|secret: &str| Ok(Fixed(Token::new(secret))));
                    guard.connection(name, self.rotating("env", variable, variable, make)?)
                }
                Provider::OAuth { url, id, secret_env } => {
                    let (table, to) = (table.get_ref(), url.get_ref().clone());
                    let (id, audience, resource) =
                        (id.to_owned(), table.audience.clone(), table.resource.clone());
                    let make = Box::new(move |secret: &str| {
                        let client = ClientCredentials::new(&to, &id, secret)?;
                        let client = audience.iter().fold(client, |it, to| it.audience(to));
                        Ok(resource.iter().fold(client, |it, to| it.resource(to)))
                    });
                    guard.connection(
                        name,
                        self.rotating("client_secret_env", secret_env, url, make)?,
                    )
                }
            };
        }
        Ok(guard)
    }

    /// `blamed` is the key at fault if the provider cannot be made.
    fn rotating<P>(
        &self,
        key: &str,
        variable: &Spanned<String>,
        blamed: &Spanned<String>,
        make: Make<P>,
    ) -> Result<Rotating<P>, Error> {
        let secret = self.source.secret(key, variable)?;
        let provider = make(&secret).map_err(|error| self.source.error(blamed.span(), error))?;
        let file = secret_file(variable.get_ref());
        Ok(Rotating { file, make, current: Mutex::new((secret, Arc::new(provider))) })
    }
}
