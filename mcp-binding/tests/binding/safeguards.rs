//! Safeguards, as a client sees them.

use std::time::Duration;

use mcp_binding::{Binding, BindingBuilder, Caller, Guard, HookCall, Policy, Safeguards, Token};
use policy_guard::{CredentialError, CredentialProvider, CredentialRequest};
use rmcp::ServerHandler;
use serde_json::{Value, json};

use crate::{
    harness::{Client, ERAS, Era, binding},
    shop::Shop,
};

fn all(safeguards: Safeguards) -> BindingBuilder {
    binding("allow s.*").safeguards("*", safeguards)
}

async fn connect(binding: BindingBuilder) -> Client {
    Client::in_memory(Era::Stateless, &binding.build().unwrap(), &Shop::default()).await
}

fn saying(tool: &str, say: Value) -> Value {
    json!({"name": tool, "arguments": {"say": say}})
}

fn text(text: impl ToString) -> Value {
    json!({"type": "text", "text": text.to_string()})
}

fn outcome(result: &Value) -> &Value {
    &result["_meta"]["gavel/outcome"]["status"]
}

#[tokio::test]
async fn arguments_and_results_are_validated_by_default() {
    let client = connect(binding("allow s.*")).await;
    assert_eq!(client.call("say", json!({"say": "{}"})).await, "invalid");
    for (say, expected) in [
        (json!({"structuredContent": {"id": 1, "cost": 2}}), Value::Null),
        (json!({"isError": true}), Value::Null),
        (json!({"structuredContent": {"id": 1}}), json!("withheld")),
    ] {
        let result = client.result("tools/call", saying("typed", say)).await;
        assert_eq!(outcome(&result), &expected);
        assert!(expected.is_null() || result.get("structuredContent").is_none());
    }
}

#[tokio::test]
async fn redactions_add_up_and_reach_every_kind_of_result() {
    let builder = all(Safeguards::new().redact(["cost"]));
    let binding = builder.safeguards("t*", Safeguards::new().redact(["text"])).build().unwrap();
    let client = Client::in_memory(Era::Stateless, &binding, &Shop::default()).await;
    let result = |data: Value| {
        let embedded =
            json!({"type": "resource", "resource": {"uri": "a:b", "text": data.to_string()}});
        json!({"content": [text(&data), embedded], "structuredContent": data})
    };
    let data = json!({"id": [{"cost": 1, "text": 2}], "cost": 3});
    let typed = client.result("tools/call", saying("typed", result(data.clone()))).await;
    client.result("tools/call", saying("job", result(data.clone()))).await;
    let task = client.result("tasks/get", json!({"taskId": "t1"})).await;
    for key in ["content", "structuredContent"] {
        assert_eq!(typed[key], result(json!({"id": [{}]}))[key]);
        assert_eq!(task["result"][key], result(json!({"id": [{"text": 2}]}))[key]);
    }
    let failing = saying("fail", json!({"code": 1, "message": "no", "data": data}));
    let error = client.send("tools/call", failing).await.unwrap_err();
    assert_eq!(error.data.unwrap(), json!({"id": [{"text": 2}]}));
    let read = client.result("resources/read", json!({"uri": "shop://a"})).await;
    assert_eq!(
        [&read["contents"][0]["text"], &read["contents"][1]["blob"]],
        [r#"{"id":1}"#, "e30="]
    );

    let listed = client.result("tools/list", json!({})).await["tools"][0].take();
    for tool in [listed, json!(binding.wrap(Shop::default()).get_tool("typed"))] {
        assert_eq!(tool["outputSchema"], json!({"required": ["id"]}));
    }
}

#[tokio::test]
async fn a_cut_never_leaves_data_that_breaks_the_schema() {
    let client = connect(all(Safeguards::new().max_result_bytes(100))).await;
    let long = "é".repeat(500);
    for (tool, cost, keeps_data, is_error) in
        [("typed", "1", true, false), ("typed", &long, false, true), ("say", &long, false, false)]
    {
        let say = json!({"content": [text(&long), text(1)], "structuredContent": {"id": 1, "cost": cost}});
        let result = client.result("tools/call", saying(tool, say)).await;
        assert_eq!(outcome(&result), "truncated");
        assert_eq!(result.get("structuredContent").is_some(), keeps_data);
        assert_eq!(result["isError"] == true, is_error);
        let texts = crate::harness::each(&result["content"], "text");
        assert!(
            matches!(texts[..], [head, marker] if head.starts_with('é') && head.len() < 100
            && marker.starts_with("[truncated")),
            "{result}"
        );
    }
    let client = connect(all(Safeguards::new().max_result_bytes(50))).await;
    let read = client.result("resources/read", json!({"uri": "shop://a"})).await;
    assert!(read["contents"][1]["text"].as_str().unwrap().starts_with("[truncated"), "{read}");
}

#[tokio::test]
async fn a_timeout_cancels_tools_reads_and_prompts_unless_it_is_paused() {
    let binding = all(Safeguards::new().timeout(Duration::from_millis(5))).build().unwrap();
    for era in ERAS {
        let shop = Shop::default();
        let client = Client::in_memory(era, &binding, &shop).await;
        assert_eq!(outcome(&client.result("tools/call", json!({"name": "hang"})).await), "timeout");
        assert_eq!(
            client.refusal("resources/read", json!({"uri": "shop://hang"})).await,
            "timeout"
        );
        assert_eq!(client.refusal("prompts/get", json!({"name": "p"})).await, "timeout");
        let cancelled: Vec<_> =
            shop.hung.lock().unwrap().iter().map(|it| it.ct.is_cancelled()).collect();
        assert_eq!(cancelled, [true; 3]);
        let patient = saying("patient", json!({"content": [text("done")]}));
        assert_eq!(client.result("tools/call", patient).await["content"][0], text("done"));
    }
}

#[tokio::test]
async fn hooks_change_the_arguments_and_the_result() {
    let hooks = Safeguards::new()
        .before("fill", async |call: HookCall| {
            let mut args = call.into_args();
            args.insert("say".into(), json!({"content": [text("before")]}));
            Ok::<_, String>(args)
        })
        .after("sign", async |call: HookCall, mut result: Value| {
            result["content"].as_array_mut().unwrap().push(text(call.action()));
            Ok::<_, String>(result)
        });
    let client =
        connect(all(hooks).safeguards("plain", Safeguards::new().without_hook("sign"))).await;
    for (tool, content) in
        [("say", vec![text("before"), text("s.say")]), ("plain", vec![text("before")])]
    {
        assert_eq!(
            client.result("tools/call", json!({"name": tool})).await["content"],
            json!(content)
        );
    }
}

struct Fixed;

impl CredentialProvider for Fixed {
    async fn token(&self, _: CredentialRequest<'_>) -> Result<Token, CredentialError> {
        Ok(Token::new("hunter2"))
    }
}

#[tokio::test]
async fn the_handler_gets_the_caller_and_a_token_that_the_client_never_sees() {
    let connected = || Safeguards::new().connection("c");
    assert!(all(connected()).build().is_err());
    let guard = Guard::builder(Policy::compile("p", "allow s.*").unwrap()).connection("c", Fixed);
    let binding = Binding::builder("s", guard.build().unwrap()).caller(Caller::new().user("ana"));
    let client = connect(binding.safeguards("*", connected())).await;
    let result = client.result("tools/call", json!({"name": "whoami"})).await;
    assert_eq!(result["structuredContent"], json!({"user": "ana", "token": "[redacted]"}));
    let failing = saying("fail", json!({"code": 1, "message": "bad hunter2"}));
    assert_eq!(client.send("tools/call", failing).await.unwrap_err().message, "bad [redacted]");
}

#[tokio::test]
async fn a_rebuilt_binding_keeps_its_tasks_and_their_redactions() {
    let (shop, first) = (Shop::default(), all(Safeguards::new().redact(["cost"])).build().unwrap());
    let job = saying("job", json!({"structuredContent": {"cost": 1}, "cost": 2}));
    Client::in_memory(Era::Stateless, &first, &shop).await.result("tools/call", job).await;
    let second = binding("allow s.*").keeping_tasks_of(&first).build().unwrap();
    let client = Client::in_memory(Era::Stateless, &second, &shop).await;
    let task = client.result("tasks/get", json!({"taskId": "t1"})).await;
    assert_eq!(task["result"]["structuredContent"], json!({}));
    assert!(!task.to_string().contains("cost"), "{task}");
}

#[tokio::test]
async fn a_blob_is_redacted_in_any_form_that_a_client_would_read() {
    let client = connect(all(Safeguards::new().redact(["cost"]))).await;
    for (blob, expected) in [
        // `{"cost":"???"}` in the alphabet for URLs, and `{"cost":1}` with a space or stray bits.
        ("eyJjb3N0IjoiPz8_In0=", "e30="),
        ("eyJjb3N0 IjoxfQ==", "e30="),
        ("eyJjb3N0IjoxfR==", "e30="),
        (r#"{"cost":1}"#, "{}"),
        ("/9j/4A==", "/9j/4A=="),
    ] {
        let block = json!({"type": "resource", "resource": {"uri": "a:b", "blob": blob}});
        let result = client.result("tools/call", saying("say", json!({"content": [block]}))).await;
        assert_eq!(result["content"][0]["resource"]["blob"], expected, "{blob}");
    }
}

#[tokio::test]
async fn a_request_for_input_is_redacted_whatever_its_parts_are_named() {
    let client = connect(all(Safeguards::new().redact(["cost"]))).await;
    let requests = |data: Value| {
        let used = json!({"type": "tool_use", "id": "1", "name": "n", "input": data});
        let messages = json!([{"role": "assistant", "content": used}]);
        let sample = json!({"messages": messages, "maxTokens": 1, "metadata": data});
        let fields = json!({"type": "object", "properties": {"blob": {"type": "string"}}});
        let form = json!({"mode": "form", "message": data.to_string(), "requestedSchema": fields});
        json!({
            "sample": {"method": "sampling/createMessage", "params": sample},
            "requestState": {"method": "elicitation/create", "params": form},
        })
    };
    let say =
        json!({"resultType": "input_required", "inputRequests": requests(json!({"cost": 1}))});
    let result = client.result("tools/call", saying("ask", say)).await;
    assert_eq!(result["inputRequests"], requests(json!({})));
}
