use policy_eval::{JsonRequest, MAX_REQUEST_BYTES};
use policy_guard::{Caller, Channel, Guard, Hints, Invocation, RunError, Status, Verdict};
use serde_json::{Value, json};

use crate::{attempt, guard, policy};

fn pay(args: Value) -> Invocation {
    Invocation::new("pay").args(args)
}

#[tokio::test]
async fn the_handler_gets_the_decided_arguments_and_keeps_its_error() {
    let guard = guard("allow pay where args.amount <= 50");
    let args = json!({"amount": 50});
    assert_eq!(attempt(&guard, pay(args.clone())).await.unwrap(), args);
    let failed = guard.run(pay(args), async |_| Err::<(), _>("no funds")).await;
    assert!(matches!(failed, Err(RunError::Handler("no funds"))));
}

#[tokio::test]
async fn an_ask_does_not_run_and_says_so() {
    let refusal = attempt(&guard("ask pay"), pay(json!({}))).await.unwrap_err();
    assert_eq!((refusal.status(), refusal.verdict()), (Status::Pending, Some(Verdict::Ask)));
    let details = refusal.details();
    let [id, until] = ["approvalId", "expiresAt"].map(|key| details[key].as_str().unwrap());
    assert_eq!(
        refusal.message(),
        format!(
            "`pay` did not run: it needs a person's approval (`ask pay`). Tell the user that \
             approval {id} is waiting, until {until}. Once it is approved, repeat this call with \
             exactly the same arguments."
        )
    );
}

#[tokio::test]
async fn a_doubt_names_the_attribute_and_not_its_value() {
    for policy in ["allow pay where args.amount < 50", "allow pay\ndeny pay where args.amount > 50"]
    {
        let call = pay(json!({"amount": "marker"}));
        let refusal = attempt(&guard(policy), call).await.unwrap_err();
        let doubt = "args.amount is a string, not a number";
        assert_eq!(refusal.doubts().collect::<Vec<_>>(), [doubt]);
        assert_eq!(refusal.details()["doubts"], json!([doubt]));
        assert!(refusal.message().contains(doubt));
        assert!(!format!("{refusal:?}").contains("marker"));
    }
}

#[tokio::test]
async fn every_attribute_reaches_the_policy() {
    let guard = guard(
        r#"allow pay where user = u and tenant = t and agent = a and any roles = r
             and claims.c = 1 and context.x = 2 and scope = s and resource = o
             and args.here under "./" and args.there under "~/""#,
    );
    let caller = Caller::new().user("u").tenant("t").agent("a").roles(["r"]);
    let caller = caller.claims(json!({"c": 1})).context(json!({"x": 2}));
    let call = pay(json!({"here": "/c/1", "there": "/h/1"})).scope("s").resource("o");
    assert!(attempt(&guard, call.clone()).await.is_err());
    assert!(attempt(&guard, call.caller(caller.cwd("/c").home("/h"))).await.is_ok());
}

#[test]
fn hints_have_cautious_defaults() {
    let guard = guard(
        "allow plain where scope = write and tool.read_only = false and tool.destructive = true
           and tool.idempotent = false and tool.open_world = true
         allow reader where scope = read and tool.read_only = true and tool.destructive = false
           and tool.idempotent = true and tool.open_world = false",
    );
    let reader = Hints::new().read_only(true).destructive(true).idempotent(true).open_world(false);
    assert!(guard.would_allow(&Invocation::new("plain").hints(Hints::new())));
    assert!(guard.would_allow(&Invocation::new("reader").hints(reader)));
    assert!(!guard.would_allow(&Invocation::new("plain")));
}

#[test]
fn a_principal_outlasts_a_token() {
    let principal = |sub, exp| Caller::new().claims(json!({"sub": sub, "exp": exp})).principal();
    assert_eq!(principal("a", 1), principal("a", 2));
    assert_ne!(principal("a", 1), principal("b", 1));
}

#[tokio::test]
async fn a_call_that_the_host_bars_is_refused_whatever_the_policy() {
    let guard = guard("default allow");
    for (call, status) in [
        (pay(json!({})).denied("no token"), "denied"),
        (pay(json!({})).invalid("no such tool"), "invalid"),
        (pay(json!([1])), "invalid"),
    ] {
        assert!(!guard.could_run(&call));
        let refusal = attempt(&guard, call).await.unwrap_err();
        assert_eq!(refusal.details(), json!({"status": status}));
    }
}

#[tokio::test]
async fn arguments_have_the_bounds_of_a_request() {
    let guard = guard("default allow");
    for (levels, fits) in [(98, true), (99, false)] {
        let args = json!({"a": (0..levels).fold(json!(1), |inner, _| json!([inner]))});
        let text = json!({"action": "pay", "args": args}).to_string();
        assert_eq!(JsonRequest::parse(&text).is_ok(), fits);
        assert_eq!(attempt(&guard, pay(args)).await.is_ok(), fits);
    }
    let huge = pay(json!({"a": "x".repeat(MAX_REQUEST_BYTES)}));
    let refusal = attempt(&guard, huge).await.unwrap_err();
    assert!(refusal.message().contains("larger than 16 MiB"));
}

#[tokio::test]
async fn an_action_stays_one_short_line_in_the_message() {
    let call = Invocation::new(format!("a\n\u{1b}[2J{}", "b".repeat(10_000)));
    let refusal = attempt(&guard("default deny"), call).await.unwrap_err();
    assert!(refusal.message().len() < 300);
    assert!(!refusal.message().contains(char::is_control));
}

#[tokio::test]
async fn an_answer_does_not_hold_for_a_caller_who_has_changed() {
    let policy = policy("ask pay\nask pay where any roles = trainee via finance");
    let guard = Guard::builder(policy).channel(Channel::new("finance")).build().unwrap();
    let by = |roles: &[&str], cwd| Caller::new().user("ana").roles(roles.iter().copied()).cwd(cwd);
    for (later, runs) in
        [(by(&[], "/a"), true), (by(&["trainee"], "/a"), false), (by(&[], "/b"), false)]
    {
        let call = pay(json!({})).attended().caller(by(&[], "/a"));
        let run = |call| guard.run(call, async |_| Ok::<_, ()>(()));
        let Err(RunError::Question(question)) = run(call).await else { panic!("a question") };
        assert_eq!(run(question.answer(true).caller(later)).await.is_ok(), runs);
    }
}
