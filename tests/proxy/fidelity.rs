//! Order, digits and unknown fields arrive as they were sent.

use super::rig::*;
use super::server::{answer, tool};
use super::text::{at, items, nested, parsed};

#[test]
fn arguments_and_results_keep_their_order_and_digits() {
    for route in every_route() {
        let mut rig = Rig::start(route, PLAIN);
        for value in [
            r#"{"sort":{"score":-1,"name":1}}"#,
            "25000000000000000001",
            "[1.0, 1.50, -0, 1E3, 1e-7, 0.1234567890123456789012345, -9223372036854775809]",
            r#"{ "\u0062" : "\u00e9 é \/ \ud83c\udf89", "a":null }"#,
        ] {
            let data = format!(r#"{{"z":{value},"a":0}}"#);
            rig.server
                .gives("tools/call", &format!(r#"{{"content":[],"structuredContent":{data}}}"#));
            let answer = rig.ask(&echo(value));
            assert_eq!(at(&rig.server.last("tools/call"), "params.arguments.value"), value);
            assert_eq!(at(&answer, "result.structuredContent"), data);
        }
    }
}

#[test]
fn a_tools_definition_is_listed_as_it_was_written() {
    let schema = r#"{"type":"object","properties":{"z":{"maximum":25000000000000000001},"a":{"default":1.0}}}"#;
    let tools = format!(
        r#"{{"execution":{{"taskSupport":"optional"}},"name":"$t__echo","x-vendor":[null],"inputSchema":{schema},"annotations":{{"x":1,"readOnlyHint":true}}}}"#
    );
    for route in every_route() {
        let mut rig = Rig::start(route, Setup { tools: &tools.replace("$t__", ""), ..PLAIN });
        let list = rig.ask(&request("tools/list", ""));
        assert_eq!(at(&list, "result.tools.0"), rig.prefixed(&tools));
    }
}

#[test]
fn unknown_fields_and_values_pass_in_every_kind_of_answer() {
    let block = r#"{"text":"a","type":"text","annotations":{"audience":["system"]},"x":1.0}"#;
    let blocks = format!(r#"[{block},{{"type":"hologram","depth":3}}]"#);
    let link = r#"[{"z":1.0,"uri":"$gavel://t/x://a","type":"resource_link","name":"a"}]"#;
    let messages = format!(r#"[{{"role":"system","content":{block}}}]"#);
    for route in every_route() {
        let mut rig = Rig::start(route, PLAIN);
        for (method, params, key, value) in [
            ("tools/call", r#""name":"$t__echo","#, "content", &*blocks),
            ("tools/call", r#""name":"$t__echo","#, "content", link),
            ("prompts/get", r#""name":"$t__p","#, "messages", &messages),
            ("prompts/list", "", "prompts", r#"[{"z":1.0,"name":"$t__p"}]"#),
            (
                "resources/list",
                "",
                "resources",
                r#"[{"z":1.0,"uri":"$gavel://t/x://a","name":"a"}]"#,
            ),
            (
                "resources/read",
                r#""uri":"$gavel://t/x://a","#,
                "contents",
                r#"[{"z":1.0,"uri":"$gavel://t/x://a","text":"a"}]"#,
            ),
        ] {
            let own = value.replace("$t__", "").replace("$gavel://t/", "");
            rig.server.gives(method, &format!(r#"{{"extra":2.50,"{key}":{own}}}"#));
            let answer = rig.ask(&request(method, &format!(r#"{params}"more":1.50"#)));
            assert_eq!(at(&answer, &format!("result.{key}")), rig.prefixed(value), "{answer}");
            // The gateway joins many servers' lists, so it asks for them itself.
            if !method.ends_with("/list") {
                assert_eq!(at(&answer, "result.extra"), "2.50");
                assert_eq!(at(&rig.server.last(method), "params.more"), "1.50");
            }
        }
        let error =
            r#"{"message":"no","x":1,"code":-32050,"data":{"z":25000000000000000001,"a":1}}"#;
        rig.server.on("tools/call", &[&answer(error).replace("result", "error")]);
        assert_eq!(at(&rig.ask(&echo("1")), "error"), error);
    }
}

#[test]
fn text_cut_in_mid_emoji_arrives_with_a_replacement_character() {
    let (cut, mended) = (r#""party \ud83c \udf89 \\ud83c""#, "party \u{fffd} \u{fffd} \\ud83c");
    let tools = tool("echo", &format!(r#""description":{cut},"#));
    for route in GUARDED {
        let mut rig = Rig::start(route, Setup { tools: &tools, ..PLAIN });
        assert_eq!(rig.listed("tools", "description"), [mended]);
        rig.server
            .gives("tools/call", &format!(r#"{{"content":[{{"type":"text","text":{cut}}}]}}"#));
        assert_eq!(parsed(&rig.ask(&echo(cut)))["result"]["content"][0]["text"], mended);
        assert_eq!(parsed(&rig.server.last("tools/call"))["params"]["arguments"]["value"], mended);
    }
}

#[test]
fn a_deep_result_passes() {
    let data = format!(r#"{{"a":{}}}"#, nested(130));
    for route in GUARDED {
        let mut rig = Rig::start(route, PLAIN);
        rig.server.gives("tools/call", &format!(r#"{{"content":[],"structuredContent":{data}}}"#));
        assert_eq!(at(&rig.ask(&echo("1")), "result.structuredContent"), data);
    }
}

#[test]
fn a_number_that_json_lacks_is_null_in_a_tools_definition() {
    let tools = r#"{"name":"echo","description":"NaN","inputSchema":{"type":"object","properties":{"value":{"examples":[NaN,Infinity,-Infinity]}}}}"#;
    for route in GUARDED {
        let mut rig = Rig::start(route, Setup { tools, ..PLAIN });
        let list = rig.ask(&request("tools/list", ""));
        let examples = at(&list, "result.tools.0.inputSchema.properties.value.examples");
        assert_eq!(Vec::from_iter(items(examples)), ["null"; 3], "{list}");
        assert_eq!(at(&list, "result.tools.0.description"), r#""NaN""#);
        assert_done(&rig.ask(&echo("1")));
    }
}

#[test]
fn redaction_takes_its_field_from_everywhere_and_leaves_the_rest() {
    let result = r#"{"content":[{"type":"text","text":"a","x":{"z":1.0,"cost":7}}],"structuredContent":{"z":25000000000000000001,"cost":7,"a":[{"COST":7,"y":1E3,"b":-0}]},"extra":{"z":1.50,"c\u006fst":7,"a":2}}"#;
    for route in GUARDED {
        let mut rig =
            Rig::start(route, Setup { config: "[tools.'t.*']\nredact = ['cost']", ..PLAIN });
        rig.server.gives("tools/call", result);
        let answer = rig.ask(&echo("1"));
        for (path, rest) in [
            ("result.structuredContent", r#"{"z":25000000000000000001,"a":[{"y":1E3,"b":-0}]}"#),
            ("result.content", r#"[{"type":"text","text":"a","x":{"z":1.0}}]"#),
            ("result.extra", r#"{"z":1.50,"a":2}"#),
        ] {
            assert_eq!(at(&answer, path), rest, "{answer}");
        }
    }
}
