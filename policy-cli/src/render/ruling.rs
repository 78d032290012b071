//! A decision, with what a reader needs to understand it.

use std::io::{self, Write};

use policy_eval::{
    Call, Decision, Doubt, Explanation, Policy, Rule, RuleTrace, Step, Truth, printable,
};
use serde::{Serialize, Serializer};

use super::{cite_rule, paint_verdict, write_limit};
use crate::output::{Output, Tone};

/// As JSON, the decision's own fields, then those of the others that have something to say.
#[derive(Serialize)]
pub(crate) struct Ruling<'p> {
    #[serde(flatten)]
    decision: Decision<'p>,
    /// The step of a shell line that decided.
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<Step<'p>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<Step<'p>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    doubts: Vec<Doubt>,
    #[serde(skip_serializing_if = "names_no_channel")]
    channels: Vec<&'p str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    limits: Vec<&'p Rule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "rules", serialize_with = "serialize_traces")]
    explanation: Option<Explanation<'p>>,
    #[serde(skip)]
    names_default_channel: bool,
}

impl<'p> Ruling<'p> {
    pub(crate) fn new(policy: &'p Policy, call: &impl Call, explain: bool) -> Self {
        let (decision, steps) = (policy.decide(call), policy.steps(call));
        Self {
            decision,
            step: decision.step().and_then(|at| steps.get(at)).cloned(),
            steps: if explain { steps } else { Vec::new() },
            doubts: policy.doubts(call),
            channels: policy.channels(call),
            limits: policy.limits(call),
            explanation: explain.then(|| policy.explain(call)),
            names_default_channel: false,
        }
    }

    /// Whether the text names the channel `default` even when it is the only one.
    pub(crate) fn naming_channels(self, always: bool) -> Self {
        Self { names_default_channel: always && !self.channels.is_empty(), ..self }
    }

    /// The verdict alone on the first line, for scripts; the details indented below it.
    pub(crate) fn write_text(&self, out: &mut Output) -> io::Result<()> {
        writeln!(out, "{}", paint_verdict(out, self.decision.verdict()))?;
        if let Some(step) = &self.step {
            writeln!(out, "  step    {step}")?;
        }
        match self.decision.rule() {
            Some(rule) => writeln!(out, "  rule    {}", cite_rule(rule))?,
            None => writeln!(out, "  rule    none: what no rule grants is denied")?,
        }
        if let Some(reason) = self.decision.reason() {
            writeln!(out, "  reason  {}", printable(reason))?;
        }
        for doubt in &self.doubts {
            writeln!(out, "  unsure  {}", printable(&doubt.to_string()))?;
        }
        if self.names_default_channel || !names_no_channel(&self.channels) {
            writeln!(out, "  via     {}", printable(&self.channels.join(", ")))?;
        }
        for limit in &self.limits {
            write_limit(out, limit)?;
        }
        if !self.steps.is_empty() {
            writeln!(out, "\n  Steps (* decided):")?;
        }
        for (at, step) in self.steps.iter().enumerate() {
            write_step(out, step, self.decision.step() == Some(at))?;
        }
        let subject = if self.step.is_some() { "that step" } else { "this action" };
        match self.explanation.as_ref().map(Explanation::rules) {
            None => Ok(()),
            Some([]) => writeln!(out, "\n  No statement covers {subject}."),
            Some(traces) => {
                writeln!(out, "\n  Statements that cover {subject} (* fired):")?;
                traces.iter().try_for_each(|trace| write_trace(out, trace))
            }
        }
    }
}

fn names_no_channel(channels: &[&str]) -> bool {
    matches!(channels, [] | ["default"])
}

fn serialize_traces<S: Serializer>(
    explanation: &Option<Explanation<'_>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(explanation.iter().flat_map(Explanation::rules))
}

fn write_step(out: &mut Output, step: &Step<'_>, has_decided: bool) -> io::Result<()> {
    let (mark, decision) = (if has_decided { '*' } else { ' ' }, step.decision());
    let (verdict, gap) =
        (paint_verdict(out, decision.verdict()), 6 - decision.verdict().as_str().len());
    let place = decision.rule().map_or_else(
        || "no rule".to_owned(),
        |it| format!("{}:{}", printable(it.file()), it.line()),
    );
    writeln!(out, "  {mark} {verdict}{:gap$} {step}  {}", "", out.paint(Tone::Quiet, place))
}

fn write_trace(out: &mut Output, trace: &RuleTrace<'_>) -> io::Result<()> {
    let mark = if trace.fired() { '*' } else { ' ' };
    let truth = paint_truth(out, trace.truth());
    writeln!(out, "  {mark} {truth} {}", cite_rule(trace.rule()))?;
    for test in trace.tests() {
        let truth = paint_truth(out, test.truth());
        write!(out, "           {truth} {}", printable(test.text()))?;
        if let Some(doubt) = test.doubt() {
            write!(out, " ({})", printable(&doubt.to_string()))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn paint_truth(out: &Output, truth: Truth) -> String {
    let tone = match truth {
        Truth::True => Tone::Good,
        Truth::Unsure => Tone::Caution,
        Truth::False => Tone::Quiet,
    };
    out.paint(tone, format_args!("{:<6}", truth.to_string()))
}
