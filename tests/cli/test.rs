//! `gavel test`.

use super::Sandbox;

const PASSING: &str = "allow a\nexpect allow a\nexpect deny b\n";

#[test]
fn a_failure_shows_its_explanation() {
    let policy = "allow a where args.n < 5\nexpect allow a with args.n = 7\nexpect deny b";
    Sandbox::with_policy(policy).run("test a.policy").assert_prints(
        1,
        "FAIL a.policy:2: expect allow a with args.n = 7
expected allow, got deny
  rule    none: what no rule grants is denied

  Statements that cover this action (* fired):
    false  a.policy:1: allow a where args.n < 5
           false  args.n < 5

1 passed, 1 failed
",
    );
}

#[test]
fn a_folder_means_each_policy_below_it_alone_and_once() {
    let sandbox = Sandbox::new()
        .file("rules/a.policy", PASSING)
        .file("rules/team.policy/b.policy", "allow b\nexpect allow b")
        .file("rules/notes.txt", "not a policy");
    sandbox.run("test rules rules/a.policy").assert_prints(0, "3 passed, 0 failed\n");
}

#[test]
fn a_folder_without_policies_is_an_error() {
    let sandbox = Sandbox::with_policy(PASSING).file("empty/notes.txt", "");
    sandbox.run("test a.policy empty").assert_refused("no .policy file below empty");
}

#[test]
fn nothing_to_run_is_not_a_pass() {
    let run = Sandbox::with_policy("allow a").run("test a.policy");
    run.assert_prints(1, "0 passed, 0 failed: no `expect` line to run\n");
}

#[test]
fn a_broken_file_fails_the_run_and_the_others_still_run() {
    let run = Sandbox::with_policy("permit a").file("b.policy", PASSING).run("test .");
    assert_eq!((run.status, &*run.stdout), (2, "2 passed, 0 failed, 1 file not run\n"));
    assert!(run.stderr.contains("a.policy:1:1"), "{run:#?}");
}

#[test]
fn limits_that_apply_are_listed_once_and_not_counted() {
    let policy = "allow a\nlimit a to 1\nlimit b to 1\nexpect allow a\nexpect allow a";
    Sandbox::with_policy(policy).run("test a.policy").assert_prints(
        0,
        "  limit   a.policy:2: limit a to 1 (not counted here)\n2 passed, 0 failed\n",
    );
}

#[test]
fn coverage_lists_the_rules_that_never_fire_and_keeps_the_status() {
    let policy = "default deny\nallow a\ndeny a where args.n > 5\nallow a where args.n < 5\n\
        ask b\nlimit b to 1\nexpect deny a";
    // The first rule fires though outranked; an unsure deny fires, and an unsure allow does not.
    Sandbox::with_policy(policy)
        .file("b.policy", PASSING)
        .run("test --coverage a.policy b.policy")
        .assert_prints(
            0,
            "UNTESTED a.policy:4: allow a where args.n < 5
UNTESTED a.policy:5: ask b
3 of 5 rules exercised
3 passed, 0 failed
",
        );
}
