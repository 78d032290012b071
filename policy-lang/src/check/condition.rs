//! Precedence, nesting and the parts of a test.

use super::declarations::Kind;
use super::names::{Definition, size_of_text};
use super::operand::{Operand, require};
use super::{Checker, attribute};
use crate::bounds::{self, MAX_CONDITION_DEPTH};
use crate::problem::{Checked, Problem};
use crate::syntax::{Node, Syntax};
use crate::text::excerpt;
use crate::tree::{
    Attribute, Check, Condition, Form, Literal, Operator, Quantifier, Root, Span, Spanned, Target,
    Test,
};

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
        let is_group = matches!(node.syntax(), Syntax::group | Syntax::reference);
        // `not (…)` is one level, as it is to a reader.
        let depth = depth + negations.max(usize::from(is_group));
        self.reach(depth, node.span())?;
        let term = match node.syntax() {
            Syntax::group => self.condition(node, depth)?,
            Syntax::reference => self.named(node, depth)?,
            Syntax::presence => Condition::Test(self.presence(node)?),
            Syntax::running => Condition::Test(self.running(node)?),
            _ => Condition::Test(self.test(node)?),
        };
        if !is_group {
            self.extent.size = self.extent.size.saturating_add(size_of_text(node.span()));
        }
        Ok((0..negations).fold(term, |inner, _| Condition::Not(Box::new(inner))))
    }

    fn reach(&mut self, depth: usize, span: Span) -> Checked<()> {
        self.extent.depth = self.extent.depth.max(depth);
        if depth > MAX_CONDITION_DEPTH { Err(bounds::condition_too_deep(span)) } else { Ok(()) }
    }

    /// A `let` shares what it names, so only a statement that uses the `let` pays for it.
    fn grow(&mut self, size: usize, span: Span) -> Checked<()> {
        self.extent.size = self.extent.size.saturating_add(size);
        if self.names.is_defining { Ok(()) } else { self.names.expand(size, span) }
    }

    fn named(&mut self, reference: &Node<'_>, depth: usize) -> Checked<Condition> {
        let Definition::Condition(condition, extent) =
            self.names.look_up(reference, Kind::Condition)?
        else {
            return Err(Problem::ALREADY_REPORTED);
        };
        self.reach(depth + extent.depth, reference.span())?;
        self.grow(extent.size, reference.span())?;
        Ok(Condition::Named(reference.spanned(condition)))
    }

    fn target(&mut self, node: &Node<'_>) -> Checked<Spanned<Target>> {
        Ok(node.spanned(match node.syntax() {
            Syntax::everything => Target::Everything,
            Syntax::reference => {
                let members = self.names.members(node)?;
                self.grow(members.len(), node.span())?;
                match &*members {
                    [only] => Target::One(only.clone()),
                    _ => Target::Set(members),
                }
            }
            _ => Target::One(attribute::resolve(node)?.value),
        }))
    }

    fn test(&mut self, node: &Node<'_>) -> Checked<Box<Test>> {
        let mut parts = node.children();
        let quantifier = match parts.optional(Syntax::quantifier) {
            None => Quantifier::Unanimous,
            Some(word) if word.text().eq_ignore_ascii_case("any") => Quantifier::Any,
            Some(_) => Quantifier::All,
        };
        let counter = parts.optional(Syntax::counter);
        let mut target = self.target(&parts.required()?)?;
        let after_not = parts.optional(Syntax::not).is_some();
        let (sign, operand) = (parts.required()?, parts.required()?);
        let operator = Operator::read(sign.text())
            .ok_or_else(|| Problem::new("syntax", sign.span(), "this is not an operator"))?;
        if target.value == Target::Everything {
            require(operator, Form::Everything, "`args.*`", target.span)?;
        }
        if let Some(counter) = counter {
            require(operator, Form::Count, "`count`", counter.span())?;
            target.value = Target::Count(target.value.attributes().into());
        }
        let Operand { check, binding, spliced } = self.operand(operator, &operand)?;
        let case = parts.optional(Syntax::case_clause);
        if let Some(case) = &case {
            require(operator, Form::IgnoringCase, "`ignoring case`", case.span())?;
        }
        let test = Box::new(Test {
            span: node.span(),
            quantifier,
            target,
            negated: after_not || sign.text() == "!=",
            check,
            ignores_case: case.is_some(),
            operand: operand.span(),
            binding,
            spliced,
        });
        self.flaw(&test).map_or(Ok(test), Err)
    }

    /// What is wrong with a test whose parts are each sound.
    fn flaw(&self, test: &Test) -> Option<Problem> {
        let first = test.check.literals().first();
        let is_text = matches!(first, None | Some(Literal::String(_)));
        let is_number = matches!(first, Some(Literal::Number(_)))
            || matches!(test.check, Check::Compare(..) | Check::Relates(..));
        let (code, span, message, help) = match (&test.target.value, test.quantifier) {
            (Target::One(it), Quantifier::Unanimous) if it.root == Root::Roles => {
                let written = self.source.one_line(test.span);
                let written = excerpt(&written);
                let message = "`roles` is a list, so a test on it must say `any` or `all`";
                let help = format!("write `any {written}` or `all {written}`");
                ("missing-quantifier", test.target.span, message, help)
            }
            (Target::Count(_), Quantifier::Any | Quantifier::All) => {
                let message = "`count` gives one number, so it takes no `any` or `all`";
                ("syntax", test.span, message, "remove the word before `count`".to_owned())
            }
            (Target::Count(_), _) if !is_number || test.ignores_case => {
                let help = "write a number without quotes, as in `count args.to > 20`".to_owned();
                ("bad-operand", test.operand, "`count` is compared with a number", help)
            }
            _ if test.ignores_case && !is_text => {
                let help = "remove `ignoring case`, or put the value in quotes".to_owned();
                ("bad-operand", test.operand, "only a string has letter case", help)
            }
            _ => return None,
        };
        Some(Problem::new(code, span, message).help(help))
    }

    fn running(&mut self, node: &Node<'_>) -> Checked<Box<Test>> {
        let operand = node.first()?;
        let Operand { check, binding, spliced } = self.operand(Operator::Runs, &operand)?;
        Ok(Box::new(Test {
            span: node.span(),
            quantifier: Quantifier::Unanimous,
            target: node.spanned(Target::One(Attribute { root: Root::Command, keys: Vec::new() })),
            negated: false,
            check,
            ignores_case: false,
            operand: operand.span(),
            binding,
            spliced,
        }))
    }

    fn presence(&mut self, node: &Node<'_>) -> Checked<Box<Test>> {
        let target = self.target(&node.first()?)?;
        if target.value == Target::Everything {
            return Err(Problem::new("bad-operand", target.span, "`has` cannot take `args.*`")
                .help("name an argument, or write `any args.* like \"*\"`"));
        }
        Ok(Box::new(Test {
            span: node.span(),
            quantifier: Quantifier::Unanimous,
            operand: target.span,
            target,
            negated: false,
            check: Check::Has,
            ignores_case: false,
            binding: None,
            spliced: None,
        }))
    }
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
