//! RFC 9728: tells a client where to get a token.

use axum::{
    Extension, Json,
    extract::State,
    http::{StatusCode, Uri},
};
use serde_json::{Map, Value, json};

use super::{refusal::Refusal, settings::Live, site::Resource};
use crate::auth::{Auth, Rejection};

pub(super) const PATH: &str = "/.well-known/oauth-protected-resource";

pub(super) async fn document(
    State(live): State<Live>,
    Extension(resource): Extension<Resource>,
    uri: Uri,
) -> Result<Json<Map<String, Value>>, StatusCode> {
    let settings = live.borrow().clone();
    let is_ours = uri.path() == PATH || uri.path() == path(&resource);
    let auth = settings.auth.as_ref().filter(|_| is_ours).ok_or(StatusCode::NOT_FOUND)?;
    let mut document = Map::new();
    document.insert("resource".into(), json!(resource.0.as_str()));
    document.insert("bearer_methods_supported".into(), json!(["header"]));
    if let Some(jwt) = &auth.jwt {
        document.insert("authorization_servers".into(), json!([jwt.issuer]));
        if !jwt.scopes_supported.is_empty() {
            document.insert("scopes_supported".into(), json!(jwt.scopes_supported));
        }
    }
    Ok(Json(document))
}

fn path(Resource(url): &Resource) -> String {
    format!("{PATH}{}", url.path().trim_end_matches('/'))
}

pub(super) fn challenge(resource: &Resource, auth: Option<&Auth>, rejection: Rejection) -> Refusal {
    let origin = resource.0.origin().ascii_serialization();
    let mut header = format!("Bearer resource_metadata=\"{origin}{}\"", path(resource));
    let fits =
        |scope: &&str| scope.bytes().all(|it| it.is_ascii_graphic() && !b"\"\\".contains(&it));
    let scopes = auth.iter().flat_map(|it| &it.jwt).flat_map(|it| &it.scopes_supported);
    let scopes = Vec::from_iter(scopes.map(String::as_str).filter(fits)).join(" ");
    if !scopes.is_empty() {
        header += &format!(", scope=\"{scopes}\"");
    }
    match rejection {
        Rejection::Missing => Refusal::Token { header, reason: "a bearer token is needed" },
        Rejection::Invalid(reason) => Refusal::Token {
            header: format!("{header}, error=\"invalid_token\", error_description=\"{reason}\""),
            reason,
        },
        Rejection::NoKeys => Refusal::Unavailable("the keys that verify tokens cannot be fetched"),
    }
}
