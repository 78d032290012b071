//! The keys that are made with a store and shared by its processes.

use hmac::{Hmac, Mac, digest::Key};
use sha2::Sha256;
use siphasher::sip::SipHasher13;

use super::StoreError;

#[derive(Default)]
pub(super) struct Keys {
    /// For sketches, so that those of several processes can be merged.
    hash: [u64; 2],
    /// For the digests of calls.
    secret: [u8; 32],
}

impl Keys {
    pub(super) fn random() -> Result<Self, StoreError> {
        let draw = || {
            let mut secret = [0; 32];
            getrandom::fill(&mut secret)?;
            Ok(Self { hash: [getrandom::u64()?, getrandom::u64()?], secret })
        };
        draw().map_err(|error: getrandom::Error| {
            StoreError::Failed(format!("the system gave no random bytes for its keys: {error}"))
        })
    }

    pub(super) fn hasher(&self) -> SipHasher13 {
        let [first, second] = self.hash;
        SipHasher13::new_with_keys(first, second)
    }

    pub(super) fn mac(&self) -> Hmac<Sha256> {
        // HMAC pads a short key with zeros too; a whole block needs no fallible constructor.
        let mut block = Key::<Hmac<Sha256>>::default();
        block.iter_mut().zip(self.secret).for_each(|(to, from)| *to = from);
        Hmac::new(&block)
    }
}

#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod saved {
    use super::Keys;
    use crate::store::{StoreError, Table, Transaction};

    const HASH_KEY: &str = "hash key";
    const SECRET: &str = "secret";

    impl Keys {
        /// Every store has a hash key, even one from before there were secrets.
        #[cfg(feature = "sqlite")]
        pub(in crate::store) fn are_begun(
            records: &mut dyn Transaction,
        ) -> Result<bool, StoreError> {
            Ok(records.get_text(Table::Meta, HASH_KEY)?.is_some())
        }

        pub(in crate::store) fn read(
            records: &mut dyn Transaction,
        ) -> Result<Option<Self>, StoreError> {
            let hash = records.get(Table::Meta, HASH_KEY)?;
            let secret = records.get(Table::Meta, SECRET)?;
            Ok(hash.zip(secret).map(|(hash, secret)| Self { hash, secret }))
        }

        /// Reads the keys, and saves a new one for each that is missing.
        pub(in crate::store) fn complete(
            records: &mut dyn Transaction,
        ) -> Result<Self, StoreError> {
            let fresh = Self::random()?;
            let hash = records.get(Table::Meta, HASH_KEY)?.unwrap_or(fresh.hash);
            let secret = records.get(Table::Meta, SECRET)?.unwrap_or(fresh.secret);
            records.put(Table::Meta, HASH_KEY, &hash)?;
            records.put(Table::Meta, SECRET, &secret)?;
            Ok(Self { hash, secret })
        }
    }
}
