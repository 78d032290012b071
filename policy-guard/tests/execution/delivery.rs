//! A call that its handler never sent on did not run.

use std::{
    future::{pending, poll_fn},
    task::Poll,
    time::Duration,
};

use policy_guard::{
    CredentialError, CredentialProvider, CredentialRequest, Delivery, Guard, Safeguards, Status,
    Store, Token,
};
use serde_json::json;

use crate::{audited, builder, call, echo, refusal, withheld};

fn timed(limit: Option<Duration>) -> (Guard, Store) {
    let store = Store::memory();
    let guard = builder("allow t").store(store.clone());
    (guard.safeguards("t", Safeguards::new().timeout(limit)).build().unwrap(), store)
}

/// Polls `run` once, and drops it.
async fn abandon(run: impl Future) {
    let mut run = Box::pin(run);
    assert!(poll_fn(|context| Poll::Ready(run.as_mut().poll(context).is_pending())).await);
}

/// As a queue does that takes an unsent message back.
struct HoldOnDrop(Delivery);

impl Drop for HoldOnDrop {
    fn drop(&mut self) {
        self.0.hold();
    }
}

#[tokio::test]
async fn a_timeout_is_a_refusal_only_while_the_call_is_held() {
    let (guard, store) = timed(Some(Duration::from_millis(5)));
    let unsent = guard.run(call(json!({})), async |cleared| {
        let _queued = HoldOnDrop(cleared.delivery().clone());
        pending().await
    });
    let refusal = refusal(unsent.await);
    assert_eq!(refusal.status(), Status::Denied);
    assert_eq!(
        refusal.message(),
        "`t` did not run: it could not be sent within 5ms. Try again later, and tell the user."
    );
    assert_eq!(audited(&guard, &store), ["cleared", "not_run"]);

    let sent = guard.run(call(json!({})), async |cleared| {
        cleared.delivery().hold();
        cleared.delivery().send();
        pending().await
    });
    assert!(withheld(sent.await).contains("may have had its effect"));
    assert_eq!(audited(&guard, &store)[2..], ["cleared", "unknown"]);
}

#[tokio::test]
async fn a_held_call_that_is_dropped_or_fails_did_not_run() {
    let (guard, store) = timed(None);
    abandon(guard.run(call(json!({})), async |cleared| {
        let _queued = HoldOnDrop(cleared.delivery().clone());
        pending::<Result<(), String>>().await
    }))
    .await;
    assert_eq!(audited(&guard, &store), ["cleared", "not_run"]);

    let failed = guard.run(call(json!({})), async |cleared| {
        cleared.delivery().hold();
        Err::<(), _>("no connection")
    });
    failed.await.unwrap_err();
    assert_eq!(audited(&guard, &store)[2..], ["cleared", "not_run"]);
}

#[tokio::test]
async fn a_call_dropped_before_its_handler_did_not_run() {
    struct Stuck;
    impl CredentialProvider for Stuck {
        async fn token(&self, _: CredentialRequest<'_>) -> Result<Token, CredentialError> {
            pending().await
        }
    }
    let store = Store::memory();
    let guard = builder("allow t").store(store.clone()).connection("c", Stuck);
    let guard = guard.safeguards("t", Safeguards::new().connection("c")).build().unwrap();
    abandon(echo(&guard, call(json!({})))).await;
    assert_eq!(audited(&guard, &store), ["cleared", "not_run"]);
}

#[tokio::test]
async fn an_unavailable_call_may_be_tried_again() {
    let (guard, store) = timed(None);
    let refusal = refusal(
        echo(&guard, call(json!({})).barred(policy_guard::Cause::ServerDown, "its server is down"))
            .await,
    );
    let message = "`t` did not run: its server is down. Try again later, and tell the user.";
    assert_eq!((refusal.status(), refusal.message()), (Status::Denied, message));
    assert_eq!(audited(&guard, &store), ["denied"]);
}
