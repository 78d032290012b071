//! Finds the statements that two policies do not share, by meaning and not by spelling.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use policy_lang::tree::{Condition, Operator, StatementKind, Test};

use crate::Rule;
use crate::layer::Layer;
use crate::rule::selector_of;

/// One action pattern of one statement; `*` for the plain default.
#[derive(Clone, Copy)]
pub(super) struct Line<'p> {
    pub(super) rule: &'p Rule,
    pub(super) pattern: &'p str,
}

/// The lines of each policy that the other lacks.
pub(super) fn unshared<'p>(old: &'p Layer, new: &'p Layer) -> [Vec<Line<'p>>; 2] {
    let mut names = Names::default();
    let [old, new] = [old, new].map(|layer| names.lines(layer));
    let only_in = |own: &[(usize, Line<'p>)], other: &[(usize, Line<'p>)]| {
        let mut seen: HashSet<_> = other.iter().map(|(name, line)| (*name, line.pattern)).collect();
        let fresh = own.iter().filter(|(name, line)| seen.insert((*name, line.pattern)));
        fresh.map(|(_, line)| *line).collect()
    };
    [only_in(&old, &new), only_in(&new, &old)]
}

/// Gives equal descriptions one number.
#[derive(Default)]
struct Names<'p> {
    numbers: HashMap<String, usize>,
    /// A long list is described once for each file, however many rules name it.
    lists: HashMap<(&'p str, Option<Operator>), usize>,
}

impl<'p> Names<'p> {
    fn number(&mut self, description: String) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(description).or_insert(next)
    }

    fn lines(&mut self, layer: &'p Layer) -> Vec<(usize, Line<'p>)> {
        self.lists.clear();
        let mut lines = Vec::new();
        for rule in &layer.rules {
            let name = self.statement(rule);
            let plain = rule.actions().is_empty().then_some("*");
            lines
                .extend(rule.patterns().chain(plain).map(|pattern| (name, Line { rule, pattern })));
        }
        lines
    }

    /// All that a statement means for one of its actions.
    fn statement(&mut self, rule: &'p Rule) -> usize {
        let is_plain = rule.actions().is_empty();
        let mut text =
            format!("{:?}", (rule.kind, rule.verdict, rule.proviso, rule.channel(), is_plain));
        if let Some(selector) = rule.written().and_then(selector_of) {
            let mut except: Vec<_> = selector.except.iter().map(|it| &it.value).collect();
            except.sort_unstable();
            let when = selector.when.as_ref().map(|it| self.condition(it));
            let unless = selector.unless.as_ref().map(|it| self.condition(it));
            let _ = write!(text, "{:?}", (except, when, unless));
        }
        if let Some(StatementKind::Limit(limit)) = rule.written().map(|it| &it.kind) {
            let by: Vec<_> = limit.by.iter().map(|it| &it.value).collect();
            let of = limit.of.as_ref().map(|it| &it.value);
            // A limit's actions share one total, so it is the same only with all of them.
            let actions: Vec<_> = rule.patterns().collect();
            let _ = write!(text, "{:?}", (limit.to, of, limit.per, by, actions));
        }
        self.number(text)
    }

    fn condition(&mut self, condition: &'p Condition) -> usize {
        let (word, parts) = match condition {
            Condition::Test(test) => return self.test(test),
            Condition::Named(named) => return self.condition(&named.value),
            Condition::Not(inner) => ("not", std::slice::from_ref(&**inner)),
            Condition::And(parts) => ("and", &**parts),
            Condition::Or(parts) => ("or", &**parts),
        };
        let mut parts: Vec<_> = parts.iter().map(|part| self.condition(part)).collect();
        parts.sort_unstable();
        self.number(format!("{word}{parts:?}"))
    }

    fn test(&mut self, test: &'p Test) -> usize {
        let key = test.binding.as_deref().map(|name| (name, test.check.operator()));
        let check = match key.and_then(|key| self.lists.get(&key)) {
            Some(&known) => known,
            None => self.number(format!("{:?}", test.check)),
        };
        self.lists.extend(key.map(|key| (key, check)));
        self.number(format!(
            "{:?}",
            (test.quantifier, &test.target.value, test.negated, test.ignores_case, check)
        ))
    }
}
