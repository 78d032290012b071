//! Strings with places for the caller's attributes: `$"/home/{user}"`.

use std::sync::Arc;

use smol_str::SmolStr;

use super::{Attribute, Check, Operator};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template(pub Arc<[Piece]>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// The author's own text, with single braces.
    Text(SmolStr),
    /// Outside `args`.
    Placeholder(Attribute),
}

/// An operand with at least one template among its items. It is the `or` of them all.
#[derive(Debug, PartialEq)]
pub struct Templated {
    pub operator: Operator,
    /// The other items, as a list, which may be empty.
    pub plain: Check,
    pub templates: Vec<Template>,
}

impl Template {
    pub fn placeholders(&self) -> impl Iterator<Item = &Attribute> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Placeholder(attribute) => Some(attribute),
            Piece::Text(_) => None,
        })
    }

    /// The text, with what `value` gives for each placeholder.
    pub fn filled(&self, mut value: impl FnMut(&Attribute) -> String) -> String {
        let texts = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => text.to_string(),
            Piece::Placeholder(attribute) => value(attribute),
        });
        texts.collect()
    }
}
