use policy_eval::Verdict;

use super::Imported;
use crate::cli::Sandbox;

const RULES: &str = r#"# Everyday rules.
prefix_rule(pattern=["git", ["status", "add"]])
prefix_rule(['cargo', 'test'], 'allow')
prefix_rule(pattern = ["touch"], decision = "allow")
prefix_rule(
    pattern = ["cargo", "test", "--release"],  # slow
    decision = "prompt",
    match = [["cargo", "test", "--release"], "cargo test --release x"],
    not_match = ["cargo test"],
)
prefix_rule(pattern = ["rm", "-rf", "~"], decision = "forbidden", justification = """Keep
"home".""")
"#;

#[test]
fn everyday_rules_allow_the_work_and_keep_the_bans() {
    let imported = Imported::codex(RULES);
    imported.passes("check --deny-warnings").warns("what no rule covers is asked about").decides(
        "allow shell.run git status -s && git add src && cargo test
         allow shell.run touch a
         ask shell.run touch /etc/a
         ask shell.run git status > a
         ask shell.run git -C sub status
         ask shell.run cargo test --release
         ask file.write /src/app/a
         deny shell.run rm -rf ~
         deny shell.run rm -rf '~'",
    );
    assert!(imported.text.contains(r#"because "Keep\n\"home\".""#), "{}", imported.text);
    let windows = format!("\u{feff}{}", RULES.replace('\n', "\r\n"));
    assert_eq!(Imported::codex(&windows).text, imported.text);
}

#[test]
fn a_word_is_never_a_wildcard_or_policy_text() {
    let imported = Imported::codex(
        r#"prefix_rule(["echo", ["*", "a b", "$user", "{cwd}", "it's", r"\d", "\"]\nallow *"]])"#,
    );
    imported.passes("check --deny-warnings").decides(
        r#"allow shell.run echo '*' x
           allow shell.run echo "a b"
           allow shell.run echo '$user'
           allow shell.run echo '{cwd}'
           allow shell.run echo "it's"
           allow shell.run echo '\d'
           ask shell.run echo 'a c'
           ask shell.run echo a b
           ask other.tool"#,
    );
    assert_eq!(imported.verdict("shell.run", "echo '\"]\nallow *'"), Verdict::Allow);
}

#[test]
fn what_cannot_be_expressed_becomes_stricter() {
    Imported::codex(r#"prefix_rule(["rm", "$HOME"], "forbidden")"#)
        .warns("line 1 is widened to `deny shell.run where runs \"rm\"`");
    Imported::codex(r#"prefix_rule(["bash", "-lc", "ls > a"], "forbidden")"#)
        .warns("line 1 is widened to `deny shell.run`")
        .decides("deny shell.run ls > a");
    Imported::codex(r#"prefix_rule(["/bin/zsh", "-lc", "ls > a"])"#).warns("line 1 is left out");
    Imported::codex(
        r#"network_rule(host = "a.com", protocol = "https", decision = "deny")
network_rule(host = "b.com", protocol = "https", decision = "allow")
host_executable(name = "git", paths = ["/usr/bin/git"])"#,
    )
    .warns("`network_rule` on line 2 is left out")
    .warns("`host_executable` on line 3 is left out")
    .decides("deny web.fetch http://a.com\nask web.fetch https://b.com");
}

#[test]
fn anything_but_literal_calls_gives_no_policy() {
    let deep = format!("prefix_rule({}", "[".repeat(100_000));
    let wide = format!("prefix_rule([{}])", "['a', 'b'],".repeat(64));
    for (rule, cause) in [
        ("GIT = 'git'", "expected a call"),
        ("for it in ['a']:\n  prefix_rule([it])", "expected a call"),
        ("prefix_rule(pattern = GIT)", "expected a string"),
        ("prefix_rule(['a'] + ['b'])", "expected `,` or `)`"),
        ("prefix_rule(['a' 'b'])", "expected `,` or `]`"),
        ("prefix_rule([f'{a}'])", "expected a string"),
        ("prefix_rule(['\\x41'])", "expected one of the escapes"),
        ("prefix_rule(['a\n'])", "expected a closing quote"),
        ("prefix_rule([])", "a pattern and its lists cannot be empty"),
        ("prefix_rule(['a', []])", "a pattern and its lists cannot be empty"),
        ("prefix_rule('a')", "`pattern` must be a list"),
        ("prefix_rule(['a'], 'deny')", "`deny` is no decision"),
        ("prefix_rule(['a'], decison = 'forbidden')", "`prefix_rule` takes pattern, decision"),
        ("prefix_rule(['a'], 'forbidden', decision = 'allow')", "`decision` is given twice"),
        ("load('a', 'b')", "`load` is not a rule"),
        (&deep, "expected a string"),
        (&wide, "the pattern expands to more than"),
    ] {
        let sandbox = Sandbox::new().file("r", format!("prefix_rule(['ls'])\n{rule}"));
        sandbox.run("import codex r").assert_refused(&format!("r:2: {cause}"));
    }
    Sandbox::new().file("r", "# none\n").run("import codex r").assert_refused("no `prefix_rule`");
}
