//! Tests whose operand is another attribute, as in `args.owner = $user`.

use std::cell::{Cell, OnceCell};
use std::collections::HashSet;
use std::mem::discriminant;
use std::ops::ControlFlow;

use policy_lang::Root;
use policy_lang::tree::{Attribute, Relation, Target};

use super::leaf::descend;
use super::{Leaf, Test};
use crate::Truth;
use crate::matching::{CaselessSet, Directory, Glob, Path, Place, equal_ignoring_case, gaps};
use crate::request::{Call, Shape, Value};

/// After this many comparisons, hashing the operand's items is cheaper than scanning them again.
const MOST_COMPARISONS: usize = 4096;

/// An operand that the call supplies.
pub(crate) struct Operand<'a> {
    relation: Relation,
    ignores_case: bool,
    value: Value<'a>,
    comparisons: Cell<usize>,
    hashed: OnceCell<Hashed<'a>>,
    /// The strings among the items, and whether there is any other item.
    caseless: OnceCell<(CaselessSet, bool)>,
}

struct Hashed<'a> {
    items: HashSet<Leaf<'a>>,
    /// One item of each type.
    samples: Vec<Leaf<'a>>,
}

/// The operand's value, unless it is missing or its path meets a list.
pub(crate) fn operand_value<'a>(attribute: &Attribute, call: &'a dyn Call) -> Option<Value<'a>> {
    let (value, keys_left) = descend(call.attribute(attribute.root), &attribute.keys);
    (keys_left.is_empty() && !matches!(value.0, Shape::Null)).then_some(value)
}

#[inline(never)]
pub(super) fn evaluate(
    test: &Test,
    (target, only_leaf): (&Target, Option<Leaf<'_>>),
    relation: Relation,
    other: &Attribute,
    call: &dyn Call,
) -> Truth {
    operand_value(other, call).map_or(Truth::Unsure, |value| {
        let operand = Operand::new(relation, test.ignores_case, value);
        match only_leaf {
            Some(leaf) => test.signed(leaf, operand.of(leaf, call)),
            None => test.over_leaves(target, call, &|leaf| operand.of(leaf, call)),
        }
    })
}

fn item(value: Value<'_>) -> Leaf<'_> {
    Leaf::of(value, Root::Context).unwrap_or(Leaf::Broken)
}

fn equals(leaf: Leaf<'_>, item: Leaf<'_>) -> Truth {
    match item {
        Leaf::String(_) | Leaf::Number(_) | Leaf::Bool(_) => match leaf {
            Leaf::Absent => Truth::False,
            _ if discriminant(&leaf) == discriminant(&item) => (leaf == item).into(),
            _ => Truth::Unsure,
        },
        _ => Truth::Unsure,
    }
}

impl<'a> Operand<'a> {
    pub(super) fn new(relation: Relation, ignores_case: bool, value: Value<'a>) -> Self {
        Self {
            relation,
            ignores_case,
            value,
            comparisons: Cell::new(0),
            hashed: OnceCell::new(),
            caseless: OnceCell::new(),
        }
    }

    /// The result for one leaf, before any negation.
    pub(crate) fn of(&self, leaf: Leaf<'_>, call: &dyn Call) -> Truth {
        match self.relation {
            Relation::Under => self.under(leaf, call),
            _ if let Leaf::Gaps(_) = leaf => self.of(leaf.without_gaps(), call),
            _ if self.ignores_case
                && let Leaf::String(text) = leaf =>
            {
                self.caseless(text)
            }
            Relation::Equals => equals(leaf, item(self.value)),
            Relation::Compare(order) => match (leaf, item(self.value)) {
                (Leaf::Number(left), Leaf::Number(right)) => order.accepts(left.cmp(&right)).into(),
                _ => Truth::Unsure,
            },
            Relation::In if self.comparisons.get() > MOST_COMPARISONS => self.find_hashed(leaf),
            Relation::In => self.any_item(|item| equals(leaf, item)),
        }
    }

    /// Whether an item is of a kind that the operator cannot use.
    pub(crate) fn is_flawed(&self, call: &dyn Call) -> bool {
        match self.relation {
            Relation::Compare(_) => !matches!(self.value.0, Shape::Number(_)),
            _ => self.of(Leaf::Absent, call) == Truth::Unsure,
        }
    }

    pub(crate) fn items(&self) -> Vec<Leaf<'a>> {
        let mut items = Vec::new();
        self.any_item(|item| {
            items.push(item);
            Truth::False
        });
        items
    }

    fn any_item(&self, mut test: impl FnMut(Leaf<'a>) -> Truth) -> Truth {
        let mut result = Truth::False;
        let _ = self.value.each_item(|value| {
            self.comparisons.update(|count| count + 1);
            result = result.max(test(item(value)));
            if result == Truth::True { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        result
    }

    fn caseless(&self, text: &str) -> Truth {
        if self.comparisons.get() > MOST_COMPARISONS {
            let (strings, has_others) = self.caseless.get_or_init(|| {
                let items = self.items();
                let texts = items
                    .iter()
                    .filter_map(|it| if let Leaf::String(it) = it { Some(it) } else { None });
                let globs: Vec<_> = texts.map(|text| Glob::of_pieces([text])).collect();
                (CaselessSet::new(&globs), globs.len() < items.len())
            });
            return strings.holds(text).max(Truth::Unsure.min((*has_others).into()));
        }
        let equals = |item| match item {
            Leaf::String(other) => equal_ignoring_case(text, other),
            _ => Truth::Unsure,
        };
        if self.relation == Relation::In { self.any_item(equals) } else { equals(item(self.value)) }
    }

    fn find_hashed(&self, leaf: Leaf<'_>) -> Truth {
        let hashed = self.hashed.get_or_init(|| {
            let mut hashed = Hashed { items: HashSet::new(), samples: Vec::new() };
            self.any_item(|item| {
                hashed.items.insert(item);
                if hashed.samples.iter().all(|it| discriminant(it) != discriminant(&item)) {
                    hashed.samples.push(item);
                }
                Truth::False
            });
            hashed
        });
        let items: &HashSet<Leaf<'_>> = &hashed.items;
        let candidates = items.get(&leaf).into_iter().chain(&hashed.samples);
        Truth::any(candidates.map(|&item| equals(leaf, item)))
    }

    fn under(&self, leaf: Leaf<'_>, call: &dyn Call) -> Truth {
        let place = match leaf {
            Leaf::String(text) => Place::of(text, call).ok(),
            _ => None,
        };
        self.any_item(|item| {
            let Leaf::String(text) = item else { return Truth::Unsure };
            match (Path::plain_directory(text), &place) {
                (Some(directory), Some(place)) => place.is_under(&directory),
                (Some(directory), None) if let Leaf::Gaps(path) = leaf => {
                    gaps::is_under(path, &[Directory::of_path(&directory)], call)
                }
                (Some(_), None) if leaf == Leaf::Absent => Truth::False,
                _ => Truth::Unsure,
            }
        })
    }
}
