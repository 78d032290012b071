//! A call's numbers as they were written, where a `serde_json` value would print them otherwise.

use policy_eval::JsonRequest;
use serde::{Deserialize, Serialize};
use serde_json::Number;

use crate::Object;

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
        each(Some(self)).all(|written| unrounded(written).is_none())
    }

    /// `args` as a server that does not round would compare them, if that differs.
    pub(crate) fn unround(&self, args: &Object) -> Option<Object> {
        (!self.survive_parsing()).then_some(())?;
        let numbers: Vec<_> =
            each(Some(self)).map(|it| unrounded(it).unwrap_or_else(|| it.into())).collect();
        let text = restore(&serde_json::to_string(args).ok()?, numbers.iter().map(String::as_str));
        serde_json::from_str(&text).ok()
    }
}

/// For a number that parsing rounds: the integer that it is, or else the next double on its side.
fn unrounded(written: &str) -> Option<String> {
    let (exact, rounded) = (decimal(written), decimal(&reprinted(written)?));
    if exact.is_some() && exact == rounded {
        return None;
    }
    let sign = if written.starts_with('-') { "-" } else { "" };
    if let Some((digits, zeros @ 0..20)) = &exact
        && let Ok(whole) =
            format!("{sign}{digits}{}", "0".repeat(*zeros as usize)).parse::<Number>()
        && !whole.is_f64()
    {
        return Some(whole.to_string());
    }
    let magnitude = |(digits, last): (String, i64)| {
        (!digits.is_empty()).then(|| (last.saturating_add(digits.len() as i64), digits))
    };
    let near = written.parse::<f64>().ok()?.abs();
    let is_less =
        exact.zip(rounded).is_some_and(|(exact, rounded)| magnitude(exact) < magnitude(rounded));
    let next = if is_less { near.next_down() } else { near.next_up().min(f64::MAX) };
    Some(format!("{sign}{next:e}"))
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
