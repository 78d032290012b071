//! What each `let` holds and which others it uses, read before any is checked.
//!
//! The reading is rough, so that it also serves for a `let` with an error in it.

use std::collections::HashMap;

use super::attribute;
use crate::problem::Problem;
use crate::syntax::{Chunk, Node, Syntax, code_tokens};
use crate::text::{excerpt, first_word};
use crate::tree::Span;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A value or a list of values.
    Value,
    Condition,
    Arguments,
    Request,
}

pub(super) struct Declaration<'a> {
    pub(super) name: &'a str,
    pub(super) span: Span,
    pub(super) kind: Kind,
    /// The places, among the `let`s, of those that it names.
    pub(super) uses: Vec<usize>,
    /// Set for one `let` of each cycle.
    pub(super) cycle: Option<Problem>,
}

pub(super) struct Declarations<'a> {
    /// One for each `let`; the name is empty where it cannot be read.
    pub(super) all: Vec<Declaration<'a>>,
    /// The place of each name's first `let`.
    pub(super) places: HashMap<&'a str, usize>,
    /// Every place, each after those that it uses.
    pub(super) order: Vec<usize>,
}

pub(super) fn is_let(chunk: &Chunk<'_>) -> bool {
    chunk.text.starts_with(['l', 'L']) && first_word(chunk.text).eq_ignore_ascii_case("let")
}

impl Kind {
    pub(super) fn phrase(self) -> &'static str {
        match self {
            Self::Value => "a value",
            Self::Condition => "a condition",
            Self::Arguments => "a set of arguments",
            Self::Request => "a part of a request",
        }
    }
}

impl<'a> Declarations<'a> {
    pub(super) fn read(lets: &[Chunk<'a>]) -> Self {
        let mut all: Vec<_> = lets.iter().map(Declaration::read).collect();
        let mut places = HashMap::new();
        for (place, declaration) in all.iter().enumerate().filter(|(_, it)| !it.name.is_empty()) {
            places.entry(declaration.name).or_insert(place);
        }
        for (declaration, chunk) in all.iter_mut().zip(lets) {
            let names = body(chunk).filter_map(|token| token.strip_prefix('$'));
            declaration.uses = names.filter_map(|name| places.get(name).copied()).collect();
        }
        let mut declarations = Self { all, places, order: Vec::new() };
        declarations.sort();
        for &place in &declarations.order {
            let is_alias = lets.get(place).is_some_and(|chunk| body(chunk).nth(1).is_none());
            let Some(own) = declarations.all.get(place) else { continue };
            let mut used = own.uses.iter().filter_map(|&at| Some(declarations.all.get(at)?.kind));
            let inherited = used.find(|&kind| is_alias || kind == Kind::Arguments);
            if let (Some(kind), Some(own)) = (inherited, declarations.all.get_mut(place))
                && own.kind == Kind::Value
            {
                own.kind = kind;
            }
        }
        declarations
    }

    /// A depth-first search with a stack of its own, since a chain of names may be long.
    fn sort(&mut self) {
        #[derive(Clone, Copy)]
        enum Mark {
            New,
            Open,
            Done,
        }
        let mut marks = vec![Mark::New; self.all.len()];
        // Each entry is a place, and whether all that it uses has been sorted.
        let mut stack: Vec<_> = (0..self.all.len()).rev().map(|place| (place, false)).collect();
        while let Some((place, is_ready)) = stack.pop() {
            let (Some(mark), Some(own)) = (marks.get_mut(place), self.all.get_mut(place)) else {
                continue;
            };
            match (*mark, is_ready) {
                (_, true) => {
                    *mark = Mark::Done;
                    self.order.push(place);
                }
                (Mark::New, false) => {
                    *mark = Mark::Open;
                    stack.push((place, true));
                    stack.extend(own.uses.iter().map(|&used| (used, false)));
                }
                (Mark::Open, false) => {
                    let message = format!("`{}` is defined in terms of itself", excerpt(own.name));
                    let help = "follow its names round, and write one of them out";
                    own.cycle = Some(Problem::new("bad-name", own.span, message).help(help));
                }
                (Mark::Done, false) => {}
            }
        }
    }
}

impl<'a> Declaration<'a> {
    fn read(chunk: &Chunk<'a>) -> Self {
        let name = Node::parse(Syntax::declaration, chunk.text, chunk.start).ok();
        let (name, span) = name.map_or(("", chunk.span()), |name| (name.text(), name.span()));
        let mut tokens = body(chunk);
        let kind = match tokens.next() {
            Some("(") => Kind::Condition,
            Some("{") => Kind::Request,
            Some("[") if starts_with_argument(tokens) => Kind::Arguments,
            _ => Kind::Value,
        };
        Self { name, span, kind, uses: Vec::new(), cycle: None }
    }
}

/// Whether the first item that is no `$name` is an argument.
fn starts_with_argument<'a>(items: impl Iterator<Item = &'a str>) -> bool {
    let mut items = items.skip_while(|token| *token == "," || token.starts_with('$'));
    let is_quoted = |token: &str| token.starts_with(['"', '\'']);
    items.next().is_some_and(|first| {
        first.starts_with("args.")
            && (attribute::is_attribute(first) || items.next().is_some_and(is_quoted))
    })
}

/// The tokens after the `=`.
fn body<'a>(chunk: &Chunk<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    code_tokens(chunk.text).skip_while(|token| *token != "=").skip(1)
}
