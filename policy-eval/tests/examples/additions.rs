//! Edges of `args.*` and `ignoring case` that generated requests do not reach.

use policy_eval::{Fields, Request, Value, Verdict};
use serde_json::json;

use crate::support::{compile, verdict};

#[test]
fn a_long_integer_is_seen_as_digits() {
    let policy = compile(&["allow a\ndeny a where any args.* matches '^123456789012345[0-9]{8}$'"]);
    let decision = policy.decide_json(r#"{"action":"a","args":{"x":[12345678901234567890123]}}"#);
    assert_eq!(decision.unwrap().verdict(), Verdict::Deny);
}

#[test]
fn an_object_that_does_not_list_its_keys_is_unsure() {
    struct Note(Option<Vec<&'static str>>);
    impl Fields for Note {
        fn field(&self, _: &str) -> Value<'_> {
            "harmless".into()
        }
        fn field_names(&self) -> Option<Vec<&str>> {
            self.0.clone()
        }
    }
    let policy = compile(&["allow a\ndeny a where any args.* like \"*KEY*\""]);
    let decide = |note| policy.decide(&Request::new("a").args(Value::object(&note))).verdict();
    assert_eq!(
        (decide(Note(None)), decide(Note(Some(vec!["text"])))),
        (Verdict::Deny, Verdict::Allow)
    );
}

#[test]
fn long_lists_ignore_case_as_short_ones_do() {
    let policy = compile(&[
        "default ask\nallow a where args.x in $context.l ignoring case\ndeny a where all args.x not in $context.l ignoring case",
    ]);
    let known: Vec<_> = (0..200).map(|n| format!("s{n}")).collect();
    for (last, expected) in
        [("S7", Verdict::Allow), ("\u{17F}7", Verdict::Ask), ("t", Verdict::Ask)]
    {
        let given: Vec<_> =
            known.iter().map(|it| it.to_uppercase()).chain([last.to_owned()]).collect();
        let call = json!({"action": "a", "args": {"x": given}, "context": {"l": known}});
        assert_eq!(verdict(&policy, &call), expected, "{last}");
    }
}
