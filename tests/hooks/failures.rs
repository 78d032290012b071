//! Whatever goes wrong blocks the call, and says what to fix.

use serde_json::json;

use super::*;

#[track_caller]
fn assert_blocks(said: &Said, cause: &str) {
    assert_eq!((said.code, said.decision()), (Some(2), Some("deny")), "{said:?}");
    assert!(said.log.contains(cause) && said.reason().contains(cause), "{said:?}");
}

#[test]
fn bad_input_blocks() {
    let project = Project::new("default allow");
    let deep = format!(r#"{{"tool_name":"x","tool_input":{}}}"#, "[".repeat(10_000));
    for host in HOSTS {
        let other_event =
            json!({"hook_event_name": "SessionStart", "tool_name": "Bash"}).to_string();
        for payload in ["", "{", "[]", "{}", r#"{"tool_name":7}"#, &deep, &other_event] {
            assert_blocks(&Said::by(project.start(host, "", payload)), "cannot read what");
            assert_eq!(Said::by(project.start(host, "--observe", payload)).code, Some(0));
        }
    }
    assert_blocks(&project.hook("copilot", "", &project.line("codex", "ls")), "cannot read what");
}

#[test]
fn a_broken_policy_or_configuration_blocks_unless_it_only_observes() {
    for (policy, flags, cause) in [
        ("alow shell.run", "", "agent.policy:1"),
        ("# Nothing yet.", "", "is empty"),
        ("default allow", "-p gone.policy", "gone.policy"),
        ("ask shell.run via finance", "", "no channel named"),
        ("default allow", "--config agent.policy", "agent.policy:1"),
        ("default allow", "--store agent.policy", "agent.policy"),
    ] {
        let project = Project::new(policy);
        for host in HOSTS {
            assert_blocks(&project.hook(host, flags, &project.line(host, "ls")), cause);
            let said = project.hook(host, &format!("{flags} --observe"), &project.line(host, "ls"));
            assert_eq!((said.code, said.answer), (Some(0), Value::Null));
        }
    }
}

#[test]
fn a_locked_store_blocks_a_call_and_only_warns_of_its_end() {
    let project = Project::new("default allow");
    let call = project.line("codex", "ls");
    project.verdict("codex", &call);
    let store = rusqlite::Connection::open(project.home.join("state/gavel.db")).unwrap();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    let [before, after] =
        [&call, &after(&call, false)].map(|it| project.start("codex", "", &it.to_string()));
    assert_blocks(&Said::by(before), "locked");
    let after = Said::by(after);
    assert!(
        after.code == Some(1)
            && after.answer.is_null()
            && after.log.contains("how this call ended"),
        "{after:?}"
    );
}

#[test]
fn a_result_that_cannot_be_read_is_not_said_to_be_blocked() {
    let project = Project::new("default allow");
    let payload =
        r#"{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_response":"\ud83d"}"#;
    let said = Said::by(project.start("claude", "", payload));
    assert!(said.code == Some(1) && said.log.contains("how this call ended"), "{said:?}");
}
