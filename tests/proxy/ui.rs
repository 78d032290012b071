//! The `ui://` resources that tools name.

use super::rig::*;
use super::server::{Server, tool};
use super::text::{at, parsed};

const METAS: [&str; 3] = [
    r#"{"ui":{"resourceUri":"$URI"}}"#,
    r#"{"ui/resourceUri":"$URI"}"#,
    r#"{"openai/outputTemplate":"$URI"}"#,
];

fn showing(name: &str, meta: &str, uri: &str) -> String {
    tool(name, &format!(r#""_meta":{},"#, meta.replace("$URI", uri)))
}

fn contents(uri: &str, text: &str) -> String {
    format!(r#"[{{"uri":"{uri}","mimeType":"text/html","text":"{text}"}}]"#)
}

fn holds(server: &Server, uri: &str, text: &str) {
    server.gives("resources/read", &format!(r#"{{"contents":{}}}"#, contents(uri, text)));
}

fn read(rig: &mut Rig, uri: &str) -> String {
    rig.ask(&request("resources/read", &format!(r#""uri":"{uri}""#)))
}

#[test]
fn one_is_read_from_its_tools_server_under_that_servers_rules() {
    let policy = "default allow\ndeny t.resources/read where resource = \"ui://app/shut\"";
    for route in [SERVE, WEB] {
        for meta in METAS {
            let (open, other) = ("ui://app/open", Server::start(route.link, route.server, ""));
            let tools = [showing("a", meta, open), showing("b", meta, "ui://app/shut")].join(",");
            let config = other.table("other");
            let mut rig =
                Rig::start(route, Setup { policy, tools: &tools, config: &config, ..PLAIN });
            let list = rig.ask(&request("tools/list", ""));
            assert_eq!(at(&list, "result.tools.0._meta"), meta.replace("$URI", open));

            holds(&rig.server, open, "page");
            let page = read(&mut rig, open);
            assert_eq!(at(&page, "result.contents"), contents(open, "page"), "{page}");
            for (uri, status) in [("ui://app/shut", "denied"), ("ui://app/unnamed", "invalid")] {
                assert_eq!(parsed(&read(&mut rig, uri))["error"]["data"]["status"], status);
            }
            let reads = [&rig.server, &other].map(|it| it.seen("resources/read").len());
            assert_eq!(reads, [1, 0]);
        }
    }
}

#[test]
fn one_that_two_servers_name_is_told_apart() {
    let uri = "ui://app/page";
    for route in [SERVE, WEB] {
        for meta in METAS {
            let tools = showing("a", meta, uri);
            let other = Server::start(route.link, route.server, &tools);
            let mut rig =
                Rig::start(route, Setup { tools: &tools, config: &other.table("u"), ..PLAIN });
            holds(&rig.server, uri, "t");
            holds(&other, uri, "u");
            let list = rig.ask(&request("tools/list", ""));
            for (n, name) in ["t", "u"].into_iter().enumerate() {
                let shown = format!("ui://gavel/{name}/app/page");
                assert_eq!(
                    at(&list, &format!("result.tools.{n}._meta")),
                    meta.replace("$URI", &shown)
                );
                assert_eq!(at(&read(&mut rig, &shown), "result.contents"), contents(&shown, name));
            }
            for server in [&rig.server, &other] {
                assert_eq!(parsed(&server.last("resources/read"))["params"]["uri"], uri);
            }
        }
    }
}
