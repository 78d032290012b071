//! The patterns after `runs`.

use policy_shell::{Kind, Match, Pattern};

use crate::steps;

#[test]
fn a_pattern_is_read_with_the_table() {
    let rows: [(&str, [&[&str]; 3]); 14] = [
        (
            "git push --force",
            [
                &["git push origin main -f", "git push -uf", "git push -f $B"],
                &["git push origin $B", "git push --forc", "git push --new -f", "$GIT"],
                &[
                    "git push --force-with-lease",
                    "git push -o -f",
                    "git push -- -f",
                    "git log $B",
                    "echo git push --force",
                ],
            ],
        ),
        (
            "git push",
            [
                &["git -C sub push", "git push"],
                &["/usr/bin/git push", "GIT push", "./git push"],
                &["git stash push", "git", "gitk push"],
            ],
        ),
        (
            "rm -rf /",
            [
                &["rm --force -R /", "rm / -fr"],
                &["rm -rf build /", "rm -rf $D", "rm -rf //", "rm $F /"],
                &["rm -r /", "rm -rf build"],
            ],
        ),
        (
            "rm -rf",
            [
                &["rm -r a -f"],
                &["rm *", "rm \"$a\""],
                &["rm *.o", "rm ./*", "rm -- *", "rm \"a/$b\""],
            ],
        ),
        (
            "curl -X POST",
            [
                &["curl -s -X POST u", "curl -XPOST u", "curl --request POST u"],
                &["curl $FLAGS u", "curl -X \"$M\" u"],
                &["curl -X GET u", "curl u -H \"$H\""],
            ],
        ),
        (
            "tool deploy",
            [
                &["tool deploy prod"],
                &["tool --env prod deploy", "tool $A"],
                &["tool status", "tool"],
            ],
        ),
        (
            "tool -rf",
            [&["tool -rf a"], &["tool a -rf", "tool -f -r", "tool -xrf"], &["tool -r", "tool rf"]],
        ),
        (
            "tool --env prod",
            [&["tool --env prod a"], &["tool --env=prod", "tool --en prod"], &["tool --env dev"]],
        ),
        (
            "npm run test*",
            [
                &["npm run test:unit", "npm --prefix a run test"],
                &["npm run $T"],
                &["npm run build", "npm test"],
            ],
        ),
        (
            "rm -r ~",
            [&["rm -r /home/ana", "rm -r $HOME"], &["rm -r ~/", "rm -r /home/*"], &["rm -r '~'"]],
        ),
        ("./bin/*", [&["./bin/a b"], &["./bin/../../a", "bin/a"], &[]]),
        (
            "python3 -m pytest",
            [
                &["python3 -u -m pytest a"],
                &["python3 -m \"$M\""],
                &["python3 a.py -m pytest", "python3 -m pip"],
            ],
        ),
        (
            "kubectl delete",
            [&["kubectl -n a delete pod"], &["kubectl --new a delete"], &["kubectl -n delete get"]],
        ),
        ("find -delete", [&["find . -name a -delete"], &["find . $A"], &["find . -name -delete"]]),
    ];
    let mut wrong = Vec::new();
    for (text, commands) in rows {
        let pattern = Pattern::parse(text).unwrap();
        for (wanted, lines) in [Match::Yes, Match::Maybe, Match::No].into_iter().zip(commands) {
            for line in lines {
                let step = steps(line).into_iter().find(|step| step.kind == Kind::Run).unwrap();
                let got = pattern.test(&step.command, Some("/home/ana"));
                wrong.extend((got != wanted).then(|| format!("{text} on {line}: {got:?}")));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_pattern_is_one_simple_command() {
    let bad = [
        "", " ", "a | b", "a; b", "a && b", "a &", "a > b", "a $b", "a `b`", "(a)", "a 'b",
        "a # b", "A=1 b", "a\nb", "a <(b)",
    ];
    assert_eq!(
        bad.into_iter().filter(|it| Pattern::parse(it).is_ok()).collect::<Vec<_>>(),
        [""; 0]
    );
    for good in ["[", "time", "echo 'a | b'", "dd of=*", "find -exec a {} \\;"] {
        assert!(Pattern::parse(good).is_ok(), "{good}");
    }
}

#[test]
fn braces_in_a_pattern_are_refused_unless_quoted() {
    let parse = policy_shell::Pattern::parse;
    assert!(parse("git {push,pull}").unwrap_err().contains("braces"));
    assert!(parse("awk '{a,b}'").is_ok() && parse("find -exec rm {}").is_ok());
}
