//! The policies and configurations in the manual.

use serde_json::{Value, json};

use super::site::Site;
use super::{assert_none, blocks};
use crate::cli::Sandbox;

#[test]
fn every_policy_passes_or_gives_the_mistake_that_it_is_marked_with() {
    let tool = |name, properties| json!({ "name": name, "inputSchema": { "type": "object", "properties": properties } });
    let github = json!([tool("get_me", json!({})), tool("get_repo", json!({ "owner": {} }))]);
    let mut faults = Vec::new();
    for block in blocks("policy") {
        let sandbox = Sandbox::with_policy(&block.text).file("github.json", github.to_string());
        let tools = if block.marks.is_empty() { "" } else { "--tools github=github.json" };
        let check = sandbox.run(&format!("check a.policy --format json {tools}"));
        let found: Value = serde_json::from_str(&check.stdout).unwrap();
        let codes = found["diagnostics"].as_array().unwrap().iter().map(|it| &it["code"]);
        if !codes.eq(&block.marks) {
            faults.push(format!("{}: expected {:?}, got {found}", block.place, block.marks));
        }
        if block.text.lines().any(|line| line.starts_with("expect ")) {
            let test = sandbox.run("test a.policy");
            faults.extend((test.status != 0).then(|| format!("{}: {test:#?}", block.place)));
        }
    }
    assert_none(&faults);
}

/// `check` reads no secret and reaches none of the servers that the examples name.
#[test]
fn every_configuration_loads() {
    let mut faults = Vec::new();
    for block in blocks("toml") {
        if let Some(file) = block.marks.first() {
            assert!(file.ends_with(".toml") && file != "gavel.toml", "{}", block.place);
            let parsed = block.text.parse::<toml::Table>();
            faults.extend(parsed.err().map(|error| format!("{}: {error}", block.place)));
            continue;
        }
        let site = Site::new();
        assert!(site.run("gavel init coder.policy").0);
        site.write("gavel.toml", &block.text);
        let (succeeded, output) = site.run("gavel check --config gavel.toml agent.policy");
        faults.extend((!succeeded).then(|| format!("{}: {output}", block.place)));
    }
    assert_none(&faults);
}
