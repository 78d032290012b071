//! One layer, indexed for analysis.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use policy_lang::Verdict;
use policy_lang::tree;

use crate::condition::ConditionId;
use crate::layer::Layer;
use crate::side_tree::SideTree;
use crate::tree::Rank;
use crate::{Call, Request, Rule, RuleKind, walk};

pub(super) struct LayerIndex<'p> {
    pub(super) layer: &'p Layer,
    /// By where each starts.
    tests: HashMap<u32, &'p tree::Test>,
    /// Finds the strictest `default … for` of an action.
    default_tree: SideTree,
    defaults: Prefixes<'p>,
    rules: Prefixes<'p>,
    /// The last answer of [`rules_near`](Self::rules_near), since questions come in runs.
    last_near: RefCell<Option<(String, Rc<[usize]>)>>,
}

/// The text before the first `*` of each pattern of some statements, with their places, sorted.
struct Prefixes<'p>(Vec<(&'p str, usize)>);

fn prefix_of(pattern: &str) -> &str {
    pattern.split_once('*').map_or(pattern, |(prefix, _)| prefix)
}

impl<'p> Prefixes<'p> {
    fn new(rules: impl Iterator<Item = &'p Rule>) -> Self {
        let of_rule = |rule: &'p Rule| rule.patterns().map(|it| (prefix_of(it), rule.index()));
        let mut prefixes: Vec<_> = rules.flat_map(of_rule).collect();
        prefixes.sort_unstable();
        Self(prefixes)
    }

    /// The places of at least those that cover some action which `pattern` matches.
    fn near(&self, pattern: &str) -> Vec<usize> {
        let prefix = prefix_of(pattern);
        let from =
            |start: &str| self.0.iter().skip(self.0.partition_point(|(other, _)| *other < start));
        let shorter = prefix.char_indices().filter_map(|(end, _)| prefix.get(..end));
        let above = shorter.flat_map(|start| from(start).take_while(move |(it, _)| *it == start));
        let is_below =
            |other: &str| other == prefix || (prefix != pattern && other.starts_with(prefix));
        let below = from(prefix).take_while(|(other, _)| is_below(other));
        let mut places: Vec<_> = above.chain(below).map(|(_, place)| *place).collect();
        places.sort_unstable();
        places.dedup();
        places
    }
}

impl<'p> LayerIndex<'p> {
    pub(super) fn new(layer: &'p Layer) -> Self {
        let of_kind = |kind| layer.rules.iter().filter(move |rule| rule.kind == kind);
        let ranked =
            of_kind(RuleKind::Default).map(|it| (it, Rank::default_for(it.verdict, it.index())));
        Self {
            layer,
            tests: walk::all_tests(&layer.document).map(|test| (test.span.start, test)).collect(),
            default_tree: SideTree::new(&layer.document, ranked, |_, condition, _| condition),
            defaults: Prefixes::new(of_kind(RuleKind::Default)),
            rules: Prefixes::new(of_kind(RuleKind::Rule)),
            last_near: RefCell::default(),
        }
    }

    pub(super) fn written(&self, test: ConditionId) -> Option<&'p tree::Test> {
        self.tests.get(&self.layer.conditions.span(test).start).copied()
    }

    pub(super) fn plain_verdict(&self) -> Verdict {
        self.layer.fallback.verdict()
    }

    pub(super) fn default_verdict(&self, call: &dyn Call) -> Verdict {
        self.default_tree.first(call, self.layer.fallback, &mut |_| true).verdict()
    }

    /// At least the `default … for` statements that cover some action which `pattern` matches.
    pub(super) fn defaults_near(&self, pattern: &str) -> Vec<&'p Rule> {
        self.defaults.near(pattern).into_iter().filter_map(|at| self.layer.rules.get(at)).collect()
    }

    /// The places of at least the rules that cover some action which `pattern` matches.
    pub(super) fn rules_near(&self, pattern: &str) -> Rc<[usize]> {
        let mut last = self.last_near.borrow_mut();
        last.take_if(|(asked, _)| asked != pattern);
        Rc::clone(&last.get_or_insert_with(|| (pattern.to_owned(), self.find_near(pattern))).1)
    }

    fn find_near(&self, pattern: &str) -> Rc<[usize]> {
        if pattern.contains('*') {
            return self.rules.near(pattern).into();
        }
        let action = Request::new(pattern);
        self.layer
            .covering(&action)
            .filter(|it| it.kind == RuleKind::Rule)
            .map(Rule::index)
            .collect()
    }
}
