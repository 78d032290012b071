//! Lists that are odd, or fail.

use serde_json::json;

use super::rig::*;
use super::server::{ECHO, Server, answer, failure, tool};
use super::text::{at, has_line, parsed};

const LISTS: [(&str, &str); 3] = [
    ("tools", ECHO),
    ("prompts", r#"{"name":"echo"}"#),
    ("resources", r#"{"name":"echo","uri":"x://a"}"#),
];

#[test]
fn an_odd_tool_is_left_out_and_named_and_the_sound_ones_work() {
    const SCHEMA: &str = "inputSchema|input schema";
    let cases: [(String, &[&str]); 8] = [
        (r#"{"name":"quirk"}"#.into(), &["quirk", SCHEMA]),
        (r#"{"name":"quirk","inputSchema":null}"#.into(), &["quirk", SCHEMA]),
        (r#"{"name":"quirk","inputSchema":"object"}"#.into(), &["quirk", SCHEMA]),
        (tool("quirk", r#""description":7,"#), &["quirk", "description"]),
        (tool("quirk", r#""annotations":{"readOnlyHint":"yes"},"#), &["quirk", "hint|annotations"]),
        (r#"{"inputSchema":{"type":"object"}}"#.into(), &["tool", "name"]),
        (r#"{"name":7,"inputSchema":{"type":"object"}}"#.into(), &["tool", "name"]),
        ("null".into(), &["tool", "object"]),
    ];
    for (odd, words) in cases {
        println!("{odd}");
        let tools = format!("{},{odd},{ECHO}", tool("first", ""));
        for route in [WRAP, SERVE, WEB] {
            let mut rig = Rig::start(route, Setup { tools: &tools, http: "", ..PLAIN });
            assert_done(&rig.ask(&echo("1")));
            assert_eq!(rig.listed("tools", "name").join(" "), rig.prefixed("$t__first $t__echo"));
            assert_eq!(refusal(&rig.ask(&call("quirk", "{}"))), "invalid");
            rig.logs(words);
            if route.front == Front::Stdio {
                let (status, said) = rig.run("doctor");
                assert!(status == Some(1) && has_line(&said, words), "{said}");
            }
        }
    }
}

#[test]
fn a_repeated_name_is_never_listed_twice() {
    let tools = format!("{},{ECHO},{}", tool("twin", ""), tool("twin", r#""title":"2nd","#));
    for route in [WRAP, SERVE, WEB] {
        let mut rig = Rig::start(route, Setup { tools: &tools, http: "", ..PLAIN });
        assert!(!rig.listed("tools", "title").contains(&"2nd".into()));
        assert_done(&rig.ask(&echo("1")));
        rig.logs(&["twin"]);
        if route.front != Front::Enforce {
            let (status, said) = rig.run("doctor");
            assert!(status == Some(1) && said.contains("twin"), "{said}");
        }
    }
}

#[test]
fn an_odd_prompt_or_resource_costs_only_itself() {
    for route in [SERVE, WEB] {
        let mut rig = Rig::start(route, PLAIN);
        for (list, item) in &LISTS[1..] {
            rig.server.gives(&format!("{list}/list"), &format!(r#"{{"{list}":[7,{{}},{item}]}}"#));
            let names = rig.listed(list, "name");
            assert!(names.len() == 1 && names[0].ends_with("echo"), "{names:?}");
        }
    }
}

#[test]
fn a_null_or_empty_cursor_ends_a_list() {
    for route in [WRAP, SERVE, WEB] {
        for cursor in ["null", r#""""#] {
            let server = Server::start(route.link, route.server, "");
            for (list, item) in LISTS {
                let page = format!(r#"{{"{list}":[{item}],"nextCursor":{cursor}}}"#);
                server.gives(&format!("{list}/list"), &page);
            }
            let mut rig = Rig::before(server, route, PLAIN);
            assert_done(&rig.ask(&echo("1")));
            for (list, _) in LISTS {
                assert_eq!(rig.listed(list, "name").len(), 1);
                let asked = rig.server.seen(&format!("{list}/list"));
                assert!(asked.iter().all(|it| at(it, "params.cursor").is_empty()), "{asked:?}");
            }
        }
    }
}

/// Ways to fail, with `$LIST` for the key of the items.
fn failures() -> [String; 4] {
    [failure(-32603), answer(r#"{"$LIST":"none"}"#), answer("{}"), answer(r#"{"$LIST":[{"na"#)]
}

#[test]
fn a_failed_list_names_its_server_and_never_looks_empty() {
    for route in [SERVE, WEB] {
        for failure in failures() {
            println!("{failure}");
            let flaky = Server::start(route.link, route.server, "");
            for (list, _) in LISTS {
                flaky.on(&format!("{list}/list"), &[&failure.replace("$LIST", list)]);
            }
            let mut rig = Rig::start(route, Setup { config: &flaky.table("flaky"), ..PLAIN });
            for (list, item) in LISTS {
                let method = format!("{list}/list");
                rig.server.gives(&method, &format!(r#"{{"{list}":[{item}]}}"#));
                let partial = parsed(&rig.ask(&request(&method, "")));
                assert_eq!(partial["result"][list].as_array().map(Vec::len), Some(1), "{partial}");
                assert_eq!(partial["result"]["_meta"]["gavel/unavailable"], json!(["flaky"]));

                rig.server.gives(&method, &format!(r#"{{"{list}":[]}}"#));
                let nothing = parsed(&rig.ask(&request(&method, "")));
                assert!(nothing["error"].is_object(), "{nothing}");
                rig.logs(&["flaky", list.trim_end_matches('s')]);
            }
        }
    }
}

#[test]
fn a_wrapped_servers_failed_list_is_an_error() {
    let mut rig = Rig::start(WRAP, PLAIN);
    for failure in failures() {
        for (list, _) in LISTS {
            let method = format!("{list}/list");
            rig.server.on(&method, &[&failure.replace("$LIST", list)]);
            let answer = parsed(&rig.ask(&request(&method, "")));
            assert!(answer["error"].is_object(), "{failure}: {answer}");
        }
    }
}
