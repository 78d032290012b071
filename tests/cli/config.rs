//! Mistakes in `gavel.toml`, and in the use of `gavel approvals`.

use super::{Sandbox, utf16};

#[test]
fn a_mistake_is_named_with_its_line_however_the_file_was_saved() {
    for (text, cause) in [
        ("mode = 'enforce'\npolices = []", ":2: unknown field `polices`"),
        ("[channels.a]\n\nrole = ['x']", ":3: unknown field `role`"),
        ("[channels.a.webhook]\nurl = ''\nsecret = 'hunter2'", ":3: unknown field `secret`"),
        ("[tools.'a.b']\nactoin = 'c'", ":2: unknown field `actoin`"),
        ("\n[tools.b]\naction = 'c'", ":2: a tool is named with its server"),
        ("\nmode = 'prod'", ":2: unknown variant `prod`"),
        ("\npolicies = 'a.policy'", ":2: invalid type"),
        ("\nstore = \"hunter2", ":2:"),
        ("[channels.a]\nexpires = 'soon'", ":2: expected a time"),
        ("[channels.a]\napprovers = 0", ":2: invalid value"),
        ("\n[channels.a]\nroles = []", ":2: this channel lists nobody"),
        ("[connections.a]\nclient_secret = 'hunter2'", ":2: unknown field `client_secret`"),
        ("\n[connections.a]\nclient_id = 'b'", ":2: a connection needs `env`, or all of"),
        ("\n[connections.a]\nenv = 'A'\naudience = 'b'", ":2: a connection with `env` takes no"),
        ("\n[connections.a]\nclient_id = ''", ":2: `client_id` is empty"),
        ("store_env = 'A'\nstore = 'a.db'", ":2: give `store` or `store_env`"),
        ("\nstore = 'postgres://ana:hunter2@localhost/a'", ":2: `store` holds a password"),
        ("\nstore = 'postgres://localhost/a?password=hunter2'", ":2: `store` holds a password"),
    ] {
        for saved in [text.to_owned(), format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"))] {
            let run = Sandbox::new().file("g.toml", saved).run("approvals list --config g.toml");
            run.assert_refused(&format!("g.toml{cause}"));
            assert!(!run.stderr.contains("hunter2"), "{run:#?}");
        }
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let sandbox = Sandbox::new().file("wide.toml", utf16("mode = 'enforce'"));
    sandbox.run("approvals list --config wide.toml").assert_refused("save it as UTF-8");
    sandbox.run("approvals list --config no.toml").assert_refused("cannot read no.toml");
}

#[test]
fn answering_needs_a_store_and_an_open_approval_but_no_secret() {
    let hook = "channels.a.webhook = { url = 'http://127.0.0.1:1', secret_env = 'NEVER_SET' }";
    let sandbox = Sandbox::new().file("g.toml", hook);
    sandbox.run("approvals list").assert_refused("there is no store");
    let sandbox = sandbox.observe("", [serde_json::json!({ "action": "a" })]);
    let list = sandbox.run("approvals list --format json --config g.toml");
    list.assert_prints(0, "{\"approvals\":[]}\n");
    for answer in ["approve", "reject"] {
        let run = sandbox.run(&format!("approvals {answer} 0123"));
        assert!(run.status == 1 && run.stderr.contains("no approval with the id"), "{run:#?}");
    }
}

#[test]
fn a_manifest_schema_that_is_not_json_schema_is_named_with_its_place() {
    let check = |key: &str, length: &str| {
        let schema =
            format!(r#"{{"type":"object","properties":{{"a":{{"maxLength":{length}}}}}}}"#);
        let config = format!("\n[manifest.ops.df]\ncommand = ['df']\n{key} = 's.json'");
        let sandbox = Sandbox::with_policy("allow ops.df").file("s.json", schema);
        sandbox.file("g.toml", config).run("check a.policy --config g.toml")
    };
    for key in ["input_schema", "output_schema"] {
        assert_eq!(check(key, "12").status, 0);
        for length in ["\"12\"", "null"] {
            check(key, length).assert_refused(&format!(
                "g.toml:2: `{key}`: not a valid JSON Schema at `#/properties/a/maxLength`"
            ));
        }
    }
}

#[test]
fn a_jwks_file_may_have_a_bom_and_a_mistake_in_it_is_placed_but_not_quoted() {
    let config = "[http]\n[auth.jwt]\nissuer = 'i'\naudience = 'a'\njwks_file = 'keys.json'";
    for (keys, cause) in [
        ("\u{feff}{\"keys\": []}\r\n", "no signing key"),
        ("{\n\"keys\": [],\n}", "a list of `keys`: see its line 3, column 1"),
        ("\"hunter2\"", "a list of `keys`: see its line 1"),
    ] {
        let run = Sandbox::new().file("gavel.toml", config).file("keys.json", keys).run("doctor");
        assert!(run.stdout.contains(cause) && !run.stdout.contains("hunter2"), "{run:#?}");
    }
}
