//! An observer refuses, hides and alters nothing, and counts each call once.

use mcp_binding::{Binding, Guard, Mode, Policy, Store};
use rmcp::ServiceExt;
use serde_json::{Value, json};

use crate::{
    harness::{Client, ERAS, Era},
    server::{Recorder, SECRET},
};

fn observer(store: &Store) -> Guard {
    let policy = Policy::compile("test.policy", "deny s.*").unwrap();
    Guard::builder(policy).mode(Mode::Observe).store(store.clone()).build().unwrap()
}

#[tokio::test]
async fn every_answer_is_what_the_bare_server_gives() {
    let completion = json!({
        "ref": {"type": "ref/prompt", "name": "secret"}, "argument": {"name": "a", "value": ""},
    });
    let requests = [
        ("tools/call", json!({"name": "unlisted"})),
        ("tools/list", json!({})),
        ("tools/call", json!({"name": "wipe", "arguments": {"undeclared": 1}})),
        ("tools/call", json!({"name": "a*", "arguments": {}})),
        ("tools/call", json!({"name": "close", "arguments": {"id": "bad"}})),
        ("tools/call", json!({"name": "close", "arguments": {"id": "slow"}})),
        ("resources/list", json!({})),
        ("resources/read", json!({"uri": "skill://open/../secret"})),
        ("skills/get", json!({"uri": SECRET})),
        ("prompts/list", json!({})),
        ("prompts/get", json!({"name": "secret"})),
        ("completion/complete", completion),
        ("tasks/get", json!({"taskId": "t1"})),
        ("vendor/method", json!({})),
    ];
    for era in ERAS {
        let nobody = |_: &_| Err("no identity");
        let binding = Binding::builder("s", observer(&Store::memory())).identity(nobody);
        let (behind, bare) = (Recorder::default(), Recorder::default());
        let observed = Client::in_memory(era, &binding.build().unwrap(), &behind).await;
        let ((ours, theirs), server) = (tokio::io::duplex(1 << 16), bare.clone());
        tokio::spawn(async { server.serve(theirs).await.unwrap().waiting().await });
        let direct = Client::connect(era, ours).await;
        for (method, params) in &requests {
            let expected = direct.send(method, params.clone()).await;
            assert_eq!(observed.send(method, params.clone()).await, expected, "{method}");
            assert_eq!(behind.take(), bare.take(), "{method}");
        }
    }
}

#[tokio::test]
async fn calls_and_failures_are_counted_and_later_rounds_are_not() {
    let store = Store::memory();
    let guard = observer(&store);
    let binding = Binding::new("s", guard.clone()).unwrap();
    let client = Client::in_memory(Era::Stateless, &binding, &Recorder::default()).await;
    client.result("tools/list", json!({})).await;
    for id in ["good", "bad", "slow"] {
        client.call("close", json!({"id": id})).await;
    }
    let retry = json!({"name": "close", "arguments": {"id": "slow"}, "requestState": "half:way"});
    client.result("tools/call", retry).await;
    client.call("resources/read", json!({})).await;

    guard.flush().unwrap();
    let inventory = json!(store.inventory().unwrap());
    let counts =
        |it: &Value| json!([it["action"], it["calls"], it["verdicts"]["deny"], it["failures"]]);
    let counts: Vec<_> = inventory["actions"].as_array().unwrap().iter().map(counts).collect();
    assert_eq!(counts, [json!(["s.close", 3, 3, 1]), json!(["s.resources/read*", 1, 1, 0])]);
    assert!(inventory.to_string().contains("s.wipe"), "listed and never called: {inventory}");
}
