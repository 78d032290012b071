//! Names, sets, templates, `args.*`, `count`, `ignoring case` and `if`.
//!
//! The other generators keep to the forms of the first release, so they also show that those
//! still decide as they did.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;

use super::condition::{any_test, condition, lets, tests_of};
use super::universe::Kind;
use super::{Text, concat, joined, one_of, prefixed, sometimes};

const SETS: &[(&str, Kind, &str)] = &[
    ("$names", Kind::Word, "let names = [args.name, args.mixed, args.none, args.name]"),
    ("$amounts", Kind::Number, "let amounts = [args.amount, args.mixed]"),
    ("$texts", Kind::Prose, "let texts = [args.\"the text\", $names]"),
    ("$places", Kind::Path, "let places = [args.path, args.files.path, args.none]"),
    ("$urls", Kind::Host, "let urls = [args.none, args.url]"),
];
const TEXT_TEMPLATES: &[&str] = &[
    "$\"{user}\"",
    "$\"{user}b\"",
    "$\"a{tenant}\"",
    "$\"{user}*\"",
    "$\"*{agent}\"",
    "$\"{context.amount}\"",
    "$\"{roles}\"",
    "$\"{{\"",
    "$\"{resource}\"",
    "\"ana\"",
    "\"a*\"",
    "$word",
];
const PATH_TEMPLATES: &[&str] = &[
    "$\"/srv/{agent}\"",
    "$\"/{agent}\"",
    "$\"**/{agent}\"",
    "$\"./{agent}*\"",
    "$\"~/{agent}\"",
    "$\"/srv/**/{agent}pp\"",
    "$\"/{context.path}\"",
    "$\"/*/{user}/\"",
    "\"/a\"",
];
const CASELESS: &[&str] = &[
    "\"ANA\"",
    "\"bo\"",
    "\"É\"",
    "\"an\"",
    "\"AB\"",
    "\"drop\"",
    "\"*\"",
    "\"A*\"",
    "\"*É\"",
    "\"e*\"",
    "\"*drop*\"",
    "$\"{tenant}\"",
];

/// One strategy for each kind of test.
fn tests() -> Vec<Text> {
    let any = || sometimes(0.3, one_of(&["any ", "all "]));
    let list = |items| joined(one_of(items), 1..7, ", ").prop_map(|it| format!(" [{it}]")).boxed();
    let one = |items| prefixed(" ", one_of(items));
    let case = || one_of(&[" ignoring case"]);
    let word = || one_of(&["args.name", "args.name", "user", "$names"]);
    let prose = || one_of(&["args.\"the text\"", "args.name", "args.*"]);
    let not = || sometimes(0.15, one_of(&[" not"]));
    let mut tests = vec![
        concat(vec![any(), word(), one_of(&[" =", " =", " !="]), one(TEXT_TEMPLATES)]),
        concat(vec![any(), word(), not(), one_of(&[" in"]), list(TEXT_TEMPLATES)]),
        concat(vec![
            any(),
            prose(),
            not(),
            one_of(&[" like"]),
            list(TEXT_TEMPLATES),
            sometimes(0.3, case()),
        ]),
        concat(vec![
            any(),
            one_of(&["args.path", "$places"]),
            not(),
            one_of(&[" under"]),
            list(PATH_TEMPLATES),
        ]),
        concat(vec![any(), word(), one_of(&[" =", " =", " !="]), one(CASELESS), case()]),
        concat(vec![any(), word(), not(), one_of(&[" in"]), list(CASELESS), case()]),
        concat(vec![
            any(),
            word(),
            one_of(&[" = $tenant", " in $roles", " not in $context.set"]),
            case(),
        ]),
        concat(vec![any(), prose(), not(), one_of(&[" like"]), one(CASELESS), case()]),
        concat(vec![any(), word(), one_of(&[" in [$words, bo]", " not in [$word, $words]"])]),
        concat(vec![
            one_of(&["count args.name", "count $places", "count roles", "count args.files.path"]),
            one_of(&[" = ", " != ", " < ", " > ", " >= "]),
            one_of(&["0", "1", "2", "3", "$number", "$context.amount"]),
        ]),
        one_of(&["has $names", "has $places"]),
    ];
    let sets = SETS.iter().map(|&(name, kind, _)| (name, kind)).chain([("args.*", Kind::Prose)]);
    tests.extend(sets.flat_map(|subject| tests_of(subject, 0.15)));
    tests
}

fn rule(actions: Text, condition: Text) -> Text {
    let form = select(
        &[
            ("allow", ""),
            ("allow", ""),
            ("allow", ""),
            ("ask", ""),
            ("ask", " via team"),
            ("ask", " if allowed"),
            ("ask", " if allowed via leads"),
            ("deny", ""),
            ("deny", " if unsure ask"),
            ("deny", " if unsure ask"),
        ][..],
    );
    (form, actions, condition)
        .prop_map(|((verdict, end), actions, condition)| {
            format!("{verdict} {actions}{condition}{end}")
        })
        .boxed()
}

fn complete(rules: impl Strategy<Value = Vec<String>> + 'static) -> BoxedStrategy<Vec<String>> {
    let default = one_of(&["default allow", "default ask", "default deny", "default ask for fs.*"]);
    (rules, default, lets())
        .prop_map(|(rules, default, lets)| {
            let sets = SETS.iter().map(|set| set.2).chain(["let readers = [fs.read, \"git.*\"]"]);
            rules.into_iter().chain([default]).chain(lets).chain(sets.map(str::to_owned)).collect()
        })
        .boxed()
}

/// A few statements that mix every form.
pub(crate) fn varied_with_additions() -> BoxedStrategy<Vec<String>> {
    let test = || prop_oneof![4 => Union::new(tests()), 1 => any_test()].boxed();
    let named = prop_oneof![5 => test(), 1 => one_of(&["$named", "not $named"])].boxed();
    let actions = one_of(&["*", "*", "fs.*", "$readers", "* except $readers"]);
    let rules = vec(rule(actions, sometimes(0.9, prefixed(" where ", condition(named)))), 1..7);
    complete((rules, condition(test())).prop_map(|(mut rules, named)| {
        rules.push(format!("let named = ({named})"));
        rules
    }))
}

/// Rules on one action that draw on one or two kinds of test, so that the tree indexes them.
pub(crate) fn crowded_with_additions(rules: std::ops::Range<usize>) -> BoxedStrategy<Vec<String>> {
    complete(vec(select(tests()), 1..3).prop_flat_map(move |kinds| {
        let condition = joined(Union::new(kinds).boxed(), 1..3, " and ");
        vec(
            rule(one_of(&["fs.read", "fs.read", "fs.*"]), prefixed(" where ", condition)),
            rules.clone(),
        )
    }))
}

/// Gives some asks `if allowed`, and some denies `if unsure ask`.
pub(crate) fn with_provisos(statements: Vec<String>) -> impl Strategy<Value = Vec<String>> {
    let add = |(statement, is_chosen): (&String, bool)| match statement.split_once(" via ") {
        Some((rule, via)) if is_chosen => format!("{rule} if allowed via {via}"),
        None if is_chosen && statement.starts_with("ask ") => format!("{statement} if allowed"),
        None if is_chosen && statement.starts_with("deny ") => format!("{statement} if unsure ask"),
        _ => statement.clone(),
    };
    vec(prop::bool::weighted(0.6), statements.len())
        .prop_map(move |chosen| statements.iter().zip(chosen).map(add).collect())
}
