//! The values, lists and sets that rules and `let`s hold.

use std::collections::HashSet;
use std::slice;
use std::sync::Arc;

use super::declarations::Kind;
use super::names::{Definition, Names, size_of_text};
use super::{attribute, literal, template};
use crate::problem::{Checked, Problem};
use crate::syntax::{Node, Syntax};
use crate::text::excerpt;
use crate::tree::{Attribute, Literal, Spanned, Template};

#[derive(Clone)]
pub(super) enum Item {
    Literal(Literal),
    Template(Template),
}

pub(super) enum Constant {
    One(Spanned<Item>),
    /// Items of one type. A template counts as a string.
    List(Vec<Spanned<Item>>),
}

impl Item {
    /// "a string", "a number" or "a boolean"
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Literal(Literal::String(_)) | Self::Template(_) => "a string",
            Self::Literal(Literal::Number(_)) => "a number",
            Self::Literal(Literal::Bool(_)) => "a boolean",
        }
    }
}

impl Constant {
    pub(super) fn items(&self) -> &[Spanned<Item>] {
        match self {
            Self::One(item) => slice::from_ref(item),
            Self::List(items) => items,
        }
    }
}

impl Names<'_> {
    /// The value of a `$name`.
    pub(super) fn value(&mut self, reference: &Node<'_>) -> Checked<Arc<Constant>> {
        match self.look_up(reference, Kind::Value)? {
            Definition::Value(constant) => Ok(constant),
            _ => Err(Problem::ALREADY_REPORTED),
        }
    }

    /// The same, for items that are about to be copied.
    pub(super) fn splice(&mut self, reference: &Node<'_>) -> Checked<Arc<Constant>> {
        let constant = self.value(reference)?;
        self.expand(0, reference.span())?;
        let sizes = constant.items().iter().map(|it| size_of_text(it.span));
        self.expand(sizes.sum(), reference.span())?;
        Ok(constant)
    }

    /// The members of the set that a `$name` refers to.
    pub(super) fn members(&mut self, reference: &Node<'_>) -> Checked<Arc<[Attribute]>> {
        match self.look_up(reference, Kind::Arguments)? {
            Definition::Arguments(members) => Ok(members),
            _ => Err(Problem::ALREADY_REPORTED),
        }
    }

    /// A list of arguments, each once.
    pub(super) fn set(&mut self, list: &Node<'_>) -> Checked<Arc<[Attribute]>> {
        let mut members = Vec::new();
        for item in list.children().values() {
            let is_argument = item.text().starts_with("args.")
                && (item.syntax() == Syntax::argument || attribute::is_attribute(item.text()));
            if item.syntax() == Syntax::reference {
                let more = self.members(&item)?;
                self.expand(more.len(), item.span())?;
                members.extend(more.iter().cloned());
            } else if is_argument {
                members.push(attribute::parse(item.text(), item.span())?);
            } else {
                let message = "this is no argument, but the list is a set of arguments";
                return Err(Problem::new("bad-list", item.span(), message)
                    .help("write `args.` before each name; for a list of text, quote every item"));
            }
        }
        let mut seen = HashSet::new();
        members.retain(|member| seen.insert(member.clone()));
        Ok(members.into())
    }

    /// A value or a list written out in a rule or a `let`.
    pub(super) fn constant(&mut self, node: &Node<'_>) -> Checked<Constant> {
        if node.syntax() != Syntax::list {
            return self.item(node).map(Constant::One);
        }
        let mut items: Vec<Spanned<Item>> = Vec::new();
        for node in node.children().values() {
            let start = items.len();
            match node.syntax() {
                Syntax::reference => items.extend_from_slice(self.splice(&node)?.items()),
                _ => items.push(self.item(&node)?),
            }
            let (Some(first), Some(added)) = (items.first(), items.get(start)) else { continue };
            let (first, kind) = (first.value.kind(), added.value.kind());
            if kind != first {
                let message = format!("this is {kind}, but the list starts with {first}");
                return Err(Problem::new("bad-list", node.span(), message).help(
                    "a list holds one type: quote every item, or write two tests joined by `or`",
                ));
            }
        }
        Ok(Constant::List(items))
    }

    pub(super) fn item(&self, node: &Node<'_>) -> Checked<Spanned<Item>> {
        let refuse = |message: &str, help: &str| {
            Err(Problem::new("bad-value", node.span(), message).help(help))
        };
        match node.syntax() {
            Syntax::list => {
                return refuse(
                    "a list cannot hold a list",
                    "put all the items in one list, or name the inner one with `let`",
                );
            }
            Syntax::object => {
                return refuse(
                    "an object is only for `expect`",
                    "test one key at a time, as in `args.options.force = true`",
                );
            }
            Syntax::template => return Ok(node.spanned(Item::Template(template::read(node)?))),
            Syntax::word | Syntax::argument => self.check_bare_word(node)?,
            _ => {}
        }
        Ok(node.spanned(Item::Literal(literal::scalar(node)?)))
    }

    /// Refuses a word that would be read as text but looks like more.
    fn check_bare_word(&self, node: &Node<'_>) -> Checked<()> {
        let word = node.text();
        let (what, instead) = if word == "null" {
            ("is not a value", "write `has ATTRIBUTE` or `not has ATTRIBUTE`".to_owned())
        } else if self.kind_of(word) == Some(Kind::Value) {
            ("is the name of a `let`", format!("write `${}` for its value", excerpt(word)))
        } else if node.syntax() == Syntax::word && !attribute::is_attribute(word) {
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
