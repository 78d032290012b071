//! Every host's tools as the same few actions.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::*;

const POLICY: &str = r#"default ask
allow file.* where args.path under "."
deny file.* where args.path under ["**/.env", "~/.ssh"] if unsure ask
allow web.fetch where args.url at "docs.example"
deny file.write where args.content = TOKEN
deny web.search where args.query = secret
allow shell.run where runs [cat, cd]
allow notes.send, my-notes.send, *.plan
deny notes.drop"#;

#[test]
fn each_tool_is_decided_by_what_it_touches() {
    let project = Project::new(POLICY);
    let patch =
        |lines: &str| format!("*** Begin Patch\n*** Add File: a\n+x\n{lines}\n*** End Patch");
    for (host, tool, input, expected) in [
        ("claude", "Read", json!({"file_path": "src/a.rs"}), "allow"),
        ("claude", "Read", json!({"file_path": "~/.ssh/key"}), "deny"),
        ("claude", "Read", json!({}), "ask"),
        ("claude", "Read", json!({"path": "a"}), "ask"),
        ("claude", "Read", json!({"path": ".env"}), "deny"),
        ("claude", "Edit", json!({"file_path": "../b", "old_string": "x"}), "ask"),
        ("claude", "Edit", json!(patch("*** Delete File: .env")), "deny"),
        ("claude", "NotebookEdit", json!({"notebook_path": "a.ipynb"}), "allow"),
        ("claude", "Glob", json!({"pattern": "src/**/*.{rs,ts}"}), "allow"),
        ("claude", "Glob", json!({"pattern": "../.ssh/*"}), "deny"),
        ("claude", "Glob", json!({"pattern": "{/etc,a}/*"}), "ask"),
        ("claude", "Grep", json!({"pattern": "../.env"}), "allow"),
        ("claude", "Grep", json!({"pattern": "KEY", "glob": "**/.env*"}), "deny"),
        ("claude", "Grep", json!({"pattern": "KEY", "glob": ".{env,x}"}), "deny"),
        ("claude", "Grep", json!({"pattern": "KEY", "glob": ".e[n]v"}), "deny"),
        ("claude", "Grep", json!({"pattern": "KEY", "glob": ".en?"}), "ask"),
        ("claude", "Glob", json!({"pattern": "{src,tests}/**/*.*.[ch]"}), "allow"),
        ("claude", "Glob", json!({"pattern": "*.*.*"}), "allow"),
        ("claude", "Read", json!({"file_path": "a/".repeat(3000)}), "ask"),
        ("claude", "Write", json!({"file_path": "a", "content": "TOKEN"}), "deny"),
        ("copilot", "bash", json!({"command": "cat ../a", "dir_path": "sub"}), "ask"),
        (
            "gemini",
            "web_fetch",
            json!({"url": "https://docs.example", "prompt": "http://b.example"}),
            "ask",
        ),
        ("claude", "PowerShell", json!({"command": "cat a"}), "ask"),
        ("claude", "Monitor", json!({"command": "cat .env"}), "deny"),
        ("claude", "Bash", json!({"command": ["cat"]}), "ask"),
        ("claude", "WebFetch", json!({"url": "https://docs.example/a", "prompt": "p"}), "allow"),
        ("claude", "WebSearch", json!({"query": "secret"}), "deny"),
        ("claude", "mcp__notes__drop", json!({}), "deny"),
        ("claude", "plan", json!({}), "allow"),
        ("codex", "apply_patch", json!({"command": patch("*** Update File: b")}), "allow"),
        (
            "codex",
            "apply_patch",
            json!({"command": patch("*** Update File: b\n*** Move to: ../c")}),
            "ask",
        ),
        ("codex", "apply_patch", json!({"command": patch("  *** Delete File: .env \r")}), "deny"),
        ("codex", "apply_patch", json!({"command": "not a patch"}), "ask"),
        ("codex", "view_image", json!({"path": "/etc/a.png"}), "ask"),
        ("gemini", "run_shell_command", json!({"command": "cat a", "dir_path": "sub"}), "allow"),
        (
            "gemini",
            "run_shell_command",
            json!({"command": "cat key", "dir_path": "../.ssh"}),
            "deny",
        ),
        ("gemini", "read_file", json!({"file_path": "%2Eenv"}), "deny"),
        ("gemini", "grep_search", json!({"pattern": "x"}), "allow"),
        ("gemini", "web_fetch", json!({"prompt": "read https://docs.example/a"}), "allow"),
        (
            "gemini",
            "web_fetch",
            json!({"prompt": "https://docs.example/a and http://b.example"}),
            "ask",
        ),
        ("gemini", "web_fetch", json!({"prompt": "the usual page"}), "ask"),
        ("copilot", "view", json!(r#"{"path": ".env"}"#), "deny"),
        ("copilot", "rg", json!({"pattern": "x", "paths": ["src", "../.ssh"]}), "deny"),
        ("copilot", "apply_patch", json!(patch("")), "allow"),
        ("copilot", "notes-send", json!({}), "allow"),
        ("copilot", "my-notes-send", json!({}), "ask"),
    ] {
        assert_eq!(
            project.verdict(host, &project.before(host, tool, input.clone())),
            expected,
            "{tool} {input}"
        );
    }
}

#[test]
fn an_mcp_tool_goes_by_its_servers_name_and_its_table() {
    let project = Project::new(POLICY);
    let mut call = project.before("gemini", "mcp_other", json!({}));
    call["mcp_context"] = json!({"server_name": "notes", "tool_name": "send"});
    assert_eq!(project.verdict("gemini", &call), "allow");
    let call = project.before("copilot", "my-notes-send", json!({}));
    assert_eq!(project.hook("copilot", "--server my-notes", &call).decision(), None);

    project
        .desk
        .write("gavel.toml", "tools.'term.run' = { action = 'shell.run', command = 'line' }");
    for (line, decision) in [("cat a", None), ("cat .env", Some("deny"))] {
        let call = project.before("claude", "mcp__term__run", json!({"line": line}));
        assert_eq!(project.hook("claude", "--config ../gavel.toml", &call).decision(), decision);
    }
}

#[test]
fn the_model_cannot_move_the_project() {
    let project = Project::new(POLICY);
    for host in HOSTS {
        let mut call = project.line(host, "cat notes");
        call["cwd"] = json!(project.home);
        assert_eq!(project.verdict(host, &call), "ask");
        assert_eq!(project.hook(host, "--cwd ..", &call).decision(), None);
    }
}

#[test]
fn a_path_is_also_decided_where_its_links_lead() {
    let project = Project::new(POLICY);
    for file in [".ssh/sub/key", "app/src/a.txt", "app/many/a.txt"] {
        project.desk.write(file, "");
    }
    for (link, target) in [
        ("notes", "../.ssh/sub/key"),
        ("folder", "../.ssh/sub"),
        ("dangling", "../.ssh/new"),
        ("inside", "src"),
        ("circle", "circle"),
        ("many/b.txt", "../notes"),
    ] {
        symlink(target, project.home.join("app").join(link)).unwrap();
    }
    for (line, expected) in [
        ("cat inside/a.txt src/*.txt inside/*", "allow"),
        ("cat notes", "deny"),
        ("cat src/a.txt > dangling", "deny"),
        ("cat folder/../other", "deny"),
        ("cat folder/*", "deny"),
        ("cat many/*.txt", "deny"),
        ("cat */b.txt", "deny"),
        ("cat circle", "ask"),
    ] {
        assert_eq!(project.verdict("claude", &project.line("claude", line)), expected, "{line}");
    }
    project.desk.write(
        "gavel.toml",
        "tools.'t.run' = { action = 'shell.run', command = 'line', workdir = 'in' }",
    );
    let call = project.before("claude", "mcp__t__run", json!({"line": "cat b.txt", "in": "many"}));
    assert_eq!(project.hook("claude", "--config ../gavel.toml", &call).decision(), Some("deny"));
    symlink("../app/src", project.home.join(".ssh/out")).unwrap();
    let mut call = project.line("codex", "cat a.txt");
    call["cwd"] = json!(project.home.join(".ssh/out"));
    assert_eq!(project.verdict("codex", &call), "deny");
    for path in ["notes", "dangling", "folder/../other"] {
        assert_eq!(
            project
                .verdict("claude", &project.before("claude", "Write", json!({"file_path": path}))),
            "deny"
        );
    }
}
