//! `gavel check --config`.

use serde_json::{Value, json};

use super::Sandbox;

const CATALOG: &str = r#"{"tools":[
    {"name":"git_commit","inputSchema":{"type":"object","properties":{"message":{}}}},
    {"name":"git_log","inputSchema":{"type":"object"}}
]}"#;
const CONFIG: &str = "\
policies = ['a.policy']
store_env = 'UNSET_STORE'
upstreams.git = { command = ['absent'], catalog = 'git.json', env_from = { A = 'UNSET' } }
upstreams.docs = { command = ['absent'] }
manifest.ops.disk = { command = ['absent'] }
manifest.ops.off = { command = ['absent'], enabled = false }
tools.'git.git_commit'.action = 'git.commit'
tools.'git.git_*'.action = 'git.other'
";

fn project(policy: &str, more: &str) -> Sandbox {
    let sandbox = Sandbox::new().file("etc/a.policy", policy).file("etc/git.json", CATALOG);
    sandbox.file("etc/gavel.toml", format!("{CONFIG}{more}"))
}

/// Each finding's code and line.
fn findings(sandbox: &Sandbox, more: &str) -> Value {
    let run = sandbox.run(&format!("check --config etc/gavel.toml --format json {more}"));
    let found = run.json_lines()[0]["diagnostics"].take();
    found.as_array().unwrap().iter().map(|it| json!([it["code"], it["line"]])).collect()
}

#[test]
fn policies_are_linted_under_the_configured_names_with_no_secret_store_or_server() {
    let good = "allow git.commit where args.message = \"a\"\nallow git.other, ops.disk, docs.any";
    let sandbox = project(good, "");
    let clean = "1 file checked: 0 errors, 0 warnings\n";
    sandbox.run("check --config etc/gavel.toml --deny-warnings").assert_prints(0, clean);
    assert!(!sandbox.0.path().join("gavel.db").exists());

    let bad = "allow git.git_log\nallow ops.dsik\nallow git.commit where args.mesage = \"a\"";
    let expected = json!([["unknown-action", 1], ["unknown-action", 2], ["unknown-argument", 3]]);
    assert_eq!(findings(&project(bad, ""), ""), expected);
}

#[test]
fn paths_add_to_the_policies_and_tools_replaces_a_catalog() {
    let sandbox = project("allow git.other", "").file("b.policy", "allow docs.any");
    let run = sandbox.run("check . --config etc/gavel.toml");
    run.assert_prints(0, "2 files checked: 0 errors, 0 warnings\n");
    let sandbox = sandbox.file("new.json", r#"[{"name":"git_commit"}]"#);
    assert_eq!(findings(&sandbox, "--tools git=new.json"), json!([["unknown-action", 1]]));
}

#[test]
fn a_table_that_applies_to_nothing_is_a_warning_in_every_format() {
    let live = ["docs.any", "ops.off", "git.resources/read", "*.any", "g*_log"];
    let tables = ["git.commit", "gti.*"].iter().chain(&live);
    let tables: String = tables.map(|key| format!("tools.'{key}'.redact = ['a']\n")).collect();
    let sandbox = project("allow git.commit", &tables);
    assert_eq!(findings(&sandbox, ""), json!([["dead-tools-table", 9], ["dead-tools-table", 10]]));
    for format in ["text", "json", "sarif", "github"] {
        let check = format!("check --config etc/gavel.toml --format {format}");
        assert_eq!(sandbox.run(&check).status, 0);
        let run = sandbox.run(&format!("{check} --deny-warnings"));
        assert_eq!(run.status, 1);
        for text in ["`git.commit` matches no tool", "`gti.*` matches no configured server"] {
            assert!(run.stdout.contains(text) && run.stdout.contains("gavel.toml"), "{run:#?}");
        }
    }
}

#[test]
fn a_file_for_wrap_has_no_server_to_miss() {
    let config = "policies = ['a.policy']\ntools.'git.log'.redact = ['a']";
    let sandbox = Sandbox::with_policy("allow a").file("gavel.toml", config);
    assert_eq!(sandbox.run("check --config gavel.toml --deny-warnings").status, 0);
}

#[test]
fn what_cannot_be_checked_is_refused() {
    let sandbox = project("allow a", "").file("etc/git.json", "{").file("none.toml", "");
    sandbox.run("check --config etc/gavel.toml").assert_refused("git.json");
    sandbox.run("check --config none.toml").assert_refused("no policy to check");
    sandbox.run("check --config absent.toml").assert_refused("absent.toml");
    sandbox.run("check").assert_refused("PATH");
}
