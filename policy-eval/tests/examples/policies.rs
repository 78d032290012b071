//! Building a policy, and what it reports.

use policy_eval::Verdict::{Allow, Ask, Deny};
use policy_eval::{Decision, Policy, Request};
use serde_json::json;

use crate::support::compile;

const LIMITED: &str = "allow a\nlimit a where args.kind = paid to 5 per day";

#[test]
fn a_limit_is_refused_unless_the_host_enforces_it() {
    let error = Policy::compile("a.policy", LIMITED).unwrap_err();
    let [diagnostic] = error.diagnostics() else { panic!("{error}") };
    assert_eq!((diagnostic.file(), diagnostic.line()), ("a.policy", 2));
    assert!(diagnostic.message().contains("limit"), "{error}");

    let layers = Policy::builder().layer("a.policy", "allow a").layer("b.policy", LIMITED);
    assert_eq!(layers.build().unwrap_err().diagnostics()[0].file(), "b.policy");
}

#[test]
fn a_limit_applies_when_true_or_unsure_and_changes_no_verdict() {
    let policy = compile(&[LIMITED]);
    for (kind, applying) in [(json!("paid"), 1), (json!(7), 1), (json!("free"), 0)] {
        let args = json!({ "kind": kind });
        let call = Request::new("a").args(&args);
        assert_eq!((policy.decide(&call).verdict(), policy.limits(&call).len()), (Allow, applying));
    }
}

#[test]
fn errors_in_every_layer_are_reported_together() {
    let layers = Policy::builder().layer("a.policy", "permit a").layer("b.policy", "\nforbid a");
    let error = layers.layer("c.policy", "allow a").build().unwrap_err();
    let places: Vec<_> = error.diagnostics().iter().map(|it| (it.file(), it.line())).collect();
    assert_eq!(places, [("a.policy", 1), ("b.policy", 2)]);
}

#[test]
fn no_layer_and_an_empty_layer_deny_everything() {
    let call = Request::new("a");
    let nothing = json!({"verdict": "deny", "unsure": false, "rule": null, "reason": null});
    for layers in [&[][..], &[""], &["allow a", "# nothing"]] {
        let policy = compile(layers);
        assert_eq!(json!(policy.decide(&call)), nothing, "{layers:?}");
        assert!(!policy.could_run(&call));
    }
}

#[test]
fn a_decision_serializes_with_its_rule_and_reason() {
    let policy =
        compile(&["default allow\nask a where scope=write # why\n  because \"it writes\""]);
    let text = "ask a where scope=write because \"it writes\"";
    let rule = json!({"file": "0.policy", "line": 2, "text": text});
    let expected = json!({"verdict": "ask", "unsure": true, "rule": rule, "reason": "it writes"});
    assert_eq!(json!(policy.decide(&Request::new("a"))), expected);
}

#[test]
fn each_channel_of_each_layer_must_approve_once() {
    let policy =
        compile(&["ask a via ops\nask * via legal\ndeny b", "ask a via ops", "default ask"]);
    let mut channels = policy.channels(&Request::new("a"));
    channels.sort_unstable();
    assert_eq!(channels, ["default", "legal", "ops"]);
    assert!(policy.channels(&Request::new("b")).is_empty());
}

#[test]
fn threads_share_one_policy() {
    fn shareable<T: Send + Sync>() {}
    shareable::<Policy>();
    shareable::<Decision<'_>>();

    let policy = compile(&["allow a where user matches '^a'\nask a where user like 'b*'"]);
    std::thread::scope(|scope| {
        for (user, verdict) in [("ana", Allow), ("bo", Ask), ("cy", Deny)] {
            let policy = &policy;
            scope.spawn(move || {
                for _ in 0..1000 {
                    assert_eq!(policy.decide(&Request::new("a").user(user)).verdict(), verdict);
                }
            });
        }
    });
}
