//! What each operator says of one leaf.

use std::sync::Arc;

use policy_lang::tree::{self, Attribute, Literal, Number, Order, Relation};
use smol_str::SmolStr;

use super::{Leaf, Templates};
use crate::Truth;
use crate::matching::{
    CaselessSet, DirectorySet, Glob, GlobSet, HostIndex, Place, RegexSet, Site, StringMap, gaps,
};
use crate::request::Call;
use crate::shell::Patterns;

/// Cheap to clone, so that the tests that use one `let` share its compiled list.
#[derive(Clone)]
pub(crate) enum Check {
    Has,
    /// An empty list of patterns.
    Never,
    /// `in []`, which still doubts a leaf that no list could be sure of.
    NoItem,
    String(SmolStr),
    Strings(Arc<StringMap<()>>),
    /// Sorted.
    Numbers(Arc<[Number]>),
    Bool {
        when_true: bool,
        when_false: bool,
    },
    Compare(Order, Number),
    Like(Arc<GlobSet>),
    /// `=`, `in` or `like`, with `ignoring case`.
    Caseless(Arc<CaselessSet>),
    Matches(Arc<RegexSet>),
    Under(Arc<DirectorySet>),
    At(Arc<HostIndex>),
    Runs(Arc<Patterns>),
    Relates(Relation, Arc<Attribute>),
    Templates(Arc<Templates>),
}

impl Check {
    pub(super) fn new(check: &tree::Check, ignores_case: bool) -> Self {
        match check {
            tree::Check::Has => Self::Has,
            tree::Check::Templated(written) => {
                let (plain, written) = (Self::new(&written.plain, ignores_case), written.clone());
                Self::Templates(Templates { written, plain, ignores_case }.into())
            }
            _ if ignores_case && !check.literals().is_empty() => {
                let texts = check.literals().iter().filter_map(Literal::as_str);
                Self::of_globs(texts.map(|text| Glob::of_pieces([text])).collect(), true)
            }
            tree::Check::Equals(item) => Self::one_of(std::slice::from_ref(item)),
            tree::Check::In(items) => Self::one_of(items),
            tree::Check::Compare(order, bound) => Self::Compare(*order, *bound),
            tree::Check::Relates(relation, other) => Self::Relates(*relation, other.clone().into()),
            tree::Check::Like(patterns) if !patterns.is_empty() => {
                Self::of_globs(patterns.iter().map(|it| Glob::new(it)).collect(), ignores_case)
            }
            tree::Check::Matches(patterns) if !patterns.is_empty() => {
                Self::Matches(RegexSet::new(patterns).into())
            }
            tree::Check::Under(patterns) if !patterns.is_empty() => {
                Self::Under(DirectorySet::new(patterns).into())
            }
            tree::Check::At(patterns) if !patterns.is_empty() => {
                let mut index = HostIndex::default();
                for pattern in patterns.iter() {
                    index.insert(pattern, 0);
                }
                Self::At(index.into())
            }
            tree::Check::Runs(patterns) if !patterns.is_empty() => {
                Self::Runs(Patterns::new(patterns).into())
            }
            tree::Check::Like(_)
            | tree::Check::Runs(_)
            | tree::Check::Matches(_)
            | tree::Check::Under(_)
            | tree::Check::At(_) => Self::Never,
        }
    }

    pub(super) fn of_globs(globs: Box<[Glob]>, ignores_case: bool) -> Self {
        if ignores_case {
            Self::Caseless(CaselessSet::new(&globs).into())
        } else {
            Self::Like(GlobSet::of_globs(globs).into())
        }
    }

    fn one_of(items: &[Literal]) -> Self {
        match items {
            [] => Self::NoItem,
            [Literal::String(only)] => Self::String(only.clone()),
            [Literal::String(_), ..] => {
                let mut strings = StringMap::default();
                for item in items {
                    if let Literal::String(text) = item {
                        strings.get_or_insert(text, ());
                    }
                }
                Self::Strings(strings.into())
            }
            [Literal::Number(_), ..] => {
                let numbers = items.iter().filter_map(|item| match item {
                    Literal::Number(number) => Some(*number),
                    _ => None,
                });
                let mut numbers: Vec<_> = numbers.collect();
                numbers.sort_unstable();
                Self::Numbers(numbers.into())
            }
            [Literal::Bool(_), ..] => Self::Bool {
                when_true: items.contains(&Literal::Bool(true)),
                when_false: items.contains(&Literal::Bool(false)),
            },
        }
    }

    /// The result for one leaf, before any negation.
    #[inline(always)]
    pub(crate) fn of(&self, leaf: Leaf<'_>, call: &dyn Call) -> Truth {
        match (self, leaf) {
            (Self::String(wanted), Leaf::String(text)) => (wanted == text).into(),
            (Self::Strings(set), Leaf::String(text)) => set.get(text).is_some().into(),
            (Self::Compare(order, bound), Leaf::Number(number)) => {
                order.accepts(number.cmp(bound)).into()
            }
            (Self::Numbers(set), Leaf::Number(number)) => set.binary_search(&number).is_ok().into(),
            (Self::Bool { when_true, .. }, Leaf::Bool(true)) => (*when_true).into(),
            (Self::Bool { when_false, .. }, Leaf::Bool(false)) => (*when_false).into(),
            (
                Self::Like(_) | Self::Caseless(_) | Self::Matches(_) | Self::Under(_) | Self::At(_),
                Leaf::String(text),
            ) => self.of_text(text, call),
            (Self::Templates(templates), _) => templates.of(leaf, call),
            (Self::Runs(patterns), _) => patterns.holds(call),
            (_, Leaf::Gaps(path)) => self.of_gaps(path, call),
            (Self::Never, _)
            | (Self::NoItem, Leaf::String(_) | Leaf::Number(_) | Leaf::Bool(_))
            | (Self::Has, Leaf::Absent | Leaf::Unknown) => Truth::False,
            (_, Leaf::Broken) | (Self::Compare(..) | Self::Relates(..), _) => Truth::Unsure,
            (Self::Has, _) => Truth::True,
            (_, Leaf::Absent) => Truth::False,
            _ => Truth::Unsure,
        }
    }

    #[inline(never)]
    fn of_gaps(&self, path: &str, call: &dyn Call) -> Truth {
        match self {
            Self::Under(set) => gaps::is_under(path, set.directories(), call),
            _ => self.of(Leaf::Gaps(path).without_gaps(), call),
        }
    }

    /// Kept out of line, so that the plain comparisons need no large stack frame.
    #[inline(never)]
    fn of_text(&self, text: &str, call: &dyn Call) -> Truth {
        match self {
            Self::Like(patterns) => patterns.matches(text).into(),
            Self::Caseless(patterns) => patterns.holds(text),
            Self::Matches(patterns) => patterns.matches(text).into(),
            Self::Under(set) => {
                Place::of(text, call).map_or(Truth::Unsure, |place| set.holds(&place, call))
            }
            Self::At(hosts) => {
                Site::of(text).map_or(Truth::Unsure, |site| hosts.holds(&site).into())
            }
            _ => Truth::Unsure,
        }
    }
}
