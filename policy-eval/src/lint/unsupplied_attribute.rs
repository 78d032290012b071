//! `unsupplied-attribute`: a rule reads an attribute that this configuration never sets.
//!
//! Its test is then unsure on every call: an `allow` grants nothing, and a `deny` stops everything.

use policy_lang::tree::{Attribute, Root, Test};
use serde_json::Value;

use super::{Context, Lint};
use crate::shell::ACTIONS;
use crate::wording::code;
use crate::{Rule, either_matches, walk};

pub(super) const LINT: Lint = Lint {
    name: "unsupplied-attribute",
    summary: "A rule reads an attribute that the configuration never sets.",
    check,
};

/// What a configuration can tell a policy.
#[derive(Clone, Debug, Default)]
pub struct Supplies {
    /// Each `context` that some caller gets.
    pub contexts: Vec<Value>,
    /// Whether some caller has claims.
    pub claims: bool,
    /// Whether some caller has a `cwd`.
    pub cwd: bool,
    /// Patterns for the actions that have a `resource`, beyond resources and prompts.
    pub resources: Vec<String>,
    /// Patterns for the actions that have a `command`, each with the argument that holds it.
    pub commands: Vec<(String, String)>,
}

fn check(context: &mut Context<'_>) {
    let Some(supplies) = context.supplies else { return };
    for rule in &context.layer.rules {
        let uses = rule.selector().map(walk::uses).unwrap_or_default();
        let guards = uses.iter().filter(|it| it.test.check.operator().is_none());
        let guarded: Vec<_> = guards.flat_map(|it| it.test.target.value.attributes()).collect();
        for used in uses.iter().filter(|it| it.test.check.operator().is_some()) {
            for needed in needs(used.test) {
                let guards =
                    |it: &&Attribute| it.root == needed.root && needed.keys.starts_with(&it.keys);
                if let Some(help) =
                    supplies.remedy(&needed, rule).filter(|_| !guarded.iter().any(guards))
                {
                    let name = code(&needed.to_string());
                    let message =
                        format!("this test needs {name}, which the configuration never sets");
                    context.warn(used.span, message, help.to_owned());
                }
            }
        }
    }
}

fn needs(test: &Test) -> Vec<Attribute> {
    let cwd = test.check.starts().map(|root| Attribute { root, keys: Vec::new() });
    test.target.value.attributes().iter().chain(test.check.operands()).cloned().chain(cwd).collect()
}

impl Supplies {
    /// How to supply the attribute to the rule; `None` if it is supplied.
    fn remedy(&self, attribute: &Attribute, rule: &Rule) -> Option<&'static str> {
        let (is_supplied, remedy) = match attribute.root {
            Root::Context => (
                self.contexts.iter().any(|context| holds(context, &attribute.keys)),
                "set it under [context], or for a token; `--context` can then override it",
            ),
            Root::Claims => {
                (self.claims, "only a JWT has claims: add [auth.jwt], or test `roles` or `context`")
            }
            Root::Cwd => (self.cwd, "set `cwd` in the configuration, or for a token"),
            Root::Resource => (
                rule.patterns().any(|pattern| self.has_resource(pattern)),
                "name the argument that holds it, with `resource` under [tools.\"SERVER.TOOL\"]",
            ),
            Root::Command => (
                rule.patterns().any(|pattern| self.has_command(pattern)),
                "name the argument that holds the shell line, with `command` under [tools.\"SERVER.TOOL\"]",
            ),
            _ => return None,
        };
        (!is_supplied).then_some(remedy)
    }

    fn has_command(&self, pattern: &str) -> bool {
        let steps = ACTIONS.into_iter().filter(|_| !self.commands.is_empty());
        let mut actions = self.commands.iter().map(|(action, _)| &**action).chain(steps);
        actions.any(|it| either_matches(pattern, it))
    }

    fn has_resource(&self, pattern: &str) -> bool {
        let server = pattern.split('.').next().unwrap_or_default().replace('*', "");
        let methods = ["resources/read", "prompts/get"].map(|method| format!("{server}.{method}"));
        methods.iter().chain(&self.resources).any(|it| either_matches(pattern, it))
    }
}

fn holds(value: &Value, keys: &[smol_str::SmolStr]) -> bool {
    match (value, keys.split_first()) {
        (_, None) => true,
        (Value::Array(items), _) => items.iter().any(|item| holds(item, keys)),
        (_, Some((key, rest))) => value.get(key.as_str()).is_some_and(|inner| holds(inner, rest)),
    }
}
