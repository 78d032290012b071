//! Tests, conditions and the `let`s that they name.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;

use super::universe::*;
use super::{Text, concat, joined, one_of, prefixed, sometimes};

/// An attribute, and the kind of value that it is tested as.
pub(super) type Subject = (&'static str, Kind);

/// One family of operators, with all that may follow them.
#[derive(Clone)]
struct Form {
    operators: &'static [&'static str],
    negated: &'static [&'static str],
    literal: Text,
    named: &'static [&'static str],
}

pub(super) fn subjects() -> Vec<Subject> {
    let mixed = KINDS.iter().map(|&kind| (MIXED, kind));
    ATTRIBUTES.iter().copied().chain(mixed).collect()
}

/// Any test at all, with no negation, quantifier or `$name` too rare to meet.
pub(super) fn any_test() -> Text {
    let tests = subjects().into_iter().flat_map(|subject| tests_of(subject, 0.3));
    let has = subjects().into_iter().map(|(attribute, _)| attribute);
    let has = has.filter(|&attribute| attribute != "roles").chain(["args.options", "args.name.x"]);
    let has = select(has.collect::<Vec<_>>()).prop_map(|attribute| format!("has {attribute}"));
    prop_oneof![8 => Union::new(tests), 1 => has].boxed()
}

/// One strategy for each way of testing the subject. `odd` is how often a test is negated, how
/// often it is quantified, and how often its operand is a `$name`.
pub(super) fn tests_of((attribute, kind): Subject, odd: f64) -> Vec<Text> {
    let quantifier = match attribute {
        "roles" => one_of(&["any ", "any ", "all "]),
        _ => sometimes(odd, one_of(&["any ", "all "])),
    };
    let or_odd = |usual: Text, other: Text| {
        let choose = move |odd| if odd { other.clone() } else { usual.clone() };
        prop::bool::weighted(odd).prop_flat_map(choose)
    };
    let test = |form: Form| {
        let operator = or_odd(one_of(form.operators), one_of(form.negated));
        (quantifier.clone(), operator, or_odd(form.literal, one_of(form.named)))
            .prop_map(move |(any, operator, operand)| {
                format!("{any}{attribute} {operator} {operand}")
            })
            .boxed()
    };
    forms(kind).into_iter().map(test).collect()
}

pub(super) fn condition(test: Text) -> Text {
    let compound = |inner: Text| {
        let group = |text| format!("({text})");
        prop_oneof![
            2 => joined(inner.clone(), 2..4, " and ").prop_map(group),
            2 => joined(inner.clone(), 2..4, " or ").prop_map(group),
            1 => joined(inner.clone(), 2..3, " or "),
            1 => prefixed("not ", inner.prop_map(group)),
        ]
    };
    test.prop_recursive(3, 6, 2, compound).boxed()
}

/// A definition for each name that a test may use.
pub(super) fn lets() -> Vec<Text> {
    vec![
        prefixed("let word = ", quoted(one_of(WORDS))),
        prefixed("let words = ", list(quoted(one_of(WORDS)))),
        prefixed("let number = ", one_of(NUMBERS)),
        prefixed("let numbers = ", list(one_of(NUMBERS))),
        prefixed("let flag = ", flag()),
        prefixed("let flags = ", list(flag())),
        prefixed("let likes = ", patterns(one_of(LIKES))),
        prefixed("let regexes = ", patterns(one_of(REGEXES))),
        prefixed("let paths = ", patterns(path_pattern())),
        prefixed("let hosts = ", patterns(one_of(HOST_PATTERNS))),
    ]
}

fn forms(kind: Kind) -> Vec<Form> {
    let form = |operators, negated, literal, named| Form { operators, negated, literal, named };
    let equals = |literal, named| form(&["=", "=="], &["!="], literal, named);
    let among = |item, named| form(&["in"], &["not in"], list(item), named);
    let orders = &["<", "<=", ">", ">="];
    match kind {
        Kind::Word => vec![
            equals(quoted(one_of(WORDS)), &["$word", "$user", "$claims.org.team", "$context.set"]),
            among(quoted(one_of(WORDS)), &["$words", "$roles", "$tenant", "$context.set"]),
        ],
        Kind::Number => vec![
            equals(one_of(NUMBERS), &["$number", "$context.amount"]),
            among(one_of(NUMBERS), &["$numbers", "$context.amount", "$context.set"]),
            form(orders, orders, one_of(NUMBERS), &["$number", "$context.amount", "$context.set"]),
        ],
        Kind::Flag => vec![
            equals(flag(), &["$flag", "$tool.read_only"]),
            among(flag(), &["$flags", "$context.set"]),
        ],
        Kind::Prose => vec![
            form(&["like"], &["not like"], patterns(one_of(LIKES)), &["$likes"]),
            form(&["matches"], &["not matches"], patterns(one_of(REGEXES)), &["$regexes"]),
        ],
        Kind::Path => {
            let named = &["$paths", "$cwd", "$home", "$context.folders"];
            vec![form(&["under"], &["not under"], patterns(path_pattern()), named)]
        }
        Kind::Host => {
            vec![form(&["at"], &["not at"], patterns(one_of(HOST_PATTERNS)), &["$hosts"])]
        }
    }
}

fn flag() -> Text {
    one_of(&["true", "false"])
}

fn path_pattern() -> Text {
    let built = concat(vec![one_of(PATTERN_STARTS), joined(one_of(PATTERN_NAMES), 1..3, "/")]);
    prop_oneof![15 => built, 1 => one_of(WHOLE_PATTERNS)].boxed()
}

fn quoted(text: Text) -> Text {
    text.prop_map(|text| serde_json::Value::from(text).to_string()).boxed()
}

/// Long lists get an index of their own.
fn list(item: Text) -> Text {
    prop_oneof![3 => joined(item.clone(), 0..4, ", "), 1 => joined(item, 4..14, ", ")]
        .prop_map(|items| format!("[{items}]"))
        .boxed()
}

fn patterns(pattern: Text) -> Text {
    prop_oneof![3 => quoted(pattern.clone()), 2 => list(quoted(pattern))].boxed()
}
