//! Creates or opens an SQLite store, and writes to no file that is not one of this version.

use std::{
    fs, io,
    path::Path,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, config::DbConfig};

use super::{CREATE, LOCK_WAIT, Records, Sqlite, identity::Identity, index, presence::Presence};
use crate::store::{
    Access, Opening, Store, StoreError, connection,
    keys::Keys,
    migration::{self, FORMAT_VERSION},
};

const APPLICATION_ID: i32 = i32::from_be_bytes(*b"gavl");
/// What the write-ahead log shrinks back to after a burst.
const LOG_BYTES: i32 = 4 << 20;

pub(in crate::store) fn open(path: &Path, opening: Opening) -> Result<Store, StoreError> {
    connect(path, opening).map_err(|fault| match fault {
        Fault::Store(error) => error,
        Fault::Io(error)
            if error.kind() == io::ErrorKind::NotFound && opening != Opening::Create =>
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

fn connect(path: &Path, opening: Opening) -> Result<Store, Fault> {
    // SQLite gives relative names such as `:memory:` and `file:…` other meanings.
    let file = std::path::absolute(path)?;
    if opening == Opening::Create {
        create_empty(&file)?;
    }
    if !fs::metadata(&file)?.is_file() {
        return Err(StoreError::Foreign(path.into()).into());
    }
    let real_path = fs::canonicalize(&file)?;
    let mut log = real_path.clone().into_os_string();
    log.push("-wal");
    let had_log = fs::exists(&log)?;

    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(&file, flags)?;
    connection.busy_timeout(LOCK_WAIT)?;
    // Closing would otherwise fold the log into a file that was refused.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log)?;
    let found = identify(&*connection.transaction()?, opening, path)?;
    let keys = match found {
        Found::Store(keys) => keys,
        Found::Nothing if opening != Opening::Create => {
            return Err(StoreError::Missing(path.into()).into());
        }
        Found::Nothing => {
            // The file may have been made by something else, such as `touch`.
            #[cfg(unix)]
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
            initialize(&mut connection, path)?
        }
        Found::Older => initialize(&mut connection, path)?,
    };
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    use_write_ahead_log(&connection)?;
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    connection.pragma_update(None, "journal_size_limit", LOG_BYTES)?;
    connection.pragma_update(None, "wal_autocheckpoint", 0)?;
    connection.pragma_update(None, "secure_delete", true)?;
    // On macOS a plain fsync stops at the drive's cache.
    connection.pragma_update(None, "fullfsync", true)?;
    let instance = crate::ids::fresh();
    let presence = Presence::announce(&real_path, &instance)?;
    // A read makes the log, if this is its first use.
    version(&connection)?;
    let backend = Sqlite::new(connection, Identity::of(&file, log.as_ref())?, presence)?;
    Ok(Store::new(connection::Connection::new(backend, []), true, None, &keys, instance))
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

enum Found {
    /// An empty file.
    Nothing,
    /// In an earlier format, or from before there were secrets.
    Older,
    Store(Keys),
}

fn identify(transaction: &Connection, opening: Opening, path: &Path) -> Result<Found, Fault> {
    let application: i32 =
        transaction.pragma_query_value(None, "application_id", |it| it.get(0))?;
    if application != APPLICATION_ID {
        let is_empty = fs::metadata(path)?.len() == 0;
        return if is_empty {
            Ok(Found::Nothing)
        } else {
            Err(StoreError::Foreign(path.into()).into())
        };
    }
    let is_older = migration::is_needed(version(transaction)?, opening, path)?;
    let records = &mut Records::new(transaction, Access::Read);
    if !Keys::are_begun(records)? {
        return Err(StoreError::Foreign(path.into()).into());
    }
    Ok(Keys::read(records)?.filter(|_| !is_older).map_or(Found::Older, Found::Store))
}

fn initialize(connection: &mut Connection, path: &Path) -> Result<Keys, Fault> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have got here first.
    if matches!(identify(&transaction, Opening::Create, path)?, Found::Nothing) {
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.execute_batch(CREATE)?;
    }
    let found = version(&transaction)?;
    migration::run(&[index::create], found, &mut &*transaction)?;
    transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    let keys = Keys::complete(&mut Records::new(&transaction, Access::Durable))?;
    transaction.commit()?;
    if (1..FORMAT_VERSION).contains(&found) {
        migration::announce(path);
    }
    Ok(keys)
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

fn version(connection: &Connection) -> rusqlite::Result<i32> {
    connection.prepare_cached("PRAGMA user_version")?.query_row([], |it| it.get(0))
}

/// A newer process can take the store over while this one has it open.
pub(super) fn check_not_upgraded(connection: &Connection) -> Result<(), StoreError> {
    if version(connection).map_err(StoreError::failed)? > FORMAT_VERSION {
        return Err(StoreError::Newer(connection.path().unwrap_or_default().into()));
    }
    Ok(())
}
