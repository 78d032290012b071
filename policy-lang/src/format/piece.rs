//! A statement as nested runs of tokens, each with its own way to break.

use std::borrow::Cow;

pub(super) struct Comment<'a> {
    pub(super) text: &'a str,
    /// Whether it shares a line with the token before it.
    pub(super) trails: bool,
}

pub(super) struct Piece<'a> {
    /// Those between the previous token and this piece's first.
    pub(super) comments: Vec<Comment<'a>>,
    /// In characters, on one line; `usize::MAX` if a comment inside rules that out.
    pub(super) width: usize,
    pub(super) shape: Shape<'a>,
}

pub(super) enum Shape<'a> {
    Token(Cow<'a, str>),
    Run(Breaks, Vec<Piece<'a>>),
    /// The opening bracket, the items if there are any, and the closing bracket.
    Brackets(char, Option<Box<Piece<'a>>>, Box<Piece<'a>>),
}

/// Where a run that is too long for its line breaks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Breaks {
    Never,
    /// Before each clause of a statement.
    Clauses,
    /// Before each `and`, or each `or`.
    Always,
    /// Wherever the line is full.
    WhenFull,
}

impl<'a> Piece<'a> {
    pub(super) fn token(comments: Vec<Comment<'a>>, text: Cow<'a, str>) -> Self {
        Self { comments, width: text.chars().count(), shape: Shape::Token(text) }
    }

    pub(super) fn run(breaks: Breaks, mut parts: Vec<Self>) -> Self {
        if let Some(only) = (parts.len() == 1).then(|| parts.pop()).flatten() {
            return only;
        }
        let comments =
            parts.first_mut().map(|first| std::mem::take(&mut first.comments)).unwrap_or_default();
        let spaces = parts.len().saturating_sub(1);
        let width = parts.iter().map(Self::inner_width).fold(spaces, usize::saturating_add);
        Self { comments, width, shape: Shape::Run(breaks, parts) }
    }

    pub(super) fn brackets(
        comments: Vec<Comment<'a>>,
        open: char,
        items: Option<Self>,
        close: Self,
    ) -> Self {
        let width =
            items.iter().chain([&close]).map(Self::inner_width).fold(1, usize::saturating_add);
        Self { comments, width, shape: Shape::Brackets(open, items.map(Box::new), Box::new(close)) }
    }

    /// Puts a comma or a colon right after the last token.
    pub(super) fn punctuate(&mut self, sign: char) {
        self.width = self.width.saturating_add(1);
        match &mut self.shape {
            Shape::Token(text) => text.to_mut().push(sign),
            Shape::Run(_, parts) => {
                if let Some(last) = parts.last_mut() {
                    last.punctuate(sign);
                }
            }
            Shape::Brackets(_, _, close) => close.punctuate(sign),
        }
    }

    /// Whether the line before this piece ends in a comment.
    pub(super) fn follows_remark(&self) -> bool {
        self.comments.first().is_some_and(|comment| comment.trails)
    }

    fn inner_width(&self) -> usize {
        if self.comments.is_empty() { self.width } else { usize::MAX }
    }
}
