//! What `test`, `diff` and `check --fix` make of catalogs and of a configuration.

use std::fs;

use serde_json::json;

use super::Sandbox;

fn with_sql(policy: &str) -> Sandbox {
    let query = json!({"properties": {"query": {"type": "string"}}, "required": ["query"]});
    let tools = json!([
        {"name": "list_tables", "inputSchema": {"properties": {}}, "annotations": {"readOnlyHint": true}},
        {"name": "read_query", "inputSchema": query, "annotations": {"readOnlyHint": true}},
    ]);
    let config = "policies = ['a.policy']\n[upstreams.sql]\ncommand = ['x']\ncatalog = 'sql.json'";
    Sandbox::with_policy(policy).file("sql.json", tools.to_string()).file("gavel.toml", config)
}

#[test]
fn an_expect_takes_the_scope_and_hints_that_it_does_not_give() {
    let sandbox = with_sql(
        "allow sql.* where scope = read and tool.destructive = false
        expect allow sql.list_tables
        expect allow sql.list_tables with tool.idempotent = true
        expect deny sql.list_tables with scope = write",
    );
    assert_eq!(sandbox.run("test a.policy").status, 1);
    for options in ["--tools sql=sql.json", "--config gavel.toml"] {
        sandbox.run(&format!("test a.policy {options}")).assert_prints(0, "3 passed, 0 failed\n");
    }
}

#[test]
fn an_expect_fails_on_other_channels() {
    let run = Sandbox::with_policy("ask a\nexpect ask a via leads\nexpect ask a via default")
        .run("test a.policy");
    assert!(run.stdout.contains("expected ask via leads, got ask"), "{run:#?}");
    assert!(run.stdout.contains("via     default") && run.stdout.ends_with("1 passed, 1 failed\n"));
}

#[test]
fn a_diff_shows_the_tool_that_really_widens() {
    let old = "allow sql.*\ndeny sql.* where args.query like \"*salaries*\"";
    let sandbox = with_sql(old).file("b.policy", "allow sql.*");
    for options in ["--tools sql=sql.json", "--config gavel.toml"] {
        let run = sandbox.run(&format!("diff a.policy b.policy --format json {options}"));
        let changes = run.json_lines()[0]["changes"].take();
        assert_eq!((run.status, changes.as_array().unwrap().len()), (1, 1), "{run:#?}");
        assert_eq!(changes[0]["request"]["action"], "sql.read_query");
    }
}

#[test]
fn fix_rewrites_the_file_and_reports_what_is_left() {
    let sandbox = Sandbox::with_policy(
        "let x = 1\r\nallow a where user = b\r\nask a where args.n > 1 # why\r\n",
    );
    assert!(
        sandbox
            .run("check a.policy")
            .stdout
            .ends_with("2 warnings, 1 with a fix that --fix makes\n")
    );
    let run = sandbox.run("check a.policy --fix --deny-warnings");
    assert!(run.status == 1 && run.stdout.ends_with("1 warning, 1 fixed\n"), "{run:#?}");
    let text = fs::read_to_string(sandbox.0.path().join("a.policy")).unwrap();
    assert_eq!(
        text,
        "let x = 1\r\nallow a where user = b\r\nask a where args.n > 1 if allowed # why\r\n"
    );
}

#[test]
fn an_attribute_that_the_configuration_never_sets_is_reported() {
    let policy = "allow t.a where args.p under \".\" and context.a.b = 1 and resource = x";
    let count = |config: &str| {
        let sandbox = Sandbox::with_policy(policy).file("gavel.toml", config);
        sandbox
            .run("check a.policy --config gavel.toml")
            .stdout
            .matches("[unsupplied-attribute]")
            .count()
    };
    assert_eq!((count(""), count("[http]")), (2, 3));
    let token = "[[auth.tokens]]\nenv = 'T'\nuser = 'u'\ncwd = '/a'\ncontext.a.b = 2";
    assert_eq!(count(&format!("tools.'t.*'.resource = 'id'\n[http]\n{token}")), 0);
}
