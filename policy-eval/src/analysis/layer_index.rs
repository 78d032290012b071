//! One layer, indexed for analysis.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use policy_lang::Verdict;
use policy_lang::tree::{self, Condition};

use crate::condition::ConditionId;
use crate::layer::Layer;
use crate::rule::selector_of;
use crate::{Call, Request, Rule, RuleKind};

pub(super) struct LayerIndex<'p> {
    pub(super) layer: &'p Layer,
    /// By where each starts.
    tests: HashMap<u32, &'p tree::Test>,
    /// Those with `for`.
    pub(super) defaults: Vec<&'p Rule>,
    pub(super) plain_default: Option<&'p Rule>,
    /// The text before the first `*` of each pattern of each rule, sorted.
    prefixes: Vec<(&'p str, usize)>,
    /// The last answer of [`rules_near`](Self::rules_near), since questions come in runs.
    last_near: RefCell<Option<(String, Rc<[usize]>)>>,
}

fn prefix_of(pattern: &str) -> &str {
    pattern.split_once('*').map_or(pattern, |(prefix, _)| prefix)
}

impl<'p> LayerIndex<'p> {
    pub(super) fn new(layer: &'p Layer) -> Self {
        let selectors = layer.document.statements.iter().filter_map(selector_of);
        let mut pending: Vec<_> =
            selectors.flat_map(|it| it.when.iter().chain(&it.unless)).collect();
        let mut tests = HashMap::default();
        while let Some(condition) = pending.pop() {
            match condition {
                Condition::Test(test) => tests.extend([(test.span.start, &**test)]),
                Condition::Not(inner) => pending.push(inner),
                Condition::And(parts) | Condition::Or(parts) => pending.extend(parts),
            }
        }
        let of_kind = |kind| layer.rules.iter().filter(move |rule| rule.kind == kind);
        let (plain, defaults): (Vec<_>, _) =
            of_kind(RuleKind::Default).partition(|default| default.actions().is_empty());
        let mut prefixes: Vec<_> = of_kind(RuleKind::Rule)
            .flat_map(|rule| rule.patterns().map(|pattern| (prefix_of(pattern), rule.index())))
            .collect();
        prefixes.sort_unstable();
        let (plain_default, last_near) = (plain.first().copied(), RefCell::default());
        Self { layer, tests, defaults, plain_default, prefixes, last_near }
    }

    pub(super) fn written(&self, test: ConditionId) -> Option<&'p tree::Test> {
        self.tests.get(&self.layer.conditions.span(test).start).copied()
    }

    pub(super) fn plain_verdict(&self) -> Verdict {
        self.plain_default.map_or(Verdict::Deny, Rule::verdict)
    }

    pub(super) fn default_verdict(&self, call: &dyn Call) -> Verdict {
        if self.defaults.is_empty() {
            return self.plain_verdict();
        }
        self.layer.default_of(call).map_or(Verdict::Deny, Rule::verdict)
    }

    /// The places of at least the rules that cover some action which `pattern` matches.
    pub(super) fn rules_near(&self, pattern: &str) -> Rc<[usize]> {
        let mut last = self.last_near.borrow_mut();
        last.take_if(|(asked, _)| asked != pattern);
        Rc::clone(&last.get_or_insert_with(|| (pattern.to_owned(), self.find_near(pattern))).1)
    }

    fn find_near(&self, pattern: &str) -> Rc<[usize]> {
        let prefix = prefix_of(pattern);
        if prefix == pattern {
            let action = Request::new(pattern);
            let rules = self.layer.covering(&action).filter(|it| it.kind == RuleKind::Rule);
            return rules.map(Rule::index).collect();
        }
        let from = |start: &str| {
            let at = self.prefixes.partition_point(|(other, _)| *other < start);
            self.prefixes.iter().skip(at)
        };
        let shorter = prefix.char_indices().filter_map(|(end, _)| prefix.get(..end));
        let above = shorter.flat_map(|start| from(start).take_while(move |(it, _)| *it == start));
        let below = from(prefix).take_while(|(other, _)| other.starts_with(prefix));
        let mut places: Vec<_> = above.chain(below).map(|(_, place)| *place).collect();
        places.sort_unstable();
        places.dedup();
        places.into()
    }
}
