//! The backend that keeps records in an SQLite file.

mod identity;
mod index;
mod open;
mod presence;
mod records;

use std::{
    cell::Cell,
    thread,
    time::{Duration, Instant},
};

use rusqlite::{Connection, config::DbConfig};

pub(super) use self::open::open;
use self::{
    identity::Identity,
    presence::Presence,
    records::{CREATE, Records},
};
use super::{
    Access, Scope, StoreError,
    backend::{Backend, Work},
    migration::FORMAT_VERSION,
};

const LOCK_WAIT: Duration = Duration::from_secs(5);
/// A checkpoint keeps writers out while it waits for readers, so it soon gives up.
const CHECKPOINT_WAIT: Duration = Duration::from_millis(50);
/// A checkpoint syncs the log to disk. It follows a commit by this long at most,
const CHECKPOINT_AFTER: Duration = Duration::from_secs(1);
/// or by this long if a held call was deleted, since the log still has its bytes,
const ERASE_AFTER: Duration = Duration::from_millis(50);
/// or at once after this many commits.
const CHECKPOINT_COMMITS: u32 = 1000;

/// Each short-lived process reads the log again, so it is folded in once it has this size.
const LEFT_LOG_BYTES: u64 = 512 << 10;

struct Sqlite {
    connection: Connection,
    identity: Identity,
    presence: Presence,
    syncs_commits: bool,
    log: Log,
}

/// What this handle has added to the write-ahead log since its last checkpoint.
#[derive(Default)]
struct Log {
    commits: u32,
    has_erased: bool,
    checkpoint_due: Option<Instant>,
}

impl Log {
    fn note_commit(&mut self, has_erased: bool) {
        self.commits = self.commits.saturating_add(1);
        self.has_erased |= has_erased;
        let delay = match self.commits {
            CHECKPOINT_COMMITS => Duration::ZERO,
            _ if has_erased => ERASE_AFTER,
            _ => CHECKPOINT_AFTER,
        };
        let due = Instant::now() + delay;
        self.checkpoint_due = Some(self.checkpoint_due.map_or(due, |earlier| earlier.min(due)));
    }
}

thread_local! {
    /// How long this thread waits for a lock. SQLite's handler can carry no state of its own.
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

fn wait_for_locks(limit: Option<Duration>) {
    DEADLINE.set(limit.map(|limit| Instant::now() + limit));
}

/// SQLite's own handler backs off to 100 ms, which lets a busy process starve the others.
fn keep_waiting(tries: i32) -> bool {
    let has_time = DEADLINE.get().is_some_and(|deadline| Instant::now() < deadline);
    if has_time {
        thread::sleep(Duration::from_micros(if tries < 50 { 50 } else { 500 }));
    }
    has_time
}

impl Sqlite {
    fn new(
        mut connection: Connection,
        identity: Identity,
        presence: Presence,
    ) -> rusqlite::Result<Self> {
        connection.busy_handler(Some(keep_waiting))?;
        Ok(Self { connection, identity, presence, syncs_commits: false, log: Log::default() })
    }

    fn execute(&self, sql: &str) -> Result<(), StoreError> {
        let done = self.connection.prepare_cached(sql).and_then(|mut it| it.execute([]));
        done.map(drop).map_err(StoreError::failed)
    }

    fn begin(&mut self, access: Access) -> Result<(), StoreError> {
        let syncs_commits = access == Access::Durable;
        if syncs_commits != self.syncs_commits {
            let level = if syncs_commits { "FULL" } else { "NORMAL" };
            self.connection
                .pragma_update(None, "synchronous", level)
                .map_err(StoreError::failed)?;
            self.syncs_commits = syncs_commits;
        }
        self.execute(if access == Access::Read { "BEGIN" } else { "BEGIN IMMEDIATE" })?;
        let is_ours =
            self.identity.check().and_then(|()| open::check_not_upgraded(&self.connection));
        is_ours.inspect_err(|_| self.roll_back())
    }

    fn complete(&mut self, access: Access, work: &mut Work<'_>) -> Result<(), StoreError> {
        let mut records = Records::new(&self.connection, access);
        work(&mut records)
            .and_then(|()| self.execute("COMMIT"))
            .inspect_err(|_| self.roll_back())?;
        if records.has_written {
            self.log.note_commit(records.has_erased);
        }
        Ok(())
    }

    fn roll_back(&self) {
        // After some errors SQLite has rolled back already.
        drop(self.execute("ROLLBACK"));
    }

    /// Says whether entries are left.
    fn extend_index(&mut self) -> Result<bool, StoreError> {
        self.begin(Access::Write)?;
        let extended = index::extend(&self.connection);
        extended
            .and_then(|it| self.execute("COMMIT").map(|()| it))
            .inspect_err(|_| self.roll_back())
    }

    /// The first write to an emptied log syncs its header, which a caller should not wait for.
    fn start_log(&mut self) -> Result<(), StoreError> {
        self.begin(Access::Write)?;
        let rewritten = self.connection.pragma_update(None, "user_version", FORMAT_VERSION);
        let committed = rewritten.map_err(StoreError::failed).and_then(|()| self.execute("COMMIT"));
        committed.inspect_err(|_| self.roll_back())
    }
}

impl Backend for Sqlite {
    fn transact(&mut self, scope: &Scope, work: &mut Work<'_>) -> Result<(), StoreError> {
        wait_for_locks(Some(LOCK_WAIT));
        self.begin(scope.access)?;
        self.complete(scope.access, work)
    }

    fn try_transact(
        &mut self,
        access: Access,
        work: &mut Work<'_>,
    ) -> Option<Result<(), StoreError>> {
        if access == Access::Durable {
            return None;
        }
        wait_for_locks(None);
        self.begin(access).ok()?;
        Some(self.complete(access, work))
    }

    fn is_alive(&mut self, instance: &str) -> Result<bool, StoreError> {
        self.presence.is_alive(instance).map_err(StoreError::failed)
    }

    fn upkeep_due(&self) -> Option<Instant> {
        self.log.checkpoint_due
    }

    /// Folding the log in and starting the next takes four syncs, more than the rest of a call.
    fn leave(&mut self) {
        let can_wait =
            !self.log.has_erased && self.identity.log_bytes().is_some_and(|it| it < LEFT_LOG_BYTES);
        if !can_wait {
            self.upkeep();
        }
        // If this fails, closing only takes longer.
        let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
    }

    fn upkeep(&mut self) {
        // A checkpoint would empty a log that may now belong to another file.
        if self.identity.check().is_err() {
            self.log = Log::default();
            return;
        }
        wait_for_locks(Some(CHECKPOINT_WAIT));
        // If this fails, searches only read more.
        let is_behind = self.extend_index().unwrap_or(false);
        wait_for_locks(Some(CHECKPOINT_WAIT));
        // Under load the log keeps its size, since overwriting a file is cheaper than growing one.
        let keeps_size = self.log.commits >= CHECKPOINT_COMMITS && !self.log.has_erased;
        let mode = if keeps_size { "RESTART" } else { "TRUNCATE" };
        let sql = format!("PRAGMA wal_checkpoint({mode})");
        if self.connection.query_row(&sql, [], |row| row.get::<_, bool>(0)).is_ok_and(|busy| !busy)
        {
            self.log = Log::default();
            // A log that kept its size is emptied later, even if nothing more is written.
            let delay =
                is_behind.then_some(CHECKPOINT_WAIT).or(keeps_size.then_some(CHECKPOINT_AFTER));
            self.log.checkpoint_due = delay.map(|delay| Instant::now() + delay);
            drop(self.start_log());
        } else {
            let delay = if self.log.has_erased { 5 * ERASE_AFTER } else { CHECKPOINT_AFTER };
            (self.log.commits, self.log.checkpoint_due) = (0, Some(Instant::now() + delay));
        }
    }
}
