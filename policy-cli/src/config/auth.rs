//! `[auth.jwt]` and `[[auth.tokens]]`: the bearer tokens that the gateway accepts.

use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use super::channels::Span;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "[auth.jwt] or [[auth.tokens]]")]
pub(super) struct Table {
    pub(super) jwt: Option<Spanned<JwtTable>>,
    #[serde(default)]
    pub(super) tokens: Vec<TokenTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `env` and `user`")]
pub(super) struct TokenTable {
    pub(super) env: Spanned<String>,
    pub(super) user: Name,
    pub(super) tenant: Option<Name>,
    #[serde(default)]
    pub(super) roles: Vec<String>,
    pub(super) cwd: Option<Spanned<PathBuf>>,
    #[serde(default)]
    pub(super) context: super::context::Table,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "the table [auth.jwt]")]
pub(super) struct JwtTable {
    pub(super) issuer: Name,
    pub(super) audience: Name,
    pub(super) audience_claim: Option<Name>,
    pub(super) jwks_url: Option<Spanned<String>>,
    pub(super) jwks_file: Option<Spanned<PathBuf>>,
    pub(super) key_file: Option<Spanned<PathBuf>>,
    pub(super) secret_env: Option<Spanned<String>>,
    pub(super) jwks_refresh: Option<Span>,
    pub(super) algorithms: Option<Spanned<Vec<String>>>,
    #[serde(default)]
    pub(super) claims: ClaimsTable,
    #[serde(default)]
    pub(super) scopes_supported: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `user`, `tenant` or `roles`")]
pub(super) struct ClaimsTable {
    pub(super) user: Option<Claim>,
    pub(super) tenant: Option<Claim>,
    pub(super) roles: Option<Claim>,
    #[serde(default)]
    pub(super) roles_are_keys: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a claim's name or a list of keys; this cannot be empty")]
pub(super) enum Claim {
    Dotted(Name),
    Keys(Keys),
}

#[derive(Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(super) struct Keys(pub(super) Vec<String>);

impl TryFrom<Vec<String>> for Keys {
    type Error = &'static str;

    fn try_from(keys: Vec<String>) -> Result<Self, Self::Error> {
        if keys.is_empty() { Err("this cannot be empty") } else { Ok(Self(keys)) }
    }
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
