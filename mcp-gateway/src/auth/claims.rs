//! Reads `user`, `tenant`, `roles` and the scopes from a verified token's claims.

use std::{collections::BTreeSet, time::SystemTime};

use serde_json::Value;

use super::{Identity, Rejection};

/// Where a token names its bearer.
pub struct ClaimNames {
    /// A string, which every token must have.
    pub user: ClaimPath,
    /// A string.
    pub tenant: ClaimPath,
    /// A list of strings, or one string with spaces between them.
    pub roles: ClaimPath,
    /// The roles are the keys of an object instead.
    pub roles_are_keys: bool,
}

/// The way to one claim.
#[derive(Clone)]
pub enum ClaimPath {
    /// A claim's name, or a dotted path into one.
    Dotted(String),
    /// Each key in turn, which may hold dots itself.
    Keys(Vec<String>),
}

impl ClaimNames {
    /// A claim that is absent stays unknown, and one of the wrong type refuses the token: taking
    /// either for "none" would switch off a `deny` that tests it.
    pub(super) fn read(
        &self,
        mut claims: Value,
        expires: SystemTime,
    ) -> Result<Identity, Rejection> {
        let user = find(&claims, &self.user)?.and_then(name);
        let user = user.ok_or(Rejection::Invalid("the token names no user"))?;
        let bad_tenant = Rejection::Invalid("the tenant claim is not a name");
        let tenant = find(&claims, &self.tenant)?.map(|it| name(it).ok_or(bad_tenant));
        let bad_roles = Rejection::Invalid("the roles claim is not a list of names");
        let roles = find(&claims, &self.roles)?.map(|it| match it {
            Value::Object(roles) if self.roles_are_keys => Ok(roles.keys().cloned().collect()),
            other => names(other).ok_or(bad_roles),
        });
        if let Some((scopes, claims)) = scopes(&claims).zip(claims.as_object_mut()) {
            claims.insert("scopes".to_owned(), scopes.into());
        }
        Ok(Identity {
            user: Some(user),
            tenant: tenant.transpose()?,
            roles: roles.transpose()?,
            claims,
            surroundings: None,
            expires: Some(expires),
        })
    }
}

/// Each scope of `scope` and `scp`, and of any `scopes` that the token has itself. `None` if it has
/// none of them, or one that is no list of names: the policy is then unsure.
fn scopes(claims: &Value) -> Option<Vec<String>> {
    let given = |key| claims.get(key).filter(|it| !it.is_null());
    let lists: Option<Vec<_>> =
        ["scope", "scp", "scopes"].into_iter().filter_map(given).map(names).collect();
    let words = lists.filter(|lists| !lists.is_empty())?.concat();
    let distinct: BTreeSet<_> = words.iter().flat_map(|it| it.split_whitespace()).collect();
    Some(distinct.into_iter().map(str::to_owned).collect())
}

/// Some issuers name claims by URL, so a name with dots may be one claim and no path.
fn find<'c>(claims: &'c Value, path: &ClaimPath) -> Result<Option<&'c Value>, Rejection> {
    let readings = match path {
        ClaimPath::Dotted(path) => {
            (claims.get(path), path.split('.').try_fold(claims, |it, key| it.get(key)))
        }
        ClaimPath::Keys(keys) => (None, keys.iter().try_fold(claims, |it, key| it.get(key))),
    };
    match readings {
        (Some(whole), Some(nested)) if whole != nested => {
            Err(Rejection::Invalid("a claim is given in two ways"))
        }
        (whole, nested) => Ok(whole.or(nested).filter(|value| !value.is_null())),
    }
}

fn name(value: &Value) -> Option<String> {
    value.as_str().filter(|name| !name.is_empty()).map(str::to_owned)
}

fn names(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::String(text) => Some(text.split_whitespace().map(str::to_owned).collect()),
        Value::Array(items) => items.iter().map(name).collect(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn roles(claims: Value) -> Result<Option<Vec<String>>, Rejection> {
        let [user, tenant, roles] = ["sub", "org", "a.b"].map(|it| ClaimPath::Dotted(it.into()));
        let names = ClaimNames { user, tenant, roles, roles_are_keys: false };
        names.read(claims, SystemTime::UNIX_EPOCH).map(|identity| identity.roles)
    }

    #[test]
    fn roles_are_a_list_or_words_and_otherwise_unknown() {
        let both = Ok(Some(vec!["x".to_owned(), "y".to_owned()]));
        assert_eq!(roles(json!({"sub": "ana", "a": {"b": ["x", "y"]}})), both);
        assert_eq!(roles(json!({"sub": "ana", "a.b": "x  y"})), both);
        assert_eq!(roles(json!({"sub": "ana", "a": {"b": []}})), Ok(Some(vec![])));
        assert_eq!(roles(json!({"sub": "ana", "a": {"b": null}})), Ok(None));
        assert_eq!(roles(json!({"sub": "ana", "a": 1})), Ok(None));
    }

    #[test]
    fn a_claim_of_the_wrong_type_refuses_the_token() {
        for claims in [
            json!({}),
            json!({"sub": ""}),
            json!({"sub": 7}),
            json!({"sub": "ana", "org": ["acme"]}),
            json!({"sub": "ana", "a": {"b": ["x", 1]}}),
            json!({"sub": "ana", "a": {"b": {"x": true}}}),
            json!({"sub": "ana", "a": {"b": "x"}, "a.b": "y"}),
        ] {
            assert!(roles(claims.clone()).is_err(), "{claims}");
        }
    }
}
