//! `missing-has`: a rule fires on every call of a tool because that tool lacks an argument.
//!
//! `deny github.* where args.owner != acme` is unsure without an `owner`, so it denies every tool
//! that takes none. An `allow` is left alone: doubt about it grants nothing.

use foldhash::HashMap;
use policy_lang::tree::{Attribute, Relation, Span};
use policy_lang::{Root, Verdict};

use super::catalog::{Found, Tool};
use super::subject::Subject;
use super::wording::{self, code};
use super::{Context, Lint, walk};
use crate::condition::{Check, Condition, ConditionId, Conditions, Test};
use crate::{Call, Request, Truth};

pub(super) const LINT: Lint = Lint {
    name: "missing-has",
    summary: "A rule fires on every call of a tool that does not take the argument it tests.",
    check,
};

fn check(context: &mut Context<'_>) {
    let conditions = &context.layer.conditions;
    let calls: HashMap<_, _> = (context.catalogs.tools().iter())
        .filter_map(|tool| Some((std::ptr::from_ref(tool), Request::from_value(&tool.call).ok()?)))
        .collect();
    for subject in context.subjects.iter().filter(|it| it.rule.verdict != Verdict::Allow) {
        // A name that no tool takes is a slip, which `has` would only hide.
        if subject.mentions.iter().any(|it| matches!(it.found, Found::Missing)) {
            continue;
        }
        let condition = subject.rule.condition;
        let views = subject.tools.iter().filter_map(|&tool| {
            Some(View { conditions, tool, call: calls.get(&std::ptr::from_ref(tool))? })
        });
        let caught: Vec<_> = views.clone().filter(|view| view.fires_for_lack(condition)).collect();
        if let Some((attribute, span)) = caught.first().and_then(|view| view.culprit(subject)) {
            let tools = caught.iter().map(|view| view.tool).filter(|it| lacks(it, attribute));
            report(context, span, attribute, tools.collect(), "this applies to");
        }
        if let Some(of) = subject.limit.and_then(|limit| limit.of.as_ref()) {
            let counted = views.filter(|view| view.fires(condition, true)).map(|view| view.tool);
            let tools = counted.filter(|tool| lacks(tool, &of.value)).collect();
            report(context, of.span, &of.value, tools, "the limit is exceeded by");
        }
    }
}

fn report(context: &mut Context<'_>, span: Span, name: &Attribute, tools: Vec<&Tool>, lead: &str) {
    if tools.is_empty() {
        return;
    }
    let name = wording::short(&name.to_string());
    let (verb, them) = if tools.len() == 1 { ("takes", "it") } else { ("take", "them") };
    let tools = wording::list(tools.iter().map(|tool| code(&tool.action)), "and");
    context.warn(
        span,
        format!("{lead} every call of {tools}, which {verb} no `{name}`"),
        format!(
            "leave {them} out with `except`, or require `has {name}` after `where`, \
             which also spares any call that omits it"
        ),
    );
}

fn lacks(tool: &Tool, attribute: &Attribute) -> bool {
    attribute.root == Root::Args && matches!(tool.schema.find(&attribute.keys), Found::Missing)
}

/// Conditions as they stand for every call of one tool.
struct View<'a> {
    conditions: &'a Conditions,
    tool: &'a Tool,
    /// Its hints and scope, and no arguments.
    call: &'a dyn Call,
}

impl View<'_> {
    /// A rule that would fire whatever the absent arguments were, as after `not has`, means to.
    fn fires_for_lack(&self, id: ConditionId) -> bool {
        self.fires(id, true) && !self.fires(id, false)
    }

    fn fires(&self, id: ConditionId, absence_counts: bool) -> bool {
        self.least(id, false, absence_counts) != Truth::False
    }

    /// The least that a condition, or its negation, can come to.
    fn least(&self, id: ConditionId, negated: bool, absence_counts: bool) -> Truth {
        let part = |&part: &ConditionId| self.least(part, negated, absence_counts);
        match (self.conditions.get(id), negated) {
            (Some(Condition::All(parts)), false) | (Some(Condition::Any(parts)), true) => {
                Truth::all(parts.iter().map(part))
            }
            (Some(Condition::All(parts) | Condition::Any(parts)), _) => {
                Truth::any(parts.iter().map(part))
            }
            (Some(Condition::Not(inner)), _) => self.least(*inner, !negated, absence_counts),
            (Some(Condition::Test(test)), _) => self
                .settled(id, test, absence_counts)
                .map_or(Truth::False, |truth| if negated { !truth } else { truth }),
            (Some(Condition::Action(_)) | None, _) => Truth::False,
        }
    }

    /// What a test comes to, if that is the same on every call.
    fn settled(&self, id: ConditionId, test: &Test, absence_counts: bool) -> Option<Truth> {
        let attribute = self.conditions.attribute(test.attribute)?;
        let evaluated = || self.conditions.evaluate(id, self.call);
        let is_absent = || absence_counts && lacks(self.tool, attribute);
        match &test.check {
            // The host is taken to set the other attribute.
            Check::Relates(relation, _) => {
                let doubts = test.negated || matches!(relation, Relation::Compare(_));
                is_absent().then_some(if doubts { Truth::Unsure } else { Truth::False })
            }
            _ if matches!(attribute.root, Root::Scope | Root::Tool) => Some(evaluated()),
            Check::Has => lacks(self.tool, attribute).then_some(Truth::False),
            _ => is_absent().then(evaluated),
        }
    }

    /// The first test whose argument's absence helps the rule to fire.
    fn culprit<'s>(&self, subject: &Subject<'s>) -> Option<(&'s Attribute, Span)> {
        use policy_lang::tree::Check::{Compare, Has, Relates};
        let tests = walk::signed_tests(subject.selector).into_iter();
        let mut absent = tests.filter(|(test, _)| lacks(self.tool, &test.attribute.value));
        let (test, _) = absent.find(|(test, positive)| match test.check {
            Has => false,
            Compare(..) | Relates(Relation::Compare(_), _) => true,
            _ => test.negated || !positive,
        })?;
        Some((&test.attribute.value, test.span))
    }
}
