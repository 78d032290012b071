//! `gavel observe`, and the store that it writes.

use std::fs;
use std::io::Write;

use serde_json::json;

use super::{FORMATS, Run, Sandbox};

const CALL: &str = "{\"action\":\"a\"}\n";

#[test]
fn bad_lines_are_named_by_number_and_the_rest_are_recorded() {
    let lines = [
        "\u{feff}{\"action\":\"a\"}",
        "",
        r#"{"action":"a","MARK` is not an attribute MARK":1}"#,
        r#"{"action":"a","args":{"MARK` is repeated MARK":1,"MARK` is repeated MARK":2}}"#,
        r#"{"action":"a","args":MARK}"#,
        r#""MARK""#,
        r#"{"action":"a"}"#,
    ];
    let sandbox = Sandbox::new().file("calls", lines.join("\r\n"));
    let run = sandbox.run("observe --requests calls");
    assert_eq!(run.stdout, "Recorded 2 calls in gavel.db. Nothing was enforced.\n");
    let faults = [
        "3: a top-level key is not an attribute: a request holds `action`",
        "4: a key is repeated at column ",
        "5: the request is not valid JSON",
        "6: a request must be a JSON object",
    ];
    assert_eq!((run.status, run.stderr.lines().count()), (1, faults.len()), "{run:#?}");
    for (line, fault) in run.stderr.lines().zip(faults) {
        assert!(line.starts_with(&format!("warning: skipped line {fault}")), "{line}");
        assert!(!line.contains("MARK"), "{line}");
    }
    assert_eq!(sandbox.inventory()["calls"], 2);
}

#[test]
fn no_value_reaches_the_store_or_any_output() {
    let call = json!({
        "action": "mail.send", "user": "MARK1", "tenant": "MARK2", "resource": "MARK3",
        "agent": "MARK4", "roles": ["MARK5"], "cwd": "/MARK6", "scope": "MARK7",
        "claims": {"MARK8": "MARK9"}, "context": {"MARK10": "MARK11"},
        "args": {
            "to": "MARK12", "MARK13@example.com": 1, "amount": 7654321,
            "headers": {"MARK14": ["MARK15", {"MARK16": true}]},
        },
    });
    let sandbox = Sandbox::with_policy("ask mail.send where args.to at acme.com")
        .observe("-p a.policy --no-numbers", [call]);
    let mut seen = Vec::from(FORMATS.map(|format| sandbox.report(format)));
    seen.push(sandbox.output("suggest"));
    assert!(seen.iter().all(|text| text.contains("args.to")));
    for entry in fs::read_dir(sandbox.0.path()).unwrap().map(Result::unwrap) {
        if entry.file_name().to_string_lossy().starts_with("gavel.db") {
            seen.push(String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into());
        }
    }
    assert!(seen.len() > 5 && seen[5..].concat().contains("mail.send"));
    for text in seen {
        assert!(!text.contains("MARK") && !text.contains("7654321"), "{text}");
    }
}

#[test]
fn processes_that_share_a_new_store_lose_no_call() {
    let sandbox = Sandbox::new();
    let mut children: Vec<_> = (0..8).map(|_| sandbox.spawn("observe --requests -")).collect();
    for (user, child) in children.iter_mut().enumerate() {
        let line = format!("{}\n", json!({"action": "a", "user": format!("u{user}")}));
        child.stdin.as_mut().unwrap().write_all(line.repeat(500).as_bytes()).unwrap();
    }
    children.iter_mut().for_each(|child| drop(child.stdin.take()));
    for child in children {
        Run::from(child.wait_with_output().unwrap())
            .assert_prints(0, "Recorded 500 calls in gavel.db. Nothing was enforced.\n");
    }
    assert_eq!(sandbox.inventory()["actions"][0]["calls"], 4000);
}

#[test]
fn a_store_that_cannot_be_used_is_an_error_and_is_left_alone() {
    let notes = "These are someone's notes, not a database.\n";
    let sandbox = Sandbox::new().file("calls", CALL).file("notes", notes);
    for store in ["notes", "notes/gavel.db"] {
        sandbox.run(&format!("observe --requests calls --store {store}")).assert_refused(store);
    }
    assert_eq!(fs::read_to_string(sandbox.0.path().join("notes")).unwrap(), notes);
    let run = sandbox.run("observe --requests calls --store mysql://u:MARK@localhost/db");
    run.assert_refused("not a URL");
    assert!(!run.stderr.contains("MARK"));
}

#[test]
fn a_limit_is_accepted_and_not_counted() {
    let calls = [json!({"action": "a"}), json!({"action": "a"})];
    let sandbox = Sandbox::with_policy("allow a\nlimit a to 1").observe("-p a.policy", calls);
    assert_eq!(sandbox.inventory()["actions"][0]["verdicts"]["allow"], 2);
}

#[test]
fn unreadable_input_creates_no_store() {
    let sandbox = Sandbox::with_policy("permit a").file("calls", CALL);
    sandbox.run("observe --requests missing").assert_refused("cannot read missing");
    sandbox.run("observe -p a.policy --requests calls").assert_refused("a.policy");
    assert!(!sandbox.0.path().join("gavel.db").exists());
}

#[cfg(unix)]
#[test]
fn the_default_store_is_in_the_state_directory() {
    let sandbox = Sandbox::new().file("calls", CALL);
    let home = sandbox.0.path();
    let mut command = sandbox.command("observe --requests calls");
    command.env_remove("GAVEL_STORE").env_remove("XDG_STATE_HOME").env("HOME", home);
    assert!(command.output().unwrap().status.success());
    assert!(sandbox.output("report --store .local/state/gavel/gavel.db").starts_with("1 call "));
}

#[cfg(unix)]
#[test]
fn a_store_that_fills_up_is_an_error() {
    let calls = (0..4000).map(|number| format!("{{\"action\":\"{number:0200}\"}}\n"));
    let sandbox = Sandbox::new().observe("", []).file("calls", calls.collect::<String>());
    // Room to open the store, but not for these calls.
    let script = "trap '' XFSZ; ulimit -f 256; exec \"$0\" \"$@\" --store gavel.db";
    let run = |arguments: &[&str]| {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_gavel")]).args(arguments);
        Run::from(shell.current_dir(sandbox.0.path()).output().unwrap())
    };
    assert_eq!(run(&["observe", "--requests", "-"]).status, 0);
    run(&["observe", "--requests", "calls"]).assert_refused("cannot use the store");
}
