//! Policies and requests that would blow up a careless tree still get the right answer.

use policy_eval::Policy;
use policy_eval::Verdict::{Allow, Ask, Deny};
use serde_json::{Value, json};

use super::{answer, call};
use crate::support::compile;

fn series(count: u32, separator: &str, item: impl Fn(u32) -> String) -> String {
    (1..=count).map(item).collect::<Vec<_>>().join(separator)
}

/// Line `n` is `rule(n)`.
fn numbered(count: u32, rule: impl Fn(u32) -> String) -> Policy {
    compile(&[series(count, "\n", rule)])
}

fn with_args(args: Value) -> Value {
    call(json!({ "args": args }))
}

#[test]
fn thousands_of_overlapping_wildcards() {
    let policy = numbered(4000, |n| match n % 4 {
        0 => format!("deny *.d{n}.*"),
        1 => format!("allow s{n}.*"),
        2 => format!("ask *.t{n}"),
        _ => format!("allow exact.e{n}"),
    });
    let decide = |action| answer(&policy, &json!({ "action": action }));
    assert_eq!(decide("s2001.x"), (Allow, 2001, false));
    assert_eq!(decide("exact.e3999"), (Allow, 3999, false));
    assert_eq!(decide("s2001.t3002"), (Ask, 3002, false));
    assert_eq!(decide("s1.d4000.d400.t2"), (Deny, 400, false));
    assert_eq!(decide("s2.d4"), (Deny, 0, false));
}

#[test]
fn thousands_of_actions_share_thousands_of_catch_all_rules() {
    let policy = numbered(4000, |n| match n % 2 {
        0 => format!("deny * where user = u{n}"),
        _ => format!("allow t{n}"),
    });
    let decide = |user| answer(&policy, &json!({"action": "t3001", "user": user}));
    assert_eq!(decide(json!("ana")), (Allow, 3001, false));
    assert_eq!(decide(json!("u3998")), (Deny, 3998, false));
    assert_eq!(decide(json!(null)), (Deny, 2, true));
}

#[test]
fn many_ors_inside_one_and() {
    let either = |n, k| format!("(args.a{k} = {n} or args.b{k} = {n})");
    let policy =
        numbered(30, |n| format!("allow a where {}", series(40, " and ", |k| either(n, k))));
    let key = |k| format!("{}{k}", if k % 3 == 0 { 'a' } else { 'b' });
    let mut args: Value = (1..=40).map(|k| (key(k), 17)).collect();
    assert_eq!(answer(&policy, &with_args(args.clone())), (Allow, 17, false));
    args["b40"] = json!(18);
    assert_eq!(answer(&policy, &with_args(args)), (Deny, 0, false));
}

#[test]
fn ands_and_ors_nested_sixty_deep() {
    let wrap = |inner, k| format!("args.yes{k} = 1 and (args.no{k} = 1 or ({inner}))");
    let nest = |n| (0..30).fold(format!("args.n = {n}"), wrap);
    let policy = numbered(20, |n| format!("allow a where {}", nest(n)));
    let mut args: Value = (0..30).map(|k| (format!("yes{k}"), 1)).collect();
    assert_eq!(answer(&policy, &with_args(args.clone())), (Deny, 0, false));
    args["n"] = json!(13);
    assert_eq!(answer(&policy, &with_args(args)), (Allow, 13, false));
}

#[test]
fn rules_that_share_hundreds_of_tests() {
    let shared = series(500, " and ", |k| format!("args.k{k} = 1"));
    let policy = numbered(8, |n| format!("allow a where {shared} and args.n = {n}"));
    let mut args: Value = (1..=500).map(|k| (format!("k{k}"), 1)).collect();
    args["n"] = json!(6);
    assert_eq!(answer(&policy, &with_args(args)), (Allow, 6, false));
}

#[test]
fn one_big_let_used_by_thousands_of_rules() {
    let rules = series(3000, "\n", |n| format!("allow a where user in $staff and args.n = {n}"));
    let staff = series(20_000, ", ", |n| format!("u{n}"));
    let policy = compile(&[format!("{rules}\nlet staff = [{staff}]")]);
    let decide = |user| answer(&policy, &call(json!({"user": user, "args": {"n": 2999}})));
    assert_eq!(decide("u20000"), (Allow, 2999, false));
    assert_eq!(decide("u20001"), (Deny, 0, false));
}

#[test]
fn thousands_of_overlapping_ranges() {
    let rule = |n| format!("ask a where args.n >= {n} and args.n < {}", n + 1500);
    let policy = numbered(3000, rule);
    let decide = |n| answer(&policy, &with_args(json!({ "n": n })));
    assert_eq!(decide(2500.5), (Ask, 1001, false));
    assert_eq!(decide(4499.0), (Ask, 3000, false));
    assert_eq!(decide(4500.0), (Deny, 0, false));
}

#[test]
fn one_bad_leaf_among_a_hundred_thousand() {
    let policy = numbered(50, |n| match n {
        1 => "allow a where args.paths under '/srv'".to_owned(),
        _ => format!("deny a where args.paths under '/srv/secret{n}'"),
    });
    let mut paths: Vec<_> = (0..100_000).map(|n| format!("/srv/{n}")).collect();
    assert_eq!(answer(&policy, &with_args(json!({ "paths": paths }))), (Allow, 1, false));
    paths.push("/srv/secret7/key".to_owned());
    assert_eq!(answer(&policy, &with_args(json!({ "paths": paths }))), (Deny, 7, true));
}

#[test]
fn a_long_list_is_looked_up_in_a_long_list() {
    let policy = compile(&["allow a where args.ids in $context.ids"]);
    let ids: Vec<u32> = (0..30_000).collect();
    let decide = |known: &[u32]| {
        answer(&policy, &call(json!({"args": {"ids": ids}, "context": {"ids": known}})))
    };
    assert_eq!(decide(&ids), (Allow, 1, false));
    assert_eq!(decide(&ids[1..]), (Deny, 0, false));
}

#[test]
fn very_long_paths_against_many_double_stars() {
    let deep = "/a".repeat(50_000);
    for count in [1, 8] {
        let policy =
            numbered(count, |n| format!("ask a where args.path under '**/a/**/a/**/a/**/z{n}'"));
        let decide = |path: String| answer(&policy, &with_args(json!({ "path": path })));
        assert_eq!(decide(deep.clone()), (Deny, 0, false));
        assert_eq!(decide(format!("{deep}/z{count}")), (Ask, count, false));
        assert_eq!(decide(format!("{deep}{}/z1", "/..".repeat(49_998))), (Deny, 0, false));
    }
}

#[test]
fn very_long_patterns() {
    let (path, name) = ("/a".repeat(20_000), "a".repeat(50_000));
    let policy = numbered(16, |n| match n % 2 {
        0 => format!("allow a where args.path under '{path}/{n}'"),
        _ => format!("allow {name}{n}.*"),
    });
    assert_eq!(answer(&policy, &with_args(json!({"path": path + "/6/x"}))), (Allow, 6, false));
    assert_eq!(answer(&policy, &json!({"action": name + "7.x"})), (Allow, 7, false));
}

#[test]
fn a_long_string_against_many_stars() {
    let policy = compile(&[format!("allow a where args.text like '{}*b*'", "*a".repeat(30))]);
    let decide = |text: String| answer(&policy, &with_args(json!({ "text": text })));
    assert_eq!(decide("a".repeat(1_000_000)), (Deny, 0, false));
    assert_eq!(decide("a".repeat(1_000_000) + "b"), (Allow, 1, false));
}

#[test]
fn strings_of_every_length_are_told_apart_by_each_byte() {
    let mut names = Vec::new();
    for length in 1..20 {
        names.push("a".repeat(length));
        names.extend((0..length).map(|at| "a".repeat(at) + "b" + &"a".repeat(length - at - 1)));
    }
    let rules: String = names.iter().map(|it| format!("allow x where user = {it}\n")).collect();
    let policy = compile(&[rules]);
    for (name, line) in names.iter().zip(1..) {
        let decision = policy.decide(&policy_eval::Request::new("x").user(name));
        assert_eq!(decision.rule().map(|rule| rule.line()), Some(line), "{name}");
    }
}
