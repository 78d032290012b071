//! What the number of rules on one action adds to each part of a call's road.

use std::convert::Infallible;
use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use policy_eval::{JsonRequest, Verdict};
use policy_guard::{Caller, Channel, Guard, Invocation, Policy, RunError, Status, Store};
use serde_json::json;

const SIZES: [usize; 2] = [10, 10_000];
const CALLS: usize = 1_000;
const VERDICTS: [Verdict; 3] = [Verdict::Allow, Verdict::Ask, Verdict::Deny];

/// Each kind of call, its user among those that the rules name, its amount, and its verdict.
const KINDS: [(&str, usize, Option<u32>, Verdict); 5] = [
    ("allowed", 0, Some(5), Verdict::Allow),
    ("asked", 1, Some(5), Verdict::Ask),
    ("denied by a rule", 2, Some(5), Verdict::Deny),
    ("denied by default", 0, Some(5_000_000), Verdict::Deny),
    ("denied in doubt", 0, None, Verdict::Deny),
];

/// A rule and a limit for each user.
fn policy(size: usize) -> Policy {
    let statements = (0..size).zip(VERDICTS.iter().cycle()).map(|(user, verdict)| {
        let selector = format!("pay where user = u{user}");
        let bound = 100 + user;
        format!("{verdict} {selector} and args.amount < {bound}\nlimit {selector} to 1000000\n")
    });
    let builder = Policy::builder().layer("pay.policy", &statements.collect::<String>());
    builder.host_enforces_limits().build().expect("a policy")
}

pub(crate) fn print_ratios() {
    println!("\nroad       call               10 rules, µs  10,000 rules, µs  ratio");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.expect("a runtime");
    let guards = SIZES.map(|size| {
        let builder = Guard::builder(policy(size)).store(Store::memory());
        builder.channel(Channel::new("default").users(["boss"])).build().expect("a guard")
    });
    for (kind, user, amount, verdict) in KINDS {
        let (user, args) = (format!("u{user}"), json!({"amount": amount}));
        let line = json!({"action": "pay", "user": user, "args": args}).to_string();
        let caller = Arc::new(Caller::new().user(user));
        let call = || Invocation::new("pay").args(args.clone()).caller(Arc::clone(&caller));

        compare("eval line", kind, &guards, |guard| evaluate(&guard.policy(), &line, verdict));
        compare("could_run", kind, &guards, |guard| {
            black_box(guard.could_run(&call()));
        });
        compare("guard", kind, &guards, |guard| {
            let result = runtime.block_on(guard.run(call(), async |_| Ok::<_, Infallible>(())));
            let given = match result {
                Ok(()) => Verdict::Allow,
                Err(RunError::Refused(it)) if it.status() == Status::Pending => Verdict::Ask,
                Err(_) => Verdict::Deny,
            };
            assert_eq!(given, verdict);
        });
    }
}

/// What `gavel eval --requests` does for a line.
fn evaluate(policy: &Policy, line: &str, verdict: Verdict) {
    let call = JsonRequest::parse(line).expect("a request");
    let decision = policy.decide(&call);
    assert_eq!(decision.verdict(), verdict);
    let ruling = (decision, policy.doubts(&call), policy.channels(&call), policy.limits(&call));
    black_box(serde_json::to_string(&ruling).expect("JSON"));
}

/// The sizes take turns, call by call, so that load falls on both alike.
fn compare(road: &str, kind: &str, guards: &[Guard; 2], run: impl Fn(&Guard)) {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..CALLS {
        for (guard, times) in guards.iter().zip(&mut times) {
            let start = Instant::now();
            run(guard);
            times.push(start.elapsed());
        }
    }
    let [small, large] =
        times.map(|mut it| it.select_nth_unstable(CALLS / 2).1.as_secs_f64() * 1e6);
    println!("{road:<10} {kind:<18} {small:>12.2} {large:>17.2} {:>6.2}", large / small);
}
