//! The `limit` statement.

use std::time::Duration;

use super::statement::{reason, verdict};
use super::{Checker, attribute, literal};
use crate::Verdict;
use crate::problem::{Checked, Problem};
use crate::syntax::{Children, Node, Syntax};
use crate::text::excerpt;
use crate::tree::{Grouping, Limit, Number, Spanned};

const DAY: u64 = 86_400;
const NAMED_PERIODS: [(&str, u64); 5] =
    [("second", 1), ("minute", 60), ("hour", 3600), ("day", DAY), ("week", 7 * DAY)];
const UNITS: [(char, u64); 4] = [('s', 1), ('m', 60), ('h', 3600), ('d', DAY)];

impl Checker<'_> {
    pub(super) fn limit(&mut self, mut parts: Children<'_>) -> Checked<Limit> {
        let selector = self.selector(&mut parts)?;
        let to = ceiling(&parts.required()?.first()?)?;
        let of = parts
            .optional(Syntax::of_clause)
            .map(|clause| attribute::resolve(&clause.first()?))
            .transpose()?;
        let per = parts
            .optional(Syntax::per_clause)
            .map(|clause| period(&clause.first()?))
            .transpose()?;
        let by = parts.optional(Syntax::by_clause).into_iter().flat_map(|clause| clause.children());
        let by = by.map(|node| grouping(&node)).collect::<Checked<_>>()?;
        let otherwise = match parts.optional(Syntax::else_clause) {
            Some(clause) => otherwise(&clause.first()?)?,
            None => Verdict::Deny,
        };
        Ok(Limit { selector, to, of, per, by, otherwise, because: reason(&mut parts)? })
    }
}

fn ceiling(node: &Node<'_>) -> Checked<Number> {
    let number = literal::number(node)?;
    if number < Number::from(0_i64) {
        return Err(Problem::new("bad-limit", node.span(), "a limit cannot be negative")
            .help("write a number of zero or more"));
    }
    Ok(number)
}

fn period(node: &Node<'_>) -> Checked<Duration> {
    let text = node.text();
    let named = NAMED_PERIODS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    let counted = || {
        let (count, unit) =
            UNITS.iter().find_map(|&(letter, unit)| Some((text.strip_suffix(letter)?, unit)))?;
        let count = Node::parse(Syntax::number, count, 0).ok()?;
        u64::try_from(literal::number(&count).ok()?.to_integer()?).ok()?.checked_mul(unit)
    };
    match named.map(|&(_, seconds)| seconds).or_else(counted) {
        Some(seconds @ 1..) => Ok(Duration::from_secs(seconds)),
        _ => Err(Problem::new("bad-limit", node.span(), format!("`{}` is not a period", excerpt(text))).help(
            "write `second`, `minute`, `hour`, `day`, `week`, or a whole count above zero with a unit: `90s`, `15m`, `12h`, `30d`",
        )),
    }
}

fn grouping(node: &Node<'_>) -> Checked<Spanned<Grouping>> {
    Ok(node.spanned(match node.text() {
        "action" => Grouping::Action,
        _ => Grouping::Attribute(attribute::resolve(node)?.value),
    }))
}

fn otherwise(node: &Node<'_>) -> Checked<Verdict> {
    match verdict(node) {
        Verdict::Allow => Err(Problem::new(
            "bad-limit",
            node.span(),
            "a limit that ends in `allow` limits nothing",
        )
        .help("write `else ask` or `else deny`")),
        strict => Ok(strict),
    }
}
