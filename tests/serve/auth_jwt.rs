//! JWTs: which are accepted, what they tell the policy, and keys that change.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, get_current_timestamp};
use reqwest::Method;
use serde_json::json;

use super::auth_issuer::{Issuer, RSA_PUBLIC, Signer, claims, jwks, jwt_table};
use super::http_site::{SECRET, Site, answer, eventually, status};

#[tokio::test]
async fn a_bad_token_is_refused_and_reaches_no_upstream() {
    let (rsa, ed) = (Signer::rsa(Algorithm::RS256), Signer::ed25519(1));
    let issuer = Issuer::start(&[&rsa, &ed]).await;
    let site = Site::new(&issuer.table("algorithms = ['RS256', 'RS384']"));
    let gateway = site.start().await;
    let now = get_current_timestamp();
    let part = |value: serde_json::Value| BASE64_URL_SAFE_NO_PAD.encode(value.to_string());
    let unsigned = |alg| format!("{}.{}.", part(json!({"alg": alg})), part(claims(json!({}))));
    let good = rsa.token();
    let parts: Vec<_> = good.split('.').collect();
    let altered = [parts[0], &part(claims(json!({"sub": "root"}))), parts[2]].join(".");

    for (token, reason) in [
        (rsa.sign(json!({"exp": now - 1})), "has expired"),
        (rsa.sign(json!({"exp": now - 3600})), "has expired"),
        (rsa.sign(json!({"nbf": now + 3000})), "not valid yet"),
        (rsa.sign(json!({"aud": "other"})), "another audience"),
        (rsa.sign(json!({"aud": []})), "another audience"),
        (rsa.sign(json!({"iss": "https://other.test"})), "another issuer"),
        (rsa.sign(json!({"exp": null})), "is missing"),
        (rsa.sign(json!({"aud": null})), "is missing"),
        (rsa.sign(json!({"iss": null})), "is missing"),
        (rsa.sign(json!({"nbf": "later"})), "malformed"),
        (rsa.sign(json!({"sub": null})), "names no user"),
        (rsa.sign(json!({"roles": {"admin": true}})), "roles claim"),
        (rsa.sign(json!({"tenant": 7})), "tenant claim"),
        (rsa.sign(json!({"pad": "x".repeat(20_000)})), "16 KiB"),
        (rsa.sign(json!({"typ": "ID"})), "not an access token"),
        (rsa.sign(json!({"typ": "Refresh"})), "not an access token"),
        (rsa.sign_as("logout+jwt", json!({})), "not an access token"),
        (rsa.sign(json!({"cnf": {"jkt": "thumbprint"}})), "bound to a key"),
        (unsigned("none"), "not a signed JWT"),
        (unsigned("RS256"), "known key"),
        (altered, "known key"),
        (Signer::hmac(RSA_PUBLIC).token(), "algorithm"),
        (ed.token(), "algorithm"),
        // The JWKS says that this key is for RS256.
        (Signer::rsa(Algorithm::RS384).token(), "known key"),
        ("nonsense".to_owned(), "not a signed JWT"),
    ] {
        let response = gateway.echo(&token).send().await.unwrap();
        assert_eq!(response.status(), 401, "{reason}");
        let challenge = response.headers()["www-authenticate"].to_str().unwrap();
        assert!(
            challenge.contains("invalid_token") && challenge.contains(reason),
            "{reason}: {challenge}"
        );
        assert!(!gateway.log().contains(&token));
    }
    assert_eq!(status(gateway.echo(&rsa.sign(json!({"aud": ["other", "gavel"]})))).await, 200);
    assert_eq!(gateway.calls_upstream(&good).await, ["echo"]);
    for kind in ["at+jwt", "application/AT+JWT"] {
        assert_eq!(status(gateway.echo(&rsa.sign_as(kind, json!({"typ": "Bearer"})))).await, 200);
    }
}

#[tokio::test]
async fn each_source_of_keys_accepts_only_its_own() {
    let signers = [
        Signer::rsa(Algorithm::PS256),
        Signer::hmac(SECRET),
        Signer::p256(1),
        Signer::hmac(RSA_PUBLIC),
    ];
    for (keys, expected) in [
        ("key_file = 'key.pem'", [200, 401, 401, 401]),
        ("secret_env = 'SECRET'", [401, 200, 401, 401]),
        ("jwks_file = 'jwks.json'", [401, 401, 200, 401]),
    ] {
        let site = Site::new(&jwt_table(keys));
        site.write("key.pem", RSA_PUBLIC);
        site.write("jwks.json", &jwks(&[&signers[2]]));
        let gateway = site.start().await;
        for (signer, expected) in signers.iter().zip(expected) {
            let found = status(gateway.echo(&signer.token())).await;
            assert_eq!(found, expected, "{keys} {:?}", signer.algorithm);
        }
    }
}

#[tokio::test]
async fn claims_reach_the_policy_and_a_missing_one_loosens_nothing() {
    let names = "claims = { user = 'email', tenant = 'org.id', roles = 'realm.roles' }";
    let site = Site::new(&jwt_table(&format!("secret_env = 'SECRET'\n{names}")));
    let allow = "allow t.echo where user = ana and tenant = acme and claims.plan = pro";
    site.write("a.policy", &format!("{allow}\ndeny t.echo where any roles = intern"));
    let gateway = site.start().await;
    for (roles, tenant, plan, runs) in [
        (json!(["dev"]), "acme", "pro", true),
        (json!("dev ops"), "acme", "pro", true),
        (json!("dev intern"), "acme", "pro", false),
        (json!(null), "acme", "pro", false),
        (json!(["dev"]), "zeta", "pro", false),
        (json!(["dev"]), "acme", "free", false),
    ] {
        let claims = json!({"sub": "1", "email": "ana", "org": {"id": tenant}, "realm": {"roles": roles}, "plan": plan});
        let response =
            gateway.echo(&Signer::hmac(SECRET).sign(claims.clone())).send().await.unwrap();
        let answer = answer(response).await;
        assert_eq!(answer["result"]["structuredContent"].is_object(), runs, "{claims} {answer}");
    }
}

#[tokio::test]
async fn a_new_key_works_at_once_and_unknown_ones_do_not_flood_the_issuer() {
    let (old, new) = (Signer::ed25519(1), Signer::ed25519(2));
    let issuer = Issuer::start(&[&old]).await;
    let site = Site::new(&issuer.table(""));
    let gateway = site.start().await;
    assert_eq!(status(gateway.echo(&old.token())).await, 200);
    issuer.reply(200, jwks(&[&new]));
    assert_eq!(status(gateway.echo(&new.token())).await, 200);
    assert_eq!(issuer.fetches(), 2);

    let started = std::time::Instant::now();
    for _ in 0..20 {
        assert_eq!(status(gateway.echo(&old.token())).await, 401);
    }
    assert!(issuer.fetches() as u64 <= 3 + started.elapsed().as_secs() / 10);
}

#[tokio::test]
async fn a_removed_key_stops_working_and_so_do_keys_that_cannot_be_refreshed() {
    let signer = Signer::ed25519(1);
    let issuer = Issuer::start(&[&signer]).await;
    let site = Site::new(&issuer.table("jwks_refresh = '100ms'"));
    let gateway = site.start().await;
    let (token, keys) = (signer.token(), jwks(&[&signer]));
    for (code, body, expected) in [
        (200, jwks(&[]), 401),
        (500, keys.clone(), 503),
        (307, keys.clone(), 503),
        (200, keys.clone() + &" ".repeat(1 << 20), 503),
    ] {
        issuer.reply(200, keys.clone());
        eventually(async || status(gateway.echo(&token)).await == 200).await;
        issuer.reply(code, body);
        eventually(async || status(gateway.echo(&token)).await == expected).await;
    }
    gateway.logs("the JWKS has no usable signing key").await;
    gateway.logs("the JWKS's URL redirects").await;
    gateway.logs("the JWKS is larger than 1 MiB").await;
}

#[tokio::test]
async fn a_stream_ends_with_its_token_and_the_session_goes_on_with_the_next() {
    let signer = Signer::hmac(SECRET);
    let site = Site::new(&jwt_table("secret_env = 'SECRET'"));
    let gateway = site.start().await;
    let session = gateway.open_session(&signer.token()).await;
    let exp = get_current_timestamp() + 4;
    let brief = signer.sign(json!({"exp": exp}));
    let stream = gateway.in_session(Method::GET, &brief, &session).send().await.unwrap();
    stream.error_for_status().unwrap().text().await.unwrap();
    assert!(get_current_timestamp() >= exp);
    assert_eq!(status(gateway.in_session(Method::GET, &brief, &session)).await, 401);
    assert_eq!(status(gateway.in_session(Method::GET, &signer.token(), &session)).await, 200);
}

#[tokio::test]
async fn the_challenge_leads_to_the_metadata() {
    let jwt = jwt_table("secret_env = 'SECRET'\nscopes_supported = ['mcp']");
    let site = Site::new(&format!("public_url = 'https://mcp.test/team/mcp'\n{jwt}"));
    let gateway = site.start().await;
    let response = gateway.echo("").send().await.unwrap();
    let path = "/.well-known/oauth-protected-resource/team/mcp";
    assert_eq!(response.status(), 401);
    assert_eq!(
        response.headers()["www-authenticate"],
        format!("Bearer resource_metadata=\"https://mcp.test{path}\", scope=\"mcp\"")
    );
    let expected = json!({
        "resource": "https://mcp.test/team/mcp",
        "authorization_servers": ["https://issuer.test"],
        "bearer_methods_supported": ["header"],
        "scopes_supported": ["mcp"],
    });
    assert_eq!(answer(gateway.get(path).send().await.unwrap()).await, expected);
}

/// "ran", or why not, for each change to a good token's claims.
async fn outcomes<const N: usize>(
    settings: &str,
    policy: &str,
    changes: [serde_json::Value; N],
) -> Vec<String> {
    let site = Site::new(&jwt_table(&format!("secret_env = 'SECRET'\n{settings}")));
    site.write("a.policy", policy);
    let (gateway, mut outcomes) = (site.start().await, Vec::new());
    for changes in changes {
        let response = gateway.echo(&Signer::hmac(SECRET).sign(changes)).send().await.unwrap();
        outcomes.push(match response.status().as_u16() {
            200 => {
                crate::desk::refusal(&answer(response).await).as_str().unwrap_or("ran").to_owned()
            }
            status => status.to_string(),
        });
    }
    outcomes
}

#[tokio::test]
async fn a_scope_is_found_among_others_in_either_claim() {
    let policy = "allow t.*\ndeny t.* where any claims.scopes = \"mcp:readonly\"";
    let tokens = [
        json!({"scope": "openid mcp:write"}),
        json!({"scope": "openid mcp:readonly"}),
        json!({"scp": ["openid", "mcp:readonly"]}),
        json!({"scp": "mcp:readonly x", "scopes": ["y"]}),
        json!({"scopes": "openid mcp:readonly"}),
        json!({"scope": 7}),
        json!({}),
    ];
    assert_eq!(
        outcomes("", policy, tokens).await,
        ["ran", "denied", "denied", "denied", "denied", "denied", "denied"]
    );
}

#[tokio::test]
async fn each_issuers_layout_is_reached_by_a_setting() {
    let policy = "allow t.* where any roles = dev";
    let keycloak =
        ["dev", "ops"].map(|it| json!({"resource_access": {"mcp.test": {"roles": [it]}}}));
    let setting = "claims.roles = ['resource_access', 'mcp.test', 'roles']";
    assert_eq!(outcomes(setting, policy, keycloak).await, ["ran", "denied"]);

    let zitadel = ["dev", "ops"]
        .map(|it| json!({"urn:zitadel:iam:org:project:roles": {it: {"1": "acme.test"}}}));
    let setting = "claims = { roles = 'urn:zitadel:iam:org:project:roles', roles_are_keys = true }";
    assert_eq!(outcomes(setting, policy, zitadel).await, ["ran", "denied"]);

    let cognito = [
        (None, Some("gavel")),
        (None, Some("other")),
        (Some("gavel"), None),
        (Some("other"), Some("gavel")),
    ];
    let cognito =
        cognito.map(|(aud, id)| json!({"aud": aud, "client_id": id, "cognito:groups": ["dev"]}));
    let setting = "audience_claim = 'client_id'\nclaims.roles = 'cognito:groups'";
    assert_eq!(outcomes(setting, policy, cognito).await, ["ran", "401", "401", "401"]);
}
