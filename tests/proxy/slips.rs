//! A slip in a generated schema costs only the check that it was part of.

use super::rig::*;
use super::text::has_line;

/// The keyword, the rest of the schema, the schema of `value`, and a value that fits.
const SLIPS: [(&str, &str, &str, &str); 4] = [
    ("exclusiveMinimum", "", r#"{"type":"number","minimum":0,"exclusiveMinimum":true}"#, "1"),
    ("required", r#""required":null,"#, r#"{"type":"number"}"#, "1"),
    (
        "items",
        "",
        r#"{"type":"array","items":[{"type":"number"},{"type":"string"}]}"#,
        r#"[1,"a"]"#,
    ),
    ("pattern", "", r#"{"type":"string","pattern":"^[\\w-.]+$"}"#, r#""a-b.c""#),
];

fn tools() -> String {
    let tools = SLIPS.iter().enumerate().map(|(n, (_, rest, value, _))| {
        let properties = format!(r#"{{"value":{value},"size":{{"type":"integer","maximum":9}}}}"#);
        format!(r#"{{"name":"tool{n}","inputSchema":{{"type":"object",{rest}"properties":{properties}}}}}"#)
    });
    Vec::from_iter(tools).join(",")
}

#[test]
fn the_tool_runs_and_the_other_checks_hold() {
    for route in [WRAP, SERVE, WEB] {
        let mut rig = Rig::start(route, Setup { tools: &tools(), ..PLAIN });
        for (n, (keyword, _, _, value)) in SLIPS.iter().enumerate() {
            let mut ask =
                |members: &str| rig.ask(&call(&format!("tool{n}"), &format!("{{{members}}}")));
            assert_done(&ask(&format!(r#""value":{value},"size":9"#)));
            for wrong in [r#""value":true"#, r#""size":"1""#, r#""size":10"#, r#""undeclared":1"#] {
                assert_eq!(refusal(&ask(wrong)), "invalid", "{keyword}: {wrong}");
            }
        }
        assert_eq!(rig.server.seen("tools/call").len(), SLIPS.len());
    }
}

#[test]
fn doctor_and_check_warn_of_the_tool_and_the_keyword() {
    let rig = Rig::start(SERVE, Setup { policy: "allow t.*", tools: &tools(), ..PLAIN });
    rig.site.write("catalog.json", &format!(r#"{{"tools":[{}]}}"#, tools()));
    for (command, mark) in [
        ("doctor", "warn"),
        ("check --deny-warnings a.policy --tools t=catalog.json", "schema-slip"),
    ] {
        let (status, said) = rig.run(command);
        assert!(status == Some(1) && said.contains(mark), "{said}");
        for (n, (keyword, ..)) in SLIPS.iter().enumerate() {
            assert!(has_line(&said, &[&format!("tool{n}"), keyword]), "{keyword}: {said}");
        }
    }
}
