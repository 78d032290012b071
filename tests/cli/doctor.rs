//! `gavel doctor`.

use serde_json::{Value, json};

use super::{Run, Sandbox};
use crate::desk::fixture;

fn upstream() -> String {
    format!("[upstreams.t]\ncommand = [{}, 'both']\ncatalog = 't.json'\n", json!(fixture()))
}

fn catalog() -> Value {
    let output = Sandbox::new().command("tools --").args([&fixture(), "both"]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Each line that starts with `mark`, in order, holds its text.
#[track_caller]
fn assert_lines(run: &Run, mark: &str, texts: &[&str]) {
    let lines: Vec<_> = run.stdout.lines().filter(|line| line.starts_with(mark)).collect();
    assert_eq!(lines.len(), texts.len(), "{}", run.stdout);
    for (line, text) in lines.iter().zip(texts) {
        assert!(line.contains(text), "{text}\n{}", run.stdout);
    }
}

#[test]
fn a_sound_set_up_passes_and_nothing_is_created() {
    let config = format!(
        "policies = ['a.policy']\nmode = 'production'\n[channels.ops]\n[http]\n{}\
         [tools.'t.echo']\naction = 't.say'\n[manifest.m.x]\ncommand = [{}]",
        upstream(),
        json!(fixture())
    );
    let sandbox = Sandbox::with_policy("allow t.say\nask m.x via ops").file("gavel.toml", config);
    let sandbox = sandbox.file("t.json", catalog().to_string());
    let run = sandbox.run("doctor");
    assert_eq!((run.status, &*run.stderr), (0, ""), "{}", run.stdout);
    let checks = [
        "config: gavel.toml, in production mode",
        "store: gavel.db holds no store yet",
        "channels: 1 channel",
        "http: 127.0.0.1:8931",
        "manifest m.x: runs",
        "upstream t: 10 tools",
        "pins t:",
        "tools: 1 table",
        "policy: a.policy, 2 statements",
        "production:",
    ];
    assert_lines(&run, "ok", &checks);
    assert_eq!(sandbox.0.path().read_dir().unwrap().count(), 3);
}

#[test]
fn every_fault_is_found_in_one_run() {
    let config = format!(
        "policies = ['a.policy', 'empty.policy', 'bad.policy', 'absent.policy']
         connections.c.env = 'UNSET_A'
         channels.two = {{ users = ['ana'], approvers = 2 }}
         http = {{}}
         auth.tokens = [{{ env = 'UNSET_B', user = 'ana' }}]
         manifest.m.x.command = ['no-such-program']
         manifest.m.off = {{ command = ['no-such-program'], enabled = false }}
         tools.'t.echo'.connection = 'c'
         tools.'t.ehco'.timeout = '1s'
         [upstreams.gone]\ncommand = ['no-such-program']
         [upstreams.locked]\ncommand = ['a']\nenv_from.A = 'UNSET_C'\n{}",
        upstream()
    );
    let mut pins = catalog();
    pins["tools"][0]["description"] = json!("another");
    let sandbox = Sandbox::with_policy("allow t.cuont\nask t.echo via nobody")
        .file("gavel.toml", config)
        .file("t.json", pins.to_string())
        .file("gavel.db", "not a database, though it is named like one")
        .file("empty.policy", "# nothing")
        .file("bad.policy", "permit a");
    let run = sandbox.run("doctor");
    let failures = [
        "store: gavel.db is not a gavel store",
        "more approvers than it has users",
        "connections: gavel.toml:2: the environment variable",
        "http: gavel.toml:5: the environment variable",
        "manifest m.x: cannot start `no-such-program`",
        "upstream gone: cannot start `no-such-program`",
        "upstream locked: gavel.toml:14: the environment variable",
        "pins t: \"echo\" differs from its pin: its description has changed",
        "gavel.toml:8: a `connection`'s token cannot reach `t`",
        "a.policy:2: no channel named `nobody`",
        "empty.policy has no rule",
        "bad.policy:1:",
        "cannot read absent.policy",
    ];
    assert_lines(&run, "FAIL", &failures);
    assert_lines(&run, "warn", &["gavel.toml:9: the table for `t.ehco`", "t.cuont"]);
    assert!(run.stdout.ends_with("\n13 failures, 2 warnings\n"), "{}", run.stdout);
    assert_eq!(run.status, 1);
}

#[test]
fn production_needs_a_default_deny_and_keys_must_be_usable() {
    let config = "policies = ['a.policy']\nmode = 'production'\n[http]\n\
        [auth.jwt]\nissuer = 'i'\naudience = 'a'\njwks_file = 'keys.json'";
    let sandbox = Sandbox::with_policy("default ask").file("gavel.toml", config);
    let run = sandbox.file("keys.json", r#"{"keys":[]}"#).run("doctor");
    assert_lines(&run, "FAIL", &["no signing key", "a.policy:1: production mode needs"]);
}

#[cfg(unix)]
#[test]
fn a_servers_last_words_are_shown_as_text() {
    let config = "mode = 'observe'\nupstreams.t.command = ['sh', 'die.sh']";
    let script = r"printf '\033[2Jno key\nok    forged' >&2";
    let run = Sandbox::new().file("gavel.toml", config).file("die.sh", script).run("doctor");
    assert_lines(&run, "FAIL", &["[2Jno key ok forged"]);
    assert!(!run.stdout.contains('\x1b') && run.stderr.is_empty(), "{run:#?}");
}

#[test]
fn without_a_configuration_only_the_store_is_checked() {
    let sandbox = Sandbox::new().observe("", [json!({"action": "a"})]);
    let run = sandbox.run("doctor");
    assert_lines(&run, "ok", &["store: gavel.db opens"]);
    assert_eq!(run.status, 0);
    assert_lines(&sandbox.run("doctor --store calls/gavel.db"), "FAIL", &["store:"]);
    sandbox.run("doctor --config absent.toml").assert_refused("absent.toml");
    let run = sandbox.file("gavel.toml", "\npolices = []").run("doctor");
    assert_lines(&run, "FAIL", &["config: gavel.toml:2:"]);
    assert_eq!(run.status, 1);
}
