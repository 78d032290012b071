//! One client, and one of its requests, as a handler sees them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use policy_eval::quote;
use policy_guard::Caller;
use tokio::sync::{SetOnce, oneshot};
use tokio_util::sync::CancellationToken;

use super::outbox::Outbox;
use crate::{
    json::Json,
    log::dropped,
    protocol::{
        greeting::Greeting,
        message::{Request, Response},
        requests::{Cancellation, cancelling, own_id},
    },
    sync::lock,
};

/// On stdio, or in one HTTP session. A stateless request over HTTP has one to itself.
pub(crate) struct Client {
    /// For what belongs to no request.
    pub(crate) outbox: Arc<Outbox>,
    /// Set once its handshake is over, and it may be sent things.
    pub(crate) ready: SetOnce<()>,
    /// It will send nothing more, so streams that only wait should end.
    pub(crate) hung_up: CancellationToken,
    /// What its `initialize` said.
    pub(super) greeting: Mutex<Option<Arc<Greeting>>>,
    /// The last id that it was given, and the requests that it has not answered.
    asked: Mutex<(u64, HashMap<u64, oneshot::Sender<Response>>)>,
}

#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) id: Json,
    pub(crate) caller: Arc<Caller>,
    pub(crate) client: Arc<Client>,
    pub(crate) greeting: Arc<Greeting>,
    /// For what belongs to this request.
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) cancellation: Arc<Cancellation>,
}

/// Dropped unanswered, it takes the question off the user's screen if it can be.
struct Asked<'c> {
    client: &'c Client,
    outbox: &'c Outbox,
    id: u64,
    cause: Option<&'c Cancellation>,
}

impl Client {
    pub(super) fn new(outbox: Arc<Outbox>, hung_up: CancellationToken) -> Arc<Self> {
        let (ready, greeting, asked) = Default::default();
        Arc::new(Self { outbox, ready, hung_up, greeting, asked })
    }

    pub(crate) fn has_session(&self) -> bool {
        lock(&self.greeting).is_some()
    }

    /// Sends a request through `outbox`. `None` if no answer can come.
    pub(crate) async fn ask(
        &self,
        request: &Request,
        outbox: &Outbox,
        cause: Option<&Cancellation>,
    ) -> Option<Response> {
        let (sender, answer) = oneshot::channel();
        let id = {
            let (last, open) = &mut *lock(&self.asked);
            *last += 1;
            open.insert(*last, sender);
            *last
        };
        let _asked = Asked { client: self, outbox, id, cause };
        if let Err(why) = outbox.send(request.write(id.into())) {
            lock(&self.asked).1.remove(&id);
            dropped(format_args!("the request {} to a client: {why}", quote(&request.method)));
            return None;
        }
        self.hung_up.run_until_cancelled(answer).await?.ok()
    }

    pub(super) fn answered(&self, id: &Json, response: Response) {
        match own_id(id).and_then(|id| lock(&self.asked).1.remove(&id)) {
            Some(waiter) => drop(waiter.send(response)),
            None => dropped(format_args!("a client's answer to no open request")),
        }
    }
}

impl Drop for Asked<'_> {
    fn drop(&mut self) {
        if lock(&self.client.asked).1.remove(&self.id).is_some()
            && !self.client.hung_up.is_cancelled()
        {
            let outbox = if self.outbox.is_finished() { &self.client.outbox } else { self.outbox };
            outbox.notify(&cancelling(self.id, self.cause));
        }
    }
}
