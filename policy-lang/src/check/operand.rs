//! What each operator takes on its right.

use std::sync::Arc;

use smol_str::SmolStr;

use super::names::Constant;
use super::regexes::Regexes;
use super::{Checker, attribute, host, literal, path};
use crate::problem::{Checked, Problem};
use crate::syntax::{Node, Syntax};
use crate::tree::{Check, Literal, Order, Relation, Root, Span, Spanned};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Equals,
    Compare(Order),
    In,
    Like,
    Matches,
    Under,
    At,
}

const SPELLINGS: [(&str, Operator); 12] = [
    ("=", Operator::Equals),
    ("==", Operator::Equals),
    ("!=", Operator::Equals),
    ("<", Operator::Compare(Order::Less)),
    ("<=", Operator::Compare(Order::AtMost)),
    (">", Operator::Compare(Order::Greater)),
    (">=", Operator::Compare(Order::AtLeast)),
    ("in", Operator::In),
    ("like", Operator::Like),
    ("matches", Operator::Matches),
    ("under", Operator::Under),
    ("at", Operator::At),
];

impl Operator {
    pub(super) fn read(node: &Node<'_>) -> Checked<Self> {
        let found = SPELLINGS.iter().find(|(word, _)| word.eq_ignore_ascii_case(node.text()));
        found
            .map(|&(_, operator)| operator)
            .ok_or_else(|| Problem::new("syntax", node.span(), "this is not an operator"))
    }

    fn word(self) -> &'static str {
        SPELLINGS.iter().find(|&&(_, operator)| operator == self).map_or("", |&(word, _)| word)
    }
}

impl Checker<'_> {
    /// The check that an operator and its operand make, and the `let` that the operand names.
    pub(super) fn check(
        &mut self,
        operator: Operator,
        operand: &Node<'_>,
    ) -> Checked<(Check, Option<SmolStr>)> {
        if operand.syntax() != Syntax::reference {
            let constant = self.names.constant(operand)?;
            return Ok((build(operator, &constant, operand.span(), &mut self.regexes)?, None));
        }
        let name = operand.first()?.text();
        if Root::from_name(name).is_some() {
            return Ok((relation(operator, operand)?, None));
        }
        let binding = self.names.binding(operand)?;
        if let Some((_, known)) = binding.checks.iter().find(|(used, _)| *used == operator) {
            return Ok((known.clone().ok_or(Problem::ALREADY_REPORTED)?, Some(name.into())));
        }
        let constant = binding.value.as_ref().ok_or(Problem::ALREADY_REPORTED)?;
        // The wrong kind of value is the fault of each use; a bad item is the `let`'s, once.
        fits(operator, constant, operand.span())?;
        let check = build(operator, constant, operand.span(), &mut self.regexes);
        binding.checks.push((operator, check.as_ref().ok().cloned()));
        Ok((check?, Some(name.into())))
    }
}

fn relation(operator: Operator, operand: &Node<'_>) -> Checked<Check> {
    let attribute = attribute::resolve(operand)?.value;
    let refuse = |message: String, help| {
        Err(Problem::new("bad-operand", operand.span(), message).help(help))
    };
    if attribute.root == Root::Args {
        return refuse(
            "an argument cannot stand on the right of a test, since the model sets it".to_owned(),
            "put it on the left, as in `args.owner = $user`",
        );
    }
    let relation = match operator {
        Operator::Equals => Relation::Equals,
        Operator::Compare(order) => Relation::Compare(order),
        Operator::In => Relation::In,
        Operator::Under => Relation::Under,
        Operator::Like | Operator::Matches | Operator::At => {
            return refuse(
                format!("`{}` cannot take an attribute", operator.word()),
                "write the pattern out; an attribute can follow `=`, `!=`, `<`, `<=`, `>`, `>=`, `in` and `under`",
            );
        }
    };
    Ok(Check::Relates(relation, attribute))
}

/// The constant's items, if it is of a kind that the operator takes.
fn fits(operator: Operator, constant: &Constant, span: Span) -> Checked<&[Spanned<Literal>]> {
    let (items, is_list) = match constant {
        Constant::One(item) => (std::slice::from_ref(item), false),
        Constant::List(items) => (items.as_slice(), true),
    };
    let first = items.first().map(|item| &item.value);
    let (wanted, help) = match (operator, is_list, first) {
        (Operator::Equals, false, _)
        | (Operator::In, true, _)
        | (Operator::Compare(_), false, Some(Literal::Number(_))) => return Ok(items),
        (Operator::Equals, ..) => ("one value", "write `in` or `not in` to test against a list"),
        (Operator::In, ..) => ("a list", "write `=` for one value, or put it in brackets: `[…]`"),
        (Operator::Compare(_), ..) => {
            ("a number", "write a number without quotes or a unit, as in `50` or `1_000.5`")
        }
        (_, _, None | Some(Literal::String(_))) => return Ok(items),
        _ => ("a string or a list of strings", "put each pattern in quotes"),
    };
    let kind = first.map_or("", literal::kind);
    let found = match (is_list, kind.strip_prefix("a ")) {
        (true, Some(item)) => format!("a list of {item}s"),
        (true, None) => "an empty list".to_owned(),
        (false, _) => kind.to_owned(),
    };
    Err(Problem::new(
        "bad-operand",
        span,
        format!("`{}` takes {wanted}, but this is {found}", operator.word()),
    )
    .help(help))
}

fn build(
    operator: Operator,
    constant: &Constant,
    span: Span,
    regexes: &mut Regexes,
) -> Checked<Check> {
    let items = fits(operator, constant, span)?;
    Ok(match (operator, items.first().map(|item| &item.value)) {
        (Operator::Like, _) => Check::Like(patterns(items, |text, _| Ok(text.clone()))?),
        (Operator::Matches, _) => {
            Check::Matches(patterns(items, |text, span| regexes.compile(text, span))?)
        }
        (Operator::Under, _) => {
            Check::Under(patterns(items, |text, span| path::pattern(text, span))?)
        }
        (Operator::At, _) => Check::At(patterns(items, |text, span| host::pattern(text, span))?),
        (Operator::Equals, Some(value)) => Check::Equals(value.clone()),
        (Operator::Compare(order), Some(Literal::Number(number))) => Check::Compare(order, *number),
        // `fits` has left only `in`.
        _ => Check::In(items.iter().map(|item| item.value.clone()).collect()),
    })
}

fn patterns<T>(
    items: &[Spanned<Literal>],
    mut read: impl FnMut(&SmolStr, Span) -> Checked<T>,
) -> Checked<Arc<[T]>> {
    let strings = items.iter().filter_map(|item| match &item.value {
        Literal::String(text) => Some(read(text, item.span)),
        _ => None,
    });
    strings.collect()
}
