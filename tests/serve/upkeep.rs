//! Servers that fail, stall or die, and what becomes of their processes.

use serde_json::json;

use super::rig::*;
use super::{Era, eventually};
use crate::desk::{PAIRS, refusal};

const MUTE: &str = "[upstreams.mute]\ncommand = ['sleep', '100']\n";

#[test]
fn a_server_that_fails_hangs_or_stalls_does_not_hold_up_the_rest() {
    let config = upstream("a", "both", "") + &upstream("slow", "both", "") + MUTE;
    let config = config + "[upstreams.absent]\ncommand = ['./absent']";
    let (_desk, mut client) = serve("default allow", &config, Era::Session);
    client.send("tools/call", calling("mute__echo", json!(1)));
    client.call("slow__stall", json!(1));
    assert_eq!(data(&client.call("a__echo", json!(1)))["name"], "echo");
    assert!(client.passed.iter().all(|message| message.get("id").is_none()));
    let refused = client.call("absent__echo", json!(1));
    assert_eq!(refusal(&refused), "denied");
    assert!(refused.to_string().contains("`absent` is unavailable (cannot start"), "{refused}");

    let ids = ["tools/list", "prompts/list"].map(|method| client.send(method, json!({})));
    let mut answers: Vec<_> =
        std::iter::repeat_with(|| client.next()).filter(|it| it["id"].is_u64()).take(2).collect();
    answers.sort_by_key(|answer| answer["id"].as_u64());
    assert_eq!([&answers[0]["id"], &answers[1]["id"]], [&json!(ids[0]), &json!(ids[1])]);
    // The stalled server's tools are those that it last listed.
    assert_eq!(answers[0]["result"]["tools"].as_array().unwrap().len(), 28);
    assert_eq!(answers[1]["result"]["prompts"], json!([{ "name": "a__greet" }]));
    client.gavel.kill().unwrap();
    let log = client.wait().1;
    assert!(log.contains("`absent` is down") && log.contains("`slow` was too slow"), "{log}");
}

#[test]
fn a_server_that_dies_is_started_again_with_its_subscriptions() {
    let shared = PAIRS.map(|(era, kind)| (era, kind, ""));
    for (era, kind, keys) in
        shared.into_iter().chain([(Era::Session, "both", "per_session = true")])
    {
        let config = upstream("a", kind, keys) + &upstream("b", kind, "");
        let (_desk, mut client) = serve("default allow", &config, era);
        let before = (pid(&mut client, "a"), pid(&mut client, "b"));
        follow(&mut client, &["gavel://a/note://x"]);
        heard_of(&mut client, &["note://x"]);
        let id = client.send("tools/call", calling("a__die", json!(0)));
        let messages = std::iter::repeat_with(|| client.next());
        // Once for its end, and once for its return.
        let news: Vec<_> =
            messages.filter(|it| it["method"] == TOOLS_CHANGED || it["id"] == id).take(3).collect();
        assert_eq!(news.iter().filter(|it| it["error"]["code"] == -32603).count(), 1, "{news:?}");
        assert_ne!(pid(&mut client, "a"), before.0);
        assert_eq!(pid(&mut client, "b"), before.1);
        assert!(
            seen(&mut client, "a", "tools/call").iter().all(|it| it["params"]["name"] != "die")
        );
        assert_eq!(heard_of(&mut client, &["note://x"]), ["gavel://a/note://x"]);
        client.finish();
    }
}

#[test]
fn no_child_outlives_the_gateway() {
    let config = upstream("a", "both", "") + &upstream("own", "both", "per_session = true") + MUTE;
    for signal in [None, Some("TERM"), Some("KILL")] {
        let (_desk, mut client) = serve("default allow", &config, Era::Session);
        assert_ne!(pid(&mut client, "a"), pid(&mut client, "own"));
        // Either wait ends only when all that share gavel's standard error are gone.
        let (status, _) = match signal {
            None => client.finish(),
            Some(signal) => {
                let kill = format!("kill -s {signal} {}", client.gavel.id());
                std::process::Command::new("sh").args(["-c", &kill]).status().unwrap();
                client.wait()
            }
        };
        assert_eq!(status, (signal != Some("KILL")).then_some(0));
    }
}

#[test]
fn a_child_gets_only_the_basics_and_what_it_is_given() {
    let keys = "env = { PLAIN = 'text' }\nenv_from = { KEY = 'SECRET' }";
    let config = upstream("a", "both", keys) + &upstream("b", "both", "per_session = true");
    let (_desk, mut client) = serve("default allow", &config, Era::Session);
    let basics = ["HOME", "LANG", "LANGUAGE", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];
    for (tool, mut expected) in
        [("a__whoami", json!({ "KEY": "hunter2", "PLAIN": "text" })), ("b__whoami", json!({}))]
    {
        let mut env = data(&client.call(tool, json!(0)))["env"].as_object().unwrap().clone();
        env.retain(|name, _| {
            !basics.contains(&&**name) && !name.starts_with("LC_") && !name.starts_with("__CF")
        });
        expected["PATH"] = json!(std::env::var("PATH").unwrap());
        assert_eq!(json!(env), expected);
    }
    let own = pid(&mut client, "b");
    client.finish();
    eventually(|| !is_running(own));
}
