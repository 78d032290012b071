//! Enforcing, observing and recording.

use serde_json::{Value, json};

use super::{Desk, Era, PAIRS, fixture, refusal};

#[test]
fn refused_and_unlisted_tools_never_reach_the_server() {
    for (era, kind) in PAIRS {
        let desk = Desk::new("allow t.*\ndeny t.die");
        let mut client = desk.connect("-p a.policy", era, kind);
        assert_eq!(refusal(&client.call("die", Value::Null)), "denied");
        assert_eq!(refusal(&client.call("unlisted", Value::Null)), "invalid");
        assert_eq!(client.request("vendor/thing", json!({}))["error"]["code"], -32601);
        assert_eq!(client.seen_by_server("tools/call").len(), 1);
        assert_eq!(client.seen_by_server("vendor/thing").len(), 0);
        client.finish();
    }
}

#[test]
fn observing_refuses_nothing_and_says_so() {
    for (era, kind) in PAIRS {
        let desk = Desk::new("deny t.*");
        let mut client = desk.connect("--observe -p a.policy", era, kind);
        for tool in ["echo", "unlisted"] {
            assert_eq!(client.call(tool, json!(1))["result"]["structuredContent"]["name"], tool);
        }
        assert_eq!(client.request("vendor/thing", json!({ "n": 3 }))["result"]["thing"], 3);
        let (_, log) = client.finish();
        assert!(log.to_lowercase().contains("nothing is enforced"), "{log}");
        let report = desk.report();
        let echo = report["actions"].as_array().unwrap().iter().find(|it| it["action"] == "t.echo");
        // The hint is known although the client never listed the tools.
        assert_eq!(echo.unwrap()["read_only"], true);
        assert_eq!(echo.unwrap()["verdicts"]["deny"], 1);
    }
}

#[test]
fn calls_are_judged_by_the_current_list_without_asking_for_it_each_time() {
    for (era, kind) in PAIRS {
        let desk = Desk::new("allow t.* where scope = read\nallow t.change\nallow t.seen");
        let mut client = desk.connect("-p a.policy", era, kind);
        for _ in 0..20 {
            assert_eq!(refusal(&client.call("echo", Value::Null)), &Value::Null);
        }
        // Three pages, for the check of the rules and for the first call.
        assert!(client.seen_by_server("tools/list").len() <= 6);
        client.call("change", Value::Null);
        assert_eq!(refusal(&client.call("echo", Value::Null)), "denied");
        client.finish();
    }
}

#[test]
fn a_rule_that_matches_no_tool_is_warned_of_once() {
    let policy = "allow t.l*\ndeny t.dye\nallow other.x\nallow t.resources/read\nask t.z*";
    let desk = Desk::new(policy);
    let with_client = desk.connect("-p a.policy", Era::Session, "session").finish().1;
    let alone = desk.run("wrap --name t -p a.policy", &[&fixture(), "stateless"]).2;
    for log in [with_client, alone] {
        let timed = log.lines().filter_map(|line| line.split_once(' '));
        let timed = timed.filter(|(time, _)| humantime::parse_rfc3339(time).is_ok());
        let ours = timed.map(|(_, line)| line);
        let (banner, ours): (Vec<_>, Vec<_>) = ours.partition(|line| line.contains("dropped"));
        assert_eq!(banner.len(), 1, "{log}");
        assert_eq!(
            ours,
            [
                "gavel: warning: a.policy:2: `t.dye` matches no tool that the server lists",
                "gavel: warning: a.policy:5: `t.z*` matches no tool that the server lists",
            ]
        );
    }
}

#[test]
fn the_caller_comes_from_the_flags() {
    let desk = Desk::new(
        "allow t.echo where user = \"ana\" and any roles = dev and args.value under \"/srv\"",
    );
    for (flags, runs) in [
        ("--user ana --role ops --role dev --cwd /srv/app", true),
        ("--user bo --role dev --cwd /srv/app", false),
        ("--user ana --cwd /srv/app", false),
        ("--user ana --role dev", false),
    ] {
        let mut client = desk.connect(&format!("-p a.policy {flags}"), Era::Session, "session");
        assert_eq!(refusal(&client.call("echo", json!("notes.txt"))).is_null(), runs);
        client.finish();
    }
}

#[test]
fn bad_settings_fail_before_the_server_starts() {
    let desk = Desk::new("alow t.*");
    desk.write("empty.policy", "# soon\n");
    desk.write("good.policy", "allow t.*");
    desk.write("via.policy", "ask t.* via finance");
    for (flags, cause) in [
        ("--name t", "--policy"),
        ("--name t -p a.policy", "a.policy:1"),
        ("--name t -p missing.policy", "cannot read missing.policy"),
        ("--name t -p good.policy -p empty.policy", "empty.policy is empty"),
        ("--name t -p via.policy", "via.policy:1: no channel named `finance`"),
        ("--name t -p good.policy --store a.policy/x.db", "a.policy"),
        ("--name a.b --observe", "cannot name a server"),
    ] {
        desk.assert_will_not_start(flags, cause);
    }
}

#[test]
fn a_store_that_cannot_be_opened_is_a_warning_when_observing() {
    let desk = Desk::new("");
    let mut client = desk.connect("--observe --store a.policy/x.db", Era::Session, "session");
    assert_eq!(refusal(&client.call("echo", json!(1))), &Value::Null);
    let (status, log) = client.finish();
    assert_eq!(status, Some(0));
    assert!(log.contains("NOTHING IS BEING RECORDED"), "{log}");
}

#[test]
fn no_value_reaches_the_store_the_log_or_a_report() {
    const MARKER: &str = "zq9marker";
    let desk = Desk::new("allow t.*\ndeny t.log");
    let mut kept = Vec::new();
    // The audit log names users, but observing keeps none.
    let observing = format!("--observe --user {MARKER}");
    for ((era, kind), mode) in PAIRS.into_iter().zip([&*observing, "", "", &*observing]) {
        let mut client = desk.connect(&format!("{mode} -p a.policy"), era, kind);
        for tool in ["echo", "fail", "log"] {
            client.call(tool, json!({ MARKER: [MARKER] }));
        }
        assert!(client.call("fail", json!(MARKER)).to_string().contains(MARKER));
        client.request("resources/read", json!({ "uri": format!("x://{MARKER}") }));
        client.request("prompts/get", json!({ "name": MARKER }));
        client.request("tools/call", json!({ "name": "echo", "arguments": MARKER }));
        kept.push(client.finish().1);
    }
    for format in ["text", "json", "markdown", "html"] {
        let (_, report, _) = desk.run(&format!("report --format {format}"), &[]);
        assert!(report.contains("fail"), "{report}");
        kept.push(report);
    }
    kept.push(desk.run("suggest", &[]).1);
    let entries = walkdir::WalkDir::new(desk.0.path()).into_iter().map(Result::unwrap);
    for file in entries.filter(|entry| entry.file_type().is_file()) {
        kept.push(String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into());
    }
    assert_eq!(kept.iter().find(|text| text.contains(MARKER)), None);
}

#[test]
fn numbers_are_kept_unless_switched_off() {
    for (flags, is_kept) in [("--observe", true), ("--observe --no-numbers", false)] {
        let desk = Desk::new("");
        let mut client = desk.connect(flags, Era::Session, "session");
        client.call("echo", json!(987_654));
        client.finish();
        assert_eq!(desk.report().to_string().contains("987654"), is_kept);
    }
}
