//! The names that `let` defines.

use std::sync::Arc;

use serde_json::Value;

use super::constant::Constant;
use super::declarations::{Declarations, Kind};
use super::{Checker, request};
use crate::bounds::{self, MAX_EXPANSION};
use crate::problem::{Checked, Problem};
use crate::syntax::{Children, Chunk, Node, Syntax};
use crate::text::{excerpt, nearest};
use crate::tree::{Attribute, Condition, Let, Root, Span};

/// Names compared in one file to find what an unknown one was meant to be.
const HINT_BUDGET: usize = 200_000;

/// What a `let` holds. Cloning it is cheap.
#[derive(Clone)]
pub(super) enum Definition {
    Value(Arc<Constant>),
    Condition(Arc<Condition>, Extent),
    Arguments(Arc<[Attribute]>),
    /// With its size.
    Request(Arc<[(Attribute, Value)]>, usize),
}

/// How far a condition reaches once its names are written out.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub(super) depth: usize,
    pub(super) size: usize,
}

pub(super) struct Names<'a> {
    pub(super) declarations: Declarations<'a>,
    /// `None` until it is checked, and for good if it has an error.
    definitions: Vec<Option<Definition>>,
    used: Vec<bool>,
    /// Whether the statement being checked is a `let`.
    pub(super) is_defining: bool,
    expanded: usize,
    hint_budget: usize,
}

/// What a text adds to the size of whatever it is copied into, beyond being one test or item.
pub(super) fn size_of_text(span: Span) -> usize {
    1 + (span.end - span.start) as usize / 128
}

impl Checker<'_> {
    pub(super) fn define(&mut self, mut parts: Children<'_>) -> Checked<Let> {
        let node = parts.required()?;
        let (name, shown) = (node.text(), excerpt(node.text()));
        if self.names.is_attribute(name) {
            return Err(Problem::new(
                "bad-name",
                node.span(),
                format!("`{name}` is an attribute, so a `let` cannot take that name"),
            )
            .help(format!("choose another name, such as `allowed_{name}`")));
        }
        let declarations = &mut self.names.declarations;
        let place = *declarations.places.get(name).ok_or(Problem::ALREADY_REPORTED)?;
        let first = declarations.all.get_mut(place).ok_or(Problem::ALREADY_REPORTED)?;
        if first.span != node.span() {
            let line = self.source.line(first.span.start);
            let message = format!("`{shown}` is already defined on line {line}");
            return Err(Problem::new("duplicate-name", node.span(), message)
                .help("rename one, or merge their values"));
        }
        first.cycle.take().map_or(Ok(()), Err)?;
        let kind = first.kind;
        parts.optional(Syntax::equals);
        let definition = self.definition(kind, &parts.required()?)?;
        self.names.definitions.get_mut(place).map(|slot| slot.replace(definition));
        Ok(Let { name: node.spanned(name.into()), is_used: false })
    }

    fn definition(&mut self, kind: Kind, node: &Node<'_>) -> Checked<Definition> {
        Ok(match kind {
            _ if node.syntax() == Syntax::reference => self.names.look_up(node, kind)?,
            Kind::Value => Definition::Value(self.names.constant(node)?.into()),
            Kind::Arguments => Definition::Arguments(self.names.set(node)?),
            Kind::Request => Definition::Request(request::part(node)?, size_of_text(node.span())),
            Kind::Condition => {
                self.extent = Extent::default();
                let condition = self.condition(node, 0)?;
                if self.extent.size > MAX_EXPANSION {
                    self.names.expand(self.extent.size, node.span())?;
                }
                Definition::Condition(condition.into(), self.extent)
            }
        })
    }
}

impl<'a> Names<'a> {
    /// Knows each name even if the rest of its `let` is broken, so that its uses are no errors.
    pub(super) fn declare(lets: &[Chunk<'a>]) -> Self {
        Self {
            declarations: Declarations::read(lets),
            definitions: vec![None; lets.len()],
            used: vec![false; lets.len()],
            is_defining: true,
            expanded: 0,
            hint_budget: HINT_BUDGET,
        }
    }

    /// Whether `$name` is an attribute, and not a `let`.
    pub(super) fn is_attribute(&self, name: &str) -> bool {
        Root::from_name(name)
            .is_some_and(|it| it.is_reserved() || !self.declarations.places.contains_key(name))
    }

    pub(super) fn kind_of(&self, name: &str) -> Option<Kind> {
        let place = self.declarations.places.get(name).filter(|_| !self.is_attribute(name));
        Some(self.declarations.all.get(*place?)?.kind)
    }

    /// What a `$name` refers to, which must be of this kind.
    pub(super) fn look_up(&mut self, reference: &Node<'_>, wanted: Kind) -> Checked<Definition> {
        let (span, written) = (reference.span(), reference.text().trim_start_matches('$'));
        let shown = excerpt(written);
        if self.is_attribute(reference.first()?.text()) {
            let message = format!("`${shown}` is an attribute, but {} is due", due(wanted));
            return Err(Problem::new("bad-value", span, message).help(match wanted {
                Kind::Value => "write the value out, or write two tests joined by `or`",
                Kind::Request => "give it a value, as in `user = ana`",
                _ => "the left side of a test is an attribute, written without `$`",
            }));
        }
        let (Some(kind), Some(&place)) =
            (self.kind_of(written), self.declarations.places.get(written))
        else {
            let message = format!("`${shown}` is not defined");
            return Err(Problem::new("unknown-name", span, message).help(self.hint(written)));
        };
        if let Some(used) = self.used.get_mut(place) {
            *used |= !self.is_defining;
        }
        let definition = self.definitions.get(place).cloned().flatten();
        let definition = definition.ok_or(Problem::ALREADY_REPORTED)?;
        if kind != wanted {
            let message =
                format!("`${shown}` is {}, but {} is due", kind.phrase(), wanted.phrase());
            return Err(Problem::new("bad-name", span, message).help(match kind {
                Kind::Value => format!("a value follows an operator, as in `user in ${shown}`"),
                Kind::Condition => format!("a condition stands alone, as in `where ${shown}`"),
                Kind::Arguments => format!("a set starts a test, as in `${shown} under \".\"`"),
                Kind::Request => format!("it follows `with`, as in `expect allow a with ${shown}`"),
            }));
        }
        Ok(definition)
    }

    /// Counts tests or items that a name stands for against the file's bound.
    pub(super) fn expand(&mut self, size: usize, span: Span) -> Checked<()> {
        if self.expanded > MAX_EXPANSION {
            return Err(Problem::ALREADY_REPORTED);
        }
        self.expanded = self.expanded.saturating_add(size);
        if self.expanded > MAX_EXPANSION { Err(bounds::expansion_too_large(span)) } else { Ok(()) }
    }

    /// Tells of each name whether it is used. Call it after the last statement.
    pub(super) fn usage(mut self) -> impl Fn(&str) -> bool {
        for &place in self.declarations.order.iter().rev() {
            let user = self.declarations.all.get(place);
            let user = user.filter(|_| self.used.get(place) == Some(&true));
            for &used in user.into_iter().flat_map(|it| &it.uses) {
                self.used.get_mut(used).into_iter().for_each(|it| *it = true);
            }
        }
        move |name| {
            self.declarations.places.get(name).and_then(|&at| self.used.get(at)) == Some(&true)
        }
    }

    fn hint(&mut self, written: &str) -> String {
        let (first, keys) = written.split_at(written.find('.').unwrap_or(written.len()));
        if self.declarations.places.contains_key(first) {
            return format!("a `let` has no keys: write `${}` alone", excerpt(first));
        }
        let affordable = self.declarations.places.len().min(self.hint_budget);
        self.hint_budget -= affordable;
        let searched = affordable == self.declarations.places.len() && keys.is_empty();
        let names =
            self.declarations.places.keys().copied().take(if searched { affordable } else { 0 });
        match nearest(first, names.chain(Root::ALL.map(Root::name))) {
            Some(meant) => format!("did you mean `${meant}{}`?", excerpt(keys)),
            None => format!(
                "define it with `let {} = …`, or use quotes for text that starts with `$`",
                excerpt(first)
            ),
        }
    }
}

fn due(kind: Kind) -> &'static str {
    if kind == Kind::Value { "a literal or a `let`" } else { kind.phrase() }
}
