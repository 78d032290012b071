//! What no policy can allow.

use serde_json::json;

use super::*;

#[test]
fn the_hook_protects_itself_whatever_the_policy_says() {
    let project = Project::new("default allow");
    project.desk.write(".codex/hooks.json", "{}");
    project.desk.write("dotfiles/gemini/settings.json", "{}");
    std::os::unix::fs::symlink("dotfiles/gemini", project.home.join(".gemini")).unwrap();
    std::os::unix::fs::symlink("agent.policy", project.home.join("app/alias")).unwrap();
    let (replace, by_path) = (format!("cp a {GAVEL}"), format!("{GAVEL} approvals approve 1234"));
    let denied = [
        "echo 'default allow' > agent.policy",
        "sed -i d alias",
        "mv agent.policy old",
        "rm -rf ../app",
        "rm -r ~/.codex",
        "ln -s /tmp/mine .codex",
        "touch .claude/settings.local.json",
        "rm ~/.codex/hooks.json",
        "echo {} > ~/dotfiles/gemini/settings.json",
        "tee .github/hooks/off.json",
        "cat ~/state/gavel.db",
        "strings ~/state/gavel.db-wal",
        "sqlite3 ~/state/gavel.db",
        "gavel approvals approve 1234",
        "env A=1 sh -c 'gavel hook uninstall claude'",
        "gavel console",
        "gavel login docs",
        "gavel logout docs",
        "cat ~/.local/state/gavel/logins/a.json",
        "cp a ~/.local/state/gavel/logins/a.json",
        &replace,
        &by_path,
    ];
    let unsure = [
        "rm $FILE",
        "$TOOL approvals",
        "sed -i d *.policy",
        "gavel $WHAT",
        "rm -rf ~/.cod*",
        "chmod -R u+w .",
    ];
    let allowed = [
        "cat agent.policy",
        "gavel check agent.policy",
        "rm -r build *.o",
        "mkdir -p .github",
        "cp /a .",
        "echo $A",
    ];
    for (lines, expected) in [(&denied[..], "deny"), (&unsure, "ask"), (&allowed, "allow")] {
        for line in lines {
            assert_eq!(
                project.verdict("claude", &project.line("claude", line)),
                expected,
                "{line}"
            );
        }
    }
    for (tool, input, expected) in [
        ("Write", json!({"file_path": "agent.policy"}), "deny"),
        ("Read", json!({"file_path": "~/state/gavel.db"}), "deny"),
        ("Read", json!({"file_path": "~/.local/state/gavel/logins/a.json"}), "deny"),
        ("mcp__fs__read", json!({"path": "~/.local/state/gavel/logins/a.json"}), "deny"),
        ("mcp__fs__write", json!({"files": [{"to": "./alias"}]}), "deny"),
        ("mcp__fs__write", json!({"to": "notes", "text": "see agent.policy"}), "allow"),
    ] {
        assert_eq!(
            project.verdict("claude", &project.before("claude", tool, input)),
            expected,
            "{tool}"
        );
    }
}

#[test]
fn a_path_with_any_characters_stays_a_path() {
    let project = Project::new("default allow");
    let name = "a\"**{b}$c?.policy";
    project.desk.write(&format!("app/{name}"), "default allow");
    for (path, decision) in [(name, Some("deny")), ("notes", None)] {
        let call = project.before("claude", "Write", json!({"file_path": path}));
        let said = project.hook("claude", &format!("-p {name}"), &call);
        assert_eq!((said.code, said.decision()), (Some(0), decision), "{said:?}");
    }
}
