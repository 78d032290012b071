//! Finds who issues a server's tokens (RFC 9728), and that issuer's endpoints (RFC 8414).

use reqwest::{Method, StatusCode, header::ACCEPT};
use serde_json::{Value, json};
use url::Url;

use super::{
    challenge::Challenge,
    fetch::{self, Reply, fault},
};
use crate::{
    error::Error,
    http_client::{is_loopback, secure_url},
};

const SERVER: &str = "the MCP server";

pub(super) struct Discovered {
    /// What the tokens are to be for.
    pub(super) resource: String,
    /// Those that the server suggests.
    pub(super) scopes: Vec<String>,
    pub(super) issuer: Issuer,
}

pub(super) struct Issuer {
    pub(super) name: String,
    pub(super) authorization_endpoint: Url,
    pub(super) token_endpoint: Url,
    pub(super) registration_endpoint: Option<Url>,
    pub(super) revocation_endpoint: Option<Url>,
    pub(super) auth_methods: Vec<String>,
    /// Whether it puts `iss` in every redirect.
    pub(super) names_itself: bool,
    pub(super) offers_offline_access: bool,
}

pub(super) async fn discover(server: &Url) -> Result<Discovered, Error> {
    let challenge = challenge(server).await?;
    let places = match &challenge.resource_metadata {
        Some(named) => vec![trusted(named, server, "resource_metadata")?],
        None => [server.path(), ""]
            .map(|path| at(server, &format!("/.well-known/oauth-protected-resource{path}")))
            .into(),
    };
    let mut scopes = challenge.scopes;
    let (resource, issuer) = match first_found(SERVER, places, "resource").await? {
        Some(metadata) => {
            let resource = metadata.text("resource").filter(|it| covers(it, server));
            let resource = resource.ok_or_else(|| {
                fault("the MCP server's metadata is for another `resource` than its URL")
            })?;
            let issuer = metadata.list("authorization_servers").into_iter().next();
            let issuer = issuer
                .ok_or_else(|| fault("the MCP server's metadata names no authorization server"))?;
            if scopes.is_empty() {
                scopes = metadata.list("scopes_supported");
            }
            (resource.to_owned(), issuer)
        }
        None if challenge.resource_metadata.is_some() => {
            return Err(fault("the MCP server's metadata is not where it says"));
        }
        // In revision 2025-03-26, a server is its own issuer.
        None => (at(server, server.path()).into(), server.origin().ascii_serialization()),
    };
    Ok(Discovered { resource, scopes, issuer: describe(&issuer, server).await? })
}

/// Some servers let anyone `initialize`, which would also leave a session open. One on HTTP+SSE
/// takes only a GET.
async fn challenge(server: &Url) -> Result<Challenge, Error> {
    let list = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" });
    let post = fetch::request(Method::POST, server)?.json(&list);
    for request in [post, fetch::request(Method::GET, server)?] {
        let request = request.header(ACCEPT, "application/json, text/event-stream");
        let response = fetch::send(SERVER, request).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            return Ok(Challenge::read(response.headers()));
        }
    }
    Ok(Challenge::default())
}

async fn describe(issuer: &str, server: &Url) -> Result<Issuer, Error> {
    let url = trusted(issuer, server, "authorization_servers")?;
    let path = url.path().trim_end_matches('/');
    let places = [
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
        format!("{path}/.well-known/openid-configuration"),
    ];
    let places = places.iter().map(|path| at(&url, path)).collect();
    let metadata = first_found("the authorization server", places, "issuer").await?;
    let metadata = metadata.ok_or_else(|| {
        fault("no authorization server's metadata was found: does this MCP server use OAuth?")
    })?;
    let is_same = |name: &&str| name.trim_end_matches('/') == issuer.trim_end_matches('/');
    let name = (metadata.text("issuer").filter(is_same))
        .ok_or_else(|| fault("the authorization server's metadata is for another `issuer`"))?;
    let lists = |field, item: &str| metadata.list(field).iter().any(|it| it == item);
    if !lists("code_challenge_methods_supported", "S256") {
        return Err(fault(
            "the authorization server does not offer PKCE with S256, as MCP requires",
        ));
    }
    let optional = |field| metadata.text(field).map(|it| trusted(it, server, field)).transpose();
    let required = |field| {
        optional(field)?.ok_or_else(|| fault(format!("the authorization server has no `{field}`")))
    };
    Ok(Issuer {
        name: name.to_owned(),
        authorization_endpoint: required("authorization_endpoint")?,
        token_endpoint: required("token_endpoint")?,
        registration_endpoint: optional("registration_endpoint")?,
        revocation_endpoint: optional("revocation_endpoint")?,
        auth_methods: metadata.list("token_endpoint_auth_methods_supported"),
        names_itself: metadata.body.get("authorization_response_iss_parameter_supported")
            == Some(&Value::Bool(true)),
        offers_offline_access: lists("scopes_supported", "offline_access"),
    })
}

/// Some sites answer any path with 200, so a document counts only if it has `field`.
async fn first_found(who: &str, mut places: Vec<Url>, field: &str) -> Result<Option<Reply>, Error> {
    places.dedup();
    for place in places {
        let reply = fetch::json(who, fetch::request(Method::GET, &place)?).await?;
        if reply.status == 200 && reply.text(field).is_some() {
            return Ok(Some(reply));
        }
    }
    Ok(None)
}

/// A remote server must not send gavel, or the browser, to this machine's own services.
fn trusted(text: &str, server: &Url, field: &str) -> Result<Url, Error> {
    let url = secure_url(text).filter(|url| is_loopback(server) || !is_loopback(url));
    url.ok_or_else(|| {
        fault(format!("`{field}` must be https, and only a local server may name a local address"))
    })
}

fn at(origin: &Url, path: &str) -> Url {
    let mut url = origin.clone();
    url.set_path(path.trim_end_matches('/'));
    url.set_query(None);
    url
}

/// Otherwise one server could have a token issued to it that is meant for another.
fn covers(resource: &str, server: &Url) -> bool {
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    Url::parse(resource)
        .is_ok_and(|it| it.origin() == server.origin() && folder(server).starts_with(&folder(&it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_names_only_itself_and_secure_addresses() {
        let server = Url::parse("https://a.test/team/mcp").unwrap();
        for resource in ["https://a.test", "https://a.test/team", "https://a.test/team/mcp/"] {
            assert!(covers(resource, &server), "{resource}");
        }
        for resource in ["https://b.test", "https://a.test:1", "https://a.test/te", "a.test"] {
            assert!(!covers(resource, &server), "{resource}");
        }
        assert!(trusted("https://id.test", &server, "field").is_ok());
        for url in ["http://id.test", "http://127.0.0.1", "https://localhost", "file:///a"] {
            assert!(trusted(url, &server, "field").is_err(), "{url}");
        }
    }
}
