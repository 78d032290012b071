//! A guard's credential providers, by name.

use std::{collections::HashMap, fmt};

use super::hooks::Boxed;
use crate::{Caller, CredentialError, CredentialProvider, CredentialRequest, Token};

type Fetched = Result<Token, CredentialError>;

/// [`CredentialProvider`], in a form that can be boxed.
trait Provider: Send + Sync {
    fn fetch<'a>(&'a self, request: CredentialRequest<'a>) -> Boxed<'a, Fetched>;
}

impl<P: CredentialProvider> Provider for P {
    fn fetch<'a>(&'a self, request: CredentialRequest<'a>) -> Boxed<'a, Fetched> {
        Box::pin(self.token(request))
    }
}

#[derive(Default)]
pub(crate) struct Connections(HashMap<String, Box<dyn Provider>>);

impl Connections {
    pub(crate) fn insert(&mut self, name: String, provider: impl CredentialProvider) {
        self.0.insert(name, Box::new(provider));
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(crate) async fn token(&self, name: &str, scopes: &[String], caller: &Caller) -> Fetched {
        let provider = self.0.get(name).ok_or_else(|| CredentialError::new("not configured"))?;
        provider.fetch(CredentialRequest::new(name, scopes, caller)).await
    }
}

impl fmt::Debug for Connections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
