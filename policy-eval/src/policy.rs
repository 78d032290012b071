//! A compiled policy, and the questions that it answers.

use std::fmt;

use policy_lang::Verdict;

use crate::layer::Layer;
use crate::shell::{Line, has_line};
use crate::{
    Call, CompileError, Decision, JsonRequest, PolicyBuilder, Request, RequestError, Root, Rule,
};

/// One or more policy files, compiled. It never changes, so threads can share it freely.
pub struct Policy {
    pub(crate) layers: Box<[Layer]>,
}

impl Policy {
    /// Compiles one file's text. `file` only names it in errors and decisions.
    ///
    /// # Errors
    /// With every bad statement. A `limit` is one, since nothing here would enforce it.
    pub fn compile(file: &str, text: &str) -> Result<Self, CompileError> {
        Self::builder().layer(file, text).build()
    }

    /// Starts a policy of several layers, or one with limits.
    pub fn builder() -> PolicyBuilder {
        PolicyBuilder::default()
    }

    /// Decides a call by the rules. A shell line gets the strictest verdict of its steps.
    #[inline]
    pub fn decide(&self, call: &impl Call) -> Decision<'_> {
        match &*self.layers {
            [only] if !has_line(call) => only.decide(call.action(), call),
            layers => decide_call(layers, call),
        }
    }

    /// Decides a JSON request, such as `{"action":"git.commit","user":"ana"}`.
    ///
    /// # Errors
    /// As for [`Request::from_value`].
    #[inline]
    pub fn decide_value(&self, request: &serde_json::Value) -> Result<Decision<'_>, RequestError> {
        Ok(self.decide(&Request::from_value(request)?))
    }

    /// Decides a request in JSON text, without building a `serde_json::Value`.
    ///
    /// # Errors
    /// As for [`JsonRequest::parse`].
    pub fn decide_json(&self, text: &str) -> Result<Decision<'_>, RequestError> {
        JsonRequest::with_parsed(text, |request| self.decide(request))
    }

    /// The channels that must each approve the call, sorted; none unless its verdict is ask.
    pub fn channels(&self, call: &impl Call) -> Vec<&str> {
        let mut channels = match Line::of(&self.layers, call) {
            Some(line) if line.decision().verdict != Verdict::Ask => Vec::new(),
            Some(line) => {
                let of_guesses = line.catching().into_iter().filter_map(Rule::channel);
                of_guesses.chain(line.of_each(|step| self.channels_of(step))).collect()
            }
            None => self.channels_of(call),
        };
        channels.sort_unstable();
        channels.dedup();
        channels
    }

    fn channels_of(&self, call: &dyn Call) -> Vec<&str> {
        let mut channels = Vec::new();
        for layer in &self.layers {
            let decision = layer.decide(call.action(), call);
            match decision.verdict {
                Verdict::Deny => return Vec::new(),
                Verdict::Allow => continue,
                Verdict::Ask => channels.extend(decision.rule.and_then(Rule::channel)),
            }
            channels.extend(layer.channels(call));
        }
        channels
    }

    /// The limits that apply to the call or to one of its steps, unsure ones included.
    pub fn limits(&self, call: &impl Call) -> Vec<&Rule> {
        let Some(line) = Line::of(&self.layers, call) else { return self.limits_of(call) };
        let mut limits = line.of_each(|step| self.limits_of(step));
        limits.sort_by_key(|limit| (limit.layer, limit.index));
        limits.dedup_by_key(|limit| (limit.layer, limit.index));
        limits
    }

    pub(crate) fn limits_of(&self, call: &dyn Call) -> Vec<&Rule> {
        self.layers.iter().flat_map(|layer| layer.limits(call)).collect()
    }

    /// Every rule that fires, by layer and then the strictest first.
    #[doc(hidden)]
    pub fn fired(&self, call: &impl Call) -> Vec<&Rule> {
        let fired = |call: &dyn Call| self.layers.iter().flat_map(|it| it.fired(call)).collect();
        let Some(line) = Line::of(&self.layers, call) else { return fired(call) };
        let mut rules = [line.of_each(fired), line.catching()].concat();
        rules.sort_by_key(|rule| (rule.layer, std::cmp::Reverse(rule.verdict), rule.index));
        rules.dedup_by_key(|rule| (rule.layer, rule.index));
        rules
    }

    /// The keys of each `args` attribute that a condition names.
    #[doc(hidden)]
    pub fn argument_paths(&self) -> Vec<Vec<&str>> {
        let targets = self.layers.iter().flat_map(|layer| layer.conditions.targets());
        let attributes = targets.flat_map(|target| target.attributes());
        let arguments = attributes.filter(|attribute| attribute.root == Root::Args);
        arguments.map(|argument| argument.keys.iter().map(|key| key.as_str()).collect()).collect()
    }

    /// The text of each layer.
    #[doc(hidden)]
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.layers.iter().map(|layer| layer.document.source.text())
    }

    #[doc(hidden)]
    pub fn layer_count(&self) -> usize {
        self.layers.len()
    }

    /// The first layer with no statement. Guards refuse one, since an empty file is far more often
    /// a failed copy than a wish to deny everything.
    #[doc(hidden)]
    pub fn empty_layer(&self) -> Option<usize> {
        self.layers.iter().position(|layer| layer.rules.is_empty())
    }

    /// Every rule, default and limit, by layer and then by line.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.layers.iter().flat_map(|layer| &layer.rules)
    }
}

#[inline(never)]
pub(crate) fn decide_call<'p>(layers: &'p [Layer], call: &dyn Call) -> Decision<'p> {
    if has_line(call) { Line::new(layers, call).decision() } else { decide_in(layers, call) }
}

/// Decides one request or step, and splits nothing.
pub(crate) fn decide_in<'p>(layers: &'p [Layer], call: &dyn Call) -> Decision<'p> {
    deciding_layer(layers, call).map_or(Decision::UNWRITTEN, |(_, decision)| decision)
}

/// The first layer with the strictest verdict.
pub(crate) fn deciding_layer<'p>(
    layers: &'p [Layer],
    call: &dyn Call,
) -> Option<(&'p Layer, Decision<'p>)> {
    let mut strictest: Option<(&Layer, Decision<'_>)> = None;
    for layer in layers {
        let decision = layer.decide(call.action(), call);
        if strictest.is_none_or(|(_, earlier)| decision.verdict > earlier.verdict) {
            strictest = Some((layer, decision));
        }
        if decision.verdict == Verdict::Deny {
            break;
        }
    }
    strictest
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files: Vec<_> = self.layers.iter().map(|it| it.document.source.name()).collect();
        f.debug_struct("Policy").field("layers", &files).finish_non_exhaustive()
    }
}
