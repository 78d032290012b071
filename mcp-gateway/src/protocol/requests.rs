//! The requests that a peer has sent and that are still being worked on.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
};

use tokio_util::sync::CancellationToken;

use super::message::{CANCELLED, Key, Request};
use crate::{json::Json, sync::lock};

#[derive(Default)]
pub(crate) struct OpenRequests(Mutex<HashMap<Key, Arc<Cancellation>>>);

#[derive(Default)]
pub(crate) struct Cancellation {
    pub(crate) token: CancellationToken,
    /// The peer's own word of it, with its reason.
    told: OnceLock<Request>,
}

/// Keeps a request among the open ones.
pub(crate) struct OpenRequest {
    all: Arc<OpenRequests>,
    key: Key,
    pub(crate) cancellation: Arc<Cancellation>,
}

impl OpenRequests {
    /// If the peer uses an id again, only the latest request can be cancelled.
    pub(crate) fn open(
        self: &Arc<Self>,
        id: &Json,
        cancellation: CancellationToken,
    ) -> OpenRequest {
        let cancellation = Arc::new(Cancellation { token: cancellation, told: OnceLock::new() });
        let key = Key::of(id);
        lock(&self.0).insert(key.clone(), Arc::clone(&cancellation));
        OpenRequest { all: Arc::clone(self), key, cancellation }
    }

    /// A cancellation may cross its request's answer, so one that finds nothing is no fault.
    pub(crate) fn cancel(&self, notification: Request) {
        let key = Key::of(&notification.params.get("requestId"));
        if let Some(cancellation) = lock(&self.0).remove(&key) {
            cancellation.told.get_or_init(|| notification);
            cancellation.token.cancel();
        }
    }
}

/// Word that the request `id` is given up, with the reason that the `cause` had.
pub(crate) fn cancelling(id: u64, cause: Option<&Cancellation>) -> Request {
    let told = cause.and_then(|cause| cause.told.get().cloned());
    let mut notification = told.unwrap_or_else(|| Request::new(CANCELLED, Json::EMPTY));
    notification.params = notification.params.with("requestId", id);
    notification
}

/// One of gavel's own ids, however the peer has spelt it.
pub(crate) fn own_id(id: &Json) -> Option<u64> {
    let digits = id.string().unwrap_or_else(|| String::from_utf8_lossy(id.bytes()).into());
    digits.trim_end_matches(".0").parse().ok()
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        let mut all = lock(&self.all.0);
        if all.get(&self.key).is_some_and(|it| Arc::ptr_eq(it, &self.cancellation)) {
            all.remove(&self.key);
        }
    }
}
