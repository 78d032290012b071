//! `gavel suggest`.

use std::collections::BTreeMap;
use std::iter::repeat_with;

use policy_eval::{Policy, Request, Verdict};
use serde_json::{Value, json};

use super::Sandbox;

fn call(action: &str, read_only: bool) -> Value {
    json!({"action": action, "tool": {"read_only": read_only}})
}

fn verdict(policy: &Policy, action: &str) -> Verdict {
    policy.decide(&Request::new(action)).verdict()
}

fn statements(policy: &str) -> Vec<&str> {
    let is_rule = |line: &&str| !line.starts_with('#') && !line.starts_with("expect ");
    policy.lines().filter(|line| !line.is_empty()).filter(is_rule).collect()
}

#[test]
fn reads_are_allowed_and_the_rest_are_asked_for_with_evidence() {
    let read = json!({"action": "fs.read", "scope": "read", "user": "a", "args": {"head": 4242}});
    let calls = [
        read.clone(),
        read,
        call("fs.write", false),
        call("fs.mixed", true),
        call("fs.mixed", false),
        call("fs.resources/read", true),
        json!({"action": "Where"}),
        json!({"action": "//a"}),
    ];
    let policy = Sandbox::new().observe("", calls).output("suggest");
    let expected = [
        "default deny",
        "allow fs.read",
        "allow fs.resources/read",
        "ask \"//a\"",
        "ask \"Where\"",
        "ask fs.mixed",
        "ask fs.write",
    ];
    assert_eq!(statements(&policy), expected);
    for evidence in ["# 2 calls by 1 user, ", "# with args.head\nallow fs.read\n", "every resource"]
    {
        assert!(policy.contains(evidence), "{policy}");
    }
    assert!(!policy.contains("4242"), "{policy}");
}

#[test]
fn an_action_that_no_rule_can_name_stays_denied_and_is_warned_of() {
    let long = "a".repeat(100_000);
    for (action, why) in [
        ("fs.*", "would match other actions"),
        ("", "an empty action"),
        (&long, "only the start of its name"),
    ] {
        let run = Sandbox::new().observe("", [call(action, false)]).run("suggest");
        assert_eq!((run.status, statements(&run.stdout)), (0, vec!["default deny"]));
        assert!(run.stdout.contains("# WARNING") && run.stdout.contains(why), "{run:#?}");
        assert!(run.stderr.starts_with("warning: ") && run.stderr.contains(why), "{run:#?}");
    }
}

#[test]
fn the_warning_counts_the_actions_that_were_cut() {
    let actions: Vec<_> = (0..6000).map(|number| format!("a{number}")).collect();
    let calls = actions.iter().map(|action| call(action, true));
    let run = Sandbox::new().observe("", calls).run("suggest");
    let policy = Policy::compile("suggested", &run.stdout).unwrap();
    let denied = actions.iter().filter(|it| verdict(&policy, it) == Verdict::Deny).count();
    let warning = format!("up to {denied} observed calls of actions that were cut");
    for output in [&run.stdout, &run.stderr] {
        assert!(output.replace(',', "").contains(&warning), "{warning} is not in {output}");
    }
}

#[test]
fn any_names_give_a_policy_that_grants_exactly_what_was_used() {
    const PIECES: &str = "and~OR~Not~where~unless~except~via~because~allow~default~let~for~true~\
        null~user~args~a~7~1e9~.~-~_~:~/~//~@~+~*~#~\"~'~\\~,~$~=~[~(~ ~\t~\n~\r~\0~\u{1b}~\u{a0}~\
        \u{202e}~\u{feff}~\u{fe0f}~\u{e0041}~é~ſ~日~😀~“~&&";
    let pieces: Vec<_> = PIECES.split('~').collect();
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut name = || -> String {
            (0..random.usize(1..4)).map(|_| *random.choice(&pieces).unwrap()).collect()
        };
        let used: BTreeMap<_, _> = repeat_with(&mut name).zip(0..150).collect();
        let calls = used.iter().map(|(action, place)| call(action, place % 2 == 0));
        let run = Sandbox::new().observe("", calls).run("suggest");
        assert_eq!(run.status, 0, "seed {seed}: {}", run.stderr);
        let policy = Policy::compile("suggested", &run.stdout).unwrap();
        for action in used.keys().cloned().chain(repeat_with(name).take(300)) {
            let expected = match used.get(&action).filter(|_| !action.contains('*')) {
                Some(place) if place % 2 == 0 => Verdict::Allow,
                Some(_) => Verdict::Ask,
                None => Verdict::Deny,
            };
            assert_eq!(verdict(&policy, &action), expected, "seed {seed}: {action:?}");
        }
        let wildcards = used.keys().filter(|action| action.contains('*')).count();
        assert_eq!(run.stderr.lines().count(), wildcards, "seed {seed}");
    }
}
