//! `gavel eval` on one call.

use serde_json::json;

use super::{POLICY, Run, Sandbox};

fn eval(arguments: &str) -> Run {
    Sandbox::with_policy(POLICY).run(&format!("eval -p a.policy {arguments}"))
}

#[test]
fn every_verdict_exits_zero() {
    eval("git.log").assert_prints(0, "allow\n  rule    a.policy:1: allow git.*\n");
    eval("git.commit scope=write")
        .assert_prints(0, "ask\n  rule    a.policy:2: ask git.commit where scope=write\n");
    eval("other").assert_prints(0, "deny\n  rule    none: what no rule grants is denied\n");
}

#[test]
fn a_reason_is_shown() {
    let run = eval("git.push args.force=true");
    assert!(run.stdout.ends_with("\n  reason  history is shared\n"), "{run:#?}");
}

#[test]
fn json_has_the_documented_shape() {
    eval("git.commit scope=write --format json").assert_prints(
        0,
        concat!(
            r#"{"verdict":"ask","unsure":false,"rule":{"file":"a.policy","line":2,"#,
            r#""text":"ask git.commit where scope=write"},"reason":null}"#,
            "\n"
        ),
    );
    assert_eq!(
        eval("other --format json").json_lines(),
        [json!({"verdict": "deny", "unsure": false, "rule": null, "reason": null})]
    );
}

#[test]
fn a_value_is_json_or_else_a_string() {
    let sandbox = Sandbox::with_policy("allow a where args.n = 5\nallow b where args.s = \"x=y\"");
    for (call, verdict) in [
        ("a args.n=5", "allow"),
        ("a args.n=[5,5.0]", "allow"),
        (r#"a args.n="5""#, "deny"),
        ("b args.s=x=y", "allow"),
    ] {
        let run = sandbox.run(&format!("eval -p a.policy {call}"));
        assert_eq!(run.stdout.lines().next(), Some(verdict), "{call}");
    }
}

#[test]
fn an_unsure_decision_names_the_attribute_and_limits_are_listed() {
    eval("refund").assert_prints(
        0,
        "ask
  rule    a.policy:5: ask refund where args.amount > 50 via finance
  unsure  args.amount is missing
  via     finance
  limit   a.policy:6: limit refund to 9 per day (not counted here)
",
    );
    let decision = &eval("refund args.amount=lots --format json").json_lines()[0];
    assert_eq!(decision["unsure"], true);
    assert_eq!(decision["doubts"][0]["attribute"], "args.amount");
    assert_eq!(decision["channels"], json!(["finance"]));
    assert_eq!(decision["limits"][0]["line"], 6);
}

#[test]
fn a_denial_by_default_says_why_an_allow_was_unsure() {
    let run = Sandbox::with_policy("allow a where args.n < 5").run("eval -p a.policy a args.n=x");
    assert!(run.stdout.ends_with("  unsure  args.n is a string, not a number\n"), "{run:#?}");
}

#[test]
fn explain_shows_each_covering_rule_and_test() {
    eval("git.commit --explain").assert_prints(
        0,
        "ask
  rule    a.policy:2: ask git.commit where scope=write
  unsure  scope is missing

  Statements that cover this action (* fired):
  * true   a.policy:1: allow git.*
  * unsure a.policy:2: ask git.commit where scope=write
           unsure scope=write (scope is missing)
",
    );
    let decision = &eval("git.commit scope=read --explain --format json").json_lines()[0];
    assert_eq!(decision["verdict"], "allow");
    assert_eq!(decision["rules"][1]["rule"]["line"], 2);
    assert_eq!(decision["rules"][1]["fired"], false);
    assert_eq!(decision["rules"][1]["tests"][0]["truth"], "false");
}

#[test]
fn a_layer_can_only_narrow() {
    let sandbox = Sandbox::with_policy(POLICY).file("b.policy", "default allow\ndeny git.log");
    for (action, verdict) in [("git.log", "deny"), ("git.show", "allow"), ("other", "deny")] {
        let run = sandbox.run(&format!("eval -p a.policy -p b.policy {action}"));
        assert_eq!(run.stdout.lines().next(), Some(verdict), "{action}");
    }
}

#[test]
fn a_slip_in_the_call_decides_nothing() {
    eval("refund amount=5").assert_refused("args.amount");
    eval("refund scope").assert_refused("scope");
    eval("").assert_refused("ACTION");
    eval("git.log --requests -").assert_refused("cannot be used with");
    eval("git.log --format yaml").assert_refused("yaml");
    Sandbox::new().run("eval git.log").assert_refused("--policy");
}
