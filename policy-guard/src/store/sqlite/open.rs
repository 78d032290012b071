//! Creates or opens an SQLite store, and writes to no file that is not one of this version.

use std::{
    fs, io,
    path::Path,
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, config::DbConfig};

use super::{CREATE, Sqlite};
use crate::store::{HashKey, Store, StoreError, Table, Transaction, new_hash_key};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"gavl");
const SCHEMA_VERSION: i32 = 1;
const HASH_KEY: &str = "hash key";
const LOCK_WAIT: Duration = Duration::from_secs(5);
/// What the write-ahead log shrinks back to after a burst.
const LOG_BYTES: i32 = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::store) enum IfMissing {
    Create,
    Refuse,
}

pub(in crate::store) fn open(path: &Path, if_missing: IfMissing) -> Result<Store, StoreError> {
    connect(path, if_missing).map_err(|fault| match fault {
        Fault::Store(error) => error,
        Fault::Io(error)
            if error.kind() == io::ErrorKind::NotFound && if_missing == IfMissing::Refuse =>
        {
            StoreError::Missing(path.into())
        }
        Fault::Sql(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
            StoreError::Foreign(path.into())
        }
        other => StoreError::Failed(format!("{}: {other}", path.display())),
    })
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Sql(#[from] rusqlite::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn connect(path: &Path, if_missing: IfMissing) -> Result<Store, Fault> {
    // SQLite gives relative names such as `:memory:` and `file:…` other meanings.
    let file = std::path::absolute(path)?;
    if if_missing == IfMissing::Create {
        create_empty(&file)?;
    }
    if !fs::metadata(&file)?.is_file() {
        return Err(StoreError::Foreign(path.into()).into());
    }
    let mut log = fs::canonicalize(&file)?.into_os_string();
    log.push("-wal");
    let had_log = fs::exists(log)?;

    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(&file, flags)?;
    connection.busy_timeout(LOCK_WAIT)?;
    // Closing would otherwise fold the log into a file that was refused.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log)?;
    let found = identify(&mut connection.transaction()?, path)?;
    let hash_key = match (found, if_missing) {
        (Some(hash_key), _) => hash_key,
        (None, IfMissing::Create) => initialize(&mut connection, path)?,
        (None, IfMissing::Refuse) => return Err(StoreError::Missing(path.into()).into()),
    };
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    use_write_ahead_log(&connection)?;
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    connection.pragma_update(None, "journal_size_limit", LOG_BYTES)?;
    Ok(Store { backend: Arc::new(Sqlite(Mutex::new(connection))), hash_key })
}

/// Makes sure that a file is there. SQLite gives its `-wal` and `-shm` the same permissions.
fn create_empty(file: &Path) -> io::Result<()> {
    // Closing a file drops the whole process's locks on it, so no thread may get ahead of this.
    static CREATING: Mutex<()> = Mutex::new(());
    let _creating = CREATING.lock();

    let mut folders = fs::DirBuilder::new();
    let mut options = fs::File::options();
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    folders.recursive(true).create(file.parent().unwrap_or(file))?;
    match options.write(true).create_new(true).open(file) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// The store's key, or `None` for an empty file.
fn identify(
    transaction: &mut rusqlite::Transaction<'_>,
    path: &Path,
) -> Result<Option<HashKey>, Fault> {
    let application: i32 =
        transaction.pragma_query_value(None, "application_id", |it| it.get(0))?;
    if application != APPLICATION_ID {
        let is_empty = fs::metadata(path)?.len() == 0;
        return if is_empty { Ok(None) } else { Err(StoreError::Foreign(path.into()).into()) };
    }
    if is_newer(transaction)? {
        return Err(StoreError::Newer(path.into()).into());
    }
    let records: &mut dyn Transaction = transaction;
    let hash_key = records.get(Table::Meta, HASH_KEY)?;
    Ok(Some(hash_key.ok_or_else(|| StoreError::Foreign(path.into()))?))
}

fn initialize(connection: &mut Connection, path: &Path) -> Result<HashKey, Fault> {
    // The file may have been made by something else, such as `touch`.
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;

    let mut transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have got here first.
    if let Some(hash_key) = identify(&mut transaction, path)? {
        return Ok(hash_key);
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", SCHEMA_VERSION)?;
    transaction.execute_batch(CREATE)?;
    let hash_key = new_hash_key();
    let records: &mut dyn Transaction = &mut transaction;
    records.put(Table::Meta, HASH_KEY, &hash_key)?;
    transaction.commit()?;
    Ok(hash_key)
}

/// SQLite does not wait for the lock that this change needs.
fn use_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    let start = Instant::now();
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && start.elapsed() < LOCK_WAIT =>
            {
                thread::sleep(Duration::from_millis(5));
            }
            outcome => return outcome,
        }
    }
}

fn is_newer(connection: &Connection) -> rusqlite::Result<bool> {
    let version: i32 = connection.pragma_query_value(None, "user_version", |it| it.get(0))?;
    Ok(version > SCHEMA_VERSION)
}

/// A newer process can take the store over while this one has it open.
pub(super) fn check_not_upgraded(connection: &Connection) -> Result<(), StoreError> {
    if is_newer(connection).map_err(StoreError::failed)? {
        return Err(StoreError::Newer(connection.path().unwrap_or_default().into()));
    }
    Ok(())
}
