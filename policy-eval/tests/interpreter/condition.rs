//! Conditions and their tests.

use std::cmp::Ordering;

use policy_lang::tree::{Check, Condition, Literal, Operator, Order, Quantifier, Relation, Test};
use policy_lang::{Root, tree::Attribute};
use serde_json::Value;

use super::lookup::{self, Leaf};
use super::{Truth, host, path, template, wildcard};

pub(super) fn truth(condition: &Condition, request: &Value) -> Truth {
    let of = |part| truth(part, request);
    match condition {
        Condition::Test(test) => test_truth(test, request),
        Condition::Named(named) => of(&named.value),
        Condition::Not(inner) => !of(inner),
        Condition::And(parts) => Truth::all(parts.iter().map(of)),
        Condition::Or(parts) => Truth::any(parts.iter().map(of)),
    }
}

/// The least and the most that a condition comes to, with `args` and an unset `resource` open.
pub(super) fn reach(condition: &Condition, request: &Value) -> (Truth, Truth) {
    let each = |parts: &[Condition]| -> (Vec<_>, Vec<_>) {
        parts.iter().map(|part| reach(part, request)).unzip()
    };
    match condition {
        Condition::Test(test) if is_open(test, request) => (Truth::False, Truth::True),
        Condition::Test(test) => (test_truth(test, request), test_truth(test, request)),
        Condition::Named(named) => reach(&named.value, request),
        Condition::Not(inner) => {
            let (least, most) = reach(inner, request);
            (!most, !least)
        }
        Condition::And(parts) => {
            let (least, most) = each(parts);
            (Truth::all(least), Truth::all(most))
        }
        Condition::Or(parts) => {
            let (least, most) = each(parts);
            (Truth::any(least), Truth::any(most))
        }
    }
}

fn is_open(test: &Test, request: &Value) -> bool {
    let no_resource = request.get("resource").is_none_or(Value::is_null);
    let open = |it: &Attribute| it.root == Root::Args || (it.root == Root::Resource && no_resource);
    match &test.check {
        check if check.operands().into_iter().any(open) => true,
        Check::Relates(_, other) if lookup::operand(other, request).is_none_or(Value::is_null) => {
            false
        }
        _ => test.target.value.attributes().iter().all(open),
    }
}

/// For each test in the order written, whether it and every part around it is unsure.
pub(super) fn unsure_tests(condition: &Condition, request: &Value) -> Vec<bool> {
    let of = |part| unsure_tests(part, request);
    let tests = match condition {
        Condition::Test(_) => vec![true],
        Condition::Named(named) => of(&named.value),
        Condition::Not(inner) => of(inner),
        Condition::And(parts) | Condition::Or(parts) => parts.iter().flat_map(of).collect(),
    };
    let unsure = truth(condition, request) == Truth::Unsure;
    tests.into_iter().map(|inner| inner && unsure).collect()
}

fn test_truth(test: &Test, request: &Value) -> Truth {
    let mut made = Vec::new();
    let leaves = lookup::of_target(&test.target.value, request, &mut made);
    let check = |leaf| check(&test.check, test.ignores_case, leaf, request);
    let results = leaves.into_iter().map(|leaf| match (test.negated, leaf) {
        (true, Leaf::Absent) => Truth::Unsure,
        (true, _) => !check(leaf),
        (false, _) => check(leaf),
    });
    match test.quantifier {
        Quantifier::Unanimous => Truth::unanimous(results),
        Quantifier::Any => Truth::any(results),
        Quantifier::All => Truth::all(results),
    }
}

fn check(check: &Check, ignores_case: bool, leaf: Leaf, request: &Value) -> Truth {
    let equals = |leaf, operand: &Value| equals(leaf, operand, ignores_case);
    let like = |pieces: &[String], text: &str| {
        compare_text(ignores_case, |spell| {
            wildcard::joins(pieces.iter().map(|it| spell(it)), &spell(text))
        })
    };
    match check {
        Check::Templated(operand) => {
            let filled = operand.templates.iter().map(|it| {
                match (operand.operator, template::fill(it, request)) {
                    (Operator::Under, _) => match template::path(it, request) {
                        Some((pattern, literal)) => on_string(leaf, |text| {
                            path::under_with(text, &pattern, literal, request)
                        }),
                        None => Truth::Unsure,
                    },
                    (_, None) => Truth::Unsure,
                    (Operator::Like, Some(pieces)) => on_string(leaf, |text| like(&pieces, text)),
                    (_, Some(pieces)) => equals(leaf, &pieces.join("*").into()),
                }
            });
            Truth::any(filled.chain([self::check(&operand.plain, ignores_case, leaf, request)]))
        }
        Check::Like(patterns) if ignores_case => any_pattern(leaf, patterns, |pattern, text| {
            like(&pattern.split('*').map(str::to_owned).collect::<Vec<_>>(), text)
        }),
        Check::Has => match leaf {
            Leaf::Present(_) => Truth::True,
            Leaf::Absent | Leaf::Unknown => Truth::False,
            Leaf::Broken => Truth::Unsure,
        },
        Check::Equals(literal) => equals(leaf, &to_json(literal)),
        Check::In(items) if items.is_empty() => match leaf {
            Leaf::Unknown | Leaf::Broken | Leaf::Present(Value::Object(_)) => Truth::Unsure,
            _ => Truth::False,
        },
        Check::In(items) => Truth::any(items.iter().map(|item| equals(leaf, &to_json(item)))),
        Check::Compare(order, bound) => compares(leaf, *order, &bound.to_json()),
        Check::Like(patterns) => {
            any_pattern(leaf, patterns, |pattern, text| wildcard::matches(pattern, text).into())
        }
        Check::Matches(patterns) => {
            any_pattern(leaf, patterns, |pattern, text| pattern.is_match(text).into())
        }
        Check::Under(patterns) => {
            any_pattern(leaf, patterns, |pattern, text| path::under(text, pattern, request))
        }
        Check::At(patterns) => any_pattern(leaf, patterns, |pattern, text| host::at(text, pattern)),
        // The interpreter is given no request with a `command`.
        Check::Runs(patterns) => any_pattern(leaf, patterns, |_, _| Truth::Unsure),
        Check::Relates(relation, attribute) => match lookup::operand(attribute, request) {
            Some(operand) => relates(leaf, *relation, operand, ignores_case, request),
            None => Truth::Unsure,
        },
    }
}

fn relates(
    leaf: Leaf,
    relation: Relation,
    operand: &Value,
    ignores_case: bool,
    request: &Value,
) -> Truth {
    let equals = |leaf, operand| equals(leaf, operand, ignores_case);
    let items = match operand {
        Value::Array(items) => items.as_slice(),
        one => std::slice::from_ref(one),
    };
    match relation {
        Relation::Equals => equals(leaf, operand),
        Relation::Compare(order) => compares(leaf, order, operand),
        Relation::In => Truth::any(items.iter().map(|item| equals(leaf, item))),
        Relation::Under => Truth::any(items.iter().map(|item| match path::directory(item) {
            Some(directory) => on_string(leaf, |text| path::under(text, &directory, request)),
            None => Truth::Unsure,
        })),
    }
}

fn any_pattern<P>(leaf: Leaf, patterns: &[P], test: impl Fn(&P, &str) -> Truth) -> Truth {
    Truth::any(patterns.iter().map(|pattern| on_string(leaf, |text| test(pattern, text))))
}

fn on_string(leaf: Leaf, test: impl Fn(&str) -> Truth) -> Truth {
    match leaf {
        Leaf::Present(Value::String(text)) => test(text),
        Leaf::Absent => Truth::False,
        _ => Truth::Unsure,
    }
}

/// `matches` is given a way to spell both sides.
fn compare_text(ignores_case: bool, matches: impl Fn(fn(&str) -> String) -> bool) -> Truth {
    match ignores_case {
        false => matches(str::to_owned).into(),
        true if matches(str::to_ascii_lowercase) => Truth::True,
        true if matches(path::fold) => Truth::Unsure,
        true => Truth::False,
    }
}

fn equals(leaf: Leaf, operand: &Value, ignores_case: bool) -> Truth {
    match (leaf, operand) {
        (_, Value::Null | Value::Array(_) | Value::Object(_)) => Truth::Unsure,
        (Leaf::Absent, _) => Truth::False,
        (Leaf::Present(Value::String(left)), Value::String(right)) => {
            compare_text(ignores_case, |spell| spell(left) == spell(right))
        }
        (Leaf::Present(Value::Bool(left)), Value::Bool(right)) => (left == right).into(),
        (Leaf::Present(left), right) => compare(left, right).map(Ordering::is_eq).into(),
        _ => Truth::Unsure,
    }
}

fn compares(leaf: Leaf, order: Order, operand: &Value) -> Truth {
    let Leaf::Present(value) = leaf else {
        return Truth::Unsure;
    };
    let accepts = match order {
        Order::Less => Ordering::is_lt,
        Order::AtMost => Ordering::is_le,
        Order::Greater => Ordering::is_gt,
        Order::AtLeast => Ordering::is_ge,
    };
    compare(value, operand).map(accepts).into()
}

/// `None` unless both are numbers.
fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    // Rounding keeps order, and two numbers that round alike can differ only as integers.
    let whole = |value: &Value| {
        let exact = value.as_number()?.as_i128();
        exact.or(value.as_f64().map(|double| double as i128))
    };
    let rounded = left.as_f64()?.partial_cmp(&right.as_f64()?)?;
    Some(rounded.then(whole(left)?.cmp(&whole(right)?)))
}

fn to_json(literal: &Literal) -> Value {
    match literal {
        Literal::String(text) => text.as_str().into(),
        Literal::Number(number) => number.to_json(),
        Literal::Bool(flag) => (*flag).into(),
    }
}
