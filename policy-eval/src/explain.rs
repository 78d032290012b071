//! Every statement that bears on a call, with each test's result.

use policy_lang::Verdict;
use serde::Serialize;

use crate::doubt::diagnose;
use crate::layer::Layer;
use crate::shell::Line;
use crate::{Call, Decision, Doubt, Policy, Rule, RuleKind, Step, Truth};

/// A decision and how it came about.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation<'p> {
    decision: Decision<'p>,
    rules: Vec<RuleTrace<'p>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<Step<'p>>,
}

/// What one statement made of a call.
#[derive(Clone, Debug, Serialize)]
pub struct RuleTrace<'p> {
    rule: &'p Rule,
    kind: RuleKind,
    truth: Truth,
    fired: bool,
    tests: Vec<TestTrace>,
}

/// What one test made of a call.
#[derive(Clone, Debug, Serialize)]
pub struct TestTrace {
    text: String,
    truth: Truth,
    doubt: Option<Doubt>,
}

impl Policy {
    /// Decides a call, and traces each rule and limit that covers its action, and its default.
    ///
    /// Unlike [`decide`](Self::decide), this takes time for each such rule.
    pub fn explain(&self, call: &impl Call) -> Explanation<'_> {
        let trace =
            |call: &dyn Call| self.layers.iter().flat_map(|it| trace_layer(it, call)).collect();
        let Some(line) = Line::of(&self.layers, call) else {
            return Explanation {
                decision: self.decide(call),
                rules: trace(call),
                steps: Vec::new(),
            };
        };
        let rules = line.of_deciding(|step, _| trace(step)).unwrap_or_default();
        Explanation { decision: line.decision(), rules, steps: line.steps() }
    }
}

fn trace_layer<'p>(layer: &'p Layer, call: &dyn Call) -> Vec<RuleTrace<'p>> {
    let decided_by = layer.decide(call.action(), call).rule;
    let covering = layer.covering(call).filter(|rule| rule.kind != RuleKind::Default);
    let traces = covering.chain(layer.default_of(call)).map(|rule| {
        let truth = layer.truth(rule, call);
        let fired = match (rule.kind, rule.verdict) {
            (RuleKind::Default, _) => decided_by.is_some_and(|it| std::ptr::eq(it, rule)),
            (_, Verdict::Allow) => truth == Truth::True,
            _ => truth != Truth::False,
        };
        RuleTrace { rule, kind: rule.kind, truth, fired, tests: trace_tests(layer, rule, call) }
    });
    let mut traces: Vec<_> = traces.collect();
    traces.sort_by_key(|trace| trace.rule.statement);
    traces
}

fn trace_tests(layer: &Layer, rule: &Rule, call: &dyn Call) -> Vec<TestTrace> {
    let (conditions, mut tests) = (&layer.conditions, Vec::new());
    conditions.each_test(rule.condition, &|_| true, &mut |id, test| {
        let truth = conditions.evaluate(id, call);
        tests.push(TestTrace {
            text: layer.document.source.one_line(conditions.span(id)),
            truth,
            doubt: (truth == Truth::Unsure).then(|| diagnose(conditions, test, call)).flatten(),
        });
    });
    tests
}

impl<'p> Explanation<'p> {
    /// What [`Policy::decide`] answers.
    pub fn decision(&self) -> Decision<'p> {
        self.decision
    }

    /// The steps of a shell line; none for any other call.
    pub fn steps(&self) -> &[Step<'p>] {
        &self.steps
    }

    /// The statements, by layer and then by line. For a shell line, those of the step that decided.
    pub fn rules(&self) -> &[RuleTrace<'p>] {
        &self.rules
    }
}

impl<'p> RuleTrace<'p> {
    /// The statement.
    pub fn rule(&self) -> &'p Rule {
        self.rule
    }

    /// What its `where` and `unless` come to together; true if it has neither.
    pub fn truth(&self) -> Truth {
        self.truth
    }

    /// Whether a rule fired, a limit applies, or a default decided its layer.
    pub fn fired(&self) -> bool {
        self.fired
    }

    /// Its tests, in the order written.
    pub fn tests(&self) -> &[TestTrace] {
        &self.tests
    }
}

impl TestTrace {
    /// The test as written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its result, before any `not` or `unless` around it.
    pub fn truth(&self) -> Truth {
        self.truth
    }

    /// Why it was unsure.
    pub fn doubt(&self) -> Option<&Doubt> {
        self.doubt.as_ref()
    }
}
