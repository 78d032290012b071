//! `missing-has`: a rule fires on every call of a tool because that tool lacks an argument.
//!
//! `deny github.* where args.owner != acme` is unsure without an `owner`, so it denies every tool
//! that takes none. An `allow` is left alone: doubt about it grants nothing.

use foldhash::HashMap;
use policy_lang::tree::{Attribute, Operator, Relation, Span, Target};
use policy_lang::{Root, Verdict};

use super::subject::Subject;
use super::{Context, Lint};
use crate::catalog::{Found, Tool};
use crate::condition::{Check, Condition, ConditionId, Conditions, Test};
use crate::walk;
use crate::walk::Use;
use crate::wording::{self, code};
use crate::{Call, Request, Truth};

pub(super) const LINT: Lint = Lint {
    name: "missing-has",
    summary: "A rule fires on every call of a tool that lacks, or may leave out, the argument it tests.",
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
        if let Some(used) = caught.first().and_then(|view| view.culprit(subject)) {
            let target = &used.test.target.value;
            let tools = caught.iter().map(|view| view.tool).filter(|it| lacks(it, target));
            report(context, used.span, &name(context, used), tools.collect(), "this applies to");
        }
        for used in walk::uses(subject.selector).into_iter().filter(|it| fires_when_absent(it)) {
            let is_caught = |view: &View<'_>| {
                view.may_fire(condition) && is_often_omitted(context, subject, used, view.tool)
            };
            let tools: Vec<_> = views.clone().filter(is_caught).map(|view| view.tool).collect();
            if !tools.is_empty() && !subject.guards(&used.test.target.value) {
                let tools = wording::list(tools.iter().map(|tool| code(&tool.action)), "and");
                let name = name(context, used);
                context.warn(
                    used.span,
                    format!("this also applies to each call of {tools} that leaves out `{name}`, which is optional"),
                    format!("to spare those calls, require `has {name}` after `where`; if you mean it, write `not has {name} or …`"),
                );
            }
        }
        if let Some(of) = subject.limit.and_then(|limit| limit.of.as_ref()) {
            let counted = views.filter(|view| view.fires(condition, true)).map(|view| view.tool);
            let tools = counted.filter(|tool| tool.lacks(&of.value)).collect();
            report(
                context,
                of.span,
                &wording::short(&of.value.to_string()),
                tools,
                "the limit is exceeded by",
            );
        }
    }
}

fn report(context: &mut Context<'_>, span: Span, name: &str, tools: Vec<&Tool>, lead: &str) {
    if tools.is_empty() {
        return;
    }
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

/// The test's left side as it is written.
fn name(context: &Context<'_>, used: Use<'_>) -> String {
    wording::short(context.layer.document.source.slice(used.test.target.span))
}

fn lacks(tool: &Tool, target: &Target) -> bool {
    !target.tested().is_empty() && target.tested().iter().all(|member| tool.lacks(member))
}

fn fires_when_absent(used: &Use<'_>) -> bool {
    match used.test.check.operator() {
        None => false,
        Some(Operator::Compare(_)) => true,
        Some(_) => used.test.negated || !used.helps,
    }
}

/// Whether harmless calls of the tool leave out all that the test names.
fn is_often_omitted(
    context: &Context<'_>,
    subject: &Subject<'_>,
    used: Use<'_>,
    tool: &Tool,
) -> bool {
    let is_harmless = |argument: &&Attribute| {
        let shape = tool.schema.shape(&argument.keys);
        let fires = |default| subject.fires_with(context.layer, used, argument, default);
        !shape.is_required && (shape.is_list || shape.default.is_some_and(|it| !fires(it)))
    };
    let taken: Vec<_> =
        used.test.target.value.tested().iter().filter(|it| tool.takes(it)).collect();
    !taken.is_empty() && taken.iter().all(is_harmless)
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

    /// False if the tool's own scope, hints or missing arguments keep the rule from firing.
    fn may_fire(&self, id: ConditionId) -> bool {
        self.least(id, true, true) != Truth::True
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
            (Some(Condition::Action(_) | Condition::Unsure) | None, _) => Truth::False,
        }
    }

    /// What a test comes to, if that is the same on every call.
    fn settled(&self, id: ConditionId, test: &Test, absence_counts: bool) -> Option<Truth> {
        let target = self.conditions.target(test.target)?;
        let evaluated = || self.conditions.evaluate(id, self.call);
        let is_absent = || absence_counts && lacks(self.tool, target);
        match &test.check {
            // The host is taken to set the other attribute.
            Check::Relates(relation, _) => {
                let doubts = test.negated || matches!(relation, Relation::Compare(_));
                is_absent().then_some(if doubts { Truth::Unsure } else { Truth::False })
            }
            Check::Templates(_) => {
                is_absent().then_some(if test.negated { Truth::Unsure } else { Truth::False })
            }
            _ if target
                .attributes()
                .iter()
                .any(|it| matches!(it.root, Root::Scope | Root::Tool)) =>
            {
                Some(evaluated())
            }
            Check::Has => lacks(self.tool, target).then_some(Truth::False),
            _ => is_absent().then(evaluated),
        }
    }

    /// The first test whose argument's absence helps the rule to fire.
    fn culprit<'s>(&self, subject: &Subject<'s>) -> Option<Use<'s>> {
        let mut uses = walk::uses(subject.selector).into_iter();
        uses.find(|it| lacks(self.tool, &it.test.target.value) && fires_when_absent(it))
    }
}
