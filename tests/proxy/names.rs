//! Tool names that are too long for model providers.

use super::rig::*;
use super::server::tool;
use super::text::{at, has_line};

/// Behind `t__`, the first has 64 characters and the second 65.
fn names() -> (String, String, String) {
    let (fits, long) = ("f".repeat(61), "l".repeat(62));
    let tools = format!("{},{}", tool(&fits, ""), tool(&long, ""));
    (fits, long, tools)
}

/// What `doctor` and `check` say, with the server's tools as its catalog.
fn reports(rig: &Rig, tools: &str) -> [String; 2] {
    rig.site.write("t.json", &format!(r#"{{"tools":[{tools}]}}"#));
    let config = std::fs::read_to_string(rig.site.path("gavel.toml")).unwrap();
    let pinned = config.replace("[upstreams.t]", "[upstreams.t]\ncatalog = 't.json'");
    rig.site.write("pinned.toml", &pinned);
    ["doctor", "check --deny-warnings --config pinned.toml"].map(|command| {
        let (status, said) = rig.run(command);
        assert_eq!(status, Some(i32::from(said.contains("64"))), "{said}");
        said
    })
}

#[test]
fn a_name_over_64_characters_is_warned_of() {
    let (fits, long, tools) = names();
    for route in [SERVE, WEB] {
        let mut rig = Rig::start(route, Setup { tools: &tools, http: "", ..PLAIN });
        assert_eq!(rig.listed("tools", "name").len(), 2);
        assert_done(&rig.ask(&call(&long, "{}")));
        rig.logs(&[&long, "64"]);
        for said in reports(&rig, &tools).into_iter().chain([rig.log().to_owned()]) {
            assert!(has_line(&said, &[&long, "64"]) && !said.contains(&fits), "{said}");
        }
    }
}

#[test]
fn a_renamed_tool_keeps_its_action_and_its_name_upstream() {
    let (fits, long, tools) = names();
    let policy = format!("allow t.{fits}\nallow t.{long} where args.value = 1");
    let config = format!("[tools.'t.{long}']\nname = 'short'");
    for route in [SERVE, WEB] {
        let mut rig =
            Rig::start(route, Setup { policy: &policy, tools: &tools, config: &config, http: "" });
        assert_done(&rig.ask(&call("short", r#"{"value":1}"#)));
        assert_eq!(at(&rig.server.last("tools/call"), "params.name"), format!("\"{long}\""));
        assert_eq!(refusal(&rig.ask(&call("short", r#"{"value":2}"#))), "denied");
        assert_eq!(rig.listed("tools", "name"), [format!("t__{fits}"), "t__short".into()]);
        assert!(rig.run("audit export").1.contains(&format!(r#""action":"t.{long}""#)));
        for said in reports(&rig, &tools).into_iter().chain([rig.log().to_owned()]) {
            assert!(!has_line(&said, &[&long, "64"]), "{said}");
        }
    }
}
