//! An issuer of tokens, with a JWKS on loopback.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use axum::{Router, http::StatusCode, routing::get};
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp, jwk::Jwk};
use serde_json::{Value, json};

/// Made with `openssl genpkey` for these tests, and used for nothing else.
const RSA_PRIVATE: &str = include_str!("keys/test-only.pem");
pub(super) const RSA_PUBLIC: &str = include_str!("keys/test-only.pub.pem");

/// PKCS #8, up to the 32 bytes of the key.
const ED25519_HEAD: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
const P256_HEAD: &[u8] =
    b"\x30\x41\x02\x01\x00\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\
                           \x2a\x86\x48\xce\x3d\x03\x01\x07\x04\x27\x30\x25\x02\x01\x01\x04\x20";

pub(super) fn jwt_table(keys: &str) -> String {
    format!("[auth.jwt]\nissuer = 'https://issuer.test'\naudience = 'gavel'\n{keys}\n")
}

/// Good claims with `changes`, in which null removes one.
pub(super) fn claims(changes: Value) -> Value {
    let exp = get_current_timestamp() + 3600;
    let mut claims =
        json!({"iss": "https://issuer.test", "aud": "gavel", "sub": "ana", "exp": exp});
    let fields = claims.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    claims
}

pub(super) struct Signer {
    pub(super) id: String,
    pub(super) algorithm: Algorithm,
    key: EncodingKey,
}

impl Signer {
    pub(super) fn rsa(algorithm: Algorithm) -> Self {
        let key = EncodingKey::from_rsa_pem(RSA_PRIVATE.as_bytes()).unwrap();
        Self { id: "rsa".into(), algorithm, key }
    }

    pub(super) fn p256(seed: u8) -> Self {
        let key = EncodingKey::from_ec_der(&[P256_HEAD, &[seed; 32]].concat());
        Self { id: format!("p256-{seed}"), algorithm: Algorithm::ES256, key }
    }

    pub(super) fn ed25519(seed: u8) -> Self {
        let key = EncodingKey::from_ed_der(&[ED25519_HEAD, &[seed; 32]].concat());
        Self { id: format!("ed-{seed}"), algorithm: Algorithm::EdDSA, key }
    }

    pub(super) fn hmac(secret: &str) -> Self {
        let key = EncodingKey::from_secret(secret.as_bytes()).unwrap();
        Self { id: "rsa".into(), algorithm: Algorithm::HS256, key }
    }

    pub(super) fn sign(&self, changes: Value) -> String {
        self.sign_as("JWT", changes)
    }

    pub(super) fn sign_as(&self, kind: &str, changes: Value) -> String {
        let header = Header {
            kid: Some(self.id.clone()),
            typ: Some(kind.into()),
            ..Header::new(self.algorithm)
        };
        jsonwebtoken::encode(&header, &claims(changes), &self.key).unwrap()
    }

    pub(super) fn token(&self) -> String {
        self.sign(json!({}))
    }
}

pub(super) fn jwks(signers: &[&Signer]) -> String {
    let jwk = |signer: &&Signer| {
        let mut jwk = Jwk::from_encoding_key(&signer.key, signer.algorithm).unwrap();
        jwk.common.key_id = Some(signer.id.clone());
        jwk
    };
    json!({"keys": signers.iter().map(jwk).collect::<Vec<_>>()}).to_string()
}

/// It stops with the test's runtime.
#[derive(Default)]
pub(super) struct Issuer {
    pub(super) url: String,
    reply: Arc<Mutex<(StatusCode, String)>>,
    fetches: Arc<AtomicUsize>,
}

impl Issuer {
    pub(super) async fn start(signers: &[&Signer]) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/jwks", listener.local_addr().unwrap());
        let issuer = Self { url, ..Self::default() };
        issuer.reply(200, jwks(signers));
        let (reply, fetches) = (issuer.reply.clone(), issuer.fetches.clone());
        let serve = move || async move {
            fetches.fetch_add(1, SeqCst);
            reply.lock().unwrap().clone()
        };
        tokio::spawn(axum::serve(listener, Router::new().route("/jwks", get(serve))).into_future());
        issuer
    }

    pub(super) fn reply(&self, status: u16, body: String) {
        *self.reply.lock().unwrap() = (status.try_into().unwrap(), body);
    }

    pub(super) fn fetches(&self) -> usize {
        self.fetches.load(SeqCst)
    }

    pub(super) fn table(&self, more: &str) -> String {
        jwt_table(&format!("jwks_url = '{}'\n{more}", self.url))
    }
}
