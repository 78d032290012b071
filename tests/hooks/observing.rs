//! From `gavel hook --observe` to a policy for the agent's own tools.

use serde_json::json;

use super::Project;

#[test]
fn observed_tools_and_lines_lead_to_a_policy_that_the_hook_enforces() {
    let project = Project::new("");
    let file = |tool, path: &str| {
        project.before("claude", tool, json!({"file_path": format!("{}/{path}", project.root)}))
    };
    let line = |line| project.line("claude", line);
    let work = [file("Read", "a.rs"), file("Write", "b.rs"), line("git status && cat a.rs")];
    for payload in work.iter().chain([&file("Read", ".env"), &line("git push")]) {
        assert_eq!(project.hook("claude", "--observe", payload).log, "");
    }
    let report: serde_json::Value =
        serde_json::from_str(&project.gavel("report --format json")).unwrap();
    let found = json!([{"reason": "secrets", "action": "file.read", "calls": 1}]);
    assert_eq!(report["deserves_a_look"], found);
    assert_eq!(report["actions"][0]["read_only"], true);
    let programs = json!({"cat": 1, "git push": 1, "git status": 1});
    assert_eq!(report["actions"][2]["steps"]["programs"], programs);

    let policy = project.gavel("suggest");
    assert!(policy.contains("At most 1 of those calls (20%) would prompt."), "{policy}");
    project.desk.write("app/agent.policy", &policy);
    project.gavel("check --deny-warnings agent.policy");
    project.gavel("test agent.policy");
    let verdict = |payload| project.verdict("claude", &payload);
    assert_eq!(work.map(verdict), ["allow"; 3]);
    assert_eq!([line("git push"), file("Write", "../x")].map(verdict), ["ask"; 2]);
    assert_eq!([line("cat .env"), file("Read", ".env")].map(verdict), ["deny"; 2]);
}
