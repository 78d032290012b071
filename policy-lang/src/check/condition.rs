//! Precedence, nesting and the parts of a test.

use super::operand::Operator;
use super::{Checker, attribute};
use crate::bounds::{self, MAX_CONDITION_DEPTH};
use crate::problem::{Checked, Problem};
use crate::syntax::{Node, Syntax};
use crate::text::excerpt;
use crate::tree::{Check, Condition, Quantifier, Root, Test};

impl Checker<'_> {
    /// Reads the flat chain of terms in a clause or in parentheses, `depth` levels down.
    pub(super) fn condition(&mut self, chain: &Node<'_>, depth: usize) -> Checked<Condition> {
        let mut alternatives = Vec::new();
        let mut factors = Vec::new();
        let mut parts = chain.children();
        loop {
            let mut negations = 0;
            while parts.optional(Syntax::not).is_some() {
                negations += 1;
            }
            let term = self.term(&parts.required()?, negations, depth)?;
            if parts.optional(Syntax::and).is_some() {
                factors.push(term);
                continue;
            }
            let conjunction = join(std::mem::take(&mut factors), term, Condition::And);
            if parts.optional(Syntax::or).is_none() {
                return Ok(join(alternatives, conjunction, Condition::Or));
            }
            alternatives.push(conjunction);
        }
    }

    fn term(&mut self, node: &Node<'_>, negations: usize, depth: usize) -> Checked<Condition> {
        let is_group = node.syntax() == Syntax::group;
        // `not (…)` is one level, as it is to a reader.
        let depth = depth + negations.max(usize::from(is_group));
        if depth > MAX_CONDITION_DEPTH {
            return Err(bounds::condition_too_deep(node.span()));
        }
        let term = match node.syntax() {
            Syntax::group => self.condition(node, depth)?,
            Syntax::presence => Condition::Test(presence(node)?),
            _ => Condition::Test(self.test(node)?),
        };
        Ok((0..negations).fold(term, |inner, _| Condition::Not(Box::new(inner))))
    }

    fn test(&mut self, node: &Node<'_>) -> Checked<Box<Test>> {
        let mut parts = node.children();
        let quantifier = match parts.optional(Syntax::quantifier) {
            None => Quantifier::Unanimous,
            Some(word) if word.text().eq_ignore_ascii_case("any") => Quantifier::Any,
            Some(_) => Quantifier::All,
        };
        let attribute = attribute::resolve(&parts.required()?)?;
        if attribute.value.root == Root::Roles && quantifier == Quantifier::Unanimous {
            let test = self.source.one_line(node.span());
            let test = excerpt(&test);
            return Err(Problem::new(
                "missing-quantifier",
                attribute.span,
                "`roles` is a list, so a test on it must say `any` or `all`",
            )
            .help(format!("write `any {test}` or `all {test}`")));
        }
        let after_not = parts.optional(Syntax::not).is_some();
        let operator = parts.required()?;
        let operand = parts.required()?;
        let (check, binding) = self.check(Operator::read(&operator)?, &operand)?;
        Ok(Box::new(Test {
            span: node.span(),
            quantifier,
            attribute,
            negated: after_not || operator.text() == "!=",
            check,
            operand: operand.span(),
            binding,
        }))
    }
}

fn presence(node: &Node<'_>) -> Checked<Box<Test>> {
    let attribute = attribute::resolve(&node.first()?)?;
    Ok(Box::new(Test {
        span: node.span(),
        quantifier: Quantifier::Unanimous,
        operand: attribute.span,
        attribute,
        negated: false,
        check: Check::Has,
        binding: None,
    }))
}

fn join(
    mut earlier: Vec<Condition>,
    last: Condition,
    chain: fn(Vec<Condition>) -> Condition,
) -> Condition {
    if earlier.is_empty() {
        return last;
    }
    earlier.push(last);
    chain(earlier)
}
