//! The names that `let` defines, and the values that rules and `let`s hold.

use std::collections::HashMap;

use super::operand::Operator;
use super::{attribute, literal};
use crate::Source;
use crate::problem::{Checked, Problem};
use crate::syntax::{Children, Chunk, Node, Syntax};
use crate::text::{excerpt, first_word, nearest};
use crate::tree::{Check, Let, Literal, Root, Span, Spanned};

/// Names compared in one file to find what an unknown one was meant to be.
const HINT_BUDGET: usize = 200_000;

pub(super) enum Constant {
    One(Spanned<Literal>),
    /// Items of one type.
    List(Vec<Spanned<Literal>>),
}

pub(super) struct Binding {
    name: Span,
    /// `None` if the definition has an error.
    pub(super) value: Option<Constant>,
    /// The value as each operator takes it; `None` once an item was reported as unfit.
    pub(super) checks: Vec<(Operator, Option<Check>)>,
}

pub(super) struct Names<'a> {
    bindings: HashMap<&'a str, Binding>,
    hint_budget: usize,
}

pub(super) fn is_let(chunk: &Chunk<'_>) -> bool {
    chunk.text.starts_with(['l', 'L']) && first_word(chunk.text).eq_ignore_ascii_case("let")
}

impl<'a> Names<'a> {
    /// Knows each name even if the rest of its `let` is broken, so that its uses are no errors.
    pub(super) fn declare(lets: &[Chunk<'a>]) -> Self {
        let mut bindings = HashMap::new();
        for chunk in lets {
            if let Ok(name) = Node::parse(Syntax::declaration, chunk.text, chunk.start) {
                let binding = Binding { name: name.span(), value: None, checks: Vec::new() };
                bindings.entry(name.text()).or_insert(binding);
            }
        }
        Self { bindings, hint_budget: HINT_BUDGET }
    }

    pub(super) fn define(&mut self, mut parts: Children<'_>, source: &Source) -> Checked<Let> {
        let node = parts.required()?;
        let (name, shown) = (node.text(), excerpt(node.text()));
        if Root::from_name(name).is_some() {
            return Err(Problem::new(
                "bad-name",
                node.span(),
                format!("`{name}` is an attribute, so a `let` cannot take that name"),
            )
            .help(format!("choose another name, such as `allowed_{name}`")));
        }
        if let Some(first) = self.bindings.get(name).filter(|first| first.name != node.span()) {
            let message =
                format!("`{shown}` is already defined on line {}", source.line(first.name.start));
            return Err(Problem::new("duplicate-name", node.span(), message)
                .help("rename one, or merge their values"));
        }
        parts.optional(Syntax::equals);
        let value = self.constant(&parts.required()?)?;
        if let Some(binding) = self.bindings.get_mut(name) {
            binding.value = Some(value);
        }
        Ok(Let { name: node.spanned(name.into()) })
    }

    /// The `let` that a `$name` refers to.
    pub(super) fn binding(&mut self, reference: &Node<'_>) -> Checked<&mut Binding> {
        let written = reference.text().trim_start_matches('$');
        if !self.bindings.contains_key(written) {
            let message = format!("`${}` is not defined", excerpt(written));
            return Err(
                Problem::new("unknown-name", reference.span(), message).help(self.hint(written))
            );
        }
        self.bindings.get_mut(written).ok_or(Problem::ALREADY_REPORTED)
    }

    fn hint(&mut self, written: &str) -> String {
        let (first, keys) = written.split_at(written.find('.').unwrap_or(written.len()));
        if self.bindings.contains_key(first) {
            return format!("a `let` has no keys: write `${}` alone", excerpt(first));
        }
        let affordable = self.bindings.len().min(self.hint_budget);
        self.hint_budget -= affordable;
        let searched = affordable == self.bindings.len() && keys.is_empty();
        let names = self.bindings.keys().copied().take(if searched { affordable } else { 0 });
        match nearest(first, names.chain(Root::ALL.map(Root::name))) {
            Some(meant) => format!("did you mean `${meant}{}`?", excerpt(keys)),
            None => format!(
                "define it with `let {} = …`, or use quotes for text that starts with `$`",
                excerpt(first)
            ),
        }
    }

    /// A value or a list written out in a rule or a `let`.
    pub(super) fn constant(&self, node: &Node<'_>) -> Checked<Constant> {
        if node.syntax() != Syntax::list {
            return self.literal(node).map(Constant::One);
        }
        let mut items: Vec<Spanned<Literal>> = Vec::new();
        for item in node.children().values() {
            let item = self.literal(&item)?;
            let kind = literal::kind(&item.value);
            let first = items.first().map_or(kind, |first| literal::kind(&first.value));
            if kind != first {
                return Err(Problem::new(
                    "bad-list",
                    item.span,
                    format!("this is {kind}, but the list starts with {first}"),
                )
                .help(
                    "a list holds one type: quote every item, or write two tests joined by `or`",
                ));
            }
            items.push(item);
        }
        Ok(Constant::List(items))
    }

    fn literal(&self, node: &Node<'_>) -> Checked<Spanned<Literal>> {
        let refuse = |message: &str, help: &str| {
            Err(Problem::new("bad-value", node.span(), message).help(help))
        };
        match node.syntax() {
            Syntax::list => {
                return refuse("a list cannot hold a list", "put all the items in one list");
            }
            Syntax::object => {
                return refuse(
                    "only `expect` takes an object",
                    "test one key at a time, as in `args.options.force = true`",
                );
            }
            Syntax::reference => {
                return refuse(
                    "a list or a `let` holds only literals",
                    "write the value out, or write two tests joined by `or`",
                );
            }
            Syntax::word => self.check_bare_word(node)?,
            _ => {}
        }
        Ok(node.spanned(literal::scalar(node)?))
    }

    /// Refuses a word that would be read as text but looks like more.
    fn check_bare_word(&self, node: &Node<'_>) -> Checked<()> {
        let word = node.text();
        let (what, instead) = if word == "null" {
            ("is not a value", "write `has ATTRIBUTE` or `not has ATTRIBUTE`".to_owned())
        } else if self.bindings.contains_key(word) && Root::from_name(word).is_none() {
            ("is the name of a `let`", format!("write `${}` for its value", excerpt(word)))
        } else if !attribute::is_attribute(word) {
            return Ok(());
        } else if word.starts_with("args.") {
            (
                "is an attribute",
                "put the argument on the left of the test, with a value or a `$name` on the right"
                    .to_owned(),
            )
        } else {
            ("is an attribute", format!("write `${}` for its value", excerpt(word)))
        };
        let word = excerpt(word);
        Err(Problem::new("ambiguous-word", node.span(), format!("`{word}` {what}"))
            .help(format!("{instead}, or \"{word}\" for the text")))
    }
}
