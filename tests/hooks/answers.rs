//! Each verdict in each host's words, and what is recorded.

use serde_json::json;

use super::*;
use crate::desk::client::eventually;

const POLICY: &str =
    "allow file.read\nallow shell.run where runs ls\nask shell.run where runs make";

#[test]
fn an_allow_is_silence_and_a_deny_has_exactly_the_hosts_keys() {
    let project = Project::new(POLICY);
    for host in HOSTS {
        let said = project.hook(host, "", &project.line(host, "ls"));
        assert_eq!((said.code, &said.answer, &*said.log), (Some(0), &Value::Null, ""));
        let granted = project.hook(host, "--grant", &project.line(host, "ls"));
        assert_eq!(granted.decision(), matches!(host, "claude" | "copilot").then_some("allow"));

        let said = project.hook(host, "--grant", &project.line(host, "ls; reboot"));
        let reason = said.reason();
        assert!(reason.contains("The step that decided: shell.run reboot"), "{said:?}");
        let expected = match host {
            "gemini" => json!({"decision": "deny", "reason": reason}),
            "copilot" => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
            _ => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
            }}),
        };
        assert_eq!((said.code, &said.answer), (Some(0), &expected));
    }
}

#[test]
fn a_call_has_an_outcome_only_once_its_end_is_reported() {
    for host in HOSTS {
        let project = Project::new(POLICY);
        let calls = ["ls", "ls -a", "ls -l"].map(|line| project.line(host, line));
        calls.iter().for_each(|call| assert_eq!(project.verdict(host, call), "allow"));
        for (call, has_failed) in calls.iter().zip([true, false]) {
            let said = project.hook(host, "", &after(call, has_failed));
            assert_eq!((said.code, said.answer), (Some(0), Value::Null));
        }
        assert_eq!(project.audit()[2..], ["decision cleared", "outcome error", "outcome ok"]);
    }
}

#[test]
fn the_hosts_own_prompt_is_recorded_as_that_and_counts_against_limits() {
    for host in ["claude", "copilot"] {
        let project = Project::new(&format!("{POLICY}\nlimit shell.run to 1"));
        let call = project.line(host, "make");
        let said = project.hook(host, "--grant", &call);
        assert_eq!(said.decision(), Some("ask"));
        assert!(
            said.reason().ends_with("(`ask shell.run where runs make`): shell.run make"),
            "{said:?}"
        );
        assert_eq!(project.verdict(host, &project.line(host, "make all")), "deny");
        project.hook(host, "", &after(&call, false));
        assert_eq!(project.audit(), ["decision prompted", "decision limited", "outcome ok"]);
    }
}

#[test]
fn any_other_ask_waits_and_runs_only_once_approved() {
    for (host, flags) in [
        ("codex", ""),
        ("gemini", ""),
        ("copilot", "--no-prompt"),
        ("claude", "--config ../gavel.toml"),
    ] {
        let project = Project::new(POLICY);
        project.desk.write(
            "gavel.toml",
            "channels.default.roles = ['nobody']\nchannels.default.users = []",
        );
        let said = project.hook(host, &format!("--wait 1ms {flags}"), &project.line(host, "make"));
        let id = project.gavel("approvals list").get(..32).unwrap().to_owned();
        assert!(said.decision() == Some("deny") && said.reason().contains(&id), "{said:?}");
        if host == "claude" {
            continue;
        }
        let waiting = project.start(
            host,
            &format!("--wait 5m {flags}"),
            &project.line(host, "make").to_string(),
        );
        eventually(|| project.audit().iter().filter(|it| *it == "decision pending").count() == 2);
        project.gavel(&format!("approvals approve {id} --for 1h"));
        let said = Said::by(waiting);
        assert_eq!((said.code, said.answer), (Some(0), Value::Null));
        assert_eq!(project.verdict(host, &project.line(host, "make all")), "allow");
    }
}

#[test]
fn a_call_that_waits_is_decided_again_by_the_policy_as_it_then_is() {
    let project = Project::new(POLICY);
    project.verdict("codex", &project.line("codex", "ls"));
    let waiting = project.start("codex", "--wait 5m", &project.line("codex", "make").to_string());
    eventually(|| project.audit().contains(&"decision pending".to_owned()));
    project.desk.write("app/agent.policy", "default deny");
    project.gavel(&format!(
        "approvals approve {}",
        project.gavel("approvals list").get(..32).unwrap()
    ));
    assert!(Said::by(waiting).reason().contains("the policy denies it"));
}

#[test]
fn twenty_at_once_lose_no_entry_and_pass_no_limit() {
    let project = Project::new("allow shell.run\nlimit shell.run to 12");
    let hosts = HOSTS.iter().cycle().zip(0..20);
    let calls: Vec<_> =
        hosts.map(|(host, at)| (*host, project.line(host, &format!("echo {at}")))).collect();
    let all_at_once = |calls: &[(&str, Value)]| {
        let started: Vec<_> =
            calls.iter().map(|(host, it)| project.start(host, "", &it.to_string())).collect();
        started
            .into_iter()
            .map(Said::by)
            .inspect(|it| assert_eq!(it.code, Some(0), "{it:?}"))
            .collect::<Vec<_>>()
    };
    assert_eq!(all_at_once(&calls).iter().filter(|it| it.decision().is_none()).count(), 12);
    all_at_once(&Vec::from_iter(calls.iter().map(|(host, it)| (*host, after(it, false)))));
    let log = project.audit();
    let count = |wanted| log.iter().filter(|it| *it == wanted).count();
    assert_eq!(["decision cleared", "decision limited", "outcome ok"].map(count), [12, 8, 12]);
    let report: Value = serde_json::from_str(&project.gavel("report --format json")).unwrap();
    assert_eq!(report["calls"], 20);
}

#[test]
fn an_observer_prints_nothing_and_counts_the_call() {
    let project = Project::new("default deny");
    for host in HOSTS {
        let said = project.hook(host, "--observe", &project.line(host, "rm agent.policy"));
        assert_eq!((said.code, said.answer, &*said.log), (Some(0), Value::Null, ""));
    }
    let report: Value = serde_json::from_str(&project.gavel("report --format json")).unwrap();
    assert_eq!(report["calls"], 4);
}

#[test]
fn a_shadow_is_compared_and_changes_no_answer() {
    let project = Project::new(POLICY);
    for shadow in ["default deny", "not a policy"] {
        project.desk.write("next.policy", shadow);
        let said = project.hook("codex", "--shadow ../next.policy", &project.line("codex", "ls"));
        assert_eq!((said.code, &said.answer), (Some(0), &Value::Null));
        assert_eq!(said.log.contains("NOT BEING TRIED"), shadow == "not a policy");
    }
    let report: Value = serde_json::from_str(&project.gavel("report --format json")).unwrap();
    let shadow = &report["shadows"][0];
    assert_eq!([&shadow["calls"], &shadow["missed"]], [1, 1]);
    assert_eq!(shadow["differences"][0]["shadow"]["verdict"], "deny");
}
