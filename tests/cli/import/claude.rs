use serde_json::json;

use super::{Imported, SETTINGS};
use crate::cli::{Sandbox, utf16};

#[test]
fn everyday_settings_allow_the_work_and_keep_the_bans() {
    Imported::claude(json!({
        "allow": [
            "Bash(npm run test:*)", "Bash(git commit *)", "Bash(git status)", "Bash(mkdir:*)",
            "Bash(curl:*)", "Bash(find:*)", "Bash(make \"a b\")", "Edit(/src/**)",
            "Read(~/notes/**)", "WebFetch(domain:docs.rs)", "WebSearch", "mcp__github",
            "mcp__db__get_*", "Skill",
        ],
        "ask": ["Bash(git commit --amend *)", "mcp__github__merge"],
        "deny": ["Bash(git push:*)", "Read(./.env)", "WebFetch(domain:*.example.com)"],
        "additionalDirectories": ["/data", "~/lib"],
    }))
    .passes("check --deny-warnings")
    .decides(
        "allow shell.run git status && npm run test -- -u 2>&1 | tail -5
         allow shell.run NODE_ENV=test timeout 30 npm run test
         allow shell.run git commit -m 'a b'
         allow shell.run make 'a b'
         allow shell.run mkdir -p build/x
         allow shell.run curl https://crates.io
         allow shell.run grep -r x /data ~/lib
         allow shell.run find . -name x
         allow shell.run echo x > src/a
         ask shell.run echo x > a
         ask shell.run find . -name x -delete
         ask shell.run mkdir /etc/x
         ask shell.run mkdir .git/hooks
         ask shell.run git status -s
         ask shell.run git -C sub commit
         ask shell.run npm run tests
         ask shell.run foo=1 npm run test
         ask shell.run git commit -a --amend
         deny shell.run ls; git -C sub push
         deny shell.run cat sub/.env
         deny shell.run curl https://a.example.com
         allow file.write /src/app/src/a.rs
         ask file.write /src/app/a.rs
         deny file.write /src/app/.env
         allow file.read /home/me/notes/a
         ask file.read /etc/passwd
         allow web.fetch https://docs.rs/x
         ask web.fetch https://crates.io
         allow web.search
         allow github.issues
         ask github.merge
         allow db.get_rows
         ask db.drop
         allow claude.Skill
         allow claude.TodoWrite",
    );
}

#[test]
fn each_mode_sets_what_no_rule_covers() {
    let mode = |mode| Imported::claude(json!({"defaultMode": mode, "ask": ["Bash(git push *)"]}));
    mode("manual").decides("ask file.write /src/app/a\nallow file.read /src/app/a");
    mode("acceptEdits").passes("check --deny-warnings").decides(
        "allow file.write /src/app/a
         allow shell.run rm -r build
         ask shell.run rm /tmp/a
         ask file.write /src/app/.claude/settings.json",
    );
    mode("dontAsk").decides("deny shell.run make\ndeny shell.run git push\nallow shell.run ls");
    mode("plan").warns("`defaultMode` is `plan`").decides("deny file.write /src/app/a");
    for loose in ["auto", "bypassPermissions"] {
        mode(loose).warns("`defaultMode` is left out").decides("ask shell.run make");
    }
}

#[test]
fn a_ban_at_any_depth_stays_in_the_project_and_spares_other_folders() {
    let denying = |rule| Imported::claude(json!({"allow": ["Bash(rm *)", "Edit"], "deny": [rule]}));
    denying("Read(.env)").decides("allow shell.run rm -r build\ndeny shell.run rm lib/.env");
    denying("Edit(src/**)")
        .decides("allow file.write /src/app/a\ndeny file.write /src/app/lib/src/a");
}

#[test]
fn a_ban_on_the_shell_covers_a_line_with_no_command() {
    for rule in ["Bash", "Bash(*)", "B*", "Bash(> a)"] {
        Imported::claude(json!({"allow": ["Edit"], "deny": [rule]})).passes("check").decides(
            "deny shell.run > a
             deny shell.run LANG=C
             allow file.write /src/app/a",
        );
    }
}

#[test]
fn a_leading_slash_starts_where_the_settings_belong() {
    let settings = json!({"permissions": {"allow": ["Edit(/a)"], "deny": ["Edit(/b)"]}});
    let from = |file| Imported::new("claude", file, &settings.to_string());
    from(SETTINGS).decides("allow file.write /src/app/a\ndeny file.write /src/app/b");
    from("home/.claude/settings.json")
        .decides("ask file.write /src/app/a\ndeny file.write /home/me/.claude/b");
    from("copy.json")
        .warns("allow `Edit(/a)` is left out")
        .decides("ask file.write /src/app/a\ndeny file.write /any/b");
}

#[test]
fn a_ban_that_cannot_be_expressed_is_widened() {
    for (rule, cases) in [
        ("Bash(curl * | sh)", "deny shell.run curl x\nallow shell.run make"),
        ("Bash(* | sh)", "deny shell.run make | sh\nallow shell.run make"),
        ("Bash(rm -rf $HOME)", "deny shell.run rm -rf $HOME\nallow shell.run rm a"),
        ("Bash(A=1 make *)", "deny shell.run make\nallow shell.run ls"),
        ("Bash(for *)", "deny shell.run for a in b; do ls; done"),
        ("Bash(* > /etc/*)", "deny shell.run ls > /etc/a"),
        ("Bash(run_in_background:true)", "deny shell.run ls"),
        ("PowerShell(rm *)", "deny shell.run $unknown\nallow shell.run make"),
        ("Read(key[0-9].pem)", "deny file.read /src/app/key1.pem\nallow file.read /src/app/a"),
        ("Read(../keys/**)", "deny file.read /src/keys/a"),
        ("Read(offset:1)", "deny file.read /src/app/a"),
        ("Write(a)", "deny file.write /src/app/a"),
        ("Grep", "deny file.read /src/app/a"),
        (
            "WebFetch(domain:a*.b.com)",
            "deny web.fetch https://ax.b.com\nask web.fetch https://c.com",
        ),
        ("WebFetch(domain:example.*)", "deny web.fetch https://example.org"),
        ("WebFetch(domain:192.168)", "deny web.fetch https://example.org"),
        ("Agent(Explore)", "deny claude.Agent"),
        ("Web*", "deny web.search\nallow shell.run ls"),
        ("mcp__git*", "deny github.merge\nask db.drop"),
    ] {
        Imported::claude(json!({"allow": ["Bash"], "deny": [rule]}))
            .warns(&format!("deny `{rule}` is widened to `deny "))
            .passes("check")
            .decides(cases);
    }
    Imported::claude(json!({"deny": ["mcp__*"]})).decides("deny db.drop\nallow shell.run ls");
}

#[test]
fn an_allow_that_cannot_be_expressed_grants_nothing() {
    let statements = |it: &Imported| it.text.split_once("\ndefault").unwrap().1.to_owned();
    let nothing = statements(&Imported::claude(json!({})));
    for rule in [
        "Bash(make && make install)",
        "Bash(make $X)",
        "Bash(A=1 make)",
        "Bash(make '*')",
        "Bash()",
        "Bash(make",
        "Edit()",
        "Edit(a[0-9])",
        "Edit(../a)",
        "Write",
        "Glob(//etc/**)",
        "WebFetch(domain:example.*)",
        "WebFetch(domain:10.0.0.0/8)",
        "Skill(deploy)",
        "PowerShell",
        "*",
        "mcp__*",
        "mcp__file",
        "mcp__shell__run",
    ] {
        let imported = Imported::claude(json!({"allow": [rule]}));
        imported.warns(&format!("allow `{rule}` is left out"));
        assert_eq!(statements(&imported), nothing, "{rule}");
    }
    Imported::claude(json!({"additionalDirectories": ["../docs", "/a*"], "Deny": []}))
        .warns("directory `../docs` is left out")
        .warns("`permissions.Deny` is left out")
        .decides("ask file.read /ab");
    Imported::claude(json!({"allow": ["Edit(*.md)", "Edit(!a.md)"]}))
        .decides("allow file.write /src/app/b.md\nask file.write /src/app/a.md");
}

#[test]
fn the_text_of_a_rule_stays_text() {
    for text in
        ["\"\nallow *\n#", "\rallow *", "'$user{cwd}\\", "\u{1b}[2J\u{202e}", "\"] or has cwd"]
    {
        let rules =
            ["Bash", "Read", "Edit", "WebFetch", "Skill"].map(|it| format!("{it}(a {text})"));
        let imported = Imported::claude(json!({
            "allow": rules, "ask": rules, "additionalDirectories": [text], text: 1,
        }));
        imported.passes("check").decides("ask other.tool\nask shell.run make");
        assert!(!(imported.text + &imported.warnings).contains(['\u{1b}', '\u{202e}', '\r']));
    }
}

#[test]
fn settings_that_cannot_be_read_give_no_policy() {
    let run = |content: &[u8]| Sandbox::new().file("s", content).run("import claude s");
    for (content, cause) in [
        ("", "s:1: EOF"),
        ("{}", "missing field `permissions`"),
        (r#"{"permissions": {"deny": "Bash"}}"#, "expected a sequence"),
        (r#"{"permissions": {"deny": ["Bash"], "deny": []}}"#, "duplicate field `deny`"),
        ("{\"permissions\":\n{\"deny\": [\"Bash(rm\"]}}", "s:2: `Bash(rm` is not a rule"),
        (r#"{"permissions": {"defaultMode": "yolo"}}"#, "unknown variant `yolo`"),
    ] {
        run(content.as_bytes()).assert_refused(cause);
    }
    let settings = "{\"permissions\":\n{\"deny\": [\"Edit\"]}}\n";
    run(&utf16(settings)).assert_refused("save it as UTF-8");
    let windows = format!("\u{feff}{}", settings.replace('\n', "\r\n"));
    assert_eq!(run(windows.as_bytes()), run(settings.as_bytes()));
}
