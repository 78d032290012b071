//! Conditions and their tests.

use std::sync::Arc;
use std::{fmt, slice};

use smol_str::SmolStr;

use super::{
    Anchor, Attribute, HostPattern, Literal, Number, Operator, Order, PathPattern, Regex, Root,
    Span, Spanned, Templated,
};

/// A chain of `and` or of `or` is one node, so depth follows nesting and not length.
#[derive(Clone, Debug)]
pub enum Condition {
    Test(Box<Test>),
    Not(Box<Condition>),
    And(Vec<Condition>),
    Or(Vec<Condition>),
    /// The span is that of the `$name`. Every use shares the `let`'s condition.
    Named(Spanned<Arc<Condition>>),
}

#[derive(Clone, Debug)]
pub struct Test {
    pub span: Span,
    pub quantifier: Quantifier,
    pub target: Spanned<Target>,
    /// Written as `!=`, `not in`, `not like` and so on.
    pub negated: bool,
    pub check: Check,
    pub ignores_case: bool,
    /// The operand as written; for `has`, the target.
    pub operand: Span,
    /// The `let` that the operand names.
    pub binding: Option<SmolStr>,
    /// Set if the operand is a list with a `$name` in it.
    pub spliced: Option<Box<Spliced>>,
}

/// Where a test's leaves come from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
// A tag of its own is quicker to test than one folded into the attribute.
#[repr(u8)]
pub enum Target {
    One(Attribute),
    /// Two or more different arguments.
    Set(Arc<[Attribute]>),
    /// `args.*`
    Everything,
    /// One leaf: how many of these attributes' leaves are not absent.
    Count(Arc<[Attribute]>),
}

/// A list as it was written.
#[derive(Clone, Debug)]
pub struct Spliced {
    pub names: Vec<SmolStr>,
    /// The check that the other items make alone.
    pub rest: Check,
}

/// How the results of an attribute's leaves combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    /// Neither word was written: leaves that disagree are unsure.
    Unanimous,
    Any,
    All,
}

/// What a test asks of each leaf. Every use of one `let` by one operator shares one `Arc`.
#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Has,
    Equals(Literal),
    /// Items of one type.
    In(Arc<[Literal]>),
    Compare(Order, Number),
    Like(Arc<[SmolStr]>),
    Matches(Arc<[Regex]>),
    Under(Arc<[PathPattern]>),
    At(Arc<[HostPattern]>),
    /// The target is `command`.
    Runs(Arc<[SmolStr]>),
    /// The operand is another attribute, outside `args`: `args.owner = $user`.
    Relates(Relation, Attribute),
    Templated(Arc<Templated>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equals,
    In,
    Compare(Order),
    Under,
}

impl Target {
    /// The attributes that it names.
    pub fn attributes(&self) -> &[Attribute] {
        match self {
            Self::One(attribute) => slice::from_ref(attribute),
            Self::Set(members) | Self::Count(members) => members,
            Self::Everything => &[],
        }
    }

    /// The attributes whose own leaves are tested.
    pub fn tested(&self) -> &[Attribute] {
        if let Self::Count(_) = self { &[] } else { self.attributes() }
    }
}

/// As a policy spells it, but with a set's members in place of its name.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members: Vec<_> = self.attributes().iter().map(Attribute::to_string).collect();
        let count = if let Self::Count(_) = self { "count " } else { "" };
        match members.as_slice() {
            [] => f.write_str("args.*"),
            [only] => write!(f, "{count}{only}"),
            _ => write!(f, "{count}[{}]", members.join(", ")),
        }
    }
}

impl Check {
    /// `None` for `has`.
    pub fn operator(&self) -> Option<Operator> {
        Some(match self {
            Self::Has => return None,
            Self::Equals(_) | Self::Relates(Relation::Equals, _) => Operator::Equals,
            Self::In(_) | Self::Relates(Relation::In, _) => Operator::In,
            Self::Compare(order, _) | Self::Relates(Relation::Compare(order), _) => {
                Operator::Compare(*order)
            }
            Self::Like(_) => Operator::Like,
            Self::Matches(_) => Operator::Matches,
            Self::Under(_) | Self::Relates(Relation::Under, _) => Operator::Under,
            Self::At(_) => Operator::At,
            Self::Runs(_) => Operator::Runs,
            Self::Templated(operand) => operand.operator,
        })
    }

    /// The same check without its templates.
    pub fn plain(&self) -> &Self {
        if let Self::Templated(operand) = self { &operand.plain } else { self }
    }

    /// The values after `=` or `in`.
    pub fn literals(&self) -> &[Literal] {
        match self {
            Self::Equals(value) => slice::from_ref(value),
            Self::In(values) => values,
            _ => &[],
        }
    }

    /// The attributes that the operand reads.
    pub fn operands(&self) -> Vec<&Attribute> {
        match self {
            Self::Relates(_, attribute) => vec![attribute],
            Self::Templated(operand) => {
                operand.templates.iter().flat_map(|it| it.placeholders()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Which of `cwd` and `home` its patterns start from.
    pub fn starts(&self) -> impl Iterator<Item = Root> {
        let has_template = move |sign| {
            matches!(self, Self::Templated(it) if it.operator == Operator::Under
                && it.templates.iter().any(|it| it.filled(|_| String::new()).starts_with(sign)))
        };
        let has_pattern = move |anchor| matches!(self.plain(), Self::Under(all) if all.iter().any(|it| it.anchor == anchor));
        let starts = [(Root::Cwd, Anchor::Cwd, '.'), (Root::Home, Anchor::Home, '~')].into_iter();
        starts.filter(move |it| has_pattern(it.1) || has_template(it.2)).map(|it| it.0)
    }

    /// The address and length of its list. Tests that share a list have the same.
    pub fn list(&self) -> Option<(usize, usize)> {
        fn of<T>(items: &[T]) -> Option<(usize, usize)> {
            Some((items.as_ptr().addr(), items.len()))
        }
        match self {
            Self::In(items) => of(items),
            Self::Like(items) | Self::Runs(items) => of(items),
            Self::Matches(items) => of(items),
            Self::Under(items) => of(items),
            Self::At(items) => of(items),
            Self::Templated(operand) => {
                let plain = operand.plain.list().map_or(0, |(_, length)| length);
                Some((Arc::as_ptr(operand).addr(), plain + operand.templates.len()))
            }
            Self::Has | Self::Equals(_) | Self::Compare(..) | Self::Relates(..) => None,
        }
    }
}
