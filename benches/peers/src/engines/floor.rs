//! What a programmer would write by hand: a hash look-up on the action, then direct field tests.

use policy_eval::Verdict;
use serde_json::Value;

use super::slices::Slices;
use super::{Engine, verdict};
use crate::Fallible;
use crate::timing::Race;
use crate::workloads::request::Request;
use crate::workloads::rule::{Rule, Test};

type Table<'r> = Slices<Vec<(Verdict, &'r [Test])>>;

pub(super) fn enter<'a>(race: &mut Race<'a>, rules: &'a [Rule]) -> Fallible<()> {
    let (for_structs, for_values) = (table(rules)?, table(rules)?);
    race.enter(Engine::Floor, Ok, move |request| {
        Some(decide(&for_structs, &request.action, |test| on_struct(test, request)))
    })?;
    race.enter(
        Engine::FloorValue,
        |request| Ok(request.to_json()),
        move |value| {
            Some(decide(&for_values, value["action"].as_str()?, |test| on_value(test, value)))
        },
    )
}

fn table(rules: &[Rule]) -> Fallible<Table<'_>> {
    Slices::new(rules, |slice| {
        Ok(slice.iter().map(|rule| (verdict(rule.effect), rule.tests.as_slice())).collect())
    })
}

fn decide(table: &Table, action: &str, holds: impl Fn(&Test) -> bool) -> Verdict {
    let Some(rules) = table.get(action) else { return Verdict::Deny };
    rules.iter().find(|(_, tests)| tests.iter().all(&holds)).map_or(Verdict::Deny, |rule| rule.0)
}

fn on_struct(test: &Test, request: &Request) -> bool {
    let args = &request.args;
    match test {
        Test::ScopeIs(scope) => request.scope == *scope,
        Test::TenantIs(tenant) => request.tenant == *tenant,
        Test::UserIs(user) => request.user == *user,
        Test::UserIn(users) => users.contains(&request.user),
        Test::AmountAtLeast(bound) => args.amount.is_some_and(|amount| amount >= *bound),
        Test::AmountBelow(bound) => args.amount.is_some_and(|amount| amount < *bound),
        Test::PathUnder(directory) => within(args.path.as_deref(), directory),
        Test::UrlAt(host) => at(args.url.as_deref(), host),
    }
}

fn on_value(test: &Test, request: &Value) -> bool {
    let amount = || request["args"]["amount"].as_i64();
    match test {
        Test::ScopeIs(scope) => request["scope"] == *scope,
        Test::TenantIs(tenant) => request["tenant"] == *tenant,
        Test::UserIs(user) => request["user"] == *user,
        Test::UserIn(users) => {
            request["user"].as_str().is_some_and(|user| users.iter().any(|named| named == user))
        }
        Test::AmountAtLeast(bound) => amount().is_some_and(|amount| amount >= *bound),
        Test::AmountBelow(bound) => amount().is_some_and(|amount| amount < *bound),
        Test::PathUnder(directory) => within(request["args"]["path"].as_str(), directory),
        Test::UrlAt(host) => at(request["args"]["url"].as_str(), host),
    }
}

fn at(url: Option<&str>, host: &str) -> bool {
    within(url.and_then(|url| url.strip_prefix("https://")), host)
}

fn within(path: Option<&str>, start: &str) -> bool {
    let rest = path.and_then(|path| path.strip_prefix(start));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
