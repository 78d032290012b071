//! Every way but a tool by which data leaves a server.

use rmcp::model::{ClientNotification, CustomNotification, ErrorCode, SubscriptionFilter};
use serde_json::json;

use crate::{
    harness::{Era, binding, each, sessions},
    server::{OPEN, SECRET},
};

const POLICY: &str = r#"
allow s.* where scope = read
deny s.* where resource like "*secret*" or args.name = secret
"#;

#[tokio::test]
async fn resources_skills_and_directories_are_decided_as_reads() {
    for (client, server) in sessions(binding(POLICY)).await {
        for method in ["resources/read", "skills/get", "resources/directory/read"] {
            assert_eq!(client.refusal(method, json!({"uri": SECRET})).await, "denied");
            client.assert_private(&client.result(method, json!({"uri": OPEN})).await);
            assert_eq!(server.take(), [OPEN], "{method}");
        }
    }
}

#[tokio::test]
async fn a_uri_cannot_climb_out_of_an_allowed_prefix() {
    let policy = "allow s.resources/read where resource like \"file:///open/*\"";
    for (client, server) in sessions(binding(policy)).await {
        for rest in ["../x", "%2E%2e/x", "..%2fx", "..\\x", ".\t./x", ".. ", "..?q"] {
            let params = json!({"uri": format!("file:///open/{rest}")});
            assert_eq!(client.refusal("resources/read", params).await, "invalid", "{rest}");
        }
        client.result("resources/read", json!({"uri": "file:///open/a..b"})).await;
        assert_eq!(server.take(), ["file:///open/a..b"]);
    }
}

#[tokio::test]
async fn every_list_is_filtered_and_private() {
    for (client, _) in sessions(binding(POLICY)).await {
        for (method, params, list, key, kept) in [
            ("resources/list", json!({}), "resources", "uri", OPEN),
            ("resources/directory/read", json!({"uri": OPEN}), "resources", "uri", OPEN),
            ("resources/templates/list", json!({}), "resourceTemplates", "name", "skills"),
            ("skills/list", json!({}), "skills", "uri", OPEN),
            ("prompts/list", json!({}), "prompts", "name", "open"),
        ] {
            let page = client.result(method, params).await;
            assert_eq!(each(&page[list], key), [kept], "{method}");
            client.assert_private(&page);
        }
    }
    for (client, _) in sessions(binding("default deny")).await {
        let page = client.result("resources/templates/list", json!({})).await;
        assert_eq!(page["resourceTemplates"], json!([]));
    }
}

#[tokio::test]
async fn a_prompt_is_decided_by_name_and_arguments() {
    let get = |prompt, name| json!({"name": prompt, "arguments": {"name": name}});
    for (client, server) in sessions(binding(POLICY)).await {
        assert_eq!(client.refusal("prompts/get", get("secret", "x")).await, "denied");
        assert_eq!(client.refusal("prompts/get", get("open", "secret")).await, "denied");
        client.result("prompts/get", get("open", "x")).await;
        assert_eq!(server.take(), [r#"open {"name":"x"}"#]);
    }
}

#[tokio::test]
async fn completions_offer_only_what_would_be_allowed() {
    let complete = |target| json!({"ref": target, "argument": {"name": "name", "value": ""}});
    let prompt = |name| complete(json!({"type": "ref/prompt", "name": name}));
    let template = |uri| complete(json!({"type": "ref/resource", "uri": uri}));
    for (client, server) in sessions(binding(POLICY)).await {
        assert_eq!(client.refusal("completion/complete", prompt("secret")).await, "denied");
        assert_eq!(server.take(), [""; 0]);
        for (params, values) in [
            (prompt("open"), json!(["open"])),
            (template("skill://{name}"), json!(["open"])),
            (template("skill://{name}/{+rest}"), json!([])),
        ] {
            let result = client.result("completion/complete", params).await;
            assert_eq!(result["completion"], json!({"values": values}));
        }
    }
}

#[tokio::test]
async fn a_subscription_needs_the_right_to_read() {
    for (client, server) in sessions(binding(POLICY)).await {
        if client.era == Era::Handshake {
            let method = "resources/subscribe";
            assert_eq!(client.refusal(method, json!({"uri": SECRET})).await, "denied");
            client.result(method, json!({"uri": OPEN})).await;
            assert_eq!(server.take(), [OPEN]);
            continue;
        }
        for (uris, is_allowed) in [(vec![OPEN, SECRET], false), (vec![OPEN], true)] {
            let mut filter = SubscriptionFilter::new();
            filter.resource_subscriptions = Some(uris.into_iter().map(String::from).collect());
            let ended = async { client.service.listen(filter).await?.next().await }.await;
            assert_eq!(ended.is_ok(), is_allowed, "{ended:?}");
            assert_eq!(server.take() == ["listen"], is_allowed);
        }
    }
}

#[tokio::test]
async fn what_is_not_understood_is_refused_whatever_the_policy() {
    for (client, server) in sessions(binding("default allow")).await {
        let notification = CustomNotification::new("acme/wipe", None);
        let notification = ClientNotification::CustomNotification(notification);
        client.service.send_notification(notification).await.unwrap();
        for method in ["acme/export", "resources/read", "prompts/get"] {
            let error = client.send(method, json!({"uri": [OPEN]})).await.unwrap_err();
            assert_eq!(error.code, ErrorCode::METHOD_NOT_FOUND, "{method}");
            assert_eq!(error.data, Some(json!({"status": "denied"})));
        }
        assert_eq!(server.take(), [""; 0]);
    }
}
