//! What bash's own syntax comes to.

use policy_shell::Kind;

use crate::{check, check_has, check_unknown, steps};

#[test]
fn data_is_not_taken_for_commands() {
    check(&[
        ("echo 'sudo ls; $(rm x)' \"rm -rf / \\$(id) \\`id\\`\"", "run echo"),
        ("echo a\\;rm \\$\\(id\\) \\> x", "run echo"),
        ("echo $'$(id)\\n\\'; rm x'", "run echo"),
        ("echo a # ; rm x $(id) 'open", "run echo"),
        ("echo a#b ${#x} $#", "run echo"),
        ("echo ${x:-'$(id)'} \"${y:-a;rm}\"", "run echo"),
        ("echo if then fi done } ]] esac", "run echo"),
        ("cat <<'E'\n$(rm x) `id` ${a[$(id)]} (((\nE", "run cat"),
        ("cat <<\\E\n$(rm x)\nE", "run cat"),
        ("cat <<-\"E\"\n\t$(rm x)\n\tE\necho", "run cat | run echo"),
        ("cat <<E\nrm x; '\"\\$(id) > y\n E\nE", "run cat"),
        ("cat <<A <<B\nrm x\nA\nrm y\nB", "run cat"),
        ("cat <<< 'rm x'", "run cat"),
        ("git commit -m \"$(cat <<'E'\nIt's (not) rm `x`\nE\n)\"", "run cat | run git"),
        ("grep -e sudo -e '> x' --regexp=.env a", "run grep | read /app/a"),
        ("sed 's/e/w x/; 2a\\\ne rm x\\\nw y' a", "run sed | read /app/a"),
        ("awk -F'|' '$1 > 2 { print $1 \"|>\" $2 }' a", "run awk | read /app/a"),
        ("case rm in rm | sudo) echo;; esac", "run echo"),
        ("for x in rm sudo; do echo $x; done", "run echo"),
        ("x=(rm sudo) y='rm x'; [[ rm = sudo || a > b ]]", "run"),
        ("printf \"100%%n $?\"; awk '/system/ { print }'", "run printf | run awk"),
        ("command -v sudo; type rm; which curl", "run command | run type | run which"),
    ]);
}

#[test]
fn commands_count_wherever_they_stand() {
    let places = [
        "a && @ || b",
        "a | @ &",
        "{ @; }",
        "( (@) )",
        "! time @",
        "if a; then b; else @; fi",
        "while @; do a; done",
        "until a; do @; done",
        "for i in $(@); do a; done",
        "f() { @; }",
        "function f { @; }",
        "case $(@) in a) ;; esac",
        "case a in `@`) ;; esac",
        "x=$(@)",
        "x=(a $(@))",
        "a >$(@)",
        "a <(@)",
        "a > >(@)",
        "a \"${x:-$(@)}\"",
        "a ${x/`@`/b}",
        "a $\\\n(@)",
        "a <<E\n$(@)\nE",
        "a <<E\nE\\\n\n@\nE",
        "a <<<\"$(@)\"",
        "[[ -n $(@) ]]",
        "a $(( $(@) ))",
        "a `b \\`@\\``",
        "a \\$'\\'; @ #'",
        "eval '@'",
        "trap '@' EXIT",
        "sh -ec '@'",
        "bash <<'E'\n@\nE",
        "sh <<< '@'",
        "env A=1 nice -n 1 timeout 5 @",
        "a | xargs -n 1 @",
        "find . -exec @ {} ';'",
        "sudo -u root @",
        "watch -n 1 '@'",
        "\\@",
        "{@,x}",
    ];
    let lines = places.map(|place| place.replace('@', "mark"));
    check_has(&Vec::from_iter(lines.iter().map(|line| (&**line, "run mark"))));
}

#[test]
fn redirections_read_write_and_fetch() {
    check(&[
        (
            "<a >b >>c 2>|d &>e <>f >&g",
            "read /app/a | write /app/b | write /app/c | write /app/d | write /app/e | read /app/f | write /app/f | write /app/g",
        ),
        ("echo >/dev/null 2>&1 >&2 3>&- >/dev/stderr </dev/stdin", "run echo"),
        ("echo >/dev/tcp/example.com/80", "run echo | fetch tcp://example.com:80"),
        ("echo 3<a >/dev/fd/3", "run echo | read /app/a | write /app/a"),
        ("echo >$x", "run echo | write …"),
        ("", "run"),
    ]);
}

#[test]
fn words_are_expanded_as_bash_does() {
    check(&[
        (
            "cat a{1,2{x,y}} {08..10}",
            "run cat | read /app/a1 | read /app/a2x | read /app/a2y | read /app/08 | read /app/09 | read /app/10",
        ),
        (
            "cat ~ ~/a '~/b' $HOME/c \"$PWD/../d\"",
            "run cat | read /home/ana | read /home/ana/a | read /app/~/b | read /home/ana/c | read /d",
        ),
        ("cat $'\\x2ee\\156v'", "run cat | read /app/.env"),
        ("cat src/*.rs '*' a[bc]", "run cat | read /app/src/*.rs | read /app/* | read /app/a?*"),
        ("cat .*/a", "run cat | read /app/.*/a | read /a"),
        ("for f in 'a b' c; do cat $f; done", "run cat | read /app/a | read /app/b | read /app/c"),
        ("for f in *.c; do cat \"$f\"; done", "run cat | read /app/*.c"),
        ("for f in *.c; do cat $f; done", "run cat | read …"),
        ("for f in a; do cat $f; f=b; done", "run cat | read …"),
        ("g() { read f; }; for f in a; do g; cat $f; done", "run read | run g | run cat | read …"),
        ("for f in a; do cat $f{1,2}; done", "run cat | read …"),
        ("cat ~/a; HOME=/", "run cat | read … | set HOME"),
        ("cat ~root/a /proc/self/root/a", "run cat | read …"),
        (
            "for i in 1 2; do echo $((i + 1)); done; for ((j = 0; j < 2; j++)); do :; done",
            "run echo | run :",
        ),
    ]);
}

#[test]
fn paths_are_taken_from_every_place_that_the_line_may_be_in() {
    check(&[
        ("cd a && cat x", "run cd | read /app/a | run cat | read /app/a/x"),
        ("cd a; cat x", "run cd | read /app/a | run cat | read /app/a/x | read /app/x"),
        ("cd a || exit; cat x", "run cd | read /app/a | run exit | run cat | read /app/a/x"),
        ("! cd a && cat x", "run cd | read /app/a | run cat | read /app/x"),
        ("(cd a); cd b & cat x", "run cd | read /app/a | read /app/b | run cat | read /app/x"),
        ("cd a && cd - && cat x", "run cd | read /app/a | read /app | run cat | read /app/x"),
        (
            "pushd a && popd && cat x",
            "run pushd | read /app/a | run popd | read /app | run cat | read /app/x",
        ),
        ("cd && cat x", "run cd | read /home/ana | run cat | read /home/ana/x"),
        ("cd \"$d\" && cat /x y", "run cd | read … | run cat | read /x"),
        (
            "git -C /a diff x; env -C b cat y",
            "run git | read /a | read /a/x | run env | read /app/b | run cat | read /app/b/y",
        ),
    ]);
    check_has(&[
        ("f() { cat x; }; cd /etc && f", "read /etc/x"),
        ("trap 'cat x' EXIT; cd /etc", "read /etc/x"),
        ("f() { cd /etc; }; f; cat x", "read /etc/x"),
        ("eval cd /etc; cat x", "read /etc/x"),
        ("command cd /etc && cat x", "read /etc/x"),
        ("while a; do cat x; cd ..; done", "read /x"),
        ("while a; do cat x; cd b; done", "read …"),
        ("for i in 1; do cd /etc && break; cd /app || exit; done; cat x", "read /etc/x"),
        ("CDPATH=/; cd etc && cat x", "read …"),
    ]);
}

#[test]
fn a_variable_is_a_step_if_a_program_may_see_it() {
    check(&[
        ("a=1; read b; local c=2; for d in 1; do :; done", "run read | run local | run :"),
        ("A=1 b=2 echo; http_proxy=x", "set A | set b | run echo | set http_proxy"),
        ("export a=1 b; declare -x c", "run export | set a | set b | run declare | set c"),
        ("a=1; set -a", "set a | run set"),
        (
            ": ${A:=1}; printf -v B x; unset C",
            "set A | run : | run printf | set B | run unset | set C",
        ),
        ("IFS= read -r a", "set IFS | run read"),
    ]);
}

#[test]
fn what_cannot_be_followed_is_an_unknown_command() {
    check_unknown(&[
        "$a",
        "\"$(a)\" b",
        "a* b",
        "a | sh",
        "bash",
        "sh -c \"$a\"",
        "eval \"$a\"",
        "source <(a)",
        "bash /dev/fd/3",
        "bash <<E\n$a\nE",
        "bash <<E\nread a\necho '\nmark\n#'\nE",
        "ssh host a",
        "echo $((a))",
        "((a))",
        "let a",
        "echo ${a[b]}",
        "echo ${a:b}",
        "a[b]=1",
        "a=([b]=1)",
        "[[ a -eq 1 ]]",
        "[[ -v $a ]]",
        "test -v 'a[$(b)]'",
        "[ $a ]",
        "printf -v \"$a\" b",
        "read 'a[$(b)]'",
        "printf %n A",
        "declare -i a",
        "declare -n a=b",
        "declare -a 'a=($(b))'",
        "RANDOM=a",
        "echo ${!a}",
        "echo ${a@P}",
        "echo $[1]",
        "echo ${ a; }",
        "echo ${(e)a}",
        "echo $~a",
        "IFS=/",
        "GLOBIGNORE=a",
        "shopt -s dotglob",
        "set -f",
        "set -o noglob",
        "PS4='$(a)'",
        "alias a=b",
        "echo @(a|b)",
        "!(a)",
        "echo *(e:a:)",
        "coproc a",
        "select a in b; do :; done",
        "a {b}>c",
        "echo 'open",
        "echo $(a",
        "if a",
        "echo $(case a in a) b;; esac)",
        "a\0b",
        "a \u{fdd0}",
        "echo $(cat <<E\na\nE\nb)",
        "echo $(cat <<E\na\nE)\nb\nE\n)",
        "echo \"${a:-'$(b)'}\"",
        "echo {Z..a}",
        "echo {$,}{a@P}",
        "echo >&'$(a)'",
        "cd() { :; }",
        "time -- a",
        "a 99999999999>b",
        "a[ #$(b)\n]=1",
        "[[ a =~ ( #$(b)\n) ]]",
    ]);
}

#[test]
fn an_unknown_command_keeps_the_other_steps_and_names_its_word() {
    let steps = steps("ls; $TOOL x");
    let kinds: Vec<_> = steps.iter().map(|step| step.kind).collect();
    use Kind::*;
    assert_eq!(kinds, [Run, Read, Run, Read, Write, Fetch, Set]);
    assert_eq!(steps[2].unknown.as_ref().unwrap().to_string(), "`$TOOL` is not known");
}

#[test]
fn a_command_is_its_words_quoted_only_where_they_need_it() {
    let text = |line| steps(line).last().unwrap().command.text().map(str::to_owned);
    assert_eq!(text("'git'   \"branch\""), Some("git branch".into()));
    assert_eq!(
        text("echo \"it's\" a\\ b '' *.rs '*'"),
        Some(r"echo 'it'\''s' 'a b' '' *.rs '*'".into())
    );
    assert_eq!(text("echo > a"), Some(String::new()));
    assert_eq!(text("echo $a"), None);
}

#[test]
fn a_word_that_the_table_does_not_explain_is_a_guess() {
    let guesses = |line| {
        let guesses = steps(line).into_iter().filter(|it| it.is_guess && it.kind != Kind::Write);
        guesses.map(|step| step.argument).collect::<Vec<_>>()
    };
    assert_eq!(guesses("tool --in=~/a $b"), ["/app/--in=~/a", "/home/ana/a"]);
    assert_eq!(
        guesses("tool https://example.com/a file:///b"),
        ["https://example.com/a", "/b", "/b"]
    );
    assert_eq!(guesses("echo a; git commit -m b"), [""; 0]);
    assert_eq!(guesses("bin/test a"), ["/app/a"]);
}
