//! A call's numbers as they were written, where a `serde_json` value would print them otherwise.

use policy_eval::JsonRequest;
use serde::{Deserialize, Serialize};
use serde_json::Number;

/// Every number in the arguments, in the order of their keys, each followed by a space.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Digits(String);

impl Digits {
    /// `None` if parsing changes the spelling of no number.
    pub(crate) fn of(args: &JsonRequest) -> Option<Self> {
        let mut numbers = args.all_members().filter_map(|(_, at)| args.digits_at(at));
        numbers.any(|written| reprinted(written).is_some()).then(|| {
            let mut digits = Self(String::new());
            digits.gather(args, 0);
            digits
        })
    }

    fn gather(&mut self, args: &JsonRequest, at: u32) {
        if let Some(written) = args.digits_at(at) {
            self.0.extend([written, " "]);
        } else if args.is_object_at(at) {
            args.sorted_members(at).into_iter().for_each(|(_, at)| self.gather(args, at));
        } else {
            args.members(at).for_each(|(_, at)| self.gather(args, at));
        }
    }

    /// Whether each number prints with the value that it was written with, as 10.50 does.
    pub(crate) fn survive_parsing(&self) -> bool {
        each(Some(self)).all(|written| {
            reprinted(written).is_none_or(|printed| {
                decimal(written).is_some_and(|value| Some(value) == decimal(&printed))
            })
        })
    }
}

pub(crate) fn each(digits: Option<&Digits>) -> impl Iterator<Item = &str> {
    digits.map_or("", |digits| &digits.0).split_ascii_whitespace()
}

/// `json` with its numbers replaced by the next of `written`, for as long as those last.
pub(crate) fn restore<'d>(json: &str, written: impl Iterator<Item = &'d str>) -> String {
    let (mut exact, mut done) = (String::with_capacity(json.len()), 0);
    for (span, written) in JsonRequest::number_spans(json).zip(written) {
        exact.extend([json.get(done..span.start).unwrap_or_default(), written]);
        done = span.end;
    }
    exact + json.get(done..).unwrap_or_default()
}

/// How `serde_json` prints the number, if that is not how it is written.
fn reprinted(written: &str) -> Option<String> {
    if written.parse::<u64>().is_ok() {
        return None;
    }
    let printed = written.parse::<Number>().map(|it| it.to_string()).unwrap_or_default();
    (printed != written).then_some(printed)
}

/// The significant digits of a number's magnitude, and the power of ten of the last. A
/// `BigDecimal` would take more than linear time on a long one.
fn decimal(number: &str) -> Option<(String, i64)> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole, fraction].concat();
    let from_first = all.trim_start_matches(['-', '0']);
    let significant = from_first.trim_end_matches('0');
    if significant.is_empty() {
        return Some((String::new(), 0));
    }
    let shift = (from_first.len() - significant.len()) as i64 - fraction.len() as i64;
    Some((significant.to_owned(), exponent.parse::<i64>().ok()?.checked_add(shift)?))
}
