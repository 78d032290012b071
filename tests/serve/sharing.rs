//! What a server learns of a client and may ask of it, when it is shared and when it is not.

use serde_json::{Value, json};

use super::Era;
use super::rig::*;
use crate::desk::PAIRS;

#[test]
fn a_shared_server_is_offered_nothing_and_reaches_nobody() {
    for (era, kind) in PAIRS {
        let (_desk, mut client) = serve_capable("allow a.*", &upstream("a", kind, ""), era);
        let mut heard = String::new();
        for tool in ["a__log", "a__ask", "a__seen"] {
            let mut params = calling(tool, json!("private"));
            // A client of the older era can try this as well.
            params["_meta"] = capable_meta();
            params["_meta"]["io.modelcontextprotocol/logLevel"] = json!("debug");
            if era == Era::Session {
                params["_meta"].as_object_mut().unwrap().retain(|key, _| !key.ends_with("Version"));
            }
            client.write(json!({ "id": 1, "method": "tools/call", "params": params }));
            heard += &client.answer(1).to_string();
            let is_news = |it: &Value| it["method"].to_string().contains("list_changed");
            assert!(client.passed.iter().all(is_news), "{:?}", client.passed);
        }
        assert!(heard.contains("private"), "{heard}");
        for word in ["roots", "sampling", "elicitation", "capable", "logLevel"] {
            assert!(!heard.contains(word), "{word}: {heard}");
        }
        client.finish();
    }
}

#[test]
fn a_sessions_own_server_can_ask_its_client() {
    let config = upstream("a", "both", "per_session = true");
    let roots = json!({ "roots": [{ "uri": "file:///work" }] });
    let (_desk, mut client) = serve_capable("allow a.*", &config, Era::Session);
    assert_eq!(seen(&mut client, "a", "initialize")[0]["params"]["capabilities"], capable());
    let id = client.send("tools/call", calling("a__ask", json!(0)));
    let question = await_method(&client, "roots/list");
    client.write(json!({ "id": question["id"], "result": roots }));
    assert_eq!(data(&client.answer(id)), &roots);
    client.call("a__log", json!("mine"));
    assert!(client.passed.iter().any(|it| it["params"]["data"] == "mine"));
    client.finish();

    let (_desk, mut client) = serve_capable("allow a.*", &config, Era::Stateless);
    let mut call = calling("a__ask", json!(0));
    send_capably(&mut client, "tools/call", call.clone());
    let asked = client.answer(1)["result"].clone();
    assert_eq!(asked["inputRequests"]["q"]["method"], "roots/list", "{asked}");
    (call["requestState"], call["inputResponses"]) =
        (asked["requestState"].clone(), json!({ "q": roots }));
    send_capably(&mut client, "tools/call", call);
    assert_eq!(data(&client.answer(1))["inputResponses"]["q"], roots);
    client.finish();
}
