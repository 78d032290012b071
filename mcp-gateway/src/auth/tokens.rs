//! Tokens that the configuration names one by one.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::{Identity, Surroundings};

/// Only digests are kept, so a comparison takes the same time whatever a token's length.
#[derive(Default)]
pub struct StaticTokens(Vec<([u8; 32], Identity)>);

impl StaticTokens {
    /// Accepts `token` as that user.
    ///
    /// # Errors
    /// With the reason why it cannot be used.
    pub fn add(
        &mut self,
        token: &str,
        user: String,
        tenant: Option<String>,
        roles: Vec<String>,
        surroundings: Surroundings,
    ) -> Result<(), &'static str> {
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("a token must be printable ASCII, with no space or line break");
        }
        if self.find(token).is_some() {
            return Err("this token has the same value as an earlier one");
        }
        let identity = Identity {
            user: Some(user),
            tenant,
            roles: Some(roles),
            surroundings: Some(surroundings),
            ..<_>::default()
        };
        self.0.push((Sha256::digest(token).into(), identity));
        Ok(())
    }

    /// Compares with every token, even after a match.
    pub(super) fn find(&self, token: &str) -> Option<&Identity> {
        let given: [u8; 32] = Sha256::digest(token).into();
        self.0.iter().fold(
            None,
            |found, (digest, identity)| {
                if digest.ct_eq(&given).into() { Some(identity) } else { found }
            },
        )
    }
}
