//! Operands with templates, which become patterns only once the caller is known.

use std::borrow::Cow;
use std::sync::Arc;

use policy_lang::tree::{self, Anchor, Attribute, Operator, Piece, Target, Template};

use super::{Check, Leaf, Test, operand_value};
use crate::Truth;
use crate::matching::{Directory, DirectorySet, Glob};
use crate::request::{Call, Shape};

pub(crate) struct Templates {
    pub(crate) written: Arc<tree::Templated>,
    pub(crate) plain: Check,
    pub(super) ignores_case: bool,
}

impl Templates {
    #[inline(never)]
    pub(super) fn of(&self, leaf: Leaf<'_>, call: &dyn Call) -> Truth {
        let filled = self.filled(call).map(|it| it.map_or(Truth::Unsure, |it| it.of(leaf, call)));
        Truth::any(std::iter::once(self.plain.of(leaf, call)).chain(filled))
    }

    pub(super) fn over_leaves(&self, test: &Test, target: &Target, call: &dyn Call) -> Truth {
        let filled: Vec<_> = self.filled(call).chain([Ok(self.plain.clone())]).collect();
        test.over_leaves(target, call, &|leaf| {
            Truth::any(
                filled.iter().map(|it| it.as_ref().map_or(Truth::Unsure, |it| it.of(leaf, call))),
            )
        })
    }

    /// The check that each template makes for this caller, or else the placeholder that is unfit.
    pub(crate) fn filled(
        &self,
        call: &dyn Call,
    ) -> impl Iterator<Item = Result<Check, &Attribute>> {
        self.written.templates.iter().map(move |template| {
            let operator = self.written.operator;
            let mut components = components(template, operator, call)?.into_iter();
            let first = components.next().unwrap_or_default();
            Ok(match operator {
                Operator::Under => Check::Under(directory(&first, components).into()),
                Operator::Equals | Operator::In if !self.ignores_case => {
                    Check::String(first.concat().into())
                }
                _ => Check::of_globs([Glob::of_pieces(first)].into(), self.ignores_case),
            })
        })
    }
}

/// The filled text, cut at each of the author's own `/` and then at each `*`, where the operator
/// gives those a meaning.
fn components<'t>(
    template: &'t Template,
    operator: Operator,
    call: &dyn Call,
) -> Result<Vec<Vec<String>>, &'t Attribute> {
    let is_path = operator == Operator::Under;
    let (mut components, mut pieces, mut piece) = (Vec::new(), Vec::new(), String::new());
    for part in template.0.iter() {
        let text = match part {
            Piece::Text(text) => text,
            Piece::Placeholder(attribute) => {
                let value = value(attribute, call).filter(|it| !is_path || is_component(it));
                piece.push_str(&value.ok_or(attribute)?);
                continue;
            }
        };
        for character in text.chars() {
            match character {
                '*' if is_path || operator == Operator::Like => pieces.push(piece.split_off(0)),
                '/' if is_path => {
                    pieces.push(piece.split_off(0));
                    components.push(pieces.split_off(0));
                }
                _ => piece.push(character),
            }
        }
    }
    pieces.push(piece);
    components.push(pieces);
    Ok(components)
}

/// What a placeholder stands for.
pub(crate) fn value<'c>(placeholder: &Attribute, call: &'c dyn Call) -> Option<Cow<'c, str>> {
    match operand_value(placeholder, call)?.0 {
        Shape::String(text) if !text.is_empty() => Some(text.into()),
        Shape::Number(number) => Some(number.to_integer()?.to_string().into()),
        _ => None,
    }
}

fn is_component(text: &str) -> bool {
    !matches!(text, "." | "..") && !text.contains(|c: char| c == '/' || c == '\\' || c.is_control())
}

/// The checker has seen to it that the first component is the author's, and is an anchor.
fn directory(first: &[String], rest: impl Iterator<Item = Vec<String>>) -> DirectorySet {
    let anchor = match first {
        [only] if only == "." => Anchor::Cwd,
        [only] if only == "~" => Anchor::Home,
        [_] => Anchor::Root,
        _ => Anchor::Anywhere,
    };
    let parts = rest.filter_map(|pieces| match pieces.as_slice() {
        [only] if only.is_empty() || only == "." => None,
        [_, between, _] if between.is_empty() => Some(None),
        _ => Some(Some(Glob::of_pieces(pieces))),
    });
    DirectorySet::of_one(Directory::of_parts(anchor, parts))
}
