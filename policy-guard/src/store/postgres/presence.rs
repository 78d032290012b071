//! Tells which handles are open: each holds a lock, on a connection that does nothing else.

use tokio_postgres::types::Type;

use super::{session::ClientThread, target::Target};
use crate::store::StoreError;

/// The server has the name from gavel's own greeting only if no pooler stands between them.
const NAMED_BY: &str = "SELECT source FROM pg_settings WHERE name = 'application_name'";

/// `instance` is hex.
pub(super) fn announce(target: &Target, instance: &str) -> Result<ClientThread, StoreError> {
    let mut session = ClientThread::connect(target)?;
    let is_direct = session.run(NAMED_BY)? == ["client"];
    // The locks are shared, since the server may not have noticed that an earlier session is gone.
    let id = format!("hashtextextended('{instance}', 0)");
    session.run(&if is_direct {
        format!("SET tcp_keepalives_idle = 30; SELECT pg_advisory_lock_shared({id})")
    } else {
        // A pooler in transaction mode would hand a session's lock on to its other clients.
        format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0;
            SELECT pg_advisory_xact_lock_shared({id})"
        )
    })?;
    Ok(session)
}

pub(super) fn is_alive(session: &mut ClientThread, instance: &str) -> Result<bool, StoreError> {
    let probe = "SELECT NOT pg_try_advisory_xact_lock(hashtextextended($1, 0))";
    session.ask(async |client| {
        client.query_typed_one(probe, &[(&instance, Type::TEXT)]).await?.try_get(0)
    })
}
