//! Turns the syntax tree's conditions into [`Conditions`].

use foldhash::HashMap;
use policy_lang::Source;
use policy_lang::tree::{self, Operator, Selector, Span, Target};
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
    targets: HashMap<&'d Target, u32>,
    /// By the address of the list, its operator, and whether case is ignored.
    named_checks: HashMap<(usize, Option<Operator>, bool), Check>,
    /// By address.
    named_conditions: HashMap<usize, ConditionId>,
}

impl<'d> Compiler<'d> {
    pub(crate) fn new(source: &'d Source) -> Self {
        let mut compiler = Self {
            source,
            conditions: Conditions { nodes: Vec::new(), spans: Vec::new(), targets: Vec::new() },
            written: Vec::new(),
            tests: HashMap::default(),
            targets: HashMap::default(),
            named_conditions: HashMap::default(),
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

    /// Unsure where the condition is true, and otherwise the same.
    pub(crate) fn never_true(&mut self, inner: ConditionId) -> ConditionId {
        let unsure = self.push(Condition::Unsure, None);
        self.all(Parts::from_slice(&[inner, unsure]))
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
            tree::Condition::Named(named) => {
                let address = std::sync::Arc::as_ptr(&named.value).addr();
                let known = self.named_conditions.get(&address).copied();
                let id = known.unwrap_or_else(|| self.condition(&named.value));
                self.named_conditions.insert(address, id);
                id
            }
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
        let target = *self.targets.entry(&test.target.value).or_insert_with(|| {
            self.conditions.targets.push(test.target.value.clone());
            self.conditions.targets.len() as u32 - 1
        });
        let &tree::Test { quantifier, negated, ignores_case, .. } = test;
        let compile = || Check::new(&test.check, ignores_case);
        let check = match test.binding.as_ref().and_then(|_| test.check.list()) {
            Some((address, _)) => {
                let key = (address, test.check.operator(), ignores_case);
                self.named_checks.entry(key).or_insert_with(compile).clone()
            }
            None => compile(),
        };
        let compiled = Test { target, quantifier, negated, ignores_case, check };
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
