//! One layer's statements, each a string that may be put in any order.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::Union;

use super::condition::{any_test, condition, lets, subjects, tests_of};
use super::universe::{ACTION_PATTERNS, Kind};
use super::{Text, concat, joined, one_of, prefixed, sometimes};

type Statements = BoxedStrategy<Vec<String>>;

const VERDICTS: &[&str] = &["allow ", "ask ", "deny "];

/// A deny hides all else, so some policies have few or none.
const VERDICT_MIXES: &[&[&str]] = &[
    VERDICTS,
    &["allow "],
    &["ask "],
    &["deny "],
    &["allow ", "allow ", "allow ", "ask "],
    &["allow ", "allow ", "allow ", "allow ", "ask ", "ask ", "deny "],
    &["allow ", "ask ", "limit "],
];

const ACTION_MIXES: &[&[&str]] = &[&["fs.read"], &["fs.*"], &["fs.read", "fs.*", "*"]];

/// A few statements drawn from the whole language.
pub(crate) fn varied() -> Statements {
    let actions = joined(one_of(ACTION_PATTERNS), 1..4, ", ");
    let selector = concat(vec![
        actions.clone(),
        sometimes(0.2, prefixed(" except ", one_of(ACTION_PATTERNS))),
        sometimes(0.85, prefixed(" where ", condition(any_test()))),
        sometimes(0.25, prefixed("\n  unless ", condition(any_test()))),
    ]);
    let keywords = &["allow ", "allow ", "allow ", "ask ", "ask ", "deny ", "limit "];
    let default_for =
        concat(vec![prefixed("default ", one_of(VERDICTS)), prefixed("for ", actions)]);
    let statement = prop_oneof![5 => rule(one_of(keywords), selector), 1 => default_for];
    complete(vec(statement, 0..10))
}

/// Many rules on one action that test a few attributes in the same ways, which the tree indexes.
pub(crate) fn crowded() -> Statements {
    let subjects = subjects().into_iter();
    // Paths and hosts have one form each and the most intricate indexes.
    let repeats = |kind| if matches!(kind, Kind::Path | Kind::Host) { 2 } else { 1 };
    let subjects = subjects.flat_map(|subject| std::iter::repeat_n(subject, repeats(subject.1)));
    let tests: Vec<Text> = subjects.flat_map(|subject| tests_of(subject, 0.06)).collect();
    let actions = prop::sample::select(ACTION_MIXES);
    let shape =
        (vec(prop::sample::select(tests), 1..4), prop::sample::select(VERDICT_MIXES), actions);
    complete(shape.prop_flat_map(|(tests, keywords, actions)| {
        let test = Union::new(tests.clone()).boxed();
        let condition = prop_oneof![
            3 => test.clone(),
            6 => tests.prop_map(|each| each.join(" and ")),
            2 => joined(test.clone(), 2..4, " and "),
            1 => joined(test.clone(), 2..4, " or "),
            1 => condition(test.clone()),
        ];
        let selector = concat(vec![
            one_of(actions),
            sometimes(0.05, one_of(&[" except fs.write", " except *.read"])),
            prefixed(" where ", condition),
            sometimes(0.1, prefixed(" unless ", test)),
        ]);
        let rule = rule(one_of(keywords), selector);
        prop_oneof![3 => vec(rule.clone(), 5..20), 1 => vec(rule, 20..81)]
    }))
}

fn rule(keyword: Text, selector: Text) -> Text {
    let via = sometimes(0.8, (0..30).prop_map(|number| format!(" via team{number}")));
    let quota = one_of(&[" to 5", " to 9.5 of args.amount per day by user, action else ask"]);
    let because = sometimes(0.1, one_of(&[" because \"a reason\""]));
    (keyword, selector, via, quota, because)
        .prop_map(|(keyword, selector, via, quota, because)| match keyword.trim() {
            "ask" => format!("ask {selector}{via}{because}"),
            "limit" => format!("limit {selector}{quota}{because}"),
            _ => format!("{keyword}{selector}{because}"),
        })
        .boxed()
}

/// Adds the `let`s that the rules name, and perhaps a plain default.
fn complete(rules: impl Strategy<Value = Vec<String>> + 'static) -> Statements {
    let default = one_of(&["default allow", "default allow", "default ask", "default deny"]);
    (rules, lets(), prop::option::weighted(0.8, default))
        .prop_map(|(rules, mut lets, default)| {
            let text = rules.concat();
            let name = |statement: &str| format!("${}", statement.split(' ').nth(1).unwrap());
            lets.retain(|statement| text.contains(&name(statement)));
            default.into_iter().chain(rules).chain(lets).collect()
        })
        .boxed()
}

#[test]
fn crowded_policies_reach_both_indexes_of_regular_expressions() {
    let (long_lists, crowds) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    crate::properties::check(70, crowded(), |statements| {
        let is_long = |operand: &str| {
            let first = serde_json::Deserializer::from_str(operand).into_iter().next();
            first.and_then(Result::ok).is_some_and(|list: Vec<String>| list.len() >= 5)
        };
        let rules: Vec<_> = statements.iter().filter_map(|it| it.split_once(" matches ")).collect();
        long_lists.update(|count| count + usize::from(rules.iter().any(|it| is_long(it.1))));
        crowds.update(|count| count + usize::from(rules.len() >= 8));
        Ok(())
    });
    assert!(long_lists.get() >= 3 && crowds.get() >= 3, "{long_lists:?}, {crowds:?}");
}
