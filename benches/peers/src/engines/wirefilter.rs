//! wirefilter: a filter for each verdict of each action, the strictest first.

use std::sync::LazyLock;

use policy_eval::Verdict;
use wirefilter::{ExecutionContext, Filter, Scheme};

use super::slices::Slices;
use super::{Engine, flat_strings, verdict};
use crate::Fallible;
use crate::timing::Race;
use crate::workloads::request::Request;
use crate::workloads::rule::{Rule, Test};

static SCHEME: LazyLock<Scheme> = LazyLock::new(|| {
    Scheme! { user: Bytes, tenant: Bytes, scope: Bytes, path: Bytes, host: Bytes, amount: Int }
});

pub(super) fn enter(race: &mut Race, rules: &[Rule]) -> Fallible<()> {
    let slices = Slices::new(rules, |slice| {
        let tiers = slice.chunk_by(|a, b| verdict(a.effect) == verdict(b.effect));
        tiers.map(|tier| Ok((verdict(tier[0].effect), filter(tier)?))).collect::<Fallible<Vec<_>>>()
    })?;
    race.enter(
        Engine::Wirefilter,
        |request| Ok((request.action.as_str(), context(request)?)),
        move |(action, context)| {
            for (verdict, filter) in slices.get(action).into_iter().flatten() {
                if filter.as_ref().map_or(Ok(true), |filter| filter.execute(context)).ok()? {
                    return Some(*verdict);
                }
            }
            Some(Verdict::Deny)
        },
    )
}

/// `None` always matches: the language has no `true`.
fn filter<'a>(rules: &[&Rule]) -> Fallible<Option<Filter<'a>>> {
    if rules.iter().any(|rule| rule.tests.is_empty()) {
        return Ok(None);
    }
    let each = rules
        .iter()
        .map(|rule| format!("({})", Vec::from_iter(rule.tests.iter().map(condition)).join(" && ")));
    let text = Vec::from_iter(each).join(" || ");
    Ok(Some(SCHEME.parse(&text).map_err(|error| error.to_string())?.compile()))
}

fn condition(test: &Test) -> String {
    match test {
        Test::ScopeIs(scope) => format!("scope == {scope:?}"),
        Test::TenantIs(tenant) => format!("tenant == {tenant:?}"),
        Test::UserIs(user) => format!("user == {user:?}"),
        Test::UserIn(users) => format!("user in {{\"{}\"}}", users.join("\" \"")),
        Test::AmountAtLeast(bound) => format!("amount >= {bound}"),
        Test::AmountBelow(bound) => format!("amount < {bound}"),
        // A prefix test without a regular expression: `0` is the byte after `/`.
        Test::PathUnder(directory) => {
            format!("path >= \"{directory}/\" && path < \"{directory}0\"")
        }
        Test::UrlAt(host) => format!("host == {host:?}"),
    }
}

fn context(request: &Request) -> Fallible<ExecutionContext<'_>> {
    let mut context = ExecutionContext::new(&SCHEME);
    for (name, text) in flat_strings(request) {
        context.set_field_value(name, text).map_err(|error| error.to_string())?;
    }
    if let Some(amount) = request.args.amount {
        let amount = i32::try_from(amount)?;
        context.set_field_value("amount", amount).map_err(|error| error.to_string())?;
    }
    Ok(context)
}
