//! pest's pairs, placed in the file.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::{Pair, Pairs};
use policy_grammar::PolicyParser;

use super::Syntax;
use crate::problem::{Checked, Problem};
use crate::tree::{Span, Spanned};

#[derive(Clone)]
pub(crate) struct Node<'a> {
    pair: Pair<'a, Syntax>,
    /// Where the parsed text starts in the file.
    base: usize,
}

/// How far into its text the grammar got, and what it could have taken there.
#[derive(Default)]
pub(crate) struct Stop {
    pub(super) offset: usize,
    pub(super) expected: Vec<Syntax>,
}

impl<'a> Node<'a> {
    /// The first node that `entry` finds. The caller has bounded the nesting of `text`.
    pub(crate) fn parse(entry: Syntax, text: &'a str, base: usize) -> Result<Self, Stop> {
        let mut pairs = PolicyParser::parse(entry, text).map_err(|error| {
            let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
            let expected = match error.variant {
                ErrorVariant::ParsingError { positives, .. } => positives,
                ErrorVariant::CustomError { .. } => Vec::new(),
            };
            Stop { offset, expected }
        })?;
        pairs.next().map(|pair| Self { pair, base }).ok_or_else(Stop::default)
    }

    pub(crate) fn syntax(&self) -> Syntax {
        self.pair.as_rule()
    }

    pub(crate) fn text(&self) -> &'a str {
        self.pair.as_str()
    }

    pub(crate) fn span(&self) -> Span {
        let span = self.pair.as_span();
        Span::at(self.base + span.start(), span.end() - span.start())
    }

    /// Where its last token ends. A clause's span takes in the gap after it too.
    pub(crate) fn end_of_tokens(&self) -> u32 {
        let last = self.pair.clone().into_inner().next_back();
        match last.map(|pair| Self { pair, base: self.base }) {
            Some(last) if last.syntax() == Syntax::actions => last.end_of_tokens(),
            last => last.as_ref().unwrap_or(self).span().end,
        }
    }

    pub(crate) fn spanned<T>(&self, value: T) -> Spanned<T> {
        Spanned { value, span: self.span() }
    }

    pub(crate) fn children(&self) -> Children<'a> {
        Children { pairs: self.pair.clone().into_inner(), base: self.base }
    }

    /// The first child, which the grammar promises.
    pub(crate) fn first(&self) -> Checked<Self> {
        self.children().required()
    }
}

pub(crate) struct Children<'a> {
    pairs: Pairs<'a, Syntax>,
    base: usize,
}

impl<'a> Children<'a> {
    /// The next child, which the grammar promises. Were it missing, the file would be refused.
    pub(crate) fn required(&mut self) -> Checked<Node<'a>> {
        let span = Span::at(self.base, 0);
        self.next().ok_or_else(|| Problem::new("syntax", span, "this statement is incomplete"))
    }

    /// The next child, if it is of this kind.
    pub(crate) fn optional(&mut self, syntax: Syntax) -> Option<Node<'a>> {
        let present = self.pairs.peek()?.as_rule() == syntax;
        if present { self.next() } else { None }
    }

    /// The children of a list or an object, without their punctuation.
    pub(crate) fn values(self) -> impl Iterator<Item = Node<'a>> {
        self.filter(|node| {
            !matches!(node.syntax(), Syntax::list_end | Syntax::object_end | Syntax::colon)
        })
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        self.pairs.next().map(|pair| Node { pair, base: self.base })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.pairs.size_hint()
    }
}
