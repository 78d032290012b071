//! Policies whose rules share a few tests, so that they often cover or outrank each other.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::Union;

use super::condition::{lets, subjects, tests_of};
use super::{Text, concat, joined, one_of, prefixed, sometimes};

const EXACT_PATTERNS: &[&str] =
    &["*", "*", "a", "a", "a*", "a*", "ab", "b", "*b", "a*b", "*a*", "b*a"];

const NUMBER_TESTS: &[&str] = &[
    "= 1",
    "!= 2",
    "< 1",
    "<= 1",
    "> 1",
    ">= 1",
    "< 2",
    "<= 2",
    "> 2",
    ">= 2.0",
    "in [1, 2]",
    "not in [1, 2]",
    "in []",
];
const WORD_TESTS: &[&str] =
    &["= a", "= b", "!= a", "in [a, b]", "not in [a, b]", "not in [b]", "not in []", "= 1"];
const FLAG_TESTS: &[&str] = &["= true", "= false", "!= true", "in [true, false]"];

const VERDICTS: &[&str] = &["allow ", "ask ", "deny "];

/// Replacements that change a statement a little.
const EDITS: &[(&str, &str)] = &[
    ("allow ", "ask "),
    ("ask ", "allow "),
    ("ask ", "deny "),
    ("deny ", "ask "),
    ("deny ", "allow "),
    (" and ", " or "),
    (" or ", " and "),
    (" where ", " unless "),
    (" where ", " where not "),
    (" via ", " via other-"),
    (" via ", " # "),
    ("any ", "all "),
    ("all ", "any "),
    (" if allowed", ""),
    (" if unsure ask", ""),
    (" ignoring case", ""),
    (" < ", " <= "),
    (" >= ", " > "),
    (" not ", " "),
    ("*", ""),
];

/// Statements that test only equality, lists, ranges and presence.
pub(crate) fn exact() -> impl Strategy<Value = Vec<String>> {
    let test = |attribute: &'static str, checks| {
        let quantifier = sometimes(0.3, one_of(&["any ", "all "]));
        let usual = (quantifier, one_of(checks))
            .prop_map(move |(any, check)| format!("{any}{attribute} {check}"));
        prop_oneof![5 => usual, 1 => Just(format!("has {attribute}"))].boxed()
    };
    let tests = vec![
        test("args.o.number", NUMBER_TESTS),
        test("args.o.flag", FLAG_TESTS),
        test("args.word", WORD_TESTS),
        test("user", WORD_TESTS),
    ];
    let pool = vec(select(tests), 1..4).prop_flat_map(|tests| vec(Union::new(tests), 2..6));
    pool.prop_flat_map(|pool| statements(pool, EXACT_PATTERNS))
}

/// Tests of any kind, on one or two attributes.
pub(crate) fn overlapping() -> impl Strategy<Value = Vec<String>> {
    let tests = subjects().into_iter().map(|it| Union::new(tests_of(it, 0.2)).boxed());
    let pool = vec(select(tests.collect::<Vec<_>>()), 1..3)
        .prop_flat_map(|tests| vec(Union::new(tests), 2..6));
    let rules = pool.prop_flat_map(|pool| statements(pool, &["*", "fs.*", "fs.read"]));
    (rules, lets()).prop_map(|(rules, lets)| [rules, lets].concat())
}

/// The text of a policy and of a small mutation of it, in either order.
pub(crate) fn mutated(statements: Vec<String>) -> impl Strategy<Value = [String; 2]> {
    let change = (any::<Index>(), prop::option::weighted(0.6, any::<Index>()));
    (vec(change, 1..3), any::<bool>()).prop_map(move |(changes, backwards)| {
        let mut lines = statements.clone();
        for (line, edit) in changes {
            let mut changed = lines.clone();
            let rules = lines.iter().filter(|line| !line.starts_with("let ")).count();
            let Some(line) = changed.get_mut(line.index(rules.max(1))) else { continue };
            let edits: Vec<_> = EDITS.iter().filter(|(from, _)| line.contains(from)).collect();
            *line = match edit.filter(|_| !edits.is_empty()).map(|edit| edit.get(&edits)) {
                Some((from, to)) => line.replacen(from, to, 1),
                None => String::new(),
            };
            if policy_lang::parse("test.policy", &changed.join("\n")).is_ok() {
                lines = changed;
            }
        }
        if backwards { [&lines, &statements] } else { [&statements, &lines] }
            .map(|it| it.join("\n"))
    })
}

fn statements(
    tests: Vec<String>,
    patterns: &'static [&'static str],
) -> impl Strategy<Value = Vec<String>> {
    let test = select(tests).boxed();
    let test = concat(vec![sometimes(0.15, one_of(&["not "])), test]);
    let either: Text = joined(test.clone(), 2..3, " or ").prop_map(|it| format!("({it})")).boxed();
    let part = prop_oneof![4 => test, 1 => either.clone(), 1 => prefixed("not ", either)].boxed();
    let condition = prop_oneof![part.clone(), joined(part, 1..4, " and ")].boxed();
    let actions = joined(one_of(patterns), 1..3, ", ");
    let selector = concat(vec![
        actions.clone(),
        sometimes(0.2, prefixed(" except ", one_of(&patterns[2..]))),
        sometimes(0.85, prefixed(" where ", condition.clone())),
        sometimes(0.2, prefixed(" unless ", condition)),
    ]);
    let via = sometimes(0.5, one_of(&[" via finance", " via legal"]));
    let statement = prop_oneof![
        4 => prefixed("allow ", selector.clone()),
        4 => concat(vec![prefixed("ask ", selector.clone()), via]),
        2 => prefixed("deny ", selector),
        1 => concat(vec![prefixed("default ", one_of(VERDICTS)), prefixed("for ", actions)]),
    ];
    (sometimes(0.7, prefixed("default ", one_of(VERDICTS))), vec(statement, 2..6))
        .prop_map(|(default, rules)| [vec![default], rules].concat())
}
