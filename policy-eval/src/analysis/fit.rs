//! The leaves that an attribute can have at all: any, unless a tool's schema says less.

use policy_lang::tree::{Attribute, Literal, Number, Order, Root};

use super::demand::EVERYTHING;
use crate::catalog::{Found, Kinds, Tool, Values};
use crate::condition::Leaf;

pub(super) struct Fit<'a> {
    pub(super) attribute: &'a Attribute,
    /// `None` for any value.
    values: Option<Values>,
    may_be_absent: bool,
    bounds: Vec<(Order, Number)>,
}

impl<'a> Fit<'a> {
    pub(super) fn new(attribute: &'a Attribute, tool: Option<&Tool>) -> Self {
        let tool = tool.filter(|_| attribute.root == Root::Args);
        if *attribute == EVERYTHING {
            let takes_none = |tool: &Tool| {
                tool.arguments().is_empty()
                    && matches!(tool.schema.find(&["".into()]), Found::Missing)
            };
            let kinds = if tool.is_some_and(takes_none) { Kinds::NONE } else { Kinds::STRING };
            return Self {
                attribute,
                values: Some(Values::any(kinds)),
                may_be_absent: true,
                bounds: Vec::new(),
            };
        }
        let values = tool.and_then(|tool| match tool.schema.find(&attribute.keys) {
            Found::Unsaid => None,
            Found::Missing => Some(Values::none()),
            Found::Taken(values) => Some(values),
        });
        // An empty list is absent too.
        let shape = tool.map(|tool| tool.schema.shape(&attribute.keys)).unwrap_or_default();
        let may_be_absent = !(shape.is_single && shape.is_required);
        Self { attribute, values, may_be_absent, bounds: shape.bounds }
    }

    pub(super) fn admits(&self, leaf: Leaf<'_>) -> bool {
        let Some(values) = &self.values else { return leaf != Leaf::Absent || self.may_be_absent };
        match leaf {
            Leaf::String(text) => values.admits(&Literal::String(text.into())),
            Leaf::Number(number) => {
                values.admits(&Literal::Number(number))
                    && self.bounds.iter().all(|(order, bound)| order.accepts(number.cmp(bound)))
            }
            Leaf::Bool(value) => values.admits(&Literal::Bool(value)),
            Leaf::Object => values.free.meets(Kinds::OBJECT),
            Leaf::Absent => self.may_be_absent,
            Leaf::Unknown | Leaf::Broken | Leaf::Gaps(_) => false,
        }
    }

    /// Whether it admits values of this kind beyond those that are [`listed`](Self::listed).
    pub(super) fn is_free(&self, kinds: Kinds) -> bool {
        self.values.as_ref().is_none_or(|values| values.free.meets(kinds))
    }

    /// The numbers at which it begins or ceases to admit.
    pub(super) fn edges<'l>(&self) -> impl Iterator<Item = Leaf<'l>> {
        self.bounds.iter().map(|&(_, bound)| Leaf::Number(bound))
    }

    pub(super) fn listed(&self) -> Vec<&Literal> {
        self.values.as_ref().map_or_else(Vec::new, Values::sorted)
    }
}
