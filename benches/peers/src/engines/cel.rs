//! CEL: a program for each rule, run strictest first until one is true.

use cel::{Context, Program, Value};
use policy_eval::Verdict;

use super::slices::Slices;
use super::{Engine, flat_strings, verdict};
use crate::Fallible;
use crate::timing::Race;
use crate::workloads::rule::{Rule, Test};

pub(super) fn enter(race: &mut Race, rules: &[Rule]) -> Fallible<()> {
    let slices = Slices::new(rules, |slice| {
        let each = slice.iter().map(|rule| Ok((verdict(rule.effect), program(rule)?)));
        each.collect::<Fallible<Vec<_>>>()
    })?;
    // Every request's scope borrows the one standard library.
    let root: &'static Context = Box::leak(Box::default());
    race.enter(
        Engine::Cel,
        |request| {
            let mut scope = root.new_inner_scope();
            for (name, text) in flat_strings(request) {
                scope.add_variable_from_value(name, text.to_owned());
            }
            if let Some(amount) = request.args.amount {
                scope.add_variable_from_value("amount", amount);
            }
            Ok((request.action.as_str(), scope))
        },
        move |(action, scope)| {
            for (verdict, program) in slices.get(action).into_iter().flatten() {
                if matches!(program.execute(scope).ok()?, Value::Bool(true)) {
                    return Some(*verdict);
                }
            }
            Some(Verdict::Deny)
        },
    )
}

fn program(rule: &Rule) -> Fallible<Program> {
    let text = Vec::from_iter(rule.tests.iter().map(condition)).join(" && ");
    let text = if text.is_empty() { "true" } else { &text };
    Ok(Program::compile(text).map_err(|error| error.to_string())?)
}

fn condition(test: &Test) -> String {
    match test {
        Test::ScopeIs(scope) => format!("scope == {scope:?}"),
        Test::TenantIs(tenant) => format!("tenant == {tenant:?}"),
        Test::UserIs(user) => format!("user == {user:?}"),
        Test::UserIn(users) => format!("user in {users:?}"),
        Test::AmountAtLeast(bound) => format!("amount >= {bound}"),
        Test::AmountBelow(bound) => format!("amount < {bound}"),
        Test::PathUnder(directory) => format!("path.startsWith(\"{directory}/\")"),
        Test::UrlAt(host) => format!("host == {host:?}"),
    }
}
