//! The tree that each statement gives.

use std::time::Duration;

use policy_lang::Verdict;
use policy_lang::tree::{
    Check, Condition, Grouping, Literal, Order, Quantifier, Relation, StatementKind,
};
use serde_json::json;

use crate::{codes, document, only_test, rules, test};

fn kind(text: &str) -> StatementKind {
    document(text).statements.remove(0).kind
}

fn shape(condition: &Condition) -> String {
    let all = |parts: &[Condition]| parts.iter().map(shape).collect::<Vec<_>>().join(" ");
    match condition {
        Condition::Test(test) => test.target.value.to_string(),
        Condition::Named(named) => shape(&named.value),
        Condition::Not(inner) => format!("not({})", shape(inner)),
        Condition::And(parts) => format!("and({})", all(parts)),
        Condition::Or(parts) => format!("or({})", all(parts)),
    }
}

#[test]
fn not_binds_tighter_than_and_and_and_than_or() {
    let text = "allow a where has user or not has cwd and has home and not (has scope or has agent) or has tenant";
    let condition = rules(text).remove(0).selector.when.unwrap();
    assert_eq!(shape(&condition), "or(user and(not(cwd) home not(or(scope agent))) tenant)");
}

#[test]
fn a_rule_keeps_every_clause() {
    let rule = rules(r#"ask git.*, "a b" except git.log where has user unless has args."x y".z via ops because "a\tb""#).remove(0);
    let selector = rule.selector;
    let actions: Vec<_> = selector.actions.iter().map(|action| action.value.as_str()).collect();
    assert_eq!((rule.verdict, actions), (Verdict::Ask, vec!["git.*", "a b"]));
    assert_eq!(selector.except[0].value, "git.log");
    assert_eq!(shape(&selector.when.unwrap()), "user");
    assert_eq!(shape(&selector.unless.unwrap()), r#"args."x y".z"#);
    assert_eq!(rule.via.unwrap().value, "ops");
    assert_eq!(rule.because.unwrap(), "a\tb");
}

#[test]
fn a_limit_keeps_every_clause() {
    let text = "limit a where args.x = to to 2_000 of args.amount per 15m by action, user else ask because 'why'";
    let StatementKind::Limit(limit) = kind(text) else { panic!() };
    assert_eq!(
        (limit.to, limit.per, limit.otherwise),
        (2000_i64.into(), Some(Duration::from_secs(900)), Verdict::Ask)
    );
    assert_eq!(limit.of.unwrap().value.to_string(), "args.amount");
    assert_eq!((limit.by.len(), &limit.by[0].value), (2, &Grouping::Action));
    assert_eq!(limit.because.unwrap(), "why");

    let StatementKind::Limit(plain) = kind("limit a to 0") else { panic!() };
    assert_eq!((plain.per, plain.otherwise), (None, Verdict::Deny));
}

#[test]
fn an_expectation_builds_its_request() {
    let text =
        r#"expect ask a.b with user = user, args.a.b = [x, 1, null], args.a.c = {"d": [true, {}]}"#;
    let StatementKind::Expect(expect) = kind(text) else { panic!() };
    let args = json!({"a": {"b": ["x", 1, null], "c": {"d": [true, {}]}}});
    assert_eq!(expect.request, json!({"action": "a.b", "user": "user", "args": args}));
}

#[test]
fn a_word_is_a_string_unless_all_of_it_is_a_number_or_a_boolean() {
    let words = "v1.2.3 ana@acme.com 007 1_ 1__0 +5 1. 1e999x true-ish android deny any args tool home.example https://a/b größe";
    for word in words.split(' ') {
        let check = test(&format!("args.x = {word}")).check;
        assert!(matches!(check, Check::Equals(Literal::String(text)) if text == word), "{word}");
    }
    assert!(matches!(test("args.x == TRUE").check, Check::Equals(Literal::Bool(true))));
}

#[test]
fn operators_carry_their_negation_and_quantifier() {
    let negated = test("ALL roles NOT IN $claims.groups");
    assert!(negated.negated && negated.quantifier == Quantifier::All);
    assert!(matches!(negated.check, Check::Relates(Relation::In, _)));
    assert!(test("user!=ana").negated);
    for (sign, order) in
        [("<", Order::Less), ("<=", Order::AtMost), (">", Order::Greater), (">=", Order::AtLeast)]
    {
        assert!(
            matches!(test(&format!("args.n{sign}-1")).check, Check::Compare(found, _) if found == order)
        );
    }
}

#[test]
fn a_let_may_follow_its_use_and_hold_keywords() {
    let test = only_test(
        rules("allow a where args.x in $modes\nlet modes = [\n allow,\n deny # last\n]").remove(0),
    );
    assert_eq!(test.binding.unwrap(), "modes");
    assert!(matches!(test.check, Check::In(items) if items.len() == 2));
}

#[test]
fn a_keyword_first_on_a_line_starts_a_statement() {
    assert_eq!(rules("allow a,\n  deny.b\n    deny c").len(), 2);
    assert_eq!(codes("allow a,\n  deny b"), ["syntax"]);
}

#[test]
fn a_file_may_hold_no_statement() {
    for text in ["", "\u{FEFF}", " \n# nothing"] {
        assert!(document(text).statements.is_empty());
    }
}
