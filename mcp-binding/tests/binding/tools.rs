use mcp_binding::{Binding, ConfigError};
use serde_json::{Value, json};

use crate::{
    harness::{Client, ERAS, binding, guard, sessions},
    server::{Listing, Recorder},
};

#[tokio::test]
async fn only_an_allowed_call_reaches_the_handler() {
    let policy = "allow s.close, s.look\ndeny s.close where args.force = true\nask s.wipe";
    for (client, server) in sessions(binding(policy)).await {
        assert_eq!(client.call("close", json!({"id": 1})).await, Value::Null);
        client.result("tools/call", json!({"name": "look"})).await;
        assert_eq!(server.take(), [r#"close {"id":1}"#, "look null"]);

        for (tool, args, status) in [
            ("close", json!({"force": true}), "denied"),
            ("close", json!({"force": "true"}), "denied"),
            ("close", json!({"Force": true}), "invalid"),
            ("wipe", json!({}), "pending"),
            ("job", json!({}), "denied"),
            ("unlisted", json!({}), "invalid"),
        ] {
            assert_eq!(client.call(tool, args.clone()).await, status, "{tool} {args}");
        }
        assert_eq!(server.take(), [""; 0]);
    }
}

#[tokio::test]
async fn a_refusal_is_one_text_block_with_details_in_meta() {
    for (client, _) in sessions(binding("deny s.wipe because \"keep the data\"")).await {
        let mut result = client.result("tools/call", json!({"name": "wipe"})).await;
        result.as_object_mut().unwrap().remove("resultType");
        let text = "`s.wipe` did not run: the policy denies it (keep the data). \
                    Do not retry it or work around it; tell the user.";
        let rule = "deny s.wipe because \"keep the data\"";
        let decision = json!({
            "status": "denied", "verdict": "deny", "unsure": false, "doubts": [],
            "reason": "keep the data", "rule": {"file": "test.policy", "line": 1, "text": rule},
        });
        let content = json!([{"type": "text", "text": text}]);
        assert_eq!(
            result,
            json!({"isError": true, "content": content, "_meta": {"gavel/decision": decision}})
        );
    }
}

#[tokio::test]
async fn hints_are_found_on_any_page() {
    let policy = "allow s.* where scope = read and tool.destructive = false";
    for (client, server) in sessions(binding(policy)).await {
        assert_eq!(client.tools().await, ["look"]);
        assert_eq!(client.call("close", json!({})).await, "denied");
        assert_eq!(client.call("look", json!({})).await, Value::Null);
        assert_eq!(server.take(), ["look {}"]);
    }
}

#[tokio::test]
async fn a_list_hides_only_what_can_never_run() {
    let policy = "allow s.close where args.id = 1\nask s.wipe\nallow s.job where user = ana";
    for (client, _) in sessions(binding(policy)).await {
        assert_eq!(client.tools().await, ["close", "wipe"]);
    }
}

#[tokio::test]
async fn a_tool_that_could_pass_for_another_action_is_withheld() {
    let binding = binding("default allow").action("close", "s.issue.close");
    for (client, server) in sessions(binding).await {
        assert_eq!(client.tools().await, ["close", "wipe", "job", "look"]);
        for tool in ["resources/read", "prompts/get", "a*", "issue.close"] {
            assert_eq!(client.call(tool, json!({})).await, "denied", "{tool}");
        }
        assert_eq!(server.take(), [""; 0]);
    }
}

#[tokio::test]
async fn a_failed_look_up_lets_nothing_through() {
    let binding = binding("default allow").build().unwrap();
    for era in ERAS {
        for listing in [Listing::Failing, Listing::Endless] {
            let server = Recorder { listing, ..Recorder::default() };
            let client = Client::in_memory(era, &binding, &server).await;
            assert_eq!(client.call("look", json!({})).await, "denied");
            assert_eq!(server.take(), [""; 0]);
        }
    }
}

#[tokio::test]
async fn the_host_maps_actions_and_resources() {
    let binding = binding("allow github.issue.close where resource = \"issue/7\"")
        .action("**", "other")
        .action("close", "github.issue.close")
        .resource("cl*", |args| Some(format!("issue/{}", args.get("id")?)));
    for (client, server) in sessions(binding).await {
        assert_eq!(client.tools().await, ["close"]);
        assert_eq!(client.call("close", json!({"id": 8})).await, "denied");
        assert_eq!(client.call("close", json!({})).await, "denied");
        assert_eq!(client.call("close", json!({"id": 7})).await, Value::Null);
        assert_eq!(server.take(), [r#"close {"id":7}"#]);
    }
}

#[tokio::test]
async fn the_host_can_let_one_tool_take_undeclared_arguments() {
    let binding = binding("default allow").allow_undeclared_arguments("look");
    for (client, server) in sessions(binding).await {
        assert_eq!(client.call("close", json!({"x": 1})).await, "invalid");
        assert_eq!(client.call("look", json!({"x": 1})).await, Value::Null);
        assert_eq!(server.take(), [r#"look {"x":1}"#]);
    }
}

#[test]
fn names_that_a_pattern_cannot_tell_apart_are_errors() {
    for name in ["", "a.b", "a*", "a b"] {
        let result = Binding::new(name, guard("default deny"));
        assert!(matches!(result, Err(ConfigError::ServerName(_))), "{name}");
    }
    for action in ["", "x.*", "s.resources/read", "s.prompts/get"] {
        let result = binding("default deny").action("close", action).build();
        assert!(matches!(result, Err(ConfigError::Action(_))), "{action}");
    }
}
