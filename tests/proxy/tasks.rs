//! The tasks of 2025-11-25.

use super::rig::*;
use super::server::{Link, tool};
use super::text::{at, parsed};
use crate::serve::http_site::BO;

const TASK: &str = r#"{"taskId":"job1","status":"working","createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z","ttl":60000}"#;
const RESULT: &str = r#"{"content":[],"structuredContent":{"z":1.0,"cost":7,"a":2},"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"job1"}}}"#;
const METHODS: [&str; 3] = ["tasks/get", "tasks/result", "tasks/cancel"];

#[test]
fn a_task_is_its_owners_and_its_result_is_redacted() {
    let tools = tool("echo", r#""execution":{"taskSupport":"optional"},"#);
    let setup = Setup { tools: &tools, config: "[tools.'t.echo']\nredact = ['cost']", ..PLAIN };
    let web = Route { front: Front::Http, ..SERVE };
    for route in [WRAP, SERVE, web, Route { link: Link::Events, ..web }] {
        let mut rig = Rig::start(route, setup);
        rig.server.gives("tools/call", &format!(r#"{{"task":{TASK}}}"#));
        rig.server.gives("tasks/get", TASK);
        rig.server.gives("tasks/result", RESULT);
        rig.server.gives("tasks/cancel", &TASK.replace("working", "cancelled"));
        let created = rig.ask(&request("tools/call", r#""name":"$t__echo","task":{"ttl":60000}"#));
        assert_eq!(at(&rig.server.last("tools/call"), "params.task"), r#"{"ttl":60000}"#);
        let id = at(&created, "result.task.taskId");
        assert!(id.starts_with('"'), "{created}");

        let ask = |rig: &mut Rig, method, id: &str| {
            rig.ask(&request(method, &format!(r#""taskId":{id}"#)))
        };
        let assert_refused = |rig: &mut Rig, id: &str| {
            for method in METHODS {
                assert!(parsed(&ask(rig, method, id))["error"].is_object(), "{method}");
                assert!(rig.server.seen(method).is_empty(), "{method}");
            }
        };
        assert_refused(&mut rig, &id.replace("job1", "job2"));
        if route.front == Front::Http {
            let owner = rig.caller.clone();
            rig.sign_in(BO);
            assert_refused(&mut rig, id);
            rig.caller = owner;
        }

        let [got, result, cancelled] = METHODS.map(|method| ask(&mut rig, method, id));
        assert_eq!(at(&got, "result"), TASK.replace(r#""job1""#, id));
        assert_eq!(at(&result, "result.structuredContent"), r#"{"z":1.0,"a":2}"#, "{result}");
        let related = &parsed(&result)["result"]["_meta"]["io.modelcontextprotocol/related-task"];
        assert_eq!(related["taskId"], parsed(id));
        assert_eq!(at(&cancelled, "result.status"), r#""cancelled""#, "{cancelled}");
        for method in METHODS {
            assert_eq!(at(&rig.server.last(method), "params.taskId"), r#""job1""#);
        }
    }
}
