//! Verifies JSON Web Tokens.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use jsonwebtoken::{Algorithm, AlgorithmFamily, Validation, errors::ErrorKind};
use serde_json::Value;
use url::Url;

use super::{
    ClaimNames, Identity, Rejection,
    jwks::{self, Jwks, Source},
    key::Key,
};
use crate::{
    error::Error,
    http_client::{self, Redirects},
};

const MAX_TOKEN_BYTES: usize = 16 << 10;
/// For `nbf` only: an issuer's clock may be ahead, and its tokens are used at once.
const CLOCK_SKEW_SECONDS: u64 = 60;

const MALFORMED: Rejection = Rejection::Invalid("the token is not a signed JWT");
const EXPIRED: Rejection = Rejection::Invalid("the token has expired");
const OTHER_AUDIENCE: Rejection = Rejection::Invalid("the token is for another audience");
const BAD_ALGORITHM: Rejection = Rejection::Invalid("the token's algorithm is not accepted");
const BAD_SIGNATURE: Rejection = Rejection::Invalid("the token is not signed with a known key");

/// Which JWTs are accepted.
pub struct Jwt {
    /// What `iss` must be.
    pub issuer: String,
    /// What `aud` must be or hold.
    pub audience: String,
    /// The claim that stands in for `aud`, for an issuer that sets none.
    pub audience_claim: Option<String>,
    /// What it must be signed with.
    pub keys: JwtKeys,
    /// Where it names its bearer.
    pub claims: ClaimNames,
    /// The scopes that clients are told to ask for.
    pub scopes_supported: Vec<String>,
}

/// The keys that sign tokens, and the algorithms that they may use.
pub struct JwtKeys {
    keys: Keys,
    algorithms: Vec<Algorithm>,
}

enum Keys {
    One(Arc<[Key]>),
    Set(Arc<Jwks>),
}

impl JwtKeys {
    /// A JWKS, fetched when first needed and again once it is `max_age` old.
    pub fn jwks_url(url: &str, max_age: Duration) -> Result<Self, Error> {
        let flaw = "the JWKS's URL must be https, or http on loopback, with no user or password";
        let url = http_client::secure_url(url).ok_or_else(|| Error::Keys(flaw.into()))?;
        let client = client_for(&url)?;
        Ok(Self::set(Source::Url(url, client), max_age))
    }

    /// A JWKS in a file, read again once it is `max_age` old.
    pub fn jwks_file(path: PathBuf, max_age: Duration) -> Result<Self, Error> {
        jwks::parse(&jwks::read(&path)?)?;
        Ok(Self::set(Source::File(path), max_age))
    }

    /// A public key in a PEM file.
    pub fn pem_file(path: &Path) -> Result<Self, Error> {
        let flaw =
            "the file is not a PEM public key: RSA of 2048 bits or more, P-256, P-384 or Ed25519";
        Self::one(Key::from_pem(&jwks::read(path)?), flaw)
    }

    /// An HMAC secret.
    pub fn secret(secret: &str) -> Result<Self, Error> {
        Self::one(Key::from_secret(secret.as_bytes()), "the secret is shorter than 32 bytes")
    }

    /// Accepts only these algorithms.
    pub fn only(mut self, names: &[String]) -> Result<Self, Error> {
        let fitting = |name: &String| name.parse().ok().filter(|it| self.algorithms.contains(it));
        let chosen: Option<Vec<_>> = names.iter().map(fitting).collect();
        let flaw = || format!("`algorithms` must list some of {:?}", self.algorithms);
        self.algorithms = chosen.filter(|it| !it.is_empty()).ok_or_else(|| Error::Keys(flaw()))?;
        Ok(self)
    }

    fn one(key: Option<Key>, flaw: &str) -> Result<Self, Error> {
        let key = key.ok_or_else(|| Error::Keys(flaw.into()))?;
        Ok(Self { algorithms: key.algorithms.clone(), keys: Keys::One([key].into()) })
    }

    fn set(source: Source, max_age: Duration) -> Self {
        let public = [AlgorithmFamily::Rsa, AlgorithmFamily::Ec, AlgorithmFamily::Ed];
        let algorithms = public.iter().flat_map(AlgorithmFamily::algorithms).copied().collect();
        Self { keys: Keys::Set(Jwks::new(source, max_age)), algorithms }
    }

    /// Whether any token could be accepted now.
    pub(crate) async fn check(&self) -> Result<(), Error> {
        let Keys::Set(set) = &self.keys else { return Ok(()) };
        let keys = set.source.fetch().await?;
        if keys.iter().flat_map(|key| &key.algorithms).any(|it| self.algorithms.contains(it)) {
            return Ok(());
        }
        Err(Error::Keys("the JWKS has no signing key for an accepted algorithm".into()))
    }
}

fn client_for(url: &Url) -> Result<reqwest::Client, Error> {
    http_client::client(http_client::is_loopback(url), Redirects::None)
}

impl Jwt {
    pub(super) async fn verify(&self, token: &str) -> Result<Identity, Rejection> {
        if token.len() > MAX_TOKEN_BYTES {
            return Err(Rejection::Invalid("the token is larger than 16 KiB"));
        }
        let header = jsonwebtoken::decode_header(token).map_err(|_| MALFORMED)?;
        if !self.keys.algorithms.contains(&header.alg) {
            return Err(BAD_ALGORITHM);
        }
        let id = header.kid.as_deref();
        let keys = match &self.keys.keys {
            Keys::One(key) => Arc::clone(key),
            Keys::Set(set) => set.keys(id).await?,
        };
        let validation = self.validation(header.alg);
        let claims = keys
            .iter()
            .filter(|key| key.answers_to(id) && key.algorithms.contains(&header.alg))
            .map(|key| jsonwebtoken::decode::<Value>(token, &key.decoding, &validation))
            .map(|decoded| decoded.map(|it| it.claims).map_err(|error| rejection(error.kind())))
            .find(|decoded| !matches!(decoded, Err(BAD_SIGNATURE)))
            .unwrap_or(Err(BAD_SIGNATURE))?;
        let expires = expiry(&claims).ok_or(MALFORMED)?;
        if expires <= SystemTime::now() {
            return Err(EXPIRED);
        }
        let is_ours = |value: &Value| {
            value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
                .iter()
                .any(|it| *it == *self.audience)
        };
        if self.audience_claim.as_ref().is_some_and(|name| !claims.get(name).is_some_and(is_ours)) {
            return Err(OTHER_AUDIENCE);
        }
        require_bearer_token(header.typ.as_deref(), &claims)?;
        self.claims.read(claims, expires)
    }

    fn validation(&self, algorithm: Algorithm) -> Validation {
        let mut validation = Validation::new(algorithm);
        // A token that has `aud` is held to it all the same.
        let required = if self.audience_claim.is_some() {
            &["exp", "iss"][..]
        } else {
            &["exp", "iss", "aud"]
        };
        validation.set_required_spec_claims(required);
        validation.set_issuer(&[&self.issuer]);
        validation.set_audience(&[&self.audience]);
        validation.validate_nbf = true;
        validation.leeway = CLOCK_SKEW_SECONDS;
        validation
    }
}

/// An issuer signs other tokens with the same key. Most say nothing of their type, or just `JWT`.
fn require_bearer_token(header_type: Option<&str>, claims: &Value) -> Result<(), Rejection> {
    let is_other = |kind: &str| {
        let kind = kind.to_ascii_lowercase();
        let kind = kind.trim_start_matches("application/");
        match kind.strip_suffix("+jwt") {
            Some(name) => name != "at" && !name.ends_with("-at"),
            None => ["id", "id_token", "serialized-id", "refresh", "rt", "offline", "logout"]
                .contains(&kind),
        }
    };
    let own_type = claims.get("typ").and_then(Value::as_str);
    if header_type.into_iter().chain(own_type).any(is_other) {
        Err(Rejection::Invalid("the token is not an access token"))
    } else if claims.get("cnf").is_some_and(|it| !it.is_null()) || own_type == Some("DPoP") {
        Err(Rejection::Invalid("the token is bound to a key, and only bearer tokens are accepted"))
    } else {
        Ok(())
    }
}

fn expiry(claims: &Value) -> Option<SystemTime> {
    let seconds = claims.get("exp")?.as_f64()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(seconds).ok()?)
}

fn rejection(error: &ErrorKind) -> Rejection {
    match error {
        ErrorKind::ExpiredSignature => EXPIRED,
        ErrorKind::ImmatureSignature => Rejection::Invalid("the token is not valid yet"),
        ErrorKind::InvalidIssuer => Rejection::Invalid("the token is from another issuer"),
        ErrorKind::InvalidAudience => OTHER_AUDIENCE,
        ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidClaimFormat(_) => {
            Rejection::Invalid("the token's exp, nbf, iss or aud is missing or malformed")
        }
        ErrorKind::InvalidToken | ErrorKind::Json(_) | ErrorKind::Base64(_) => MALFORMED,
        _ => BAD_SIGNATURE,
    }
}
