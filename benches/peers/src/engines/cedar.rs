//! Cedar: a policy set for each action. An ask is a permit that the host knows by its id.

use cedar_policy::{
    Authorizer, Context, Decision, Entities, EntityUid, Policy, PolicyId, PolicySet,
    RestrictedExpression,
};
use policy_eval::Verdict;

use super::slices::Slices;
use super::{Engine, flat_strings, verdict};
use crate::Fallible;
use crate::timing::Race;
use crate::workloads::rule::{Action, Effect, Rule, Test};

pub(super) fn enter(race: &mut Race, rules: &[Rule]) -> Fallible<()> {
    let slices = Slices::new(rules, |slice| {
        let mut set = PolicySet::new();
        for (index, rule) in slice.iter().enumerate() {
            let id = PolicyId::new(format!("{}{index}", verdict(rule.effect)));
            set.add(Policy::parse(Some(id), statement(rule, "action"))?)?;
        }
        Ok(set)
    })?;
    let (authorizer, entities) = (Authorizer::new(), Entities::empty());
    // The host has matched the action, and the rules read everything else from the context.
    let any: EntityUid = "Any::\"any\"".parse()?;
    race.enter(
        Engine::Cedar,
        |request| {
            let strings = flat_strings(request).map(|(name, text)| {
                (name.to_owned(), RestrictedExpression::new_string(text.to_owned()))
            });
            let amount = request.args.amount.map(RestrictedExpression::new_long);
            let amount = amount.map(|amount| ("amount".to_owned(), amount));
            let context = Context::from_pairs(strings.chain(amount))?;
            let call =
                cedar_policy::Request::new(any.clone(), any.clone(), any.clone(), context, None)?;
            Ok((request.action.as_str(), call))
        },
        move |(action, call)| {
            let Some(set) = slices.get(action) else { return Some(Verdict::Deny) };
            let response = authorizer.is_authorized(call, set, &entities);
            let asks = |id: &PolicyId| AsRef::<str>::as_ref(id).starts_with("ask");
            match response.decision() {
                _ if response.diagnostics().errors().next().is_some() => None,
                Decision::Deny => Some(Verdict::Deny),
                Decision::Allow if response.diagnostics().reason().any(asks) => Some(Verdict::Ask),
                Decision::Allow => Some(Verdict::Allow),
            }
        },
    )
}

/// All the rules as one file, with a wildcard as a group of actions.
pub(crate) fn policy_text(rules: &[Rule]) -> String {
    let each = rules.iter().map(|rule| match &rule.action {
        Action::Exact(action) => statement(rule, &format!("action == Action::{action:?}")),
        Action::Prefix(group) => statement(rule, &format!("action in Action::{group:?}")),
    });
    each.collect()
}

fn statement(rule: &Rule, action: &str) -> String {
    let effect = if matches!(rule.effect, Effect::Deny) { "forbid" } else { "permit" };
    let tests = Vec::from_iter(rule.tests.iter().map(condition)).join(" && ");
    let when = if tests.is_empty() { tests } else { format!(" when {{ {tests} }}") };
    format!("{effect}(principal, {action}, resource){when};\n")
}

fn condition(test: &Test) -> String {
    match test {
        Test::ScopeIs(scope) => format!("context.scope == {scope:?}"),
        Test::TenantIs(tenant) => format!("context.tenant == {tenant:?}"),
        Test::UserIs(user) => format!("context.user == {user:?}"),
        Test::UserIn(users) => format!("{users:?}.contains(context.user)"),
        Test::AmountAtLeast(bound) => format!("context.amount >= {bound}"),
        Test::AmountBelow(bound) => format!("context.amount < {bound}"),
        Test::PathUnder(directory) => format!("context.path like \"{directory}/*\""),
        Test::UrlAt(host) => format!("context.host == {host:?}"),
    }
}
