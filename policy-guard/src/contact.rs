//! When each of a store's hosts last called, which an observer's empty audit log cannot say.

use std::time::SystemTime;

use crate::{
    Clock, Store, StoreError,
    clock::system_time,
    store::{Access, Table},
};

impl Store {
    /// Notes that `host` is calling now. It blocks, and starts no thread.
    ///
    /// # Errors
    /// When the store fails.
    #[doc(hidden)]
    pub fn note_contact(&self, host: &str) -> Result<(), StoreError> {
        let (store, key, now) = (self.clone().blocking(), key(host), Clock::system().now());
        let scope = store.scope(Access::Write, || vec![(Table::Meta, key.clone())]);
        store.transact(scope, |records| records.put(Table::Meta, &key, &now))
    }

    /// When that was last noted.
    ///
    /// # Errors
    /// When the store fails.
    #[doc(hidden)]
    pub fn last_contact(&self, host: &str) -> Result<Option<SystemTime>, StoreError> {
        let mut time = None;
        self.transact(Access::Read, |it| it.get(Table::Meta, &key(host)).map(|it| time = it))?;
        Ok(time.map(system_time))
    }
}

fn key(host: &str) -> String {
    format!("contact/{host}")
}
