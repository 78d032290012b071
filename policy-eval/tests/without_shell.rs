//! A build without the `shell` feature.

#![cfg(all(test, not(feature = "shell")))]

use policy_eval::{Policy, Request, Verdict};

#[test]
fn runs_does_not_compile_and_a_line_is_denied() {
    let error = Policy::compile("a.policy", "allow a where runs ls").err();
    assert!(error.is_some_and(|it| it.to_string().contains("`shell` feature")));
    let verdicts = Policy::compile("a.policy", "default allow").ok().map(|policy| {
        [Request::new("a"), Request::new("a").command("ls")].map(|it| policy.decide(&it).verdict())
    });
    assert_eq!(verdicts, Some([Verdict::Allow, Verdict::Deny]));
}
