//! The workloads in gavel's terms: rules as policy text, and requests as calls.

use policy_eval::{Call, Fields, Root, Value};

use crate::workloads::request::{Args, Request};
use crate::workloads::rule::{Action, Effect, Rule, Test};
use crate::workloads::{Rules, Workload};

pub(crate) fn policy_text(workload: Workload) -> String {
    match workload.rules() {
        Rules::Generated(rules) => rules.iter().map(statement).collect(),
        Rules::Written(text) => text.to_owned(),
    }
}

fn statement(rule: &Rule) -> String {
    let verdict = match rule.effect {
        Effect::Allow => "allow",
        Effect::Ask => "ask",
        Effect::Deny => "deny",
    };
    let action = match &rule.action {
        Action::Exact(action) => action.clone(),
        Action::Prefix(prefix) => format!("{prefix}*"),
    };
    let tests: Vec<_> = rule.tests.iter().map(condition).collect();
    let keyword = if tests.is_empty() { "" } else { " where " };
    format!("{verdict} {action}{keyword}{}\n", tests.join(" and "))
}

fn condition(test: &Test) -> String {
    match test {
        Test::ScopeIs(scope) => format!("scope = {scope:?}"),
        Test::TenantIs(tenant) => format!("tenant = {tenant:?}"),
        Test::UserIs(user) => format!("user = {user:?}"),
        Test::UserIn(users) => format!("user in {users:?}"),
        Test::AmountAtLeast(bound) => format!("args.amount >= {bound}"),
        Test::AmountBelow(bound) => format!("args.amount < {bound}"),
        Test::PathUnder(directory) => format!("args.path under {directory:?}"),
        Test::UrlAt(host) => format!("args.url at {host:?}"),
    }
}

impl Call for Request {
    fn action(&self) -> &str {
        &self.action
    }

    fn attribute(&self, root: Root) -> Value<'_> {
        match root {
            Root::Args => Value::object(&self.args),
            Root::User => Value::from(&self.user),
            Root::Tenant => Value::from(&self.tenant),
            Root::Scope => Value::from(self.scope),
            Root::Cwd => Value::from(&self.cwd),
            _ => Value::NULL,
        }
    }
}

impl Fields for Args {
    fn field(&self, key: &str) -> Value<'_> {
        match key {
            "amount" if self.amount.is_some() => Value::from(&self.amount),
            "path" if self.path.is_some() => Value::from(&self.path),
            "url" if self.url.is_some() => Value::from(&self.url),
            _ => {
                let found = self.others.iter().find(|(name, _)| *name == key);
                found.map_or(Value::NULL, |(_, value)| Value::from(value))
            }
        }
    }
}
