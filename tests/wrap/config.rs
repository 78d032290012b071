//! `gavel wrap --config` and production mode.

use serde_json::{Value, json};

use super::{Client, Desk, Era, fixture, refusal};

#[test]
fn paths_are_relative_to_the_file_and_flags_add_layers() {
    let desk = Desk::new("default allow\ndeny t.log");
    desk.write("etc/a.policy", "allow t.*\nask t.echo");
    desk.write("etc/gavel.toml", "\u{feff}policies = ['a.policy']\r\n\tstore = 'state.db'");
    let command = |words: &str, server: &[&str]| {
        let mut command = desk.command(&format!("{words} --config etc/gavel.toml"), server);
        command.env_remove("GAVEL_STORE");
        command
    };
    let wrap = command("wrap --name t -p a.policy", &[&fixture(), "session"]);
    let mut client = Client::start(wrap, Era::Session).greeted();
    assert_eq!(refusal(&client.call("log", json!(1))), "denied");
    assert_eq!(refusal(&client.call("echo", json!(1))), "pending");
    client.finish();
    assert!(desk.0.path().join("etc/state.db").exists());
    let list = command("approvals list", &[]).output().unwrap().stdout;
    assert!(String::from_utf8(list).unwrap().contains("t.echo"));
    let elsewhere = command("approvals list --store other.db", &[]).output().unwrap();
    assert_eq!(elsewhere.status.code(), Some(2));
}

#[test]
fn tools_are_decided_as_their_configured_actions() {
    let desk = Desk::new("allow t.safe\ndeny t.echo");
    desk.write(
        "gavel.toml",
        "policies = ['a.policy']
        tools.'t.e*'.action = 't.safe'
        tools.'other.log'.action = 't.safe'
        tools.'*'.action = 't.rest'
        tools.'t.count'.action = 't.safe'",
    );
    let mut client = desk.connect("--config gavel.toml", Era::Session, "session");
    for (tool, status) in [("echo", Value::Null), ("count", Value::Null), ("log", json!("denied"))]
    {
        assert_eq!(refusal(&client.call(tool, json!(0))), &status, "{tool}");
    }
    let (_, log) = client.finish();
    assert!(log.contains("`t.echo` matches no tool") && !log.contains("`t.safe` matches"), "{log}");
}

#[test]
fn production_refuses_what_would_weaken_it() {
    let desk = Desk::new("allow t.*");
    desk.write("lax.policy", "default ask");
    desk.write("gavel.toml", "mode = 'production'");
    for (flags, cause) in [
        ("--production --observe -p a.policy", "cannot be used with"),
        ("--config gavel.toml --observe -p a.policy", "--observe cannot be used"),
        ("--production -p lax.policy", "lax.policy:1: production mode"),
        ("--config gavel.toml -p lax.policy", "lax.policy:1: production mode"),
        ("--config gavel.toml", "no policy"),
    ] {
        desk.assert_will_not_start(&format!("--name t {flags}"), cause);
    }
    let mut client = desk.connect("--config gavel.toml -p a.policy", Era::Session, "session");
    assert_eq!(refusal(&client.call("echo", json!(1))), &Value::Null);
    client.finish();
}

#[test]
fn the_file_can_ask_for_observing_and_a_flag_overrides_that() {
    let desk = Desk::new("deny t.*");
    desk.write("gavel.toml", "mode = 'observe'\npolicies = ['a.policy']");
    for (flags, runs) in
        [("--config gavel.toml", true), ("--config gavel.toml --production", false)]
    {
        let mut client = desk.connect(flags, Era::Session, "session");
        assert_eq!(refusal(&client.call("echo", json!(1))).is_null(), runs);
        client.finish();
    }
}

#[cfg(unix)]
#[test]
fn the_server_does_not_inherit_gavels_secrets() {
    let desk = Desk::new("allow t.*");
    let channel = "[channels.a]\nwebhook = { url = 'http://127.0.0.1:1', secret_env = 'HOOK' }";
    desk.write("gavel.toml", &format!("policies = ['a.policy']\nstore_env = 'DB'\n{channel}"));
    desk.assert_will_not_start("--name t --config gavel.toml", "gavel.toml:4: the environment");
    let server = ["sh", "-c", "echo \"sees [$HOOK$DB$OTHER]\" >&2; exec \"$0\" both", &fixture()];
    let mut wrap = desk.command("wrap --name t --config gavel.toml", &server);
    wrap.env_remove("GAVEL_STORE").envs([("HOOK", "key"), ("DB", "named.db"), ("OTHER", "this")]);
    let log = String::from_utf8(wrap.output().unwrap().stderr).unwrap();
    assert!(log.contains("sees [this]"), "{log}");
    assert!(desk.0.path().join("named.db").exists());
}

#[test]
fn the_configuration_and_flags_give_cwd_and_context() {
    let desk = Desk::new(
        "allow t.echo where cwd like \"/*/etc/app\" and context.a = 1 and any context.b = y",
    );
    desk.write("etc/gavel.toml", "cwd = 'app'\n[context]\na = 1\nb = 'x'");
    for (flags, status) in [("", json!("denied")), ("--context b=[x,y]", Value::Null)] {
        let options = format!("-p a.policy --config etc/gavel.toml {flags}");
        let mut client = desk.connect(&options, Era::Session, "session");
        assert_eq!(refusal(&client.call("echo", json!(0))), &status);
        client.finish();
    }
}

#[test]
fn a_tools_command_is_decided_as_its_steps() {
    let desk = Desk::new(
        "allow shell.run where runs [ls, cat]\nallow file.read where args.path under \".\"",
    );
    desk.write(
        "gavel.toml",
        "policies = ['a.policy']
        cwd = '/app'
        tools.'t.*' = { action = 'shell.run', command = 'value' }
        tools.'t.count'.workdir = 'misspelt'",
    );
    let mut client = desk.connect("--config gavel.toml", Era::Session, "session");
    for (line, status) in [
        ("ls && cat a", Value::Null),
        ("cat /etc/a", json!("denied")),
        ("ls; rm a", json!("denied")),
    ] {
        assert_eq!(refusal(&client.call("echo", json!(line))), &status, "{line}");
    }
    let misnamed = client.call("count", json!("ls")).to_string();
    assert!(misnamed.contains("which the tool does not take"), "{misnamed}");
    client.finish();

    desk.write("gavel.toml", "policies = ['a.policy']\ntools.'t.echo'.workdir = 'value'");
    desk.assert_will_not_start("--name t --config gavel.toml", "`workdir` needs a `command`");
}
