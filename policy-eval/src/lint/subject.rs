//! Joins each rule and limit to the tools that it covers, and their arguments.

use policy_lang::Root;
use policy_lang::tree::{Attribute, Grouping, Limit, Selector, Span, StatementKind, Target};

use crate::Rule;
use crate::catalog::{Catalogs, Found, Tool};
use crate::layer::Layer;
use crate::matching::{Glob, GlobSet};
use crate::rule::selector_of;
use crate::walk::Use;
use crate::{Request, Truth};
use crate::{walk, wording};

pub(super) struct Subject<'a> {
    pub(super) rule: &'a Rule,
    pub(super) selector: &'a Selector,
    pub(super) limit: Option<&'a Limit>,
    /// Never empty.
    pub(super) tools: Vec<&'a Tool>,
    /// Empty if it may also cover an action that no catalog describes.
    pub(super) mentions: Vec<Mention<'a>>,
}

/// One place where an argument, or a set of them, is named.
pub(super) struct Mention<'a> {
    pub(super) arguments: &'a [Attribute],
    pub(super) span: Span,
    pub(super) role: Role<'a>,
    /// What the covered tools say of them, taken together.
    pub(super) found: Found,
}

#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    Tested(Use<'a>),
    Summed,
    Grouped,
}

impl Mention<'_> {
    pub(super) fn name(&self) -> String {
        wording::list(self.arguments.iter().map(|it| wording::code(&it.to_string())), "or")
    }
}

pub(super) fn of<'a>(layer: &'a Layer, catalogs: &'a Catalogs) -> Vec<Subject<'a>> {
    if catalogs.tools().is_empty() {
        return Vec::new();
    }
    layer.rules.iter().filter_map(|rule| Subject::new(rule, catalogs)).collect()
}

impl<'a> Subject<'a> {
    fn new(rule: &'a Rule, catalogs: &'a Catalogs) -> Option<Self> {
        let statement = rule.written()?;
        let selector = selector_of(statement)?;
        let limit = match &statement.kind {
            StatementKind::Limit(limit) => Some(&**limit),
            _ => None,
        };
        let named = named_arguments(selector, limit);
        if named.is_empty() {
            return None;
        }
        let [actions, except] = [&selector.actions, &selector.except]
            .map(|patterns| GlobSet::new(patterns.iter().map(|pattern| &pattern.value)));
        let covers = |action: &str| actions.matches(action) && !except.matches(action);
        let tools: Vec<_> = catalogs.tools().iter().filter(|tool| covers(&tool.action)).collect();
        if tools.is_empty() {
            return None;
        }
        let mention = |(arguments, span, role): (&'a [Attribute], _, _)| {
            let each =
                tools.iter().flat_map(|tool| arguments.iter().map(|it| tool.schema.find(&it.keys)));
            Mention { arguments, span, role, found: each.fold(Found::Missing, Found::or) }
        };
        let is_known = selector.actions.iter().all(|it| catalogs.describes(&it.value))
            && !means_prompts(rule, catalogs, covers);
        let mentions = if is_known { named.into_iter().map(mention).collect() } else { Vec::new() };
        Some(Self { rule, selector, limit, tools, mentions })
    }

    /// Whether it tests with `has` one of the arguments that `target` names, or a key above one.
    pub(super) fn guards(&self, target: &Target) -> bool {
        let guards = walk::tests(self.selector).filter(|it| it.check.operator().is_none());
        guards.flat_map(|it| it.target.value.attributes()).any(|guarded| {
            target
                .attributes()
                .iter()
                .any(|it| it.root == guarded.root && it.keys.starts_with(&guarded.keys))
        })
    }

    /// Whether the test would help it to fire if the argument had this value.
    pub(super) fn fires_with(
        &self,
        layer: &Layer,
        used: Use<'_>,
        argument: &Attribute,
        value: &serde_json::Value,
    ) -> bool {
        let nest = |inner, key: &smol_str::SmolStr| serde_json::json!({ key.as_str(): inner });
        let arguments = argument.keys.iter().rfold(value.clone(), nest);
        let (source, mut truth) = (&layer.document.source, Truth::Unsure);
        layer.conditions.each_test(self.rule.condition, &|_| true, &mut |id, _| {
            if source.slice(layer.conditions.span(id)) == source.slice(used.test.span) {
                truth = layer.conditions.evaluate(id, &Request::new("").args(&arguments));
            }
        });
        truth != Truth::from(!used.helps)
    }

    /// The covered tools, as a message names them.
    pub(super) fn tool_names(&self) -> String {
        match self.tools.as_slice() {
            [only] => wording::code(&only.action),
            tools => format!("the {} tools covered here", tools.len()),
        }
    }
}

fn named_arguments<'a>(
    selector: &'a Selector,
    limit: Option<&'a Limit>,
) -> Vec<(&'a [Attribute], Span, Role<'a>)> {
    let one = std::slice::from_ref;
    let tested = walk::uses(selector).into_iter();
    let tested = tested.map(|it| {
        (it.test.target.value.attributes(), it.place(it.test.target.span), Role::Tested(it))
    });
    let summed =
        limit.and_then(|it| it.of.as_ref()).map(|of| (one(&of.value), of.span, Role::Summed));
    let grouped = limit.into_iter().flat_map(|it| &it.by).filter_map(|by| match &by.value {
        Grouping::Attribute(attribute) => Some((one(attribute), by.span, Role::Grouped)),
        Grouping::Action => None,
    });
    let are_arguments = |all: &[Attribute]| all.first().is_some_and(|it| it.root == Root::Args);
    tested.chain(summed).chain(grouped).filter(|(all, ..)| are_arguments(all)).collect()
}

/// Prompts take arguments that no catalog lists. `SERVER.*` covers them too, but is taken to be
/// about tools unless the rule looks at `resource`.
fn means_prompts(rule: &Rule, catalogs: &Catalogs, covers: impl Fn(&str) -> bool) -> bool {
    catalogs.prompt_actions().filter(|prompt| covers(prompt)).any(|prompt| {
        let singles_out = |glob: Glob| {
            glob.matches(prompt) && !catalogs.tools().iter().any(|it| glob.matches(&it.action))
        };
        rule.tests_resource() || rule.patterns().any(|it| singles_out(Glob::new(it)))
    })
}
