//! The backend that keeps records in PostgreSQL, for replicas to share.

mod begin;
mod presence;
mod records;
mod schema;
mod session;
mod tables;
mod target;
#[cfg(test)]
pub(super) mod tests;

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use siphasher::sip::SipHasher13;

use self::{records::Records, session::ClientThread, target::Target};
use super::{
    Access, Opening, Scope, Store, StoreError,
    backend::{Backend, Work},
    connection::Connection,
    keys::Keys,
};

/// One connection of the pool, made when it is first needed.
struct Postgres {
    shared: Arc<Shared>,
    link: Option<Link>,
}

struct Shared {
    target: Target,
    instance: String,
    hasher: SipHasher13,
    /// How often a statement has failed. After a failover, a connection that still answers may
    /// be to a server that takes no writes, so each failure retires them all.
    failures: AtomicU64,
    presence: Mutex<Option<Link>>,
    has_queued: Arc<AtomicBool>,
}

struct Link {
    session: ClientThread,
    /// The count of failures when it was made.
    since: u64,
}

pub(super) fn open(url: &str, opening: Opening) -> Result<Store, StoreError> {
    let target = Target::parse(url)?;
    let place = target.place.clone();
    connect(target, opening).map_err(|error| match error {
        StoreError::Failed(cause) => StoreError::Failed(format!("{}: {cause}", place.display())),
        other => other,
    })
}

fn connect(target: Target, opening: Opening) -> Result<Store, StoreError> {
    let mut session = ClientThread::connect(&target)?;
    let was_older = schema::prepare(&mut session, opening, &target.place)?;
    let mut records = Records::new(&mut session, Access::Durable, Default::default());
    let keys = Keys::read(&mut records)?.map_or_else(|| Keys::complete(&mut records), Ok)?;
    records.commit()?;
    if was_older {
        super::migration::announce(&target.place);
    }

    let (instance, has_queued) = (crate::ids::fresh(), Arc::<AtomicBool>::default());
    let presence = presence::announce(&target, &instance)?;
    let shared = Arc::new(Shared {
        target,
        instance: instance.clone(),
        hasher: keys.hasher(),
        failures: AtomicU64::new(0),
        presence: Mutex::new(Some(Link { session: presence, since: 0 })),
        has_queued: Arc::clone(&has_queued),
    });
    let backend = |link| Postgres { shared: Arc::clone(&shared), link };
    let others = (1..shared.target.pool_size).map(|_| backend(None));
    let pool = Connection::new(backend(Some(Link { session, since: 0 })), others);
    Ok(Store::new(pool, true, Some(has_queued), &keys, instance))
}

impl Postgres {
    /// Reconnects if need be.
    fn linked<T>(
        &mut self,
        job: impl FnOnce(&mut ClientThread, &Shared) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let Shared { target, instance, failures, presence, .. } = &*self.shared;
        let since = failures.load(Relaxed);
        let is_sound = |link: &Link| link.since >= since && link.session.is_usable();
        let mut link = match self.link.take().filter(is_sound) {
            Some(link) => link,
            None => Link { session: ClientThread::connect(target)?, since },
        };
        // Whoever has this lock is seeing to it.
        if let Ok(mut presence) = presence.try_lock()
            && !presence.as_ref().is_some_and(is_sound)
        {
            // The old one goes last, so that there is no gap, unless the server has no room for both.
            let old = presence.take();
            let session = presence::announce(target, instance);
            drop(old);
            *presence = Some(Link { session: session?, since });
        }
        let outcome = job(&mut link.session, &self.shared);
        if link.session.has_failed {
            failures.fetch_max(since + 1, Relaxed);
        } else {
            self.link = Some(link);
        }
        outcome
    }
}

impl Backend for Postgres {
    fn transact(&mut self, scope: &Scope, work: &mut Work<'_>) -> Result<(), StoreError> {
        self.linked(|session, shared| {
            let begun = begin::begin(session, scope, shared.hasher, &shared.target.place);
            let committed = begun.and_then(|known| {
                let mut records = Records::new(session, scope.access, known);
                work(&mut records).and_then(|()| records.commit())
            });
            // A session whose statement failed is closed instead.
            if committed.is_err() && !session.has_failed {
                drop(session.run("ROLLBACK"));
            }
            committed.map(|has_queued| _ = shared.has_queued.fetch_or(has_queued, Relaxed))
        })
    }

    fn is_alive(&mut self, instance: &str) -> Result<bool, StoreError> {
        self.linked(|session, _| presence::is_alive(session, instance))
    }
}
