//! Where a guard keeps what outlives a call.

mod backend;
mod connection;
mod error;
mod keys;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(test)]
mod tests;
mod worker;

use std::{fmt, sync::Arc};

use futures_channel::oneshot;
use hmac::Hmac;
use sha2::Sha256;
use siphasher::sip::SipHasher13;

pub(crate) use self::backend::{Access, Table, Transaction};
pub use self::error::StoreError;
use self::{
    connection::Connection,
    keys::Keys,
    memory::Memory,
    worker::{Submitted, Worker},
};
use crate::Inventory;

/// Of the tables, keys and records, in every backend. `docs/store.md` says when it must go up.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
const FORMAT_VERSION: i32 = 1;

/// Holds approvals, the totals of limits, the audit log and the inventory.
///
/// Clones are cheap and share everything. Dropping the last one waits for what is still to be
/// written.
#[derive(Clone)]
pub struct Store(Arc<Handle>);

struct Handle {
    connection: Arc<Connection>,
    /// A store in memory never waits, so it has none.
    worker: Option<Worker>,
    hasher: SipHasher13,
    mac: Hmac<Sha256>,
    instance: String,
}

#[cfg(any(feature = "sqlite", feature = "postgres"))]
#[derive(Clone, Copy, PartialEq)]
enum IfMissing {
    Create,
    Refuse,
}

impl Store {
    /// A store that lasts as long as its last clone.
    pub fn memory() -> Self {
        let (memory, keys) = match Keys::random() {
            Ok(keys) => (Memory::default(), keys),
            Err(error) => (Memory::refusing(&error), Keys::default()),
        };
        Self::new(Connection::new(memory), None, &keys, crate::ids::fresh())
    }

    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    fn durable(
        backend: impl backend::Backend + 'static,
        keys: &Keys,
        instance: String,
    ) -> Result<Self, StoreError> {
        let connection = Connection::new(backend);
        let worker = Worker::start(Arc::clone(&connection))?;
        Ok(Self::new(connection, Some(worker), keys, instance))
    }

    fn new(
        connection: Arc<Connection>,
        worker: Option<Worker>,
        keys: &Keys,
        instance: String,
    ) -> Self {
        Self(Arc::new(Handle {
            connection,
            worker,
            hasher: keys.hasher(),
            mac: keys.mac(),
            instance,
        }))
    }

    /// Opens the SQLite store at `path`, creating it and its folders, private to this user, if
    /// need be. Several processes may use it at once.
    ///
    /// # Errors
    /// When it cannot be opened. A file that is not a store, or is from a newer version, is
    /// left as it was.
    #[cfg(feature = "sqlite")]
    pub fn sqlite(path: impl AsRef<std::path::Path>) -> Result<Self, StoreError> {
        sqlite::open(path.as_ref(), IfMissing::Create)
    }

    /// Like [`sqlite`](Self::sqlite), but creates no store.
    ///
    /// # Errors
    /// Also [`StoreError::Missing`].
    #[cfg(feature = "sqlite")]
    pub fn sqlite_existing(path: impl AsRef<std::path::Path>) -> Result<Self, StoreError> {
        sqlite::open(path.as_ref(), IfMissing::Refuse)
    }

    /// Connects to the PostgreSQL store at `url`, such as `postgres://user:password@host/database`,
    /// and creates its tables if need be. Replicas may share it. It reconnects by itself.
    ///
    /// TLS is required unless the host is this machine or `sslmode` says otherwise. The server's
    /// certificate is always checked, against `sslrootcert` or else the system's authorities.
    /// This blocks, for some seconds at most, and needs no runtime.
    ///
    /// # Errors
    /// When it cannot be opened. A store from a newer version is left as it was. No error holds
    /// the password.
    #[cfg(feature = "postgres")]
    pub fn postgres(url: &str) -> Result<Self, StoreError> {
        postgres::open(url, IfMissing::Create)
    }

    /// Like [`postgres`](Self::postgres), but creates no store.
    ///
    /// # Errors
    /// Also [`StoreError::Missing`].
    #[cfg(feature = "postgres")]
    pub fn postgres_existing(url: &str) -> Result<Self, StoreError> {
        postgres::open(url, IfMissing::Refuse)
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

    /// Makes one small read, for a health check.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub async fn ping(&self) -> Result<(), StoreError> {
        self.submit(Access::Read, |records| records.get_text(Table::Meta, "ping").map(drop)).await
    }

    /// Runs `work` on one state of the store, and keeps its writes only if it succeeds.
    pub(crate) fn transact(
        &self,
        access: Access,
        mut work: impl FnMut(&mut dyn Transaction) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        self.0.connection.transact(access, &mut work).map_err(|failure| failure.error)
    }

    /// Like [`transact`](Self::transact), but waits without blocking, on any executor. The work
    /// is under way once this returns, whether or not the future is polled.
    pub(crate) fn submit<T, W>(
        &self,
        access: Access,
        work: W,
    ) -> impl Future<Output = Result<T, StoreError>> + Send + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&mut dyn Transaction) -> Result<T, StoreError> + Send + 'static,
    {
        let mut task = worker::Task::new(work);
        let mut run = |records: &mut dyn Transaction| task.run(records);
        let inline = match &self.0.worker {
            None => Ok(self.transact(access, run)),
            Some(worker) => self.0.connection.try_transact(access, &mut run).ok_or(worker),
        };
        let finished = match inline {
            Ok(committed) => Ok(task.finish(committed)),
            Err(worker) => {
                let (reply, answer) = oneshot::channel();
                worker.submit(access, Box::new(Submitted { task, reply }));
                Err(answer)
            }
        };
        async move {
            match finished {
                Ok(result) => result,
                Err(answer) => answer.await.unwrap_or_else(|_| Err(worker::stopped())),
            }
        }
    }

    /// Writes soon, after all that was submitted before, and again while the store is down.
    /// A commit can succeed unacknowledged, so `work` must be harmless to repeat.
    pub(crate) fn post(
        &self,
        work: impl Fn(&mut dyn Transaction) -> Result<(), StoreError> + Send + 'static,
    ) {
        match &self.0.worker {
            Some(worker) => worker.post(Box::new(work)),
            None => {
                self.transact(Access::Write, work).unwrap_or_else(|it| worker::warn_lost(1, &it))
            }
        }
    }

    /// Blocks until what was posted is written, or one try has failed.
    pub(crate) fn drain(&self) -> Result<(), StoreError> {
        self.0.worker.as_ref().map_or(Ok(()), Worker::drain)
    }

    pub(crate) fn hasher(&self) -> SipHasher13 {
        self.0.hasher
    }

    /// Keyed with the secret that all of the store's processes share.
    pub(crate) fn mac(&self) -> Hmac<Sha256> {
        self.0.mac.clone()
    }

    pub(crate) fn is_durable(&self) -> bool {
        self.0.worker.is_some()
    }

    /// Names this handle and its clones among all that ever open the store.
    pub(crate) fn instance(&self) -> &str {
        &self.0.instance
    }

    /// Whether that handle is still open in some process. Not to be called in a transaction.
    pub(crate) fn is_alive(&self, instance: &str) -> Result<bool, StoreError> {
        Ok(instance == self.instance() || self.0.connection.is_alive(instance)?)
    }
}

/// Shows neither the key nor the contents.
impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}
