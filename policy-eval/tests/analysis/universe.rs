//! Requests that stand for all requests, for policies from `generate::exact`.
//!
//! A test sees only which kinds of leaf an attribute has, so each set of kinds is tried. Requests
//! that no test and no pattern tells apart are then kept once.

use std::collections::BTreeSet;

use policy_lang::tree::{Condition, Document, Rule, StatementKind};
use serde_json::{Value, json};

use crate::interpreter::{Truth, interpret};

/// One action for each combination of patterns; no pattern spells `z`.
fn actions(patterns: &BTreeSet<String>) -> Vec<String> {
    let longer = |words: &Vec<String>| {
        Some(words.iter().flat_map(|it| ["a", "b", "z"].map(|end| format!("{it}{end}"))).collect())
    };
    let words = std::iter::successors(Some(vec![String::new()]), longer).skip(1).take(4).flatten();
    let probe = probe(patterns.iter().map(|pattern| format!("deny {pattern}")));
    distinct(words, |action| results(&probe, &json!({ "action": action })))
}

/// The action patterns and the tests that the policies hold.
fn parts_of(texts: &[String]) -> [BTreeSet<String>; 2] {
    let [mut patterns, mut tests] = [BTreeSet::new(), BTreeSet::new()];
    for text in texts {
        for statement in policy_lang::parse("test.policy", text).unwrap().statements {
            let (named, mut pending) = match statement.kind {
                StatementKind::Default(default) => (default.actions, Vec::new()),
                StatementKind::Rule(Rule { selector: it, .. }) => (
                    [it.actions, it.except].concat(),
                    it.when.into_iter().chain(it.unless).collect(),
                ),
                other => panic!("{other:?} is not in the exact fragment"),
            };
            patterns.extend(named.iter().map(|pattern| pattern.value.to_string()));
            while let Some(condition) = pending.pop() {
                match condition {
                    Condition::Test(test) => {
                        let span = test.span.start as usize..test.span.end as usize;
                        tests.extend(text.get(span).map(str::to_owned));
                    }
                    Condition::Named(_) => panic!("a name is not in the exact fragment"),
                    Condition::Not(inner) => pending.push(*inner),
                    Condition::And(parts) | Condition::Or(parts) => pending.extend(parts),
                }
            }
        }
    }
    [patterns, tests]
}

pub(super) fn complete_for(texts: &[String]) -> Vec<Value> {
    let [patterns, tests] = parts_of(texts);
    let probe = probe(tests.iter().map(|test| format!("deny * where {test}")));
    let values = |name: &str, leaves: Value, place: fn(&Value) -> Value| {
        if !tests.iter().any(|test| test.contains(name)) {
            return vec![Value::Null];
        }
        let own = tests.iter().filter(|test| test.contains(name));
        let probe = self::probe(own.map(|test| format!("deny * where {test}")));
        let leaves =
            distinct(leaves.as_array().unwrap().clone(), |leaf| results(&probe, &place(leaf)));
        let told = |value: &Value| {
            let mut request = place(value);
            let whole = results(&probe, &request);
            request["args"] = json!([0, request["args"]]);
            (whole, results(&probe, &request))
        };
        distinct(subsets(&leaves), told)
    };
    let numbers = values(
        "number",
        json!([0, 1, 1.5, 2, 3, "a", {}, null]),
        |number| json!({ "args": { "o": { "number": number } } }),
    );
    let flags = values(
        "flag",
        json!([true, false, "a", null]),
        |flag| json!({ "args": { "o": { "flag": flag } } }),
    );
    let words = values(
        "word",
        json!(["a", "b", "z", 1, 2, true, {}, null]),
        |word| json!({ "args": { "word": word } }),
    );
    let users = values(
        "user",
        json!(["a", "b", "z", 1, 2, true, {}, null, []]),
        |user| json!({ "user": user }),
    );

    let mut all = Vec::new();
    for (number, flag) in pairs(&numbers, &flags) {
        all.extend(
            pairs(&words, &users).flat_map(|(word, user)| requests([number, flag, word, user])),
        );
    }
    let all = distinct(all, |request| results(&probe, request));
    let actions = actions(&patterns);
    let named = pairs(&all, &actions).map(|(request, action)| {
        let mut request = request.clone();
        request["action"] = json!(action);
        request
    });
    named.collect()
}

fn requests([number, flag, word, user]: [&Value; 4]) -> Vec<Value> {
    let whole = json!({ "number": number, "flag": flag });
    let args = or_broken(whole).map(|o| json!({ "o": o, "word": word }));
    let args = args.into_iter().flat_map(or_broken);
    args.map(|args| json!({ "action": "a", "args": args, "user": user })).collect()
}

/// With broken leaves beside its own, with only broken leaves, and as it is.
fn or_broken(object: Value) -> [Value; 3] {
    [json!([0, object]), json!(0), object]
}

fn pairs<'a, A, B>(left: &'a [A], right: &'a [B]) -> impl Iterator<Item = (&'a A, &'a B)> {
    left.iter().flat_map(move |left| right.iter().map(move |right| (left, right)))
}

fn subsets(leaves: &[Value]) -> impl Iterator<Item = Value> {
    (1..1 << leaves.len()).map(|bits: usize| {
        (0..leaves.len()).filter(|at| bits >> at & 1 == 1).map(|at| leaves[at].clone()).collect()
    })
}

fn probe(rules: impl Iterator<Item = String>) -> [Document; 1] {
    [policy_lang::parse("probe.policy", &rules.collect::<Vec<_>>().join("\n")).unwrap()]
}

fn results(probe: &[Document], request: &Value) -> Vec<(u32, Truth)> {
    let covering = interpret(probe, request).covering;
    covering.into_iter().map(|((_, line), truth, _)| (line, truth)).collect()
}

fn distinct<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items.into_iter().filter(|item| seen.insert(key(item))).collect()
}
