//! MCP's authorization flow, and the tokens that it leaves with the user.

mod challenge;
mod client;
mod discovery;
mod fetch;
mod redirect;
mod stored;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};

pub use self::stored::folder;
pub(crate) use self::{challenge::Challenge, stored::StoredLogin};
use self::{client::Client, discovery::Discovered, redirect::Redirect, stored::Login};
use crate::{console::random_secret, error::Error, runtime};

/// What the user says of a login.
pub struct Options {
    /// If there are none, those that the server suggests.
    pub scopes: Vec<String>,
    /// Without it, a new client is registered.
    pub client_id: Option<String>,
    /// That client's secret.
    pub client_secret: Option<String>,
    /// Of the redirect; 0 takes a free one.
    pub port: u16,
}

/// What a login gave.
pub struct Summary {
    /// Whether it can outlast its first token.
    pub can_refresh: bool,
}

/// What a logout did.
pub enum Logout {
    /// Nothing was stored.
    NoLogin,
    /// The tokens are removed, and their issuer has revoked them.
    Revoked,
    /// They are removed, but not revoked, for this reason.
    Removed(Error),
}

/// Signs the user in to the server at `url`. `open` gets the address for their browser.
///
/// # Errors
/// When a step fails or is refused. An earlier login is then left as it was.
pub fn log_in(url: &str, options: &Options, open: impl FnOnce(&str)) -> Result<Summary, Error> {
    let stored = StoredLogin::of(url)?;
    runtime::run(async |_| {
        // A folder that cannot be written is found before the user's work, not after it.
        drop(stored.lock().await?);
        let found = discovery::discover(stored.server()).await?;
        let redirect = Redirect::listen(options.port).await?;
        let redirect_uri = redirect.uri();
        let scopes = choose_scopes(options, &found, stored.read().ok().flatten());
        let scope = scopes.join(" ");
        let client = Client::obtain(&found.issuer, options, &redirect_uri, &scope).await?;

        let (state, verifier) = (random_secret()?, random_secret()?);
        let mut address = found.issuer.authorization_endpoint.clone();
        address
            .query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &client.id)
            .append_pair("redirect_uri", &redirect_uri)
            .append_pair("state", &state)
            .append_pair(
                "code_challenge",
                &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier)),
            )
            .append_pair("code_challenge_method", "S256")
            .append_pair("resource", &found.resource)
            .extend_pairs((!scope.is_empty()).then_some(("scope", &scope)));
        open(address.as_str());
        let code = redirect.code(state, &found.issuer).await?;

        let grant = [
            ("grant_type", "authorization_code"),
            ("code", code.as_str()),
            ("redirect_uri", redirect_uri.as_str()),
            ("code_verifier", verifier.as_str()),
            ("resource", found.resource.as_str()),
        ];
        let tokens = client.tokens(&grant).await.map_err(|refusal| refusal.error)?;
        let can_refresh = tokens.refresh.is_some();
        let Discovered { resource, issuer, .. } = found;
        let login = Login { issuer: issuer.name, resource, scopes, client, tokens };
        stored.write(&login, &stored.lock().await?)?;
        Ok(Summary { can_refresh })
    })
}

/// Removes the login for the server at `url`, and asks its issuer to revoke the tokens.
///
/// # Errors
/// When it cannot be removed.
pub fn log_out(url: &str) -> Result<Logout, Error> {
    let stored = StoredLogin::of(url)?;
    runtime::run(async |_| {
        let revoked = match stored.take().await? {
            None => return Ok(Logout::NoLogin),
            Some(Ok(login)) => login.client.revoke(&login.tokens).await,
            Some(Err(unreadable)) => Err(unreadable),
        };
        Ok(revoked.map_or_else(Logout::Removed, |()| Logout::Revoked))
    })
}

/// An earlier login's scopes are asked for again, with those that the server has missed since.
fn choose_scopes(options: &Options, found: &Discovered, earlier: Option<Login>) -> Vec<String> {
    let mut scopes = options.scopes.clone();
    if scopes.is_empty() {
        let earlier = earlier.filter(|it| it.issuer == found.issuer.name);
        scopes.extend(
            found.scopes.iter().cloned().chain(earlier.into_iter().flat_map(|it| it.scopes)),
        );
    }
    // Alone, it would take the place of the issuer's default scopes.
    if !scopes.is_empty() && found.issuer.offers_offline_access {
        scopes.push("offline_access".into());
    }
    scopes.sort();
    scopes.dedup();
    scopes
}
