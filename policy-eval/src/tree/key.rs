//! Which tests an index can find, and by what.

use policy_lang::tree::{self, Literal, Number, Order, Quantifier};

use crate::condition::{Check, Compiler, Condition, ConditionId};

/// A kind of index, from the least to the most worth having.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Bool,
    Range,
    /// `like` and `matches`.
    Text,
    /// `=`, `in` and `like`, with `ignoring case`.
    Caseless,
    /// `runs`.
    Program,
    Directory,
    Host,
    Number,
    String,
}

impl Kind {
    /// Whether finding a clause in such an index shows its test to be true.
    pub(super) fn is_exact(self) -> bool {
        !matches!(self, Self::Text | Self::Caseless | Self::Program | Self::Directory)
    }
}

/// The tests that one switch can serve.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Column {
    pub(super) kind: Kind,
    pub(super) target: u32,
}

/// A part of a clause that an index can find.
#[derive(Clone, Copy)]
pub(super) struct Key<'d> {
    pub(super) id: ConditionId,
    pub(super) column: Column,
    pub(super) test: &'d tree::Test,
    /// For a range, with any `not` around it applied.
    pub(super) bound: Option<(Order, Number)>,
    /// How many places in the index it takes.
    pub(super) width: usize,
}

impl<'d> Key<'d> {
    pub(super) fn of(id: ConditionId, compiler: &Compiler<'d>) -> Option<Self> {
        let (test_id, inverted) = match compiler.conditions.get(id)? {
            Condition::Not(inner) => (*inner, true),
            _ => (id, false),
        };
        let Condition::Test(compiled) = compiler.conditions.get(test_id)? else { return None };
        let test = compiler.written(test_id).filter(|test| !test.negated)?;
        // A range switch looks up only the first of many leaves, so all must agree.
        let agreeing = if inverted { Quantifier::All } else { Quantifier::Any } != test.quantifier;
        let mut bound = None;
        let (kind, width) = match &test.check {
            tree::Check::Compare(order, number) if agreeing => {
                bound = Some((if inverted { opposite(*order) } else { *order }, *number));
                (Kind::Range, 1)
            }
            _ if inverted => return None,
            _ if let Check::Caseless(patterns) = &compiled.check => {
                (Kind::Caseless, patterns.literal_count())
            }
            _ if let Check::Runs(patterns) = &compiled.check => {
                (Kind::Program, patterns.programs()?.len())
            }
            tree::Check::Equals(item) => (kind_of(item), 1),
            tree::Check::In(items) => (kind_of(items.first()?), items.len()),
            tree::Check::Like(patterns) => (Kind::Text, patterns.len()),
            tree::Check::Matches(_) => match &compiled.check {
                Check::Matches(regexes) => (Kind::Text, regexes.required_literals().len()),
                _ => return None,
            },
            tree::Check::Under(patterns) => (Kind::Directory, patterns.len()),
            tree::Check::At(patterns) => (Kind::Host, patterns.len()),
            _ => return None,
        };
        let column = Column { kind, target: compiled.target };
        (width > 0).then_some(Self { id, column, test, bound, width })
    }
}

fn kind_of(literal: &Literal) -> Kind {
    match literal {
        Literal::String(_) => Kind::String,
        Literal::Number(_) => Kind::Number,
        Literal::Bool(_) => Kind::Bool,
    }
}

fn opposite(order: Order) -> Order {
    match order {
        Order::Less => Order::AtLeast,
        Order::AtMost => Order::Greater,
        Order::Greater => Order::AtMost,
        Order::AtLeast => Order::Less,
    }
}
