//! The backend that keeps records in PostgreSQL, for replicas to share.

mod records;
mod session;
mod target;
#[cfg(test)]
pub(super) mod tests;

use std::path::Path;

use self::{
    records::{Records, Statements},
    session::ClientThread,
    target::Target,
};
use super::{
    Access, FORMAT_VERSION, IfMissing, Store, StoreError,
    backend::{Backend, Work},
    keys::Keys,
};

const TABLES: &str = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()
    AND tablename IN ('gavel_records', 'gavel_schema')";
// Keys are bytes, since a name can hold a NUL and must sort the same in every locale.
const CREATE: &str = "CREATE TABLE gavel_schema (version integer NOT NULL);
    CREATE TABLE gavel_records (
        kind text NOT NULL, name bytea NOT NULL, record text NOT NULL, PRIMARY KEY (kind, name))";
// 1734440556 is "gavl".
const BEGIN_CREATING: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '10s';
    SELECT pg_advisory_xact_lock(1734440556, 0)";
/// One lock for each store. The time-out keeps a frozen process from holding it for good.
const BEGIN_WRITING: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '10s';
    SELECT pg_advisory_xact_lock(1734440556, 'gavel_schema'::regclass::oid::integer);
    SELECT version FROM gavel_schema";
const BEGIN_READING: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SELECT version FROM gavel_schema";

struct Postgres {
    target: Target,
    instance: String,
    link: Option<Link>,
}

/// A session that is ready for transactions.
struct Link {
    session: ClientThread,
    statements: Statements,
}

pub(super) fn open(url: &str, if_missing: IfMissing) -> Result<Store, StoreError> {
    let target = Target::parse(url)?;
    let place = target.place.clone();
    connect(target, if_missing).map_err(|error| match error {
        StoreError::Failed(cause) => StoreError::Failed(format!("{}: {cause}", place.display())),
        other => other,
    })
}

fn connect(target: Target, if_missing: IfMissing) -> Result<Store, StoreError> {
    let mut session = ClientThread::connect(&target)?;
    session.run(BEGIN_CREATING)?;
    match (session.run(TABLES)?.len(), if_missing) {
        (0, IfMissing::Refuse) => return Err(StoreError::Missing(target.place)),
        (0, IfMissing::Create) => {
            session
                .run(&format!("{CREATE}; INSERT INTO gavel_schema VALUES ({FORMAT_VERSION})"))?;
        }
        (1, _) => return Err(StoreError::Foreign(target.place)),
        _ => check_version(&session.run("SELECT version FROM gavel_schema")?, &target.place)?,
    }
    let instance = crate::ids::fresh();
    let mut link = Link::new(session, &instance)?;
    let records = &mut link.records(Access::Durable);
    let keys = Keys::read(records)?.map_or_else(|| Keys::complete(records), Ok)?;
    link.session.run("COMMIT")?;
    Ok(Store::durable(
        Postgres { target, instance: instance.clone(), link: Some(link) },
        &keys,
        instance,
    ))
}

fn check_version(rows: &[String], place: &Path) -> Result<(), StoreError> {
    match rows.last().and_then(|version| version.parse().ok()) {
        Some(FORMAT_VERSION) => Ok(()),
        Some(version) if version > FORMAT_VERSION => Err(StoreError::Newer(place.into())),
        _ => Err(StoreError::Foreign(place.into())),
    }
}

impl Link {
    fn new(mut session: ClientThread, instance: &str) -> Result<Self, StoreError> {
        // Shared, since the server may not have noticed yet that an earlier session is gone.
        let announce = "SELECT pg_advisory_lock_shared(hashtextextended($1, 0))";
        session.ask(async |client| client.execute(announce, &[&instance]).await)?;
        Ok(Self { statements: Statements::prepare(&mut session)?, session })
    }

    fn records(&mut self, access: Access) -> Records<'_> {
        Records { session: &mut self.session, statements: &self.statements, access }
    }

    fn transact(
        &mut self,
        access: Access,
        place: &Path,
        work: &mut Work<'_>,
    ) -> Result<(), StoreError> {
        self.session.has_failed = false;
        let begin = if access == Access::Read { BEGIN_READING } else { BEGIN_WRITING };
        check_version(&self.session.run(begin)?, place)?;
        work(&mut self.records(access))?;
        // The server would answer the commit of a failed transaction with no error.
        if self.session.has_failed {
            return Err(StoreError::failed("a statement of the transaction failed"));
        }
        self.session.run("COMMIT").map(drop)
    }
}

impl Postgres {
    /// Reconnects if need be, and lets go of a session that `job` finds broken.
    fn linked<T>(
        &mut self,
        job: impl FnOnce(&mut Link, &Path) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut link = match self.link.take().filter(|link| link.session.is_usable()) {
            Some(link) => link,
            None => Link::new(ClientThread::connect(&self.target)?, &self.instance)?,
        };
        let outcome = job(&mut link, &self.target.place);
        self.link = Some(link).filter(|link| link.session.is_usable());
        outcome
    }
}

impl Backend for Postgres {
    fn transact(&mut self, access: Access, work: &mut Work<'_>) -> Result<(), StoreError> {
        self.linked(|link, place| {
            link.transact(access, place, work).inspect_err(|_| link.session.roll_back())
        })
    }

    fn is_alive(&mut self, instance: &str) -> Result<bool, StoreError> {
        let probe = "SELECT NOT pg_try_advisory_xact_lock(hashtextextended($1, 0))";
        self.linked(|link, _| {
            link.session.ask(async |client| client.query_one(probe, &[&instance]).await?.try_get(0))
        })
    }
}
