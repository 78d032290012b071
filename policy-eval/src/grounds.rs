//! All the reasons why a call is asked about, so that one answer can stand for like calls.

use std::collections::BTreeMap;

use policy_lang::Verdict;
use policy_lang::tree::StatementKind;

use crate::layer::Layer;
use crate::shell::Line;
use crate::{Call, Policy, Rule, Step, Truth};

/// Why a call's verdict is ask.
#[derive(Debug, Default)]
pub struct Grounds<'p> {
    /// The ask rules that are true and the defaults that ask, by layer and then by line.
    pub rules: Vec<&'p Rule>,
    /// The steps that a default asks about, by a text that tells each from every other step.
    pub steps: BTreeMap<String, Step<'p>>,
    /// A default asks, and only the call's arguments say about what.
    pub by_arguments: bool,
}

impl Policy {
    /// `None` if anything that asks is unsure. Call it only if the verdict is not deny.
    #[doc(hidden)]
    pub fn grounds(&self, call: &impl Call) -> Option<Grounds<'_>> {
        let mut grounds = Grounds::default();
        match Line::of(&self.layers, call) {
            Some(line) => grounds = line.grounds()?,
            None => grounds.by_arguments = grounds.add(&self.layers, call)?,
        }
        grounds.rules.sort_by_key(|rule| (rule.layer, rule.index));
        grounds.rules.dedup_by_key(|rule| (rule.layer, rule.index));
        Some(grounds)
    }
}

impl<'p> Grounds<'p> {
    /// Adds those of one request or step, and says whether a default is among them.
    pub(crate) fn add(&mut self, layers: &'p [Layer], call: &dyn Call) -> Option<bool> {
        self.add_rules(layers, call, |_, rule| rule.verdict != Verdict::Allow)?;
        let before = self.rules.len();
        for layer in layers {
            let Some(default) = layer.asking_default(call) else { continue };
            // No rule that grants is true here, so one that is not false is unsure.
            if layer.rules_not_false(call).any(Rule::grants) {
                return None;
            }
            self.rules.push(default);
        }
        Some(self.rules.len() > before)
    }

    pub(crate) fn add_rules(
        &mut self,
        layers: &'p [Layer],
        call: &dyn Call,
        counts: impl Fn(&Layer, &Rule) -> bool,
    ) -> Option<()> {
        for layer in layers {
            for rule in layer.fired(call).filter(|rule| counts(layer, rule)) {
                self.rules.push((layer.truth(rule, call) == Truth::True).then_some(rule)?);
            }
        }
        Some(())
    }

    pub(crate) fn add_step(&mut self, identity: serde_json::Value, step: Step<'p>) {
        self.steps.insert(identity.to_string(), step);
    }
}

impl Rule {
    /// Its text, and then that of each `let` that it may use.
    #[doc(hidden)]
    pub fn full_text(&self) -> Vec<String> {
        let lets = self.document.statements.iter().filter_map(|it| match &it.kind {
            StatementKind::Let(definition) => Some((definition.name.value.as_str(), it.span)),
            _ => None,
        });
        let mut unused: BTreeMap<_, _> = lets.collect();
        let (mut texts, mut read) = (vec![self.text().to_owned()], 0);
        while let Some(text) = texts.get(read) {
            let words = text.split(|it: char| !it.is_alphanumeric() && !matches!(it, '_' | '-'));
            let used: Vec<_> = words.filter_map(|word| unused.remove(word)).collect();
            texts.extend(used.into_iter().map(|span| self.document.source.one_line(span)));
            read += 1;
        }
        texts
    }
}
