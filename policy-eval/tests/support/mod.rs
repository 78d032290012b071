//! Compiling and deciding in a line, and holding the tree against the interpreter.

use std::cmp::Reverse;

use policy_eval::{Decision, Doubt, Explanation, Policy, Request, Rule, RuleKind, Truth, Verdict};
use policy_lang::tree::Document;
use proptest::prelude::*;
use serde_json::Value;

use crate::interpreter::{self, Outcome, Place, Ruling, interpret};

pub(crate) fn compile(layers: &[impl AsRef<str>]) -> Policy {
    let mut builder = Policy::builder().host_enforces_limits();
    for (number, text) in layers.iter().enumerate() {
        builder = builder.layer(&format!("{number}.policy"), text.as_ref());
    }
    builder.build().unwrap_or_else(|error| panic!("{error}"))
}

pub(crate) fn request(call: &Value) -> Request<'_> {
    Request::from_value(call).unwrap()
}

pub(crate) fn verdict(policy: &Policy, call: &Value) -> Verdict {
    policy.decide_value(call).unwrap().verdict()
}

pub(crate) fn ruling(decision: Decision<'_>) -> Ruling {
    let by = decision.rule().map(place);
    Ruling { verdict: decision.verdict(), by, unsure: decision.is_unsure() }
}

fn place(rule: &Rule) -> Place {
    (rule.layer(), rule.line())
}

/// One policy, both compiled and ready to interpret.
pub(crate) struct Pair {
    text: String,
    policy: Policy,
    documents: Vec<Document>,
}

impl Pair {
    pub(crate) fn new(layers: &[String]) -> Self {
        let parse = |text: &String| policy_lang::parse("test.policy", text).unwrap();
        Self {
            text: layers.join("\n--- next layer ---\n"),
            policy: compile(layers),
            documents: layers.iter().map(parse).collect(),
        }
    }

    /// The ruling, if every way of asking the tree gives the interpreter's answer.
    pub(crate) fn compare(&self, json: &Value) -> Result<Ruling, TestCaseError> {
        self.compare_answers(json)
            .map_err(|error| TestCaseError::fail(format!("{error}\n{}\n{json}", self.text)))
    }

    fn compare_answers(&self, json: &Value) -> Result<Ruling, TestCaseError> {
        let (policy, call) = (&self.policy, request(json));
        let expected = interpret(&self.documents, json);
        let explanation = policy.explain(&call);

        let traces = explanation.rules().iter();
        let mut covering: Vec<_> = traces
            .filter(|trace| trace.rule().kind() != RuleKind::Default)
            .map(|trace| (place(trace.rule()), truth(trace.truth()), trace.fired()))
            .collect();
        covering.sort();
        prop_assert_eq!(&covering, &expected.covering, "explained rules");

        for (way, decision) in [
            ("decide", policy.decide(&call)),
            ("decide_value", policy.decide_value(json)?),
            ("decide_json", policy.decide_json(&json.to_string())?),
            ("explain", explanation.decision()),
        ] {
            prop_assert_eq!(ruling(decision), expected.ruling, "{}", way);
        }

        let mut channels = policy.channels(&call);
        channels.sort_unstable();
        prop_assert_eq!(channels, Vec::from_iter(&expected.channels), "channels");
        let limits: Vec<_> = policy.limits(&call).into_iter().map(place).collect();
        prop_assert_eq!(&limits, &expected.limits, "limits");
        let charged: Vec<_> = policy.charges(&call).iter().map(|it| place(it.rule())).collect();
        prop_assert_eq!(&charged, &expected.limits, "charges");

        let fired = policy.fired(&call);
        prop_assert!(fired.is_sorted_by_key(|it| (it.layer(), Reverse(it.verdict()), it.line())));
        let mut fired: Vec<_> = fired.into_iter().map(place).chain(limits).collect();
        fired.sort_unstable();
        let firing = expected.covering.iter().filter(|(.., fires)| *fires).map(|(at, ..)| *at);
        prop_assert_eq!(fired, Vec::from_iter(firing), "fired");

        let could_run = self.documents.iter().all(|layer| interpreter::could_run(layer, json));
        prop_assert_eq!(policy.could_run(&call), could_run, "could_run");
        prop_assert_eq!(policy.doubts(&call), doubts(&expected, &explanation), "doubts");

        if expected.ruling.unsure {
            prop_assert!(!policy.doubts(&call).is_empty(), "unsure with no doubts");
        }
        for test in explanation.rules().iter().flat_map(|trace| trace.tests()) {
            let unsure = test.truth() == Truth::Unsure;
            prop_assert_eq!(test.doubt().is_some(), unsure, "doubt of `{}`", test.text());
        }
        Ok(expected.ruling)
    }
}

/// The interpreter says which tests are the cause, and the explanation has the words for each.
fn doubts(expected: &Outcome, explanation: &Explanation<'_>) -> Vec<Doubt> {
    let rule = explanation.decision().rule().filter(|rule| rule.kind() == RuleKind::Rule);
    let counts = |at: Place, is_plain: bool| match rule {
        Some(rule) => at == place(rule),
        None => is_plain && expected.ruling.verdict != Verdict::Allow && at.0 == expected.layer,
    };
    let mut doubts = Vec::new();
    for (at, _, causes) in expected.unsure.iter().filter(|it| counts(it.0, it.1)) {
        let trace = explanation.rules().iter().find(|it| place(it.rule()) == *at).unwrap();
        for (test, _) in trace.tests().iter().zip(causes).filter(|(_, is_cause)| **is_cause) {
            let doubt = test.doubt().unwrap();
            if !doubts.contains(doubt) {
                doubts.push(doubt.clone());
            }
        }
    }
    doubts
}

fn truth(truth: Truth) -> interpreter::Truth {
    match truth {
        Truth::False => interpreter::Truth::False,
        Truth::Unsure => interpreter::Truth::Unsure,
        Truth::True => interpreter::Truth::True,
    }
}
