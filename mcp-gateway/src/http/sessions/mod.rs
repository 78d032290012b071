//! Sessions, each visible only to the principal that opened it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use futures::Stream;
use policy_guard::Principal;
use rmcp::{
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::streamable_http_server::session::{
        ServerSseMessage, SessionId, SessionManager,
        local::{LocalSessionManager, LocalSessionManagerError},
    },
};

use super::refusal::Refusal;
use crate::lock;

const MAX_FOR_ONE: usize = 1_000;
const MAX_IN_ALL: usize = 10_000;

/// How long an answer is kept for a client whose stream broke, and that retries every 3 s. All
/// answers are kept, so with rmcp's own 60 s a busy gateway holds a minute of its traffic.
const REPLAY_WINDOW: Duration = Duration::from_secs(10);

pub(super) struct Sessions {
    local: LocalSessionManager,
    seats: Mutex<HashMap<SessionId, Seat>>,
    counts: Arc<Mutex<Counts>>,
}

impl Default for Sessions {
    fn default() -> Self {
        let mut local = LocalSessionManager::default();
        local.session_config.completed_cache_ttl = REPLAY_WINDOW;
        Self { local, seats: Mutex::default(), counts: Arc::default() }
    }
}

#[derive(Default)]
struct Counts {
    each: HashMap<Principal, usize>,
    all: usize,
}

/// One session's share of the bounds, given back when it is dropped.
struct Seat {
    owner: Principal,
    counts: Arc<Mutex<Counts>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Full {
    ForOne,
    ForAll,
}

impl Sessions {
    fn seat(&self, owner: &Principal) -> Result<Seat, Full> {
        let mut counts = lock(&self.counts);
        if counts.each.get(owner).is_some_and(|held| *held >= MAX_FOR_ONE) {
            return Err(Full::ForOne);
        }
        if counts.all >= MAX_IN_ALL {
            return Err(Full::ForAll);
        }
        counts.all += 1;
        *counts.each.entry(owner.clone()).or_default() += 1;
        Ok(Seat { owner: owner.clone(), counts: Arc::clone(&self.counts) })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut counts = lock(&self.counts);
        counts.all -= 1;
        if let Some((owner, held @ 2..)) = counts.each.remove_entry(&self.owner) {
            counts.each.insert(owner, held - 1);
        }
    }
}

/// The sessions as one request sees them. rmcp asks `has_session` before each use of an id, so
/// another's session gets the very answer that an unknown one does.
pub(super) struct View {
    sessions: Arc<Sessions>,
    principal: Principal,
    full: OnceLock<Full>,
}

impl View {
    pub(super) fn new(sessions: &Arc<Sessions>, principal: Principal) -> Arc<Self> {
        Arc::new(Self { sessions: Arc::clone(sessions), principal, full: OnceLock::new() })
    }

    /// Why no session was opened, which rmcp would report as an internal error.
    pub(super) fn refusal(&self) -> Option<Refusal> {
        self.full.get().map(|full| match full {
            Full::ForOne => Refusal::TooManySessions,
            Full::ForAll => Refusal::Unavailable("the gateway has too many open sessions"),
        })
    }
}

impl SessionManager for View {
    type Error = LocalSessionManagerError;
    type Transport = <LocalSessionManager as SessionManager>::Transport;

    async fn create_session(&self) -> Result<(SessionId, Self::Transport), Self::Error> {
        let seat = self.sessions.seat(&self.principal).map_err(|full| {
            self.full.get_or_init(|| full);
            LocalSessionManagerError::SessionNotFound("".into())
        })?;
        let (id, transport) = self.sessions.local.create_session().await?;
        lock(&self.sessions.seats).insert(id.clone(), seat);
        Ok((id, transport))
    }

    async fn has_session(&self, id: &SessionId) -> Result<bool, Self::Error> {
        Ok(lock(&self.sessions.seats).get(id).is_some_and(|seat| seat.owner == self.principal))
    }

    /// rmcp calls this however a session ends, by expiry too.
    async fn close_session(&self, id: &SessionId) -> Result<(), Self::Error> {
        let closed = self.sessions.local.close_session(id).await;
        lock(&self.sessions.seats).remove(id);
        closed
    }

    async fn initialize_session(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> Result<ServerJsonRpcMessage, Self::Error> {
        self.sessions.local.initialize_session(id, message).await
    }

    async fn create_stream(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static, Self::Error> {
        self.sessions.local.create_stream(id, message).await
    }

    async fn accept_message(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> Result<(), Self::Error> {
        self.sessions.local.accept_message(id, message).await
    }

    async fn create_standalone_stream(
        &self,
        id: &SessionId,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static, Self::Error> {
        self.sessions.local.create_standalone_stream(id).await
    }

    async fn resume(
        &self,
        id: &SessionId,
        last_event_id: String,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static, Self::Error> {
        self.sessions.local.resume(id, last_event_id).await
    }
}

#[cfg(test)]
mod tests;
