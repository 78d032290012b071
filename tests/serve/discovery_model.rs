//! The second stage of a search, and the hint for a name with a dot.

use serde_json::{Value, json};

use super::Era;
use super::discovery::{ON, own};
use super::rig::*;
use super::web::{Web, reply};
use crate::desk::refusal;

/// Answers as the last word of the query says.
fn model() -> Web {
    Web::start(|seen| {
        let task = seen.body["messages"][0]["content"].as_str().unwrap();
        let content = match task.rsplit(' ').next().unwrap() {
            "refuse" => return reply(500, "", "{}"),
            "stall" => {
                std::thread::sleep(std::time::Duration::from_secs(3));
                "{}".to_owned()
            }
            "chat" => "Sure! Use b__echo.".to_owned(),
            "none" => json!({"tool": "no tool"}).to_string(),
            "hidden" => json!({"tool": "c__echo"}).to_string(),
            _ => json!({"tool": "b__echo"}).to_string(),
        };
        reply(200, "", json!({"choices": [{"message": {"content": content}}]}))
    })
}

#[test]
fn a_model_can_only_move_a_visible_tool_to_the_front() {
    let (web, servers) = (model(), ["a", "b", "c"].map(|it| upstream(it, "both", "")).concat());
    let table = format!("[search_model]\nurl = '{}'\nmodel = 'm'\ntimeout = '2s'\n", web.url());
    let (_desk, mut client) =
        serve("allow a.echo, b.echo", &format!("{ON}{table}{servers}"), Era::Session);
    for (query, first, by, why) in [
        ("echo", Some("b__echo"), "model", "close"),
        ("parrot", Some("b__echo"), "model", "no score is high"),
        ("parrot none", None, "words", "found no tool that fits"),
        ("echo hidden", Some("a__echo"), "words", "was not offered"),
        ("echo chat", Some("a__echo"), "words", "not the JSON"),
        ("echo refuse", Some("a__echo"), "words", "status 500"),
        ("echo stall", Some("a__echo"), "words", "within 2s"),
    ] {
        let answer = own(&mut client, "search", json!({ "query": query }));
        let found = data(&answer);
        assert_eq!(
            (found["results"][0]["name"].as_str(), &found["chosen"]["by"]),
            (first, &json!(by)),
            "{found}"
        );
        assert!(found["chosen"]["why"].as_str().unwrap().contains(why), "{found}");
    }
    for seen in web.seen() {
        assert!(
            seen.target.starts_with("/mcp/chat/completions?")
                && !seen.body.to_string().contains("c__"),
            "{seen:?}"
        );
    }
}

#[test]
fn a_clear_result_asks_no_model() {
    let web = model();
    let config = format!(
        "{ON}search_model = {{ url = '{}', model = 'm' }}\n{}",
        web.url(),
        upstream("a", "both", "")
    );
    let (_desk, mut client) = serve("allow a.echo", &config, Era::Session);
    let answer = own(&mut client, "search", json!({ "query": "echo" }));
    assert_eq!(
        data(&answer)["chosen"],
        json!({"by": "words", "why": "the best score is high and clear"})
    );
    assert!(web.seen().is_empty());
}

#[test]
fn a_name_as_a_policy_spells_it_gets_a_hint_unless_the_tool_is_hidden() {
    let servers = upstream("a", "both", "") + &upstream("b", "both", "");
    let (_desk, mut client) = serve("allow a.echo", &format!("{ON}{servers}"), Era::Session);
    for tool in ["invoke", "inspect"] {
        let [shown, hidden] =
            ["a.echo", "b.echo"].map(|name| own(&mut client, tool, json!({ "name": name })));
        assert_eq!(refusal(&shown), "invalid");
        assert!(
            shown.to_string().contains("a__echo") && !hidden.to_string().contains("b__echo"),
            "{shown} {hidden}"
        );
        assert_ne!(refusal(&hidden), &Value::Null);
    }
}
