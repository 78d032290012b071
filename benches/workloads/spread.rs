//! Actions `svcS.objO.verbV`. Of every ten rules, five have no condition, two a string equality,
//! one a comparison, one a wildcard with a list of users, and one a directory.

use fastrand::Rng;

use super::request::{Request, file_below};
use super::rule::{Action, Effect, Rule, Test};

const WILDCARD: usize = 8;

pub(super) fn rule(index: usize) -> Rule {
    let test = match index % 10 {
        0..5 => None,
        5 => Some(Test::ScopeIs("write")),
        6 => Some(Test::TenantIs(format!("tenant{}", index % 97))),
        7 => Some(Test::AmountBelow(100 + (index % 900) as i64)),
        WILDCARD => {
            let users = (index..index + 4).map(|user| format!("user{user}"));
            Some(Test::UserIn(users.collect()))
        }
        _ => Some(Test::PathUnder(format!("/srv/project{index}"))),
    };
    Rule {
        effect: Effect::of_rule(index),
        action: match index % 10 {
            WILDCARD => Action::Prefix(object(index)),
            _ => Action::Exact(action(index)),
        },
        tests: test.into_iter().collect(),
    }
}

/// A miss fails the rule's condition or, if it has none, names a verb that no rule does.
pub(super) fn request(index: usize, hit: bool, rng: &mut Rng) -> Request {
    let mut request = Request::new(action(index), rng);
    request.scope = "read";
    request.args.amount = Some(rng.i64(1_000..10_000));
    request.args.path = Some(file_below("/srv/scratch", rng));
    match (rule(index).tests.pop(), hit) {
        (None, false) => request.action = format!("{}verb{}", object(index), rng.u8(10..100)),
        (Some(Test::ScopeIs(scope)), true) => request.scope = scope,
        (Some(Test::TenantIs(tenant)), true) => request.tenant = tenant,
        (Some(Test::AmountBelow(bound)), true) => request.args.amount = Some(rng.i64(0..bound)),
        (Some(Test::UserIn(users)), true) => request.user = rng.choice(users).unwrap_or_default(),
        (Some(Test::PathUnder(dir)), true) => request.args.path = Some(file_below(&dir, rng)),
        _ => {}
    }
    request
}

fn object(index: usize) -> String {
    format!("svc{}.obj{}.", index / 100, index / 10 % 10)
}

fn action(index: usize) -> String {
    format!("{}verb{}", object(index), index % 10)
}
