//! gavel as an issuer's client: its registration (RFC 7591), and its requests for tokens.

use std::time::{SystemTime, UNIX_EPOCH};

use reqwest::{Method, header::CONTENT_TYPE};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::form_urlencoded::{Serializer, byte_serialize};

use super::{
    Options,
    discovery::Issuer,
    fetch::{self, Reply, fault},
};
use crate::{error::Error, http_client::secure_url};

const PUBLIC: &str = "none";
const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";

/// A token is refreshed this many seconds before it expires, so that it outlasts its request.
const MARGIN: u64 = 60;

#[derive(Serialize, Deserialize)]
pub(super) struct Client {
    pub(super) id: String,
    secret: Option<String>,
    /// Whether the secret goes in the form, and not in a header.
    posts_secret: bool,
    token_endpoint: String,
    revocation_endpoint: Option<String>,
}

/// Times are in seconds since 1970.
#[derive(Serialize, Deserialize)]
pub(super) struct Tokens {
    pub(super) access: String,
    pub(super) refresh: Option<String>,
    refresh_at: Option<u64>,
    expires_at: Option<u64>,
}

impl Tokens {
    pub(super) fn is_due(&self) -> bool {
        self.refresh_at.is_some_and(|at| at <= now())
    }

    pub(super) fn has_expired(&self) -> bool {
        self.expires_at.is_some_and(|at| at <= now())
    }
}

/// Why no tokens were issued.
pub(super) struct Refusal {
    pub(super) error: Error,
    /// Whether asking again would be of no use.
    pub(super) is_final: bool,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error, is_final: false }
    }
}

impl Client {
    /// The one that the user names, or else a new one. None is reused, so none reaches another issuer.
    pub(super) async fn obtain(
        issuer: &Issuer,
        options: &Options,
        redirect_uri: &str,
        scope: &str,
    ) -> Result<Self, Error> {
        let first_offered = |methods: &[&'static str]| {
            let is_offered = |method: &&str| issuer.auth_methods.iter().any(|it| it == method);
            methods.iter().copied().find(is_offered).unwrap_or(BASIC)
        };
        let client = |id: &str, secret: Option<&str>, method: &str| Self {
            id: id.to_owned(),
            secret: secret.filter(|_| method != PUBLIC).map(str::to_owned),
            posts_secret: method == POST,
            token_endpoint: issuer.token_endpoint.to_string(),
            revocation_endpoint: issuer.revocation_endpoint.as_ref().map(ToString::to_string),
        };
        if let Some(id) = &options.client_id {
            return Ok(client(id, options.client_secret.as_deref(), first_offered(&[BASIC, POST])));
        }
        let endpoint = issuer.registration_endpoint.as_ref().ok_or_else(|| {
            fault(
                "the authorization server does not let clients register themselves: register one \
                 with it, and give --client-id and --port",
            )
        })?;
        let method = first_offered(&[PUBLIC, BASIC, POST]);
        let mut metadata = json!({
            "client_name": "gavel",
            "application_type": "native",
            "redirect_uris": [redirect_uri],
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": method,
        });
        if let Some(fields) = metadata.as_object_mut().filter(|_| !scope.is_empty()) {
            fields.insert("scope".into(), scope.into());
        }
        let who = "the registration endpoint";
        let reply =
            fetch::json(who, fetch::request(Method::POST, endpoint)?.json(&metadata)).await?;
        reply.require_success(who)?;
        let id =
            reply.text("client_id").ok_or_else(|| fault(format!("{who} sent no `client_id`")))?;
        let method = reply.text("token_endpoint_auth_method").unwrap_or(method);
        Ok(client(id, reply.text("client_secret"), method))
    }

    pub(super) async fn tokens(&self, grant: &[(&str, &str)]) -> Result<Tokens, Refusal> {
        let (who, asked) = ("the token endpoint", now());
        let reply = self.post(who, &self.token_endpoint, grant).await?;
        let is_final = matches!(reply.text("error"), Some("invalid_grant" | "invalid_client"));
        reply.require_success(who).map_err(|error| Refusal { error, is_final })?;
        // It is bound for a header.
        let access =
            reply.text("access_token").filter(|it| it.chars().all(|c| c.is_ascii_graphic()));
        let access = access.ok_or_else(|| fault(format!("{who} sent no usable `access_token`")))?;
        if !reply.text("token_type").is_some_and(|kind| kind.eq_ignore_ascii_case("bearer")) {
            return Err(fault(format!("{who} sent a `token_type` other than Bearer")).into());
        }
        // Some servers send the number as a string, or 0 for a token that does not expire.
        let life = reply.body.get("expires_in");
        let life = life.and_then(|it| it.as_u64().or_else(|| it.as_str()?.parse().ok()));
        let life = life.filter(|life| *life > 0);
        Ok(Tokens {
            access: access.to_owned(),
            refresh: reply.text("refresh_token").map(str::to_owned),
            refresh_at: life.map(|life| asked.saturating_add(life - MARGIN.min(life / 2))),
            expires_at: life.map(|life| asked.saturating_add(life)),
        })
    }

    /// RFC 7009.
    pub(super) async fn revoke(&self, tokens: &Tokens) -> Result<(), Error> {
        let endpoint = (self.revocation_endpoint.as_deref())
            .ok_or_else(|| fault("the authorization server has no revocation endpoint"))?;
        let who = "the revocation endpoint";
        for token in tokens.refresh.iter().chain([&tokens.access]) {
            self.post(who, endpoint, &[("token", token.as_str())]).await?.require_success(who)?;
        }
        Ok(())
    }

    async fn post(&self, who: &str, url: &str, fields: &[(&str, &str)]) -> Result<Reply, Error> {
        let url = secure_url(url).ok_or_else(|| fault(format!("{who} is not https")))?;
        let (mut request, mut fields) = (fetch::request(Method::POST, &url)?, fields.to_vec());
        match self.secret.as_deref() {
            Some(secret) if !self.posts_secret => {
                let encode = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
                request = request.basic_auth(encode(&self.id), Some(encode(secret)));
            }
            secret => {
                fields.push(("client_id", self.id.as_str()));
                fields.extend(secret.map(|secret| ("client_secret", secret)));
            }
        }
        let form = Serializer::new(String::new()).extend_pairs(fields).finish();
        let request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form);
        fetch::json(who, request).await
    }
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
