//! Where a guard keeps what outlives a call.

mod backend;
mod connection;
mod directory;
mod error;
mod keys;
#[cfg(feature = "local")]
pub mod local;
mod memory;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod migration;
#[cfg(feature = "postgres")]
mod postgres;
pub(crate) mod search;
#[cfg(feature = "sqlite")]
mod sqlite;
mod taken;
#[cfg(test)]
mod tests;
mod worker;

use std::{
    fmt,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use futures_channel::oneshot;
use hmac::Hmac;
use sha2::Sha256;
use siphasher::sip::SipHasher13;

pub(crate) use self::{
    backend::{AUDIT_HEAD, Access, Key, Scope, Table, Transaction, decode},
    directory::Directory,
    taken::Taken,
};
use self::{
    connection::Connection,
    keys::Keys,
    memory::Memory,
    worker::{Submitted, Worker},
};
pub use self::{directory::Listing, error::StoreError};

/// Holds approvals, the totals of limits, the audit log and the inventory.
///
/// Clones are cheap and share everything. Dropping the last one waits for what is still to be
/// written.
#[derive(Clone)]
pub struct Store {
    handle: Arc<Handle>,
    /// This clone waits on its caller's thread, and starts no other.
    is_blocking: bool,
    pub(crate) directory: Option<Directory>,
}

struct Handle {
    connection: Arc<Connection>,
    is_durable: bool,
    /// In a store whose writes run at once: whether this handle has queued audit entries lately.
    has_queued: Option<Arc<AtomicBool>>,
    /// Started when it is first needed. A store in memory never waits, so it needs none.
    worker: OnceLock<Option<Worker>>,
    hasher: SipHasher13,
    mac: Hmac<Sha256>,
    instance: String,
}

#[cfg(any(feature = "sqlite", feature = "postgres"))]
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    Create,
    Existing,
    /// Neither creates nor upgrades it.
    Current,
}

impl Store {
    /// A store that lasts as long as its last clone.
    pub fn memory() -> Self {
        let (memory, keys) = match Keys::random() {
            Ok(keys) => (Memory::default(), keys),
            Err(error) => (Memory::refusing(&error), Keys::default()),
        };
        Self::new(Connection::new(memory, []), false, None, &keys, crate::ids::fresh())
    }

    fn new(
        connection: Arc<Connection>,
        is_durable: bool,
        has_queued: Option<Arc<AtomicBool>>,
        keys: &Keys,
        instance: String,
    ) -> Self {
        let (worker, hasher, mac) = (OnceLock::new(), keys.hasher(), keys.mac());
        let handle = Handle { connection, is_durable, has_queued, worker, hasher, mac, instance };
        Self { handle: Arc::new(handle), is_blocking: false, directory: None }
    }

    pub(crate) fn blocking(self) -> Self {
        Self { is_blocking: true, ..self }
    }

    fn worker(&self) -> Option<&Worker> {
        let Handle { connection, is_durable, worker, .. } = &*self.handle;
        let log = |error: &_| tracing::warn!(%error, "calls will wait for the store on their own threads");
        let start = || Worker::start(Arc::clone(connection)).inspect_err(log).ok();
        (*is_durable && !self.is_blocking).then(|| worker.get_or_init(start).as_ref())?
    }

    /// Does the slow work that a blocking clone has no worker for.
    pub(crate) fn leave(&self) {
        self.handle.connection.leave();
    }

    /// Opens the SQLite store at `path`, creating it and its folders, private to this user, if
    /// need be. Several processes may use it at once. One in an earlier format is upgraded.
    ///
    /// # Errors
    /// When it cannot be opened. A file that is not a store, or is from a newer version, is
    /// left as it was.
    #[cfg(feature = "sqlite")]
    pub fn sqlite(path: impl AsRef<std::path::Path>) -> Result<Self, StoreError> {
        sqlite::open(path.as_ref(), Opening::Create)
    }

    /// Like [`sqlite`](Self::sqlite), but creates no store.
    ///
    /// # Errors
    /// Also [`StoreError::Missing`].
    #[cfg(feature = "sqlite")]
    pub fn sqlite_existing(path: impl AsRef<std::path::Path>) -> Result<Self, StoreError> {
        sqlite::open(path.as_ref(), Opening::Existing)
    }

    /// For a check that must not upgrade the store under processes of an earlier version.
    #[cfg(feature = "sqlite")]
    #[doc(hidden)]
    pub fn sqlite_current(path: &std::path::Path) -> Result<Self, StoreError> {
        sqlite::open(path, Opening::Current)
    }

    /// Connects to the PostgreSQL store at `url`, such as `postgres://user:password@host/database`,
    /// and creates its tables if need be. Replicas may share it. It reconnects by itself.
    /// One in an earlier format is upgraded.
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
        postgres::open(url, Opening::Create)
    }

    /// Like [`postgres`](Self::postgres), but creates no store.
    ///
    /// # Errors
    /// Also [`StoreError::Missing`].
    #[cfg(feature = "postgres")]
    pub fn postgres_existing(url: &str) -> Result<Self, StoreError> {
        postgres::open(url, Opening::Existing)
    }

    /// Like `sqlite_current`.
    #[cfg(feature = "postgres")]
    #[doc(hidden)]
    pub fn postgres_current(url: &str) -> Result<Self, StoreError> {
        postgres::open(url, Opening::Current)
    }

    /// Makes one small read. [`check`](Self::check) also tries a write.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub async fn ping(&self) -> Result<(), StoreError> {
        self.submit(Access::Read, |records| records.get_text(Table::Meta, "ping").map(drop)).await
    }

    /// A write to these records alone. Other stores take one writer at a time, and need no keys.
    pub(crate) fn scope(&self, access: Access, keys: impl FnOnce() -> Vec<Key>) -> Scope {
        Scope { access, keys: self.queues_entries().then(keys) }
    }

    pub(crate) fn queues_entries(&self) -> bool {
        self.handle.has_queued.is_some()
    }

    /// Whether entries were queued since this was last asked.
    pub(crate) fn has_queued(&self) -> bool {
        self.handle.has_queued.as_ref().is_some_and(|it| it.swap(false, Relaxed))
    }

    /// Runs `work` on one state of the store, and keeps its writes only if it succeeds.
    pub(crate) fn transact(
        &self,
        scope: impl Into<Scope>,
        mut work: impl FnMut(&mut dyn Transaction) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        // The worker also does the upkeep that a write calls for.
        self.worker();
        self.handle.connection.transact(&scope.into(), &mut work).map_err(|failure| failure.error)
    }

    /// Like [`transact`](Self::transact), but waits without blocking, on any executor. The work
    /// is under way once this returns, whether or not the future is polled.
    pub(crate) fn submit<T, W, S: Into<Scope>>(
        &self,
        scope: S,
        work: W,
    ) -> impl Future<Output = Result<T, StoreError>> + Send + use<T, W, S>
    where
        T: Send + 'static,
        W: FnOnce(&mut dyn Transaction) -> Result<T, StoreError> + Send + 'static,
    {
        let (mut task, scope) = (worker::Task::new(work), scope.into());
        let mut run = |records: &mut dyn Transaction| task.run(records);
        let inline = match self.worker() {
            None => Ok(self.transact(scope.clone(), run)),
            Some(worker) => {
                self.handle.connection.try_transact(scope.access, &mut run).ok_or(worker)
            }
        };
        let finished = match inline {
            Ok(committed) => Ok(task.finish(committed)),
            Err(worker) => {
                let (reply, answer) = oneshot::channel();
                worker.submit(scope, Box::new(Submitted { task, reply }));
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
        scope: impl Into<Scope>,
        work: impl Fn(&mut dyn Transaction) -> Result<(), StoreError> + Send + 'static,
    ) {
        match self.worker() {
            Some(worker) => worker.post((scope.into(), Box::new(work))),
            None => self.transact(scope, work).unwrap_or_else(|it| worker::warn_lost(1, &it)),
        }
    }

    /// Blocks until what was posted is written, or one try has failed.
    pub(crate) fn drain(&self) -> Result<(), StoreError> {
        self.worker().map_or(Ok(()), Worker::drain)
    }

    pub(crate) fn hasher(&self) -> SipHasher13 {
        self.handle.hasher
    }

    /// Keyed with the secret that all of the store's processes share.
    pub(crate) fn mac(&self) -> Hmac<Sha256> {
        self.handle.mac.clone()
    }

    pub(crate) fn is_durable(&self) -> bool {
        self.handle.is_durable
    }

    /// Names this handle and its clones among all that ever open the store.
    pub(crate) fn instance(&self) -> &str {
        &self.handle.instance
    }

    /// Whether that handle is still open in some process. Not to be called in a transaction.
    pub(crate) fn is_alive(&self, instance: &str) -> Result<bool, StoreError> {
        Ok(instance == self.instance() || self.handle.connection.is_alive(instance)?)
    }
}

/// Shows neither the key nor the contents.
impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}
