//! HttpSessions, each visible only to the principal that opened it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use policy_guard::Principal;
use tokio::time::{Instant, sleep};

use super::{
    events::{REPLAY_WINDOW, Resumable},
    refusal::Refusal,
};
use crate::{
    sync::{Quota, Quotas, Share, lock},
    transport::{dispatch::Dispatcher, outbox::Outbox},
};

const MAX_IN_ALL: usize = 10_000;

/// A session ends when it has had no request and no open stream for this long.
const IDLE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(super) struct HttpSessions {
    open: Mutex<HashMap<String, Arc<HttpSession>>>,
    in_all: Arc<Quota>,
    for_each: Quotas,
    kept_events: Arc<Quota>,
}

pub(super) struct HttpSession {
    owner: Principal,
    pub(super) dispatcher: Dispatcher,
    /// For what belongs to no request.
    pub(super) standalone: Arc<Resumable>,
    kept_events: Arc<Quota>,
    state: Mutex<State>,
    _shares: [Share; 2],
}

struct State {
    last_stream: u64,
    /// Each request's, with when it was last seen in use.
    streams: HashMap<u64, (Arc<Resumable>, Instant)>,
    used: Instant,
}

impl HttpSessions {
    pub(super) fn start() -> Arc<Self> {
        let sessions = Arc::<Self>::default();
        tokio::spawn(Self::tend(Arc::downgrade(&sessions)));
        sessions
    }

    /// Returns the session with its id.
    pub(super) fn open(
        &self,
        owner: Principal,
        most_for_each: usize,
        dispatcher: impl FnOnce() -> Dispatcher,
    ) -> Result<(String, Arc<HttpSession>), Refusal> {
        let own = self.for_each.of(&owner).take(1, most_for_each);
        let own = own.ok_or(Refusal::TooMany("too many open sessions: close some"))?;
        let any = self.in_all.take(1, MAX_IN_ALL);
        let any = any.ok_or(Refusal::Unavailable("the gateway has too many open sessions"))?;
        let mut random = [0; 16];
        getrandom::fill(&mut random)
            .map_err(|_| Refusal::Unavailable("the system gives no random numbers"))?;
        let id = format!("{:032x}", u128::from_le_bytes(random));

        let (dispatcher, kept_events) = (dispatcher(), Arc::clone(&self.kept_events));
        let standalone =
            Resumable::new(0, Arc::clone(&dispatcher.client.outbox), Arc::clone(&kept_events));
        let state =
            Mutex::new(State { last_stream: 0, streams: HashMap::new(), used: Instant::now() });
        let session = Arc::new(HttpSession {
            owner,
            dispatcher,
            standalone,
            kept_events,
            state,
            _shares: [own, any],
        });
        lock(&self.open).insert(id.clone(), Arc::clone(&session));
        Ok((id, session))
    }

    /// Another's session gets the very answer that an unknown one does.
    pub(super) fn find(
        &self,
        id: &str,
        principal: &Principal,
    ) -> Result<Arc<HttpSession>, Refusal> {
        let session = lock(&self.open).get(id).filter(|it| it.owner == *principal).cloned();
        session.inspect(|it| lock(&it.state).used = Instant::now()).ok_or(Refusal::UnknownSession)
    }

    pub(super) fn close(&self, id: &str) {
        let session = lock(&self.open).remove(id);
        session.iter().for_each(|session| session.close());
    }

    async fn tend(sessions: Weak<Self>) {
        loop {
            sleep(REPLAY_WINDOW / 4).await;
            let Some(sessions) = sessions.upgrade() else { return };
            let idle: Vec<_> =
                lock(&sessions.open).extract_if(|_, session| session.tend() >= IDLE).collect();
            idle.iter().for_each(|(_, session)| session.close());
        }
    }
}

impl HttpSession {
    pub(super) fn new_stream(&self, outbox: Arc<Outbox>) -> Arc<Resumable> {
        let mut state = lock(&self.state);
        state.last_stream += 1;
        let stream = Resumable::new(state.last_stream, outbox, Arc::clone(&self.kept_events));
        state.streams.insert(stream.number, (Arc::clone(&stream), Instant::now()));
        stream
    }

    pub(super) fn stream(&self, number: u64) -> Option<Arc<Resumable>> {
        let of_request = || Some(Arc::clone(&lock(&self.state).streams.get(&number)?.0));
        if number == 0 { Some(Arc::clone(&self.standalone)) } else { of_request() }
    }

    /// Drops what no client will come back for, and says how long the session has been idle.
    fn tend(&self) -> Duration {
        let mut state = lock(&self.state);
        state.streams.retain(|_, (stream, used)| {
            if !stream.outbox.is_finished() || stream.outbox.is_read() {
                *used = Instant::now();
            }
            stream.forget_old();
            let is_kept = used.elapsed() < REPLAY_WINDOW;
            if !is_kept {
                stream.outbox.abandon();
            }
            is_kept
        });
        state.streams.shrink_to_fit();
        self.standalone.forget_old();
        if !state.streams.is_empty() || self.standalone.outbox.is_read() {
            state.used = Instant::now();
        }
        state.used.elapsed()
    }

    fn close(&self) {
        self.dispatcher.client.hung_up.cancel();
        self.dispatcher.closed.cancel();
        self.standalone.outbox.finish();
    }
}

#[cfg(test)]
mod tests {
    use futures::future::{BoxFuture, pending};
    use policy_guard::Caller;

    use super::*;
    use crate::{
        protocol::message::{Request, Response},
        transport::{
            client::{Client, Context},
            dispatch::Handler,
        },
    };

    struct Idle;

    impl Handler for Idle {
        fn answer(&self, _: Request, _: &Context) -> BoxFuture<'_, Response> {
            Box::pin(pending())
        }

        fn notified(&self, _: Request) {}
    }

    fn open(sessions: &HttpSessions, user: usize) -> Result<(String, Arc<HttpSession>), Refusal> {
        let client = Client::new(Outbox::new(Arc::default(), true), <_>::default());
        let owner = Caller::new().user(user.to_string()).principal();
        sessions.open(owner, 1_000, || Dispatcher::new(client, Arc::new(Idle), false))
    }

    #[test]
    fn sessions_are_bounded_and_given_back() {
        let sessions = HttpSessions::default();
        let ids: Vec<_> =
            (0..MAX_IN_ALL).map(|n| open(&sessions, n / 1_000).ok().unwrap().0).collect();
        assert!(matches!(open(&sessions, 0), Err(Refusal::TooMany(_))));
        assert!(matches!(open(&sessions, 99), Err(Refusal::Unavailable(_))));
        sessions.close(&ids[0]);
        assert!(open(&sessions, 0).is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn an_idle_session_leaves_nothing_behind_and_one_with_a_stream_stays() {
        let sessions = HttpSessions::start();
        drop(open(&sessions, 0));
        let (id, listening) = open(&sessions, 1).ok().unwrap();
        let _stream = listening.standalone.outbox.reader();
        sleep(IDLE + REPLAY_WINDOW).await;
        assert_eq!(Vec::from_iter(lock(&sessions.open).keys().cloned()), [id]);
        assert_eq!(sessions.in_all.used(), 1);
    }
}
