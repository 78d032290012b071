//! What listeners are told.

use std::sync::mpsc;

use policy_guard::*;
use serde_json::json;

use crate::{builder, calling::*};

#[test]
fn each_step_is_told_in_order_and_a_listeners_panic_changes_nothing() {
    let (sender, told) = mpsc::channel();
    let text =
        "allow pay\nask pay where args.n = 1\ndeny pay where args.n = 2\nlimit pay to 1 per day";
    let guard = builder(&Store::memory(), text).on_event(|_| panic!("a faulty listener"));
    let guard = guard.on_event(move |event| {
        let word = match event {
            Event::Cleared { verdict, .. } => verdict.as_str(),
            Event::Refused { refusal, .. } => refusal.cause().as_str(),
            Event::Finished { outcome, .. } => outcome.as_str(),
            Event::Reloaded { .. } => "reloaded",
            _ => "other",
        };
        sender.send(word).unwrap();
    });
    let guard = guard.build().unwrap();
    for n in [1, 2, 3, 4] {
        outcome(&guard, pay(json!({"n": n})));
    }
    outcome(&guard, pay(json!(7)));
    outcome(&guard, pay(json!({})).denied("no"));
    guard.reload(policy(&["deny pay"])).unwrap();
    let expected = "awaiting_approval policy allow ok limit invalid_call host reloaded";
    assert_eq!(Vec::from_iter(told.try_iter()).join(" "), expected);
}
