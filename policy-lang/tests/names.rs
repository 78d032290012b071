//! What names stand for, and how far they may be expanded.

use policy_lang::tree::{Operator, StatementKind};
use serde_json::json;

use crate::{codes, document};

/// Each name stands for the one before it, twice.
fn doubling(first: &str, twice: impl Fn(String) -> String, count: usize) -> String {
    let next = |n: usize| format!("let n{} = {}\n", n + 1, twice(format!("$n{n}")));
    format!("let n0 = {first}\n{}", (0..count).map(next).collect::<String>())
}

#[test]
fn names_that_multiply_are_refused_once() {
    let conditions = |count| doubling("(user = a)", |it| format!("({it} or {it})"), count);
    assert_eq!(codes(&conditions(40)), ["too-large"]);
    assert_eq!(codes(&doubling("[a]", |it| format!("[{it}, {it}]"), 40)), ["too-large"]);
    let used = |times| conditions(17) + &"deny a where $n17\n".repeat(times);
    assert_eq!((codes(&used(7)), codes(&used(9))), (vec![], vec!["too-large"]));
}

#[test]
fn a_named_condition_is_one_level_and_a_long_chain_needs_no_stack() {
    let nested = |count: usize| {
        doubling("(user = a)", |it| format!("({it})"), count) + &format!("deny a where $n{count}")
    };
    assert_eq!((codes(&nested(63)), codes(&nested(64))), (vec![], vec!["too-deep"]));
    let backwards: String = (0..20_000).map(|n| format!("let n{n} = $n{}\n", n + 1)).collect();
    assert_eq!(codes(&format!("{backwards}let n20000 = a\ndeny a where user = $n0")), [""; 0]);
    assert_eq!(codes(&format!("{backwards}let n20000 = $n0")), ["bad-name"]);
}

#[test]
fn what_follows_a_part_of_a_request_overrides_it() {
    let text = r#"
        let base = {"user": "ana", "args.a.b": 1, "args.n": 1, "args.\"x y\"": 2}
        let more = {"args.n": [3]}
        let team = [bo, cy]
        expect allow a with $base, $more, args.a = 5, roles = [$team, di], args.t = $team"#;
    let Some(StatementKind::Expect(expect)) = document(text).statements.pop().map(|it| it.kind)
    else {
        panic!()
    };
    let args = json!({"a": 5, "n": [3], "x y": 2, "t": ["bo", "cy"]});
    assert_eq!(
        expect.request,
        json!({"action": "a", "user": "ana", "roles": ["bo", "cy", "di"], "args": args})
    );
}

#[test]
fn the_new_words_and_look_alikes_keep_their_meaning() {
    let text = r#"
        let texts = ["args.a", args.a/b]
        let if = if
        ask if, count where args."*" in $texts or args.ignoring = case or args.x = "{user}" if allowed via unsure"#;
    assert_eq!(codes(text), ["ambiguous-word"]);
    assert_eq!(codes(&text.replace("let if = if", "")), [""; 0]);
}

#[test]
fn both_grammars_have_the_tables_operators() {
    let textmate = include_str!("../../grammar/gavel.tmLanguage.json");
    assert!(
        textmate.contains(&format!("(?i:{})", Operator::words().collect::<Vec<_>>().join("|")))
    );
    for spelling in Operator::spellings() {
        assert!(
            !codes(&format!("deny a where user {spelling} 1")).contains(&"syntax"),
            "{spelling}"
        );
    }
}
