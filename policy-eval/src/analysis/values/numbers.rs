//! Numbers that stand for all numbers.

use policy_lang::tree::{self, Literal, Number};

use super::{literals, required_list};
use crate::analysis::demand::Demand;
use crate::condition::Leaf;

/// If any number meets the demands, one of these does: the tests' constants cut the number line
/// into points and gaps, and each has a member here. Round numbers come first.
pub(in crate::analysis) fn candidates(
    demands: &[Demand<'_>],
    given: &[Leaf<'_>],
) -> impl Iterator<Item = Number> + use<> {
    let as_number = |item: &Literal| if let Literal::Number(it) = item { Some(*it) } else { None };
    let required = required_list(demands, |item| matches!(item, Literal::Number(_)));
    let points: Vec<_> = match required {
        Some(items) => items.iter().filter_map(as_number).collect(),
        None => {
            let bounds = demands.iter().rev().filter_map(|demand| match *demand.written {
                tree::Check::Compare(_, bound) => Some(bound),
                _ => None,
            });
            let given = given.iter().filter_map(|leaf| match leaf {
                Leaf::Number(number) => Some(*number),
                _ => None,
            });
            let listed = demands.iter().flat_map(literals).filter_map(as_number);
            bounds.chain(given).chain(listed).chain([0_i64.into()]).collect()
        }
    };
    let neighbours: &[fn(Number) -> Option<Number>] = match required {
        Some(_) => &[Some],
        None => &[
            Some,
            |point| integer(floor(point)? + 1),
            |point| integer(floor(point)? - 1),
            |point| integer(floor(point)?),
            |point| Number::from_f64(point.to_f64() + 0.5),
            |point| Number::from_f64(point.to_f64() + 0.001),
            // The very next number is one of the three nearest doubles, or an integer.
            |point| Number::from_f64(point.to_f64()),
            |point| Number::from_f64(point.to_f64().next_up()),
            |point| Number::from_f64(point.to_f64().next_down()),
        ],
    };
    neighbours.iter().flat_map(move |near| points.clone().into_iter().filter_map(near))
}

fn floor(number: Number) -> Option<i128> {
    let double = number.to_f64().floor();
    number.to_integer().or((double.abs() < 1e20).then_some(double as i128))
}

fn integer(value: i128) -> Option<Number> {
    i64::try_from(value).map(Number::from).or(u64::try_from(value).map(Number::from)).ok()
}
