//! `gavel check`.

use serde_json::{Value, json};

use super::{Sandbox, utf16};

const DEAD: &str = "deny refund\nallow refund where args.amount <= 50\n";
const CATALOG: &str = r#"{"tools":[
    {"name":"commit","inputSchema":{"type":"object","properties":{"message":{"type":"string"}}}}
]}"#;

fn json_of(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.run(arguments).stdout).unwrap()
}

#[test]
fn a_clean_policy_passes_in_every_format() {
    let sandbox = Sandbox::with_policy("allow a\nlimit a to 1");
    let summary = "1 file checked: 0 errors, 0 warnings\n";
    sandbox.run("check . --deny-warnings").assert_prints(0, summary);
    sandbox.run("check . --format github").assert_prints(0, summary);
    sandbox.run("check . --format json").assert_prints(0, "{\"diagnostics\":[]}\n");
    assert_eq!(json_of(&sandbox, "check . --format sarif")["runs"][0]["results"], json!([]));
}

#[test]
fn an_error_fails_and_a_warning_fails_only_when_denied() {
    let sandbox = Sandbox::with_policy(DEAD).file("b.policy", "permit a");
    for format in ["text", "json", "sarif", "github"] {
        let statuses = ["a.policy", "a.policy --deny-warnings", "b.policy"]
            .map(|rest| sandbox.run(&format!("check --format {format} {rest}")).status);
        assert_eq!(statuses, [0, 1, 1], "{format}");
    }
    let text = sandbox.run("check .").stdout;
    assert!(text.starts_with("warning[dead-rule]") && text.contains("a.policy:2:1"), "{text}");
    assert!(text.ends_with("2 files checked: 1 error, 1 warning\n"), "{text}");
}

#[test]
fn json_gives_the_place_and_the_fix() {
    let found = &json_of(&Sandbox::with_policy(DEAD), "check a.policy --format json");
    let found = &found["diagnostics"][0];
    let fields = ["code", "severity", "file", "line", "column"].map(|key| &found[key]);
    assert_eq!(json!(fields), json!(["dead-rule", "warning", "a.policy", 2, 1]));
    assert!(found["help"].as_str().unwrap().contains("unless args.amount <= 50"), "{found}");
}

#[test]
fn sarif_has_uris_columns_in_characters_and_a_rule_for_each_result() {
    let sandbox =
        Sandbox::with_policy(DEAD).file("é x/#1%.policy", "allow \"😀\" where amount > 5");
    let log = json_of(&sandbox, "check . --format sarif");
    let run = &log["runs"][0];
    assert_eq!(json!([log["version"], run["columnKind"]]), json!(["2.1.0", "unicodeCodePoints"]));
    let results = run["results"].as_array().unwrap();
    for result in results {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        assert_eq!(rule["defaultConfiguration"]["level"], result["level"]);
    }
    let place = &results[1]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "%C3%A9%20x/%231%25.policy");
    let region = json!({ "startLine": 1, "startColumn": 17, "endLine": 1, "endColumn": 23 });
    assert_eq!(place["region"], region);
}

#[test]
fn sarif_names_a_file_outside_the_working_directory_by_its_url() {
    let other = Sandbox::new().file("[a] b.policy", DEAD);
    let output = Sandbox::new().command("check --format sarif").arg(other.0.path()).output();
    let log: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    let uri = place["artifactLocation"]["uri"].as_str().unwrap();
    assert!(uri.starts_with("file:///") && uri.ends_with("/%5Ba%5D%20b.policy"), "{uri}");
}

#[test]
fn an_annotation_is_one_escaped_line() {
    let sandbox = Sandbox::new().file("a,b%.policy", "deny a\nallow a\n  where user = \"5%0A\"");
    let printed = sandbox.output("check . --format github");
    let [annotation, _summary] = printed.lines().collect::<Vec<_>>()[..] else {
        panic!("{printed}")
    };
    let start = "::warning file=a%2Cb%25.policy,line=2,endLine=3,title=dead-rule::";
    assert!(annotation.starts_with(start), "{annotation}");
    assert!(annotation.contains("%0Ahelp: ") && annotation.contains("5%250A"), "{annotation}");
}

#[cfg(unix)]
#[test]
fn a_file_name_cannot_start_another_workflow_command() {
    let printed = Sandbox::new()
        .file("\n::x::\x1b.policy", "ask a\nallow a")
        .output("check . --format github");
    let start = r"::warning file=%0A%3A%3Ax%3A%3A\u001B.policy,line=2,endLine=2,col=1,endColumn=8,";
    assert!(printed.starts_with(start), "{printed}");
}

#[test]
fn a_catalog_is_read_however_it_was_saved() {
    for saved in [CATALOG.to_owned(), format!("\u{feff}{}\r\n", CATALOG.replace('\n', "\r\n"))] {
        let sandbox =
            Sandbox::with_policy("allow git.comit\nallow other.x").file("g=1.json", saved);
        let found = json_of(&sandbox, "check . --tools git=g=1.json --format json");
        let [only] = &found["diagnostics"].as_array().unwrap()[..] else { panic!("{found}") };
        assert_eq!(only["code"], "unknown-action");
        assert!(only.to_string().contains("git.commit"), "{only}");
    }
}

#[test]
fn a_bad_catalog_is_refused_with_its_cause() {
    let sandbox = Sandbox::with_policy(DEAD)
        .file("cut", "{\n\"tools\":[")
        .file("other", "{}")
        .file("wide", utf16(CATALOG));
    for (tools, cause) in [
        ("git=cut", "at line 2"),
        ("git=other", "cannot use other as a catalog"),
        ("git=wide", "save it as UTF-8"),
        ("git=gone", "cannot read gone"),
        ("git.json", "as in git=git.json"),
        ("a.b=other", "holds no `.`"),
    ] {
        sandbox.run(&format!("check . --tools {tools}")).assert_refused(cause);
    }
}

#[test]
fn an_unreadable_file_fails_the_run_and_the_others_are_still_checked() {
    let sandbox = Sandbox::with_policy(DEAD);
    sandbox.run("check gone --format json").assert_refused("cannot read gone");
    let run = sandbox.run("check gone a.policy");
    assert_eq!(run.status, 2);
    assert!(run.stdout.ends_with("0 errors, 1 warning, 1 file not read\n"), "{run:#?}");
    let log = json_of(&sandbox, "check gone a.policy --format sarif");
    assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], false);
}
