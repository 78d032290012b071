//! The options and scripts with which programs write or run something.

use crate::{check, check_has, check_unknown};

#[test]
fn options_that_write_are_steps() {
    let lines = [
        "sort -o /x",
        "sort -ro/x",
        "sort --out=/x",
        "sort -T /x",
        "uniq a /x",
        "uniq -f 1 a /x",
        "tee -a /x",
        "tree -o /x",
        "touch -r a /x",
        "mkdir -m 700 /x",
        "rm -f /x",
        "rmdir /x",
        "chmod +x /x",
        "chmod -x /x",
        "cp a /x",
        "cp -t /x a",
        "mv a /x",
        "find -fprint /x",
        "find -fprintf /x %p",
        "find -fls /x",
        "sed -i s/a/b/ /x",
        "sed -ni p /x",
        "sed --in-place -e p /x",
        "sed -i '' p /x",
        "sed 'w /x'",
        "sed -n 's/a/b/w /x'",
        "sed -e '/a/{' -e 'W /x' -e '}'",
        "sed 's/[/]/b/;w /x'",
        "sed ':a;w /x'",
        "awk '{ print > \"/x\" }'",
        "awk '{ printf(\"a\") >> \"/x\"; }'",
        "dd of=/x",
        "tar cf /x a",
        "xxd a /x",
        "git diff --output=/x",
        "git log --output /x",
        "git show --out=/x",
        "git stash list --output=/x",
        "git blame --output=/x a",
        "git log --new --grep --output=/x",
        "git log --new -- --output=/x",
        "cargo build --target-dir /x",
        "cargo +nightly test --target-dir=/x",
        "npm test --cache /x",
        "npm --logs-dir=/x run build",
        "pytest --junitxml=/x",
        "python3 -m pytest --log-file /x",
        "pytest --debug=/x",
        "go build -o /x",
        "go test -coverprofile=/x",
        "go test -cpuprofile /x",
        "chmod -644 /x",
        "cargo test -- --logfile /x",
        "cargo fmt -- /x",
        "pytest --cov-report=xml:/x",
        "pytest --debug /x",
        "env -C a -C . tee ../x",
        "sed -i '' a/../../x",
        "sphinx-build a /x",
        "sphinx-build -d /x a b",
        "sphinx-build -w /x a b",
        "curl -so /x u",
        "curl -D /x u",
        "wget -O /x u",
        "command time -o /x a",
    ];
    check_has(&lines.map(|line| (line, "write /x")));
    check_has(&[
        ("sed -i.bak p a", "write /app/a.bak"),
        ("cp a/.env b", "write /app/b/.env"),
        ("cp -r a/. b", "remove /app/b"),
        ("mv a b", "remove /app/a"),
        ("rm -R a", "remove /app/a"),
        ("chmod -R 0 a", "remove /app/a"),
        ("ln -s /x a", "write /x"),
        ("pytest --basetemp=/x", "remove /x"),
        ("find a -name '*.o' -delete", "remove /app/a/**/*.o"),
        ("find a -type f -exec sed -i p {} +", "remove /app/a"),
        ("sphinx-build -M clean a b", "remove /app/b"),
        ("sort -o - a", "write /app/-"),
        ("find /app -name app -exec rm -r {} +", "remove /app"),
        ("find . -name a -exec rm {}/../b ';'", "write …"),
        ("find . -path ./.git/config -exec sed -i p {} +", "write /app/**/.git/config"),
        ("tar xf a -C /x", "remove /x"),
        ("git config a.b c", "write /app/.git/config"),
        ("curl -O https://example.com/.env", "write /app/.env"),
        ("git log $a", "write …"),
        ("uniq *.txt", "write /app/*.txt"),
    ]);
}

#[test]
fn options_that_run_something_are_unknown_commands() {
    check_unknown(&[
        "sort --compress-program=a",
        "sort --compress a",
        "sort --files0-from=a",
        "sort *",
        "sort \"$a\"",
        "file -C",
        "file -f a",
        "date -s now",
        "tree -R",
        "diff -l a b",
        "rg --pre a b",
        "rg --hostname-bin=a b",
        "rg -z a",
        "rg a *",
        "find -files0-from a",
        "find $a",
        "find -new",
        "sed e",
        "sed '1e a'",
        "sed s/a/b/e",
        "sed 's/a/b/ge'",
        "sed -f a",
        "sed \"$a\" b",
        "sed -n p \"$a\"",
        "sed 'b a;e b'",
        "sed -e 'a b' -e e",
        "sed '-i/*' p a",
        "sed 's/[/]/e;s/a/b/'",
        "sed 'a\\\\\ne b'",
        "awk 'BEGIN { system(\"a\") }'",
        "awk '{ print | \"a\" }'",
        "awk '{ \"a\" | getline }'",
        "awk '{ print > $1 }'",
        "awk '{ print /\"/ | \"a\" }'",
        "awk '{ print $1,\n$2 | \"a\" }'",
        "awk '@load \"a\"'",
        "awk '{ @f(1) }'",
        "awk -f a",
        "awk -i inplace 1 a",
        "git -c a=b log",
        "git --config-env=a=b log",
        "git --exec-path=a log",
        "git --git-dir=a log",
        "git --new log",
        "git $a",
        "git grep -Oa b",
        "git diff --ext-diff",
        "git push --exec=a",
        "git clone -u a b",
        "git fetch 'ext::a'",
        "git rebase -x a",
        "cargo --config a test",
        "cargo test --config a",
        "cargo build -Z a",
        "npm test --script-shell=a",
        "npm run build --node-options=a",
        "pytest -o a=b",
        "pytest --pastebin=all",
        "go test -exec a",
        "go build -toolexec=a",
        "go vet -vettool a",
        "go build -ldflags=-extld=a",
        "sphinx-build --new a b",
        "cp -b a b",
        "cp -l a b",
        "mv -S a b c",
        "env -S a",
        "env - a",
        "xargs --process-slot-var=A b",
        "timeout $a b",
        "timeout --new 1 a",
        "bash -i",
        "bash --rcfile a -c b",
        "tar -I a -cf b c",
        "tar cf host:a b",
        "tar cf a *",
        "curl -K a",
        "curl -w '%output{a}' u",
        "wget -e a u",
        "export $a",
        "npm test -script-shell=a",
        "npm -script-shell=s test",
        "npm test --no-no-script-shell=a",
        "cargo clippy -- -C linker=a",
        "go test -test.cpuprofile=a",
        "rmdir -p a/b",
        "sh -c '[[ a || b ]]'",
        "sh -c 'a &>b c'",
        "sh -c 'eval \"[\"[ a ]]'",
    ]);
}

#[test]
fn files_that_are_read_are_steps_and_other_words_are_not() {
    check(&[
        ("ls", "run ls | read /app"),
        ("grep -rn a", "run grep | read /app"),
        ("grep -A 2 -f a b", "run grep | read /app/a | read /app/b"),
        ("head -20 a; tail -n \"$n\" b", "run head | read /app/a | run tail | read /app/b"),
        ("jq --arg a b --rawfile c d .e f", "run jq | read /app/d | read /app/f"),
        ("sed -n '1r a' b", "run sed | read /app/a | read /app/b"),
        ("awk 1 a=b c", "run awk | read /app/c"),
        ("git show HEAD:.env", "run git | read /app/HEAD:.env | read /app/.env"),
        ("[ -f a ] && [[ b -nt c ]]", "run [ | read /app/a | read /app/b | read /app/c"),
        ("sh a; source b; sh <c", "run sh | read /app/a | run source | read /app/b | read /app/c"),
        ("grep a *.py", "run grep | read /app/*.py"),
    ]);
}

#[test]
fn a_file_that_git_is_given_by_name_is_read() {
    check_has(&[
        ("git blame -n .env", "read /app/.env"),
        ("git grep a HEAD:.env", "read /app/.env"),
        ("git show ':(top).env'", "read /app/.env"),
        ("git log -p -- '.env*'", "read /app/.env*"),
    ]);
}

#[test]
fn only_finds_own_output_is_known() {
    let lines = [
        "bash -c 'echo b; find a' | xargs cat",
        "find a > >(echo b) | xargs cat",
        "find a 2>&1 | xargs cat",
        "find 'a b' | xargs cat",
        "echo $(find a) b | xargs cat",
    ];
    check_has(&lines.map(|line| (line, "read …")));
    check(&[("find a 2>/dev/null | xargs cat", "run find | read /app/a | run xargs | run cat")]);
}

#[test]
fn hosts_that_are_reached_are_steps() {
    check(&[
        (
            "curl -d @a -F b=@c example.com",
            "run curl | read /app/a | read /app/c | fetch http://example.com",
        ),
        ("curl https://example.com/a?b=c", "run curl | fetch https://example.com/a?b=c"),
        ("curl file:///a%20b \"https://$h\"", "run curl | read /a b | fetch …"),
        ("git push origin main", "run git"),
        ("git push git@example.com:a.git", "run git | fetch ssh://example.com/a.git"),
    ]);
}

#[test]
fn what_find_passes_on_is_a_glob() {
    check(&[
        (
            "find a -name '*.py' -exec cat {} +",
            "run find | read /app/a | run cat | read /app/a/**/*.py",
        ),
        ("find a -type f | xargs cat", "run find | read /app/a | run xargs | run cat"),
        (
            "find a \\( -name b -o -name c \\) -print0 | xargs -0 cat",
            "run find | read /app/a | run xargs | run cat | read /app/a/**/b | read /app/a/**/c",
        ),
        ("find a -name b -o -exec cat {} +", "run find | read /app/a | run cat"),
        ("find a ! -name b -exec cat {} +", "run find | read /app/a | run cat"),
        (
            "find a -name b | xargs -I@ cat @.c",
            "run find | read /app/a | run xargs | run cat | read /app/a/**/b.c",
        ),
        ("find a -printf /x | xargs cat", "run find | read /app/a | run xargs | run cat | read …"),
        (
            "find a | sort | xargs cat",
            "run find | read /app/a | run sort | run xargs | run cat | read …",
        ),
        ("find a -execdir cat b ';'", "run find | read /app/a | run cat | read …"),
    ]);
    check_unknown(&[
        "find a -name b -exec sh -c 'cat {}' ';'",
        "find a -exec sh -c 'cat {}' ';'",
        "find a -exec {} ';'",
        "find a | xargs -I{} sh -c {}",
    ]);
}

#[test]
fn words_that_stand_for_other_files_or_options_are_unknown() {
    check_unknown(&[
        "jq -n 'import \"config\" as $c {search:\"/x\"}; $c'",
        "wc --files0-from=-",
        "du --files0-from=-",
        "file -m a:/x b",
        "pytest @options",
        "cargo +/x build",
        "python -X pycache_prefix=/x -m pytest",
        "date 010100002020",
        "curl -T '{.env,a}' https://a.example",
        "curl 'file:///app/.en{v}'",
        "curl -o '#1' 'https://a.example/{.env}'",
        "docker exec box rm x",
        "kubectl exec pod -- rm x",
    ]);
    check(&[
        ("jq '.include' a", "run jq | read /app/a"),
        ("date +%s", "run date"),
        ("cargo +nightly build", "run cargo"),
        ("tee /dev/null", "run tee"),
    ]);
}

#[test]
fn a_name_that_a_program_derives_is_a_step() {
    check_has(&[
        ("gzip -d .env.gz", "write /app/.env"),
        ("rm /dev/null", "write /dev/null"),
        ("chmod 000 /dev/null", "write /dev/null"),
        ("npm exec -c 'rm x'", "write /app/x"),
        ("find . -path './.git/*' -name '*.sample' -delete", "remove /app/**/.git"),
        ("find . -path '*.env' -exec cat {} +", "read /app/**/*.env"),
        ("find . -regex '.*/[.]env' | xargs cat", "read /app/**/*"),
    ]);
    check(&[(
        "find . -path './.git/*' -prune -o -name '*.pyc' -delete",
        "run find | read /app | remove /app/**/*.pyc",
    )]);
    for filter in
        ["--include='*.env'", "--include='?env'", "--include='[.]env'", "--include='{.env,a}'"]
    {
        let steps = crate::steps(&format!("grep -r x {filter} ."));
        let mut names = steps.iter().filter_map(|step| step.argument.strip_prefix("/app/"));
        assert!(
            names.any(|name| policy_shell::glob::meets(name, [".env"].into_iter())),
            "{filter}"
        );
    }
}
