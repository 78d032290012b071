//! Any line is split within its bounds, and gets the strictest verdict of its steps.

#![no_main]

use std::sync::LazyLock;

use policy_eval::{Policy, Request};

static POLICIES: LazyLock<[Policy; 2]> = LazyLock::new(|| {
    [
        include_str!("../../tests/cases/shell.policy"),
        include_str!("../../policy-cli/src/commands/starter.policy"),
    ]
    .map(|text| Policy::compile("case", text).unwrap())
});

libfuzzer_sys::fuzz_target!(|line: &str| {
    let call = Request::new("shell.run").cwd("/app").home("/home/ana").command(line);
    let policy = &POLICIES[line.len() % 2];
    let (decision, steps) = (policy.decide(&call), policy.steps(&call));
    assert!(steps.iter().any(|step| !step.is_guess()) && steps.len() <= 10_005);
    let verdicts = || steps.iter().map(|step| step.decision().verdict());
    assert_eq!(Some(decision.verdict()), verdicts().max());
    assert_eq!(decision.step(), verdicts().position(|it| it == decision.verdict()));
    assert!(steps.iter().all(|step| !step.to_string().contains(char::is_control)));
    // As a pattern, it compiles or is refused.
    let _ = Policy::compile("pattern", &format!("allow a where runs {}", policy_eval::quote(line)))
        .map(|policy| policy.decide(&call).verdict());
});
