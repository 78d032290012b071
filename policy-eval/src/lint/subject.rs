//! Joins each rule and limit to the tools that it covers, and their arguments.

use policy_lang::Root;
use policy_lang::tree::{Attribute, Grouping, Limit, Selector, Span, StatementKind, Test};

use super::catalog::{Catalogs, Found, Tool};
use super::{walk, wording};
use crate::Rule;
use crate::layer::Layer;
use crate::matching::{Glob, GlobSet};
use crate::rule::selector_of;

pub(super) struct Subject<'a> {
    pub(super) rule: &'a Rule,
    pub(super) selector: &'a Selector,
    pub(super) limit: Option<&'a Limit>,
    /// Never empty.
    pub(super) tools: Vec<&'a Tool>,
    /// Empty if it may also cover an action that no catalog describes.
    pub(super) mentions: Vec<Mention<'a>>,
}

/// One place where an argument is named.
pub(super) struct Mention<'a> {
    pub(super) attribute: &'a Attribute,
    pub(super) span: Span,
    pub(super) role: Role<'a>,
    /// What the covered tools say of it, taken together.
    pub(super) found: Found,
}

#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    Tested(&'a Test),
    Summed,
    Grouped,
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
        let mention = |(attribute, span, role): (&'a Attribute, _, _)| {
            let each = tools.iter().map(|tool| tool.schema.find(&attribute.keys));
            Mention { attribute, span, role, found: each.fold(Found::Missing, Found::or) }
        };
        let is_known = selector.actions.iter().all(|it| catalogs.describes(&it.value))
            && !means_prompts(selector, catalogs, covers);
        let mentions = if is_known { named.into_iter().map(mention).collect() } else { Vec::new() };
        Some(Self { rule, selector, limit, tools, mentions })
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
) -> Vec<(&'a Attribute, Span, Role<'a>)> {
    let tested =
        walk::tests(selector).map(|it| (&it.attribute.value, it.attribute.span, Role::Tested(it)));
    let summed = limit.and_then(|it| it.of.as_ref()).map(|of| (&of.value, of.span, Role::Summed));
    let grouped = limit.into_iter().flat_map(|it| &it.by).filter_map(|by| match &by.value {
        Grouping::Attribute(attribute) => Some((attribute, by.span, Role::Grouped)),
        Grouping::Action => None,
    });
    tested.chain(summed).chain(grouped).filter(|(it, ..)| it.root == Root::Args).collect()
}

/// Prompts take arguments that no catalog lists. `SERVER.*` covers them too, but is taken to be
/// about tools unless the rule looks at `resource`.
fn means_prompts(selector: &Selector, catalogs: &Catalogs, covers: impl Fn(&str) -> bool) -> bool {
    let tests_resource =
        || walk::tests(selector).any(|it| it.attribute.value.root == Root::Resource);
    catalogs.prompt_actions().filter(|prompt| covers(prompt)).any(|prompt| {
        let singles_out = |glob: Glob| {
            glob.matches(prompt) && !catalogs.tools().iter().any(|it| glob.matches(&it.action))
        };
        tests_resource() || selector.actions.iter().any(|it| singles_out(Glob::new(&it.value)))
    })
}
