//! Turns the syntax tree's conditions into [`Conditions`].

use std::mem::{Discriminant, discriminant};

use foldhash::HashMap;
use policy_lang::Source;
use policy_lang::tree::{self, Attribute, Selector, Span};
use smol_str::SmolStr;

use super::{ALWAYS, Check, Condition, ConditionId, Conditions, Parts, Test};
use crate::matching::GlobSet;

pub(crate) struct Compiler<'d> {
    source: &'d Source,
    pub(crate) conditions: Conditions,
    /// Each test as it was written, which is what the tree indexes.
    written: Vec<Option<&'d tree::Test>>,
    /// Within one file, the same text is the same test.
    tests: HashMap<&'d str, ConditionId>,
    attributes: HashMap<&'d Attribute, u32>,
    named_checks: HashMap<(&'d str, Discriminant<tree::Check>), Check>,
}

impl<'d> Compiler<'d> {
    pub(crate) fn new(source: &'d Source) -> Self {
        let mut compiler = Self {
            source,
            conditions: Conditions { nodes: Vec::new(), spans: Vec::new(), attributes: Vec::new() },
            written: Vec::new(),
            tests: HashMap::default(),
            attributes: HashMap::default(),
            named_checks: HashMap::default(),
        };
        compiler.push(Condition::All(Parts::new()), None);
        compiler
    }

    pub(crate) fn written(&self, id: ConditionId) -> Option<&'d tree::Test> {
        self.written.get(id as usize).copied().flatten()
    }

    /// The selector's `where` and `unless` as one condition.
    pub(crate) fn selector(&mut self, selector: &'d Selector) -> ConditionId {
        let when = selector.when.as_ref().map(|when| self.condition(when));
        let unless = selector.unless.as_ref().map(|unless| {
            let unless = self.condition(unless);
            self.not(unless)
        });
        self.all(when.into_iter().chain(unless).collect())
    }

    /// True when the action matches one of the patterns.
    pub(crate) fn action<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p SmolStr>,
    ) -> ConditionId {
        self.push(Condition::Action(Box::new(GlobSet::new(patterns))), None)
    }

    pub(crate) fn not(&mut self, inner: ConditionId) -> ConditionId {
        self.push(Condition::Not(inner), None)
    }

    pub(crate) fn all(&mut self, parts: Parts) -> ConditionId {
        match *parts {
            [] => ALWAYS,
            [only] => only,
            _ => self.push(Condition::All(parts), None),
        }
    }

    /// The condition, or its `not` if `negated`, with a constant for each test that `fixed` gives
    /// one for. The constant stands for the test together with every `not` around it.
    pub(crate) fn with_fixed(
        &mut self,
        id: ConditionId,
        negated: bool,
        fixed: &dyn Fn(&Conditions, &Test) -> Option<bool>,
    ) -> ConditionId {
        let (parts, is_all) = match self.conditions.get(id) {
            Some(&Condition::Not(inner)) => return self.with_fixed(inner, !negated, fixed),
            Some(Condition::All(parts)) => (parts.clone(), !negated),
            Some(Condition::Any(parts)) => (parts.clone(), negated),
            // An empty `and` is true, and an empty `or` false.
            Some(Condition::Test(test)) if let Some(holds) = fixed(&self.conditions, test) => {
                (Parts::new(), holds)
            }
            _ if negated => return self.not(id),
            _ => return id,
        };
        let parts = parts.into_iter().map(|part| self.with_fixed(part, negated, fixed)).collect();
        if is_all { self.all(parts) } else { self.push(Condition::Any(parts), None) }
    }

    fn condition(&mut self, condition: &'d tree::Condition) -> ConditionId {
        match condition {
            tree::Condition::Test(test) => self.test(test),
            tree::Condition::Not(inner) => {
                let inner = self.condition(inner);
                self.not(inner)
            }
            tree::Condition::And(parts) => {
                let parts = parts.iter().map(|part| self.condition(part)).collect();
                self.all(parts)
            }
            tree::Condition::Or(parts) => {
                let parts = parts.iter().map(|part| self.condition(part)).collect();
                self.push(Condition::Any(parts), None)
            }
        }
    }

    fn test(&mut self, test: &'d tree::Test) -> ConditionId {
        let text = self.source.slice(test.span);
        if let Some(&id) = self.tests.get(text) {
            return id;
        }
        let attribute = *self.attributes.entry(&test.attribute.value).or_insert_with(|| {
            self.conditions.attributes.push(test.attribute.value.clone());
            self.conditions.attributes.len() as u32 - 1
        });
        let check = match (&test.binding, &test.check) {
            // One name may follow several orderings.
            (None, check) | (_, check @ tree::Check::Compare(..)) => Check::new(check),
            (Some(name), check) => {
                let shared = self.named_checks.entry((name, discriminant(check)));
                shared.or_insert_with(|| Check::new(check)).clone()
            }
        };
        let compiled =
            Test { attribute, quantifier: test.quantifier, negated: test.negated, check };
        let id = self.push(Condition::Test(compiled), Some(test));
        self.tests.insert(text, id);
        id
    }

    fn push(&mut self, condition: Condition, written: Option<&'d tree::Test>) -> ConditionId {
        self.conditions.nodes.push(condition);
        self.conditions.spans.push(written.map_or(Span::default(), |test| test.span));
        self.written.push(written);
        self.conditions.nodes.len() as ConditionId - 1
    }
}
