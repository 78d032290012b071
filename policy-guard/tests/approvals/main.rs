//! Approvals and channels, used as an embedder would use them.

#![expect(clippy::unwrap_used, clippy::panic, reason = "test helpers fail by panicking")]

mod binding;
#[path = "../calling/mod.rs"]
mod calling;
mod channels;
mod digits;
#[cfg(feature = "sqlite")]
mod durable;
mod grants;
mod lifecycle;
mod production;
mod reload;
mod review;
mod scripted;
mod voters;
mod waiting;

use policy_guard::{Approver, Guard, Invocation};
use serde_json::json;

use crate::calling::{pay, pending};

/// The call that most of these tests ask about.
fn call() -> Invocation {
    pay(json!({"amount": 70}))
}

fn bo() -> Approver {
    Approver::new("bo")
}

/// Makes the call and has bo approve it.
fn approved(guard: &Guard, call: Invocation) -> String {
    let id = pending(guard, call);
    assert!(guard.approvals().approve(&id, &bo()).unwrap().is_approved());
    id
}
