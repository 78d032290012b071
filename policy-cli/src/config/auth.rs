//! `[auth.jwt]` and `[[auth.tokens]]`: the bearer tokens that the gateway accepts.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use mcp_gateway::{Auth, ClaimNames, Jwt, JwtKeys, StaticTokens};
use serde::Deserialize;
use toml::Spanned;

use super::Config;
use super::channels::Span;
use crate::error::Error;

const DEFAULT_REFRESH: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "[auth.jwt] or [[auth.tokens]]")]
pub(super) struct Table {
    jwt: Option<Spanned<JwtTable>>,
    #[serde(default)]
    tokens: Vec<TokenTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `env` and `user`")]
pub(super) struct TokenTable {
    pub(super) env: Spanned<String>,
    pub(super) user: Name,
    pub(super) tenant: Option<Name>,
    #[serde(default)]
    pub(super) roles: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "the table [auth.jwt]")]
struct JwtTable {
    issuer: Name,
    audience: Name,
    jwks_url: Option<Spanned<String>>,
    jwks_file: Option<Spanned<PathBuf>>,
    key_file: Option<Spanned<PathBuf>>,
    secret_env: Option<Spanned<String>>,
    jwks_refresh: Option<Span>,
    algorithms: Option<Spanned<Vec<String>>>,
    #[serde(default)]
    claims: ClaimsTable,
    #[serde(default)]
    scopes_supported: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `user`, `tenant` or `roles`")]
struct ClaimsTable {
    user: Option<Name>,
    tenant: Option<Name>,
    roles: Option<Name>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Name(pub(super) String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.is_empty() { Err("this cannot be empty") } else { Ok(Self(text)) }
    }
}

impl Table {
    pub(super) fn secret_variables(&self) -> impl Iterator<Item = &Spanned<String>> {
        let secret = self.jwt.iter().filter_map(|jwt| jwt.get_ref().secret_env.as_ref());
        self.tokens.iter().map(|token| &token.env).chain(secret)
    }
}

impl Config {
    pub(super) fn auth(&self) -> Result<Option<Auth>, Error> {
        let Some(auth) = &self.keys.auth else { return Ok(None) };
        let Table { jwt, tokens: tables } = auth.get_ref();
        if jwt.is_none() && tables.is_empty() {
            let cause = "[auth] accepts no token: add [auth.jwt] or [[auth.tokens]]";
            return Err(self.source.error(auth.span(), cause));
        }
        let mut tokens = StaticTokens::default();
        for TokenTable { env, user, tenant, roles } in tables {
            let tenant = tenant.as_ref().map(|name| name.0.clone());
            tokens
                .add(&self.source.secret("env", env)?, user.0.clone(), tenant, roles.clone())
                .map_err(|cause| self.source.error(env.span(), cause))?;
        }
        let jwt = jwt.as_ref().map(|jwt| self.jwt(jwt.get_ref(), jwt.span())).transpose()?;
        Ok(Some(Auth { tokens, jwt }))
    }

    fn jwt(&self, table: &JwtTable, at: Range<usize>) -> Result<Jwt, Error> {
        let mut keys = self.jwt_keys(table, at)?;
        if let Some(names) = &table.algorithms {
            keys = keys.only(names.get_ref()).map_err(|it| self.source.error(names.span(), it))?;
        }
        let or =
            |name: &Option<Name>, usual: &str| name.as_ref().map_or(usual, |it| &it.0).to_owned();
        let ClaimsTable { user, tenant, roles } = &table.claims;
        Ok(Jwt {
            issuer: table.issuer.0.clone(),
            audience: table.audience.0.clone(),
            keys,
            claims: ClaimNames {
                user: or(user, "sub"),
                tenant: or(tenant, "tenant"),
                roles: or(roles, "roles"),
            },
            scopes_supported: table.scopes_supported.clone(),
        })
    }

    fn jwt_keys(&self, table: &JwtTable, at: Range<usize>) -> Result<JwtKeys, Error> {
        let refresh = table.jwks_refresh.as_ref().map_or(DEFAULT_REFRESH, |span| span.0);
        let path = |file: &Spanned<PathBuf>| self.source.resolve(file.get_ref());
        let (keys, at) =
            match (&table.jwks_url, &table.jwks_file, &table.key_file, &table.secret_env) {
                (Some(url), None, None, None) => {
                    (JwtKeys::jwks_url(url.get_ref(), refresh), url.span())
                }
                (None, Some(file), None, None) => {
                    (JwtKeys::jwks_file(path(file), refresh), file.span())
                }
                (None, None, Some(file), None) => (JwtKeys::pem_file(&path(file)), file.span()),
                (None, None, None, Some(name)) => {
                    (JwtKeys::secret(&self.source.secret("secret_env", name)?), name.span())
                }
                _ => {
                    let cause =
                        "give exactly one of `jwks_url`, `jwks_file`, `key_file` and `secret_env`";
                    return Err(self.source.error(at, cause));
                }
            };
        keys.map_err(|error| self.source.error(at, error))
    }
}
