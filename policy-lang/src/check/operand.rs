//! What each operator takes on its right.

use std::sync::Arc;

use smol_str::SmolStr;

use super::constant::{Constant, Item};
use super::{Checker, attribute, host, path, template};
use crate::problem::{Checked, Problem};
use crate::syntax::{Node, Syntax};
use crate::text::code_list;
use crate::tree::{
    Check, Form, Literal, Operator, Relation, Root, Span, Spanned, Spliced, Templated,
};

/// A test's right side.
pub(super) struct Operand {
    pub(super) check: Check,
    pub(super) binding: Option<SmolStr>,
    pub(super) spliced: Option<Box<Spliced>>,
}

/// Refuses `what`, a `form` at `span`, unless the operator goes with it.
pub(super) fn require(operator: Operator, form: Form, what: &str, span: Span) -> Checked<()> {
    if operator.goes_with(form) {
        return Ok(());
    }
    let others = code_list(Operator::of_form(form));
    let instead = match (form, operator) {
        (Form::IgnoringCase, Operator::Matches) => "start the expression with `(?i)`; ",
        (Form::IgnoringCase, Operator::At) => "remove it, since a host has no letter case; ",
        (Form::IgnoringCase, Operator::Under) => "remove it, since another case is unsure there; ",
        (Form::Attribute, Operator::Like) => "write a template, as in $\"{user}/*\"; ",
        (Form::Attribute | Form::Template, _) => "write the pattern out; ",
        _ => "",
    };
    Err(Problem::new("bad-operand", span, format!("`{}` cannot take {what}", operator.spelling()))
        .help(format!("{instead}{what} goes with {others}")))
}

impl Checker<'_> {
    pub(super) fn operand(&mut self, operator: Operator, node: &Node<'_>) -> Checked<Operand> {
        if node.syntax() != Syntax::reference {
            let constant = self.names.constant(node)?;
            fits(operator, &constant, node.span())?;
            let check = self.build(operator, constant.items())?;
            return Ok(Operand { check, binding: None, spliced: self.spliced(operator, node)? });
        }
        let name = node.first()?.text();
        if self.names.is_attribute(name) {
            return Ok(Operand { check: relation(operator, node)?, binding: None, spliced: None });
        }
        let constant = self.names.value(node)?;
        // The wrong kind of value is the fault of each use; a bad item is the `let`'s, once.
        fits(operator, &constant, node.span())?;
        let key = (Arc::as_ptr(&constant).addr(), operator);
        let check = match self.named_checks.get(&key) {
            Some(known) => known.clone().ok_or(Problem::ALREADY_REPORTED)?,
            None => {
                let check = self.build(operator, constant.items());
                self.named_checks.insert(key, check.as_ref().ok().cloned());
                check?
            }
        };
        Ok(Operand { check, binding: Some(name.into()), spliced: None })
    }

    fn spliced(&mut self, operator: Operator, node: &Node<'_>) -> Checked<Option<Box<Spliced>>> {
        let is_name = |item: &Node<'_>| item.syntax() == Syntax::reference;
        if node.syntax() != Syntax::list || !node.text().contains('$') {
            return Ok(None);
        }
        let (names, rest): (Vec<_>, Vec<_>) = node.children().values().partition(is_name);
        if names.is_empty() {
            return Ok(None);
        }
        let rest = rest.iter().map(|item| self.names.item(item)).collect::<Checked<Vec<_>>>()?;
        let names = names.iter().map(|it| it.text().trim_start_matches('$').into()).collect();
        Ok(Some(Box::new(Spliced { names, rest: self.build(operator, &rest)? })))
    }

    /// The items are of a kind that the operator takes.
    fn build(&mut self, operator: Operator, items: &[Spanned<Item>]) -> Checked<Check> {
        let mut templates = Vec::new();
        for Spanned { value, span } in items {
            match value {
                Item::Template(template) => {
                    require(operator, Form::Template, "a template", *span)?;
                    if operator == Operator::Under {
                        template::check_path(template, *span)?;
                    }
                    templates.push(template.clone());
                }
                Item::Literal(Literal::String(text))
                    if text.contains(['$', '{']) && operator.goes_with(Form::IgnoringCase) =>
                {
                    self.strings_with_sigils.push(Spanned { value: text.clone(), span: *span });
                }
                Item::Literal(_) => {}
            }
        }
        let mut literals = items.iter().filter_map(|item| match &item.value {
            Item::Literal(value) => Some(value),
            Item::Template(_) => None,
        });
        let plain = match operator {
            Operator::Like => Check::Like(patterns(items, |text, _| Ok(text.clone()))?),
            Operator::Matches => {
                Check::Matches(patterns(items, |text, span| self.regexes.compile(text, span))?)
            }
            Operator::Under => {
                Check::Under(patterns(items, |text, span| path::pattern(text, span))?)
            }
            Operator::At => Check::At(patterns(items, |text, span| host::pattern(text, span))?),
            Operator::Runs => Check::Runs(patterns(items, |text, span| {
                self.command_patterns.push(Spanned { value: text.clone(), span });
                Ok(text.clone())
            })?),
            Operator::In => Check::In(literals.cloned().collect()),
            Operator::Equals | Operator::Compare(_) => match (operator, literals.next()) {
                (Operator::Compare(order), Some(Literal::Number(bound))) => {
                    Check::Compare(order, *bound)
                }
                (_, Some(value)) => Check::Equals(value.clone()),
                (_, None) => Check::In([].into()),
            },
        };
        if templates.is_empty() {
            return Ok(plain);
        }
        Ok(Check::Templated(Templated { operator, plain, templates }.into()))
    }
}

fn relation(operator: Operator, operand: &Node<'_>) -> Checked<Check> {
    let attribute = attribute::resolve(operand)?.value;
    if matches!(attribute.root, Root::Args | Root::Command) {
        let what = if attribute.root == Root::Args { "an argument" } else { "`command`" };
        let message =
            format!("{what} cannot stand on the right of a test, since the model sets it");
        return Err(Problem::new("bad-operand", operand.span(), message)
            .help("put it on the left, as in `args.owner = $user`"));
    }
    require(operator, Form::Attribute, "an attribute", operand.span())?;
    let relation = match operator {
        Operator::Compare(order) => Relation::Compare(order),
        Operator::In => Relation::In,
        Operator::Under => Relation::Under,
        _ => Relation::Equals,
    };
    Ok(Check::Relates(relation, attribute))
}

/// Refuses a constant of a kind that the operator does not take.
fn fits(operator: Operator, constant: &Constant, span: Span) -> Checked<()> {
    let is_list = matches!(constant, Constant::List(_));
    let first = constant.items().first().map(|item| &item.value);
    let (wanted, help) = match (operator, is_list, first) {
        (Operator::Equals, false, _)
        | (Operator::In, true, _)
        | (Operator::Compare(_), false, Some(Item::Literal(Literal::Number(_)))) => return Ok(()),
        (Operator::Equals, ..) => ("one value", "write `in` or `not in` to test against a list"),
        (Operator::In, ..) => ("a list", "write `=` for one value, or put it in brackets: `[…]`"),
        (Operator::Compare(_), ..) => {
            ("a number", "write a number without quotes or a unit, as in `50` or `1_000.5`")
        }
        (_, _, None | Some(Item::Literal(Literal::String(_)) | Item::Template(_))) => return Ok(()),
        _ => ("a string or a list of strings", "put each pattern in quotes"),
    };
    let kind = first.map_or("", Item::kind);
    let found = match (is_list, kind.strip_prefix("a ")) {
        (true, Some(item)) => format!("a list of {item}s"),
        (true, None) => "an empty list".to_owned(),
        (false, _) => kind.to_owned(),
    };
    let message = format!("`{}` takes {wanted}, but this is {found}", operator.spelling());
    Err(Problem::new("bad-operand", span, message).help(help))
}

fn patterns<T>(
    items: &[Spanned<Item>],
    mut read: impl FnMut(&SmolStr, Span) -> Checked<T>,
) -> Checked<Arc<[T]>> {
    let strings = items.iter().filter_map(|item| match &item.value {
        Item::Literal(Literal::String(text)) => Some(read(text, item.span)),
        _ => None,
    });
    strings.collect()
}
