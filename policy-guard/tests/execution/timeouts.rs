use std::{future::pending, sync::Arc, time::Duration};

use futures_timer::Delay;
use policy_guard::{Safeguards, Store};
use serde_json::json;

use crate::{audited, builder, call, guard, withheld};

const SHORT: Duration = Duration::from_millis(5);

#[tokio::test]
async fn a_handler_out_of_time_is_dropped_and_its_outcome_is_unknown() {
    let (store, held) = (Store::memory(), Arc::new(()));
    let guard = builder("allow t").store(store.clone());
    let guard = guard.safeguards("t", Safeguards::new().timeout(SHORT)).build().unwrap();
    let outcome = guard.run(call(json!({})), async |_| {
        let _held = Arc::clone(&held);
        pending().await
    });
    assert!(withheld(outcome.await).contains("timed out after 5ms. It may have had its effect"));
    assert_eq!(Arc::strong_count(&held), 1);
    assert_eq!(audited(&guard, &store), ["cleared", "unknown"]);
}

#[tokio::test]
async fn time_stands_still_until_the_last_pause_ends() {
    let (guard, mut has_waited) = (guard("allow t", Safeguards::new().timeout(SHORT)), false);
    let outcome = guard.run(call(json!({})), async |cleared| {
        let (first, second) = (cleared.deadline().pause(), cleared.deadline().pause());
        drop(first);
        Delay::new(SHORT * 10).await;
        has_waited = true;
        std::thread::spawn(|| drop(second));
        pending().await
    });
    assert!(withheld(outcome.await).contains("timed out"));
    assert!(has_waited);
}

#[tokio::test]
async fn a_name_lifts_a_patterns_timeout() {
    for limit in [None, Some(Duration::MAX)] {
        let guard = builder("allow t").safeguards("*", Safeguards::new().timeout(SHORT));
        let guard = guard.safeguards("t", Safeguards::new().timeout(limit)).build().unwrap();
        let outcome = guard.run(call(json!({})), async |_| {
            Delay::new(SHORT * 10).await;
            Ok::<_, String>(7)
        });
        assert_eq!(outcome.await.unwrap(), 7);
    }
}
