//! Where a guard keeps what outlives a call.

mod backend;
mod error;
mod memory;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use siphasher::sip::SipHasher13;

use self::backend::Backend;
pub(crate) use self::backend::{Access, Table, Transaction};
pub use self::error::StoreError;
use crate::Inventory;

/// Holds the inventory. Clones are cheap and share everything.
#[derive(Clone)]
pub struct Store {
    backend: Arc<dyn Backend>,
    hash_key: HashKey,
}

/// One for each store, so that the sketches of several processes can be merged.
type HashKey = [u64; 2];

fn new_hash_key() -> HashKey {
    let random = RandomState::new();
    [random.hash_one(0), random.hash_one(1)]
}

impl Store {
    /// A store that lasts as long as its last clone.
    pub fn memory() -> Self {
        Self { backend: Arc::new(memory::Memory::default()), hash_key: new_hash_key() }
    }

    /// Opens the SQLite store at `path`, creating it and its folders, private to this user, if
    /// need be. Several processes may use it at once.
    ///
    /// # Errors
    /// When it cannot be opened. A file that is not a store, or is from a newer version, is
    /// left as it was.
    #[cfg(feature = "sqlite")]
    pub fn sqlite(path: impl AsRef<std::path::Path>) -> Result<Self, StoreError> {
        sqlite::open(path.as_ref(), sqlite::IfMissing::Create)
    }

    /// Like [`sqlite`](Self::sqlite), but creates no store.
    ///
    /// # Errors
    /// Also [`StoreError::Missing`].
    #[cfg(feature = "sqlite")]
    pub fn sqlite_existing(path: impl AsRef<std::path::Path>) -> Result<Self, StoreError> {
        sqlite::open(path.as_ref(), sqlite::IfMissing::Refuse)
    }

    /// Reads all that has been flushed to the store. This blocks.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn inventory(&self) -> Result<Inventory, StoreError> {
        let mut inventory = Inventory::default();
        self.transact(Access::Read, |records| {
            inventory = crate::inventory::read(records)?;
            Ok(())
        })?;
        Ok(inventory)
    }

    /// Runs `work` on one state of the store, and keeps its writes only if it succeeds.
    pub(crate) fn transact(
        &self,
        access: Access,
        mut work: impl FnMut(&mut dyn Transaction) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        self.backend.transact(access, &mut work)
    }

    pub(crate) fn hasher(&self) -> SipHasher13 {
        let [first, second] = self.hash_key;
        SipHasher13::new_with_keys(first, second)
    }
}

/// Shows neither the key nor the contents.
impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}
