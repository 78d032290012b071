//! The guard and the calls of the fixture, as its writer and its tests both make them.

use policy_guard::{Channel, Clock, Guard, Invocation, Policy, Store};
use serde_json::{Value, json};

use crate::shop::{HOUR, call};

const POLICY: &str = r#"
allow fs.read, report.build, build, credit.grant
allow shell.run where runs [cat, "git status"]
ask   refund.issue via finance
ask   mail.send
deny  orders.delete
limit credit.grant to 0.6 of args.amount per week by tenant
"#;

pub(crate) fn guard(store: &Store, clock: &Clock) -> Guard {
    let policy = Policy::builder().layer("shop.policy", POLICY).host_enforces_limits();
    let finance = Channel::new("finance").roles(["finance"]).approvers(2).expires(24 * HOUR);
    let shadow = Policy::compile("next.policy", "default allow\ndeny fs.read").unwrap();
    let builder = Guard::builder(policy.build().unwrap()).channel(finance).shadow(shadow);
    builder.store(store.clone()).clock(clock.clone()).build().unwrap()
}

pub(crate) fn mail(to: &str) -> Invocation {
    call("mail.send", json!({"to": to}))
}

/// Its number is written as no parsed one would print.
pub(crate) fn exact_refund(amount: &str) -> Invocation {
    call("refund.issue", json!({})).args_text(&format!(r#"{{"amount":{amount}}}"#))
}

/// All that can be read from the store without changing it.
pub(crate) fn view(guard: &Guard, store: &Store) -> Value {
    let grants = guard.approvals().grants().unwrap();
    let grants = grants.iter().map(|it| json!([it.id(), it.covers(), it.expires_at()]));
    json!({
        "approvals": guard.approvals().list().unwrap(),
        "grants": Vec::from_iter(grants),
        "inventory": store.inventory().unwrap(),
        "contact": store.last_contact("codex").unwrap(),
    })
}
