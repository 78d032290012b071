//! A configuration that changes under a running gateway.

use serde_json::{Value, json};

use super::rig::*;
use super::{Era, eventually};
use crate::desk::refusal;

const CAT: &str = "[manifest.m.cat]\ncommand = ['cat']
input_schema = { type = 'object', properties = { value = {} } }\n";

#[test]
fn only_the_servers_that_changed_are_started_or_stopped() {
    for era in ERAS {
        let kept = upstream("kept", "both", "") + &upstream("own", "both", "per_session = true");
        let config = kept.clone() + &upstream("gone", "both", "") + &upstream("edited", "both", "");
        let (desk, mut client) = serve("default allow", &(config + CAT), era);
        let before = ["kept", "own", "gone", "edited"].map(|server| pid(&mut client, server));
        assert!(lists(&mut client, "m__cat"));
        follow(&mut client, &[]);

        let config =
            kept + &upstream("added", "both", "") + &upstream("edited", "both", "env.A = '1'");
        configure(
            &desk,
            &format!("{config}{CAT}enabled = false\n[tools.'kept.echo']\nredact = ['x']"),
        );
        await_method(&client, TOOLS_CHANGED);
        client.await_log(RELOADED);
        let names = tools(&mut client);
        assert_eq!((names.len(), &*names[0]), (4 * 14, "added__echo"), "{names:?}");
        assert_eq!([pid(&mut client, "kept"), pid(&mut client, "own")], before[..2]);
        assert_eq!(data(&client.call("edited__whoami", json!(0)))["env"]["A"], "1");
        eventually(|| !is_running(before[2]) && !is_running(before[3]));
        for tool in ["gone__echo", "m__cat"] {
            assert_eq!(refusal(&client.call(tool, json!(0))), "invalid");
        }
        let answer = client.call("kept__echo", json!({ "x": 1 }));
        assert_eq!(data(&answer)["arguments"]["value"], json!({}));

        // The policy is still watched.
        save(&desk, "a.policy", "default allow\ndeny kept.echo");
        client.await_log("reloaded the policy");
        assert_eq!(refusal(&client.call("kept__echo", json!(0))), "denied");
        client.finish();
    }
}

#[test]
fn a_bad_file_leaves_the_last_good_one_in_force() {
    let open = upstream("a", "both", "");
    let strict = format!("{open}[tools.'a.echo']\naction = 'barred.echo'");
    let (desk, mut client) = serve("allow a.*", &strict, Era::Session);
    let before = pid(&mut client, "a");
    for (text, cause) in [
        (format!("{HEAD}{open}[tools"), "gavel.toml:5"),
        (String::new(), "policy"),
        (HEAD.to_owned(), "names no server"),
        (format!("{HEAD}mode = 'observe'\n{open}"), "a change of `mode` needs a restart"),
        (format!("{HEAD}{open}[http]\nlisten = '127.0.0.1:0'"), "`listen` needs a restart"),
        (format!("{HEAD}{open}catalog = 'absent.json'"), "absent.json"),
        (format!("policies = ['late.policy']\n{open}"), "late.policy"),
    ] {
        save(&desk, "gavel.toml", &text);
        client.await_log(cause);
        client.await_log("CONFIGURATION NOT RELOADED");
        assert_eq!(refusal(&client.call("a__echo", json!(0))), "denied");
    }
    save(&desk, "late.policy", "allow a.*");
    client.await_log(RELOADED);
    assert_eq!(refusal(&client.call("a__echo", json!(0))), &Value::Null);
    assert_eq!(pid(&mut client, "a"), before);
    client.finish();
}

#[test]
fn a_subscription_follows_a_replaced_server_and_yields_to_a_stricter_policy() {
    for (era, keys) in
        [(Era::Session, ""), (Era::Stateless, ""), (Era::Session, "per_session = true")]
    {
        let (desk, mut client) = serve("allow a.*", &upstream("a", "session", keys), era);
        follow(&mut client, &["gavel://a/note://shut", "gavel://a/note://open"]);
        eventually(|| seen(&mut client, "a", "resources/subscribe").len() == 2);
        configure(&desk, &upstream("a", "session", &format!("{keys}\nenv.A = '1'")));
        client.await_log(RELOADED);
        eventually(|| seen(&mut client, "a", "resources/subscribe").len() == 2);
        heard_of(&mut client, &["note://shut"]);
        heard_of(&mut client, &["note://open"]);

        save(&desk, "a.policy", "allow a.*\ndeny a.resources/read where resource=\"note://shut\"");
        client.await_log("reloaded the policy");
        assert_eq!(
            heard_of(&mut client, &["note://shut", "note://open"]),
            ["gavel://a/note://open"]
        );
        client.finish();
    }
}

#[test]
fn a_call_that_waited_for_a_person_does_not_run_under_replaced_rules() {
    let config = upstream("a", "both", "") + CAT;
    let (desk, mut client) =
        serve_capable("allow a.*\nask a.echo\nask m.cat", &config, Era::Session);
    let asked = ["a__echo", "m__cat"].map(|tool| {
        let id = client.send("tools/call", calling(tool, json!(1)));
        (id, await_method(&client, "elicitation/create"))
    });
    desk.write("b.policy", "allow a.seen");
    save(&desk, "gavel.toml", &format!("policies = ['b.policy']\n{config}"));
    client.await_log(RELOADED);
    // At least the second for which a replaced configuration still runs calls.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    for (id, question) in asked {
        client.write(json!({ "id": question["id"], "result": { "action": "accept" } }));
        let answer = client.answer(id);
        assert!(answer["error"]["message"].to_string().contains("send it again"), "{answer}");
    }
    assert!(seen(&mut client, "a", "tools/call").is_empty());
    client.finish();
}

#[test]
fn a_call_that_a_reload_kept_from_running_spends_nothing() {
    let (config, policy) = (upstream("a", "both", ""), "ask a.echo\nlimit a.echo to 1 per day");
    let (desk, mut client) = serve_capable(policy, &config, Era::Session);
    let id = client.send("tools/call", calling("a__echo", json!(1)));
    let question = await_method(&client, "elicitation/create");
    configure(&desk, &format!("# a comment\n{config}"));
    client.await_log(RELOADED);
    std::thread::sleep(std::time::Duration::from_millis(1100));
    client.write(json!({ "id": question["id"], "result": { "action": "accept" } }));
    assert!(client.answer(id)["error"]["message"].to_string().contains("send it again"));
    assert_eq!(data(&client.call("a__echo", json!(1)))["arguments"]["value"], 1);
    assert_eq!(refusal(&client.call("a__echo", json!(1))), "limited");
    client.finish();
}

#[test]
fn a_file_of_the_same_length_and_time_is_reloaded() {
    let config = upstream("a", "both", "") + "[tools.'a.echo']\naction = 'a.open'";
    let (desk, mut client) = serve("allow a.open", &config, Era::Session);
    assert_eq!(refusal(&client.call("a__echo", json!(1))), &Value::Null);
    let [path, next] = ["gavel.toml", "next"].map(|name| desk.0.path().join(name));
    desk.write("next", &std::fs::read_to_string(&path).unwrap().replace("a.open", "a.shut"));
    let file = std::fs::File::options().write(true).open(&next).unwrap();
    file.set_modified(path.metadata().unwrap().modified().unwrap()).unwrap();
    std::fs::rename(next, path).unwrap();
    client.await_log(RELOADED);
    assert_eq!(refusal(&client.call("a__echo", json!(1))), "denied");
    client.finish();
}

#[test]
fn a_deny_a_pin_an_unknown_tool_and_a_server_that_is_down_have_a_cause_each() {
    let desk = crate::desk::Desk::new("");
    desk.write("none.json", "[]");
    let pin = format!("catalog = '{}'", desk.0.path().join("none.json").display());
    let config = upstream("a", "both", "")
        + &upstream("b", "both", &pin)
        + "[upstreams.c]\ncommand = ['false']";
    let (_desk, mut client) = serve("default allow\ndeny a.echo", &config, Era::Session);
    let causes = ["a__echo", "b__echo", "a__none", "c__echo"]
        .map(|tool| crate::desk::decision(&client.call(tool, json!(1)))["cause"].clone());
    assert_eq!(causes, [Value::Null, json!("pin"), json!("unknown_tool"), json!("server_down")]);
    client.finish();
}
