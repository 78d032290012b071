//! `ATTR=VALUE` words.

use policy_lang::request_from_assignments;
use serde_json::json;

#[test]
fn a_value_is_json_a_list_or_else_a_string() {
    let words = [
        "user=ana b",
        "args.n=5",
        r#"args."a=b"="5""#,
        "args.e=",
        "args.t=TRUE",
        "args.o={\"k\":\n[null]}",
        "args.l=[a, 'b c',]",
    ];
    let args =
        json!({"n": 5, "a=b": "5", "e": "", "t": "TRUE", "o": {"k": [null]}, "l": ["a", "b c"]});
    assert_eq!(
        request_from_assignments("a", &words),
        Ok(json!({"action": "a", "user": "ana b", "args": args}))
    );
}

#[test]
fn bad_words_name_their_cause() {
    let nested = |levels| format!("args.a={}{}", "[".repeat(levels), "]".repeat(levels));
    for (word, cause) in [
        ("user", "ATTRIBUTE=VALUE"),
        ("amount=5", "`args.amount`"),
        ("scope=write", "already set"),
        (r#"args.a={"k":1,"\u006b":2}"#, "repeated"),
        ("args.a=[a", "starts like a list"),
        ("args.a={k: 1}", "starts like a list"),
        ("args.a=[a] b", "starts like a list"),
        ("args.a=[$b]", "not a name"),
        (&format!("args.a={}a", "[".repeat(100_000)), "starts like a list"),
        ("args.a=1e999", "out of range"),
        (&nested(99), "100 levels"),
        (&nested(100_000), "recursion limit"),
    ] {
        let error = request_from_assignments("a", &["scope=read", word]).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
