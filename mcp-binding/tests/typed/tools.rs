//! Schemas, actions, resources and hints come from the tool.

use rmcp::model::ToolAnnotations;

use super::*;

#[derive(Deserialize, Serialize, JsonSchema)]
struct Nothing {}

async fn echo<T>(input: T, _: ToolCall) -> Result<T, String> {
    Ok(input)
}

#[tokio::test]
async fn the_list_has_the_types_schemas_and_only_what_could_run() {
    let guard = guard("allow shop.refund").build().unwrap();
    let refund = refund().hints(ToolAnnotations::new().idempotent(true));
    let server = shop(&guard).tool(refund).tool(TypedTool::new("hidden", "", echo::<Nothing>));
    for client in Client::both(server).await {
        let tools = client.0.list_all_tools().await.unwrap();
        assert_eq!(tools.len(), 1);
        let tool = json!(tools[0]);
        assert_eq!(tool["description"], "Refunds an order");
        assert_eq!(tool["annotations"], json!({"idempotentHint": true}));
        assert_eq!(tool["inputSchema"]["required"], json!(["order", "cents"]));
        let order = &tool["inputSchema"]["properties"]["order"];
        assert_eq!(order["description"], "The order's number.");
        assert_eq!(tool["outputSchema"]["properties"], json!({"note": {"type": "string"}}));
    }
}

#[tokio::test]
async fn a_call_is_decided_by_its_action_and_resource() {
    let guard = guard("allow refund.issue where resource = \"order/7\"").build().unwrap();
    let tool = refund().action("refund.issue").resource(|it| format!("order/{}", it.order));
    for client in Client::both(shop(&guard).tool(tool)).await {
        let paid = client.refund(5).await;
        assert_eq!(paid["structuredContent"], json!({"note": "ana refunded 5 on 7"}));
        assert_eq!(status(&client.call("refund", json!({"order": 8, "cents": 5})).await), "denied");
        let failed = client.refund(0).await;
        assert_eq!(failed["isError"], true);
        assert_eq!(failed["content"][0]["text"], "nothing to refund");
    }
}

#[tokio::test]
async fn arguments_that_do_not_fit_the_type_are_invalid() {
    let guard = guard("allow shop.refund\nallow shop.* where scope = read").build().unwrap();
    let ping = TypedTool::new("ping", "", echo::<Nothing>);
    let server =
        shop(&guard).tool(refund()).tool(ping.hints(ToolAnnotations::new().read_only(true)));
    for client in Client::both(server).await {
        assert_eq!(client.call("ping", json!({})).await["structuredContent"], json!({}));
        for (tool, args) in [
            ("ping", json!({"decoy": 1})),
            ("refund", json!({"order": 7})),
            ("refund", json!({"order": 7, "cents": 256})),
            ("refund", json!({"order": "seven", "cents": 1})),
            ("refund", json!({"order": 7, "cents": 1, "decoy": 1})),
            ("other", json!({})),
        ] {
            assert_eq!(status(&client.call(tool, args.clone()).await), "invalid", "{args}");
        }
    }
}

#[tokio::test]
async fn what_only_serde_refuses_is_an_error_without_the_value() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Host {
        address: std::net::Ipv4Addr,
    }
    let guard = guard("allow shop.*").build().unwrap();
    for client in Client::both(shop(&guard).tool(TypedTool::new("a", "", echo::<Host>))).await {
        let result = client.call("a", json!({"address": "hunter2"})).await;
        assert!(result["isError"] == true && !result.to_string().contains("hunter2"), "{result}");
    }
}

#[test]
fn an_unusable_tool_is_an_error_at_build() {
    let guard = guard("allow shop.*").build().unwrap();
    let list = async |_: Nothing, _| Ok::<_, String>(vec![1]);
    for (server, cause) in [
        (shop(&guard).tool(refund()).tool(refund()), "it is given twice"),
        (shop(&guard).tool(TypedTool::new("re*", "", pay)), "its name must"),
        (shop(&guard).tool(TypedTool::new("", "", pay)), "its name must"),
        (shop(&guard).tool(TypedTool::new("a", "", echo::<String>)), "its input must"),
        (shop(&guard).tool(TypedTool::new("a", "", list)), "its output must"),
        (shop(&guard).tool(refund().action("refund.*")), "cannot be a tool's action"),
        (shop(&guard).tool(refund().channel("fnance")), "no channel named \"fnance\""),
    ] {
        let error = server.build().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_tool_with_a_command_is_decided_as_its_steps() {
    #[derive(Deserialize, JsonSchema)]
    struct Shell {
        line: String,
        from: String,
    }
    let run = async |input: Shell, _| Ok::<_, &str>(Receipt { note: input.from + &input.line });
    let guard =
        guard("allow shop.sh where runs cat\nallow file.read where args.path under \"/srv\"");
    let tool = TypedTool::new("sh", "Runs a line", run).command("line").workdir("from");
    for client in Client::both(shop(&guard.build().unwrap()).tool(tool)).await {
        for (line, from, wanted) in
            [("cat a", "/srv", "ran"), ("cat a", "/etc", "denied"), ("rm a", "/srv", "denied")]
        {
            assert_eq!(
                status(&client.call("sh", json!({"line": line, "from": from})).await),
                wanted
            );
        }
    }
}
