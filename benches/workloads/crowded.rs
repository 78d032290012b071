//! Every rule on one action, each for another user or tenant, with a range of amounts.

use std::ops::Range;

use fastrand::Rng;

use super::request::Request;
use super::rule::{Action, Effect, Rule, Test};

const ACTION: &str = "payments.refund";

pub(super) fn rule(index: usize) -> Rule {
    let who = if index.is_multiple_of(2) {
        Test::UserIs(format!("user{index}"))
    } else {
        Test::TenantIs(format!("tenant{index}"))
    };
    let Range { start, end } = amounts(index);
    Rule {
        effect: Effect::of_rule(index),
        action: Action::Exact(ACTION.to_owned()),
        tests: vec![who, Test::AmountAtLeast(start), Test::AmountBelow(end)],
    }
}

/// Half of the misses come from a stranger, and half are out of range.
pub(super) fn request(index: usize, hit: bool, rng: &mut Rng) -> Request {
    let mut request = Request::new(ACTION, rng);
    let known = hit || rng.bool();
    match rule(index).tests.into_iter().next() {
        Some(Test::UserIs(user)) if known => request.user = user,
        Some(Test::TenantIs(tenant)) if known => request.tenant = tenant,
        _ => {}
    }
    let range = amounts(index);
    let too_much = range.end..range.end * 2;
    request.args.amount = Some(rng.i64(if known && !hit { too_much } else { range }));
    request
}

fn amounts(index: usize) -> Range<i64> {
    let start = (index * 37 % 1_000) as i64;
    start..start + 100 + (index * 53 % 4_000) as i64
}
