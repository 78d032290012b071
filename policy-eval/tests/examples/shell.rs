//! Calls with `command`.

use policy_eval::Verdict::{self, Allow, Ask, Deny};
use policy_eval::tooling::{Catalogs, check, diff};
use policy_eval::{Policy, Request};

use crate::support::compile;

fn call(line: &str) -> Request<'_> {
    Request::new("shell.run").cwd("/app").home("/home/ana").command(line)
}

#[track_caller]
fn assert_verdicts(policy: &str, cases: &[(&str, Verdict)]) {
    let policy = compile(&[policy]);
    let got = cases.iter().map(|&(line, _)| (line, policy.decide(&call(line)).verdict()));
    assert_eq!(got.collect::<Vec<_>>(), cases);
}

fn ban(pattern: &str) -> String {
    format!("default allow\ndeny file.* where args.path under {pattern:?} if unsure ask")
}

#[test]
fn a_glob_is_sure_only_if_every_name_gives_the_same_answer() {
    assert_verdicts(
        &ban("**/.env"),
        &[
            ("cat *", Allow),
            ("cat */*.env", Allow),
            ("cat .*", Ask),
            ("cat .E[N]V", Ask),
            ("cat */.env", Deny),
        ],
    );
    assert_verdicts(
        &ban("**/*.pem"),
        &[("cat *.rs", Allow), ("cat a*", Ask), ("cat a*.pem", Deny), ("cat *.pe?", Ask)],
    );
    assert_verdicts(
        &ban("~/keys"),
        &[
            ("cat /h*/ana/keys", Ask),
            ("cat ~/keys/*", Deny),
            ("cat ~/a*", Allow),
            ("cat /home/*", Allow),
        ],
    );
    assert_verdicts(
        &ban("./a/key"),
        &[
            ("find . -name 'k*' -exec cat {} +", Ask),
            ("find . -name b -exec cat {} +", Allow),
            ("find a/key -name b | xargs cat", Deny),
        ],
    );
    assert_verdicts(&ban("**/.env"), &[("find . -name '*v' -exec cat {} +", Ask)]);
    assert_verdicts(
        "default allow\ndeny file.read where args.path = \"/a\" if unsure ask",
        &[("cat b*", Ask), ("cat /a", Deny)],
    );
    assert_verdicts(
        "allow shell.run\nallow file.read where args.path under $cwd",
        &[("cat a/*", Allow), ("cat ../*", Deny)],
    );
}

#[test]
fn removing_a_directory_is_unsure_against_a_pattern_below_it() {
    assert_verdicts(
        &ban("./a/key"),
        &[
            ("rm -r a", Ask),
            ("mv /app /b", Ask),
            ("rm -r b", Allow),
            ("rm a", Allow),
            ("ls a", Allow),
        ],
    );
    assert_verdicts(&ban("**/key"), &[("rm -r a", Allow)]);
    assert_verdicts(
        "allow shell.run\nallow file.write where args.path = \"/app/a\"",
        &[("rm -r a", Allow)],
    );
}

#[test]
fn a_guess_needs_no_grant_and_counts_only_where_a_rule_catches_it() {
    assert_verdicts(
        "allow shell.run
         deny file.* where args.path under \"**/.env\"
         deny file.* where context.missing = 1
         ask web.fetch where args.url at example.com if allowed",
        &[
            ("tool build /etc/a $B 'a\\b'", Allow),
            ("tool -c.env", Deny),
            ("tool @.ENV", Deny),
            ("tool .e*", Deny),
            ("tool --to=https://example.com/a", Ask),
            ("tool https://example.org", Allow),
        ],
    );
}

#[test]
fn a_line_starts_in_its_workdir_and_cwd_stays() {
    let policy = compile(&["allow shell.run\nallow file.read where args.path under \".\""]);
    let verdict = |call: Request<'_>| policy.decide(&call).verdict();
    let from = |workdir| verdict(call("cat ../a").workdir(workdir));
    assert_eq!(
        ["src", "/app/src", "/etc/b", "", "~/b"].map(from),
        [Allow, Allow, Deny, Deny, Deny]
    );
    assert_eq!(verdict(call("cat a").workdir(1)), Deny);
    assert_eq!(verdict(Request::new("shell.run").command("cat a")), Deny);
}

#[test]
fn a_command_that_is_no_string_is_unknown() {
    let policy = compile(&["default allow\ndeny * where runs sudo"]);
    let steps = policy.steps(&Request::new("shell.run").command(&["ls"]));
    assert_eq!(Vec::from_iter(steps.iter().map(|it| it.decision().verdict())), [Deny; 5]);
}

#[test]
fn every_layer_and_every_channel_of_every_step_counts() {
    let layers = [
        "default allow\nask shell.run where runs make via build",
        "default allow\nask file.write where args.path under \"/etc\" via ops\ndeny env.set",
    ];
    let policy = compile(&layers);
    assert_eq!(policy.channels(&call("ls; make; tool /etc/a")), ["build", "ops"]);
    assert_eq!(policy.decide(&call("ls; make; >/etc/a")).step(), Some(2));
    assert_eq!(policy.channels(&call("A=1 make")), [""; 0]);
}

#[test]
fn a_line_is_charged_once_in_each_total() {
    let policy = compile(&[
        "default allow\nlimit shell.run to 5\nlimit file.write to 5 by args.path\nlimit web.fetch to 1",
    ]);
    let charges = policy.charges(&call("touch a b; touch a; tool https://example.com"));
    let groups =
        charges.iter().map(|it| (it.rule().line(), it.groups(str::to_owned).concat().concat()));
    assert_eq!(
        Vec::from_iter(groups),
        [(2, String::new()), (3, "\"/app/a\"".into()), (3, "\"/app/b\"".into())]
    );
    assert_eq!(policy.limits(&call("touch a b")).len(), 2);
}

#[test]
fn a_doubt_holds_no_text_of_the_line() {
    let policy = compile(&[
        "default allow\ndeny shell.run where runs \"git push -f\"\ndeny file.* where args.path under \"**/.env\"",
    ]);
    let doubts = |line| Vec::from_iter(policy.doubts(&call(line)).iter().map(ToString::to_string));
    assert_eq!(doubts("git push origin a$B"), ["command has a word that is not known"]);
    assert_eq!(doubts("cat $B"), ["args.path is not known"]);
    assert_eq!(
        doubts("cat .e*"),
        ["args.path is a glob, and its names may not all pass or all fail"]
    );
}

#[test]
fn a_bad_pattern_is_an_error_at_its_own_place() {
    let error =
        Policy::compile("a.policy", "let a = [ls, \"a | b\"]\nallow x where runs $a or runs [$a]")
            .unwrap_err();
    let [only] = error.diagnostics() else { panic!("{error}") };
    assert_eq!((only.code(), only.line(), only.column()), ("bad-command", 1, 14));
}

#[test]
fn the_new_attributes_stay_free_as_names_and_as_text() {
    let policy = compile(&[
        "let workdir = a\nallow x where args.a = $workdir and args.b in [command, runs]",
    ]);
    let args = serde_json::json!({"a": "a", "b": "command"});
    assert_eq!(policy.decide(&Request::new("x").args(&args).workdir("b")).verdict(), Allow);
}

#[test]
fn the_indexes_change_no_decision() {
    let programs = ["ls", "cat", "rm", "rm -r", "git", "git push", "git push -f", "sort", "c*"];
    let paths = [".", "./a", "./a/b", "**/b", "**/*.c", "/etc", "~", "./*/b"];
    let words = ["a", "a/b", "*.c", "a/*", "/etc/*", "~", "$X", "-r", "-f", "push", "B", "/e*"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..60 {
        let rules = std::iter::repeat_with(|| {
            let (verdict, proviso) = random
                .choice([
                    ("allow", ""),
                    ("allow", ""),
                    ("allow", ""),
                    ("ask", ""),
                    ("deny", ""),
                    ("deny", "if unsure ask"),
                ])
                .unwrap();
            let tests = [
                ("shell.run", format!("runs {:?}", random.choice(programs).unwrap())),
                ("file.*", format!("args.path under {:?}", random.choice(paths).unwrap())),
                ("file.*", format!("args.path = \"/app/{}\"", random.choice(&words[..2]).unwrap())),
            ];
            let (action, test) = random.choice(tests).unwrap();
            ["", "not not "]
                .map(|unindexed| format!("{verdict} {action} where {unindexed}{test} {proviso}\n"))
        });
        let rules: Vec<_> = rules.take(24).collect();
        let [indexed, scanned] =
            [0, 1].map(|at| compile(&[String::from_iter(rules.iter().map(|it| &*it[at]))]));
        for _ in 0..40 {
            let program =
                random.choice(["ls", "cat", "rm", "git", "/bin/cat", "tool", "$P"]).unwrap();
            let line = format!(
                "{program} {} {}",
                random.choice(words).unwrap(),
                random.choice(words).unwrap()
            );
            let outcome = |policy: &Policy| {
                let decisions = policy.steps(&call(&line)).into_iter().map(|it| it.decision());
                Vec::from_iter(
                    decisions
                        .map(|it| (it.verdict(), it.is_unsure(), it.rule().map(|it| it.line()))),
                )
            };
            assert_eq!(outcome(&indexed), outcome(&scanned), "{line}\n{rules:?}");
        }
    }
}

#[test]
fn check_knows_which_patterns_hold_others() {
    let codes = |text| {
        let findings = check("a.policy", text, &Catalogs::default());
        assert!(findings.undecided.is_empty(), "{findings:?}");
        Vec::from_iter(findings.diagnostics.iter().map(|it| (it.code(), it.line())))
    };
    assert_eq!(codes("deny x where runs git\nallow x where runs \"git log\""), [("dead-rule", 2)]);
    assert_eq!(
        codes("allow x where runs [git, ls]\nallow x where runs \"git log\""),
        [("redundant-rule", 2)]
    );
    assert_eq!(codes("allow x where runs git\ndeny x where runs \"git push -f\""), []);
}

#[test]
fn diff_gives_a_line_that_shows_each_change() {
    let base = "default ask\nallow file.read where args.path under \".\"\ndeny shell.run where runs \"git push -f\"\n";
    let with = |list| compile(&[format!("{base}allow shell.run where runs {list}")]);
    let (old, new) = (with("[cat, \"git log\"]"), with("[cat, \"git log\", ls]"));
    let found = diff(&old, &new);
    let [change] = &*found.changes else { panic!("{found:?}") };
    assert_eq!(
        (found.widens, found.undecided.len(), &change.request["command"]),
        (Some(true), 0, &"ls".into())
    );
    assert_eq!(
        [&old, &new].map(|it| it.decide_value(&change.request).unwrap().verdict()),
        [Ask, Allow]
    );
    assert_eq!(diff(&new, &old).widens, Some(false));
}

#[test]
fn diff_does_not_call_it_safe_to_drop_a_rule_that_catches_guesses() {
    let new = "allow shell.run where runs tool\n";
    let old = compile(&[format!("{new}deny file.* where args.path under \"**/.env\"")]);
    assert_eq!(diff(&old, &compile(&[new])).widens, None);
}
