//! One key, with the algorithms that it may verify. A token never chooses the kind of key.

use jsonwebtoken::{
    Algorithm, AlgorithmFamily, DecodingKey, DecodingKeyKind,
    jwk::{AlgorithmParameters, EllipticCurve, Jwk, KeyOperations, PublicKeyUse},
};

const MIN_RSA_BYTES: usize = 2048 / 8;
const ED25519_BYTES: usize = 32;

pub(super) struct Key {
    pub(super) id: Option<String>,
    pub(super) decoding: DecodingKey,
    pub(super) algorithms: Vec<Algorithm>,
}

impl Key {
    /// RFC 7518 wants a secret as long as the hash.
    pub(super) fn from_secret(secret: &[u8]) -> Option<Self> {
        let sizes = [(Algorithm::HS256, 32), (Algorithm::HS384, 48), (Algorithm::HS512, 64)];
        let fitting = sizes.into_iter().filter(|(_, bytes)| secret.len() >= *bytes);
        let algorithms: Vec<_> = fitting.map(|(algorithm, _)| algorithm).collect();
        let decoding = DecodingKey::from_secret(secret).ok()?;
        (!algorithms.is_empty()).then_some(Self { id: None, decoding, algorithms })
    }

    pub(super) fn from_pem(pem: &[u8]) -> Option<Self> {
        let readers =
            [DecodingKey::from_rsa_pem, DecodingKey::from_ec_pem, DecodingKey::from_ed_pem];
        let key = readers.iter().find_map(|read| read(pem).ok())?;
        Self::from_jwk(&Jwk::from_decoding_key(&key, None).ok()?)
    }

    /// `None` for a key that is weak, not for signatures, or symmetric and so no longer secret.
    pub(super) fn from_jwk(jwk: &Jwk) -> Option<Self> {
        let common = &jwk.common;
        let signs = common.public_key_use.iter().all(|it| *it == PublicKeyUse::Signature)
            && common.key_operations.iter().all(|it| it.contains(&KeyOperations::Verify));
        let decoding = DecodingKey::from_jwk(jwk).ok()?;
        let mut algorithms = match (&jwk.algorithm, decoding.kind()) {
            (_, DecodingKeyKind::RsaModulusExponent { n, .. })
                if n.iter().skip_while(|byte| **byte == 0).count() >= MIN_RSA_BYTES =>
            {
                AlgorithmFamily::Rsa.algorithms().to_vec()
            }
            (AlgorithmParameters::EllipticCurve(key), _) => match key.curve {
                EllipticCurve::P256 => vec![Algorithm::ES256],
                EllipticCurve::P384 => vec![Algorithm::ES384],
                _ => return None,
            },
            // jsonwebtoken panics on a shorter one.
            (AlgorithmParameters::OctetKeyPair(key), DecodingKeyKind::SecretOrDer(bytes))
                if key.curve == EllipticCurve::Ed25519 && bytes.len() == ED25519_BYTES =>
            {
                vec![Algorithm::EdDSA]
            }
            _ => return None,
        };
        algorithms.retain(|it| common.key_algorithm.iter().all(|only| *only == (*it).into()));
        let id = common.key_id.clone();
        (signs && !algorithms.is_empty()).then_some(Self { id, decoding, algorithms })
    }

    /// A key with no id is tried for any token, and every key for a token that names none.
    pub(super) fn answers_to(&self, id: Option<&str>) -> bool {
        self.id.as_deref().zip(id).is_none_or(|(own, wanted)| own == wanted)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn algorithms(jwk: Value) -> Option<Vec<Algorithm>> {
        Key::from_jwk(&serde_json::from_value(jwk).unwrap()).map(|key| key.algorithms)
    }

    #[test]
    fn only_strong_public_signing_keys_are_used() {
        let rsa = |bytes: usize, key: &str, value: &str| json!({"kty": "RSA", "e": "AQAB", "n": "_".repeat(bytes / 3 * 4), key: value});
        assert_eq!(algorithms(rsa(258, "alg", "PS256")), Some(vec![Algorithm::PS256]));
        assert_eq!(algorithms(rsa(258, "alg", "HS256")), None);
        assert_eq!(algorithms(rsa(258, "use", "enc")), None);
        assert_eq!(algorithms(rsa(129, "use", "sig")), None);
        assert_eq!(algorithms(json!({"kty": "oct", "k": "_".repeat(64)})), None);
        assert_eq!(algorithms(json!({"kty": "OKP", "crv": "Ed25519", "x": "AAAA"})), None);
    }
}
