//! The guard and the calls of the fixture, as its writer and its tests both make them.

use std::{
    num::NonZeroU32,
    time::{Duration, SystemTime},
};

use policy_guard::{
    Approver, Caller, Channel, Clock, Guard, GuardBuilder, Hints, Invocation, Policy, RateLimit,
    Store,
};
use serde_json::{Value, json};

pub(crate) const HOUR: Duration = Duration::from_secs(3600);

/// So many minutes into 2026, UTC.
pub(crate) fn minute(count: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_767_225_600 + 60 * count)
}

pub(crate) fn builder(store: &Store, clock: &Clock) -> GuardBuilder {
    let policy = Policy::builder().layer("shop.policy", include_str!("shop.policy"));
    // A century, so that the command line, which reads the real clock, finds them open too.
    let expires = 100 * 365 * 24 * HOUR;
    Guard::builder(policy.host_enforces_limits().build().unwrap())
        .channel(Channel::new("finance").roles(["finance"]).approvers(2).expires(expires))
        .store(store.clone())
        .clock(clock.clone())
}

pub(crate) fn rate(store: &Store, clock: &Clock) -> RateLimit {
    RateLimit::new(store.clone(), NonZeroU32::new(2).unwrap(), HOUR).clock(clock.clone())
}

/// Has every part that goes into a fingerprint.
pub(crate) fn ana() -> Caller {
    let claims = json!({"iss": "https://id.example", "sub": "u-1"});
    let caller = Caller::new().user("ana").tenant("acme").agent("helpdesk").claims(claims);
    caller.cwd("/srv/shop").home("/srv")
}

pub(crate) fn finance(user: &str) -> Approver {
    Approver::new(user).tenant("acme").roles(["finance"])
}

pub(crate) fn call(action: &str, args: Value) -> Invocation {
    Invocation::new(action).caller(ana()).args(args)
}

/// Has every kind of value, and the numbers that a JSON library might come to spell otherwise.
pub(crate) fn refund_args(order: u64) -> Value {
    json!({
        "order": order,
        "numbers": [-3, 0.1, 2.0, 1e21, 1e-7, u64::MAX],
        "note": {"text": "Zoë said \"no\"\n", "urgent": true, "coupon": null},
    })
}

pub(crate) fn refund(order: u64) -> Invocation {
    let refund = call("refund.issue", refund_args(order)).tool("shop.refund");
    refund.resource(format!("order/{order}")).hints(Hints::new().destructive(false))
}

pub(crate) fn lookup(order: u64) -> Invocation {
    call("orders.get", json!({"order": order})).hints(Hints::new().read_only(true))
}

pub(crate) fn mail() -> Invocation {
    call("mail.send", json!({"domain": "acme.example", "draft": false}))
}

pub(crate) fn credit(amount: f64) -> Invocation {
    call("credit.grant", json!({"amount": amount, "currency": "EUR"}))
}

pub(crate) fn trial() -> Invocation {
    call("trial.start", json!({}))
}

pub(crate) fn report() -> Invocation {
    call("report.build", json!({"year": 2025}))
}
