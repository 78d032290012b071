//! The tokens and keys that `[auth]` names.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use mcp_gateway::{Auth, ClaimNames, ClaimPath, Jwt, JwtKeys, StaticTokens, Surroundings};
use toml::Spanned;

use crate::config::Config;
use crate::config::auth::{Claim, ClaimsTable, JwtTable, Table, TokenTable};
use crate::error::Error;

const DEFAULT_REFRESH: Duration = Duration::from_secs(300);

impl Config {
    pub(super) fn auth(&self) -> Result<Option<Auth>, Error> {
        let Some(auth) = &self.keys.auth else { return Ok(None) };
        let Table { jwt, tokens: tables } = auth.get_ref();
        if jwt.is_none() && tables.is_empty() {
            let cause = "[auth] accepts no token: add [auth.jwt] or [[auth.tokens]]";
            return Err(self.source.error(auth.span(), cause));
        }
        let mut tokens = StaticTokens::default();
        for TokenTable { env, user, tenant, roles, cwd, context } in tables {
            let tenant = tenant.as_ref().map(|name| name.0.clone());
            let own = Surroundings {
                cwd: self.cwd_or(cwd.as_ref())?,
                context: self.context_with(context),
            };
            tokens
                .add(&self.source.secret("env", env)?, user.0.clone(), tenant, roles.clone(), own)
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
        let or = |claim: &Option<Claim>, usual: &str| match claim {
            Some(Claim::Keys(keys)) => ClaimPath::Keys(keys.0.clone()),
            Some(Claim::Dotted(name)) => ClaimPath::Dotted(name.0.clone()),
            None => ClaimPath::Dotted(usual.to_owned()),
        };
        let ClaimsTable { user, tenant, roles, roles_are_keys } = &table.claims;
        Ok(Jwt {
            issuer: table.issuer.0.clone(),
            audience: table.audience.0.clone(),
            audience_claim: table.audience_claim.as_ref().map(|it| it.0.clone()),
            keys,
            claims: ClaimNames {
                user: or(user, "sub"),
                tenant: or(tenant, "tenant"),
                roles: or(roles, "roles"),
                roles_are_keys: *roles_are_keys,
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
